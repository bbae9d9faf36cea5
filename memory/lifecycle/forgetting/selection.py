"""What the owner has pointed at, and what they have asked to keep of all that goes with it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Literal, Self

from memory.text import terms
from memory.text.ids import parse_id

Kind = Literal[
    "words", "fact", "message", "exchange", "day", "lesson", "entity", "thread", "row", "again", "whole"
]
"""`again` lets an ended fact be true again, and `whole` takes all of each message that would lose a part."""

LONGEST_PHRASE = 200  # characters


def key(kind: Kind, *values: object) -> str:
    """What stands for something in a selection. It is text, so that a chat or a form can hold it."""
    return f"{kind}:{','.join(map(str, values))}"


def day_key(day: date, now: datetime) -> str:
    """In the zone of `now`. Today ends now, so that nothing that is said after a preview goes with it."""
    start, end = (datetime.combine(each, time(), now.tzinfo) for each in (day, day + timedelta(days=1)))
    return key(
        "day",
        *(round(each.timestamp() * 1_000_000) for each in (start, min(end, now + timedelta(microseconds=1)))),
    )


@dataclass(frozen=True)
class Keys:
    all: frozenset[str] = frozenset()

    def values(self, kind: Kind) -> list[str]:
        return sorted(each.partition(":")[2] for each in self.all if each.startswith(f"{kind}:"))

    def ids(self, kind: Kind) -> set[int]:
        return {id_ for value in self.values(kind) for each in value.split(",") if (id_ := parse_id(each))}

    @property
    def messages(self) -> set[int]:
        return self.ids("message") | self.ids("exchange")


@dataclass(frozen=True)
class Selection:
    asked: Keys
    kept: Keys = Keys()

    @classmethod
    def of(cls, *chosen: str, kept: Iterable[str] = ()) -> Self:
        return cls(Keys(frozenset(chosen)), Keys(frozenset(kept)))

    @cached_property
    def chosen(self) -> Keys:
        """What was asked for, and has not been kept since."""
        return Keys(self.asked.all - self.kept.all)

    def adding(self, keys: Collection[str]) -> Self:
        return self.of(*self.asked.all, *keys, kept=self.kept.all.difference(keys))

    def keeping(self, keys: Collection[str]) -> Self:
        """An offer of many things at once is only taken back, since some may go for another reason."""
        taken_back = {each for each in keys if each.startswith((key("words"), key("exchange"), key("whole")))}
        folded = set(map(terms.fold, taken_back))
        asked = (each for each in self.asked.all if terms.fold(each) not in folded)
        return self.of(*asked, kept=self.kept.all.union(keys) - taken_back)

    def not_keeping(self, keys: Iterable[str]) -> Self:
        return self.of(*self.asked.all, kept=self.kept.all.difference(keys))
