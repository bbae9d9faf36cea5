"""A table's entry, and a collection of entries."""

from dataclasses import dataclass

from memory.database.tables.policies import (
    BackupPolicy,
    ExportPolicy,
    ForgetEverythingPolicy,
    ForgetWordsPolicy,
    JsonLines,
    MergePolicy,
)


@dataclass(frozen=True, kw_only=True)
class Table:
    """A table whose rows belong to no one person."""

    name: str
    backup: BackupPolicy
    expires: str | None = None  # the column with the time after which a row is deleted


@dataclass(frozen=True, kw_only=True)
class PersonTable(Table):
    """A table whose rows each belong to a person, and are deleted with that person by a foreign key."""

    merge: MergePolicy
    export: ExportPolicy
    forget_words: tuple[ForgetWordsPolicy, ...]
    forget_everything: ForgetEverythingPolicy
    person_column: str = "person_id"


class Registry:
    """Tables in order: an exported one comes after those that it refers to."""

    def __init__(self, *tables: Table) -> None:
        self.all = tables
        self.personal = tuple(table for table in tables if isinstance(table, PersonTable))
        self.exported = tuple(
            (table, table.export) for table in self.personal if isinstance(table.export, JsonLines)
        )

    def extended(self, *tables: Table) -> "Registry":
        return Registry(*self.all, *tables)
