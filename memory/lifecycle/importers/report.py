"""What an import did, or would do."""

from collections import Counter
from dataclasses import dataclass, field

from memory.lifecycle.importers.entries import Omission, Skip


@dataclass(kw_only=True)
class Report:
    formats: list[str] = field(default_factory=list)
    added: Counter[str] = field(default_factory=Counter)  # by person's name
    already_there: int = 0
    forgotten: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    first_skipped: dict[str, str] = field(default_factory=dict)  # where, for each reason
    owners: list[str] = field(default_factory=list)  # the names that were taken for the user's
    chats_without_owner: list[str] = field(default_factory=list)  # of those that know people only by name
    assumed_zone: str | None = None  # for times that had none

    def skip(self, skip: Skip) -> None:
        self.skipped[skip.reason] += 1
        self.first_skipped.setdefault(skip.reason, skip.place)

    @property
    def faults(self) -> list[str]:
        return [reason for reason in self.skipped if not isinstance(reason, Omission)]
