"""What the owner has pointed at, and what they have asked to keep of all that goes with it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Literal, Self

from memory.text import terms
from memory.text.ids import parse_id

Kind = Literal["words", "fact", "message", "day", "lesson", "entity", "thread", "row", "again", "whole"]
"""`again` lets an ended fact be true again, and `whole` takes all of each message that would lose a part."""

LONGEST_PHRASE = 200  # characters
_REST = "rest"  # before the id of a message, it means what a cut would leave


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


def exchange_key(untouched: Iterable[int], cut: Iterable[int]) -> str:
    """Adding it takes all of these messages. Keeping it does not spare the parts that were to go anyway."""
    return key("message", *untouched, *(f"{_REST}{each}" for each in cut))


@dataclass(frozen=True)
class Keys:
    all: frozenset[str] = frozenset()

    def values(self, kind: Kind) -> list[str]:
        return sorted(each.partition(":")[2] for each in self.all if each.startswith(f"{kind}:"))

    def ids(self, kind: Kind) -> set[int]:
        return {id_ for each in self._parts(kind) if (id_ := parse_id(each))}

    def whole_messages(self) -> set[int]:
        return {id_ for each in self._parts("message") if (id_ := parse_id(each.removeprefix(_REST)))}

    def without(self, keys: Iterable[str]) -> frozenset[str]:
        """Words are the same words in any case and with any accents."""
        others = set(map(terms.fold, keys))
        return frozenset(each for each in self.all if terms.fold(each) not in others)

    def _parts(self, kind: Kind) -> list[str]:
        return [each for value in self.values(kind) for each in value.split(",")]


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
        return Keys(self.asked.without(self.kept.all))

    def adding(self, keys: Collection[str]) -> Self:
        return self.of(*self.asked.all, *keys, kept=self.kept.without(keys))

    def not_keeping(self, keys: Iterable[str]) -> Self:
        return self.of(*self.asked.all, kept=self.kept.without(keys))

    def keeping(self, keys: Iterable[str]) -> Self:
        return self.of(*self.asked.all, kept=self.kept.all.union(keys))
