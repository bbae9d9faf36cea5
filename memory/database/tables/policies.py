"""What an operation can do with a table's rows. The operations carry out what a table's entry declares."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field


@dataclass(frozen=True)
class Skip:
    """Leave the table out of the operation."""

    reason: str


@dataclass(frozen=True)
class Cascade:
    """Leave it to the foreign key that deletes a row with its parent."""

    parent: str


@dataclass(frozen=True)
class ByTrigger:
    """Leave it to the trigger function of this name."""

    function: str


@dataclass(frozen=True)
class ByCode:
    """Leave it to a function that is written for this table, and that the operation calls."""

    function: str  # its dotted name within `memory`


@dataclass(frozen=True, kw_only=True)
class Move:
    """Give the rows to the person who remains after a merge."""

    unique: str | None = None  # a text column that is unique for each person; a clash gets the row's id added


@dataclass(frozen=True, kw_only=True)
class Delete:
    """Delete the person's rows, or those that meet an SQL condition. A merge deletes both people's."""

    where: str = "true"


@dataclass(frozen=True)
class Matching:
    """Do something to the rows that have the forgotten words in this column or expression."""

    column: str
    _: KW_ONLY
    is_previewed: bool = False  # the person is shown the text before confirming, and can keep it
    has_tombstone: bool = False  # a hash of the text is kept, so that an import cannot bring it back


@dataclass(frozen=True)
class DeleteMatching(Matching):
    """Delete them."""


@dataclass(frozen=True)
class Update:
    """Apply an SQL SET clause to the person's rows."""

    assignments: str


@dataclass(frozen=True)
class UpdateMatching(Matching):
    """Apply an SQL SET clause to them."""

    assignments: str


@dataclass(frozen=True, kw_only=True)
class JsonLines:
    """Export the rows as TABLE.jsonl, and import them from it. A change needs a new `layout.VERSION`."""

    fields: str  # separated by spaces; rows are in the order of the first
    references: Mapping[str, str] = field(default_factory=dict)  # the table whose ids a field holds
    required: tuple[str, ...] = ()  # a row is not imported if one of these references leads to nothing
    # With a message's id, a row is as new as that message. Otherwise, these fields say which row it is.
    key: str = ""
    searched: tuple[str, ...] = ()  # the fields that its search terms are made of
    since: int = 1  # the first version that has the file
    defaults: Mapping[str, object] = field(default_factory=dict)  # for fields that earlier versions lack

    @property
    def columns(self) -> list[str]:
        return self.fields.split()


@dataclass(frozen=True, kw_only=True)
class Copy:
    """Back up the rows, or those that meet an SQL condition."""

    where: str = "true"
    without: tuple[str, ...] = ()  # columns, which a restore leaves empty


MergePolicy = Move | Delete | ByTrigger | ByCode
ExportPolicy = JsonLines | ByCode | Skip
ForgetWordsPolicy = Matching | Delete | Cascade | ByTrigger | ByCode | Skip
ForgetEverythingPolicy = Delete | Update | Cascade | ByTrigger | ByCode | Skip
BackupPolicy = Copy | ByTrigger | Skip
