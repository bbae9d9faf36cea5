"""The table registry: what merging, exporting, forgetting, backing up and expiry do with each table.

A new table needs an entry in `memory_tables.py` or `bot/store/tables.py`, and a row in the tests' filler.
"""

from memory.database.tables.memory_tables import MEMORY_TABLES
from memory.database.tables.registry import PersonTable, Registry, Table

__all__ = ["MEMORY_TABLES", "PersonTable", "Registry", "Table"]
