"""Postgres: the embedded server, connections, migrations, the table registry, leases and backups."""

from memory.database.opening import Database, open_database, server_at

__all__ = ["Database", "open_database", "server_at"]
