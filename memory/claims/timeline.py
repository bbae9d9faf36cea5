"""Working out, from the statements about an attribute, which values it had and when.

This depends only on when things were said, never on when they were processed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

from memory.claims import attributes, entities
from memory.text import terms

ClaimType = Literal[
    "identity", "relationship", "preference", "project", "decision", "event", "goal", "health", "possession"
]

Effect = Literal["holds", "replaces", "outdates", "ends", "denies", "retires", "restores", "names"]
"""What a statement says of its value.

holds     it is true
replaces  it is true, in place of the only other. It is still read, though no longer written.
outdates  another value has taken its place
ends      it is no longer true
denies    it was never true
retires   the owner has taken it out of use
restores  the owner has undone its ending
names     it is an entity's name, which makes no claim
"""

Ending = Literal["replaced", "ended", "passed", "wrong", "retired"]

_ENDINGS: dict[Effect, Ending] = {
    "outdates": "replaced",
    "ends": "ended",
    "denies": "wrong",
    "retires": "retired",
}
_DAY_ENDS_IN_EVERY_ZONE = timedelta(hours=36)  # after a day begins in UTC


@dataclass(frozen=True, kw_only=True)
class Fact:
    type: ClaimType
    subject: str
    attribute: str
    value: str
    quote: str  # the user's exact words; none, if it is the owner's edit
    subject_key: str = entities.USER  # or an entity's
    value_key: str = ""  # an entity's; or the value's words, which `statements.record` fills in
    first_day: date | None = None  # the days that those words named
    last_day: date | None = None

    @property
    def wording(self) -> str:
        about = self.attribute if self.subject == entities.USER else f"{self.subject}, {self.attribute}"
        return f"{about}: {self.value}"

    @property
    def began(self) -> date | None:
        """The day that a home or a job began. It has no last day: "I moved last month" still holds."""
        return self.first_day if self.attribute in attributes.CIRCUMSTANCES else None


@dataclass(frozen=True, kw_only=True)
class Statement(Fact):
    id: int
    claim_id: int | None  # the claim that it has supported so far
    message_id: int | None
    at: datetime
    effect: Effect
    platform: str | None


@dataclass(kw_only=True)
class Interval:
    """A stretch of time in which one value held."""

    statements: list[Statement]
    until: datetime | None = None
    ending: Ending | None = None

    @property
    def best(self) -> Statement:
        """The statement whose wording the claim takes: the first of the most specific."""
        return max(self.statements, key=lambda each: len(each.value_key.split()))

    @property
    def expires_at(self) -> datetime | None:
        """When a plan is over, which is after its last day. Other claims, such as a job, don't expire."""
        best = self.best
        lasts = best.attribute in (*attributes.MILESTONES, *attributes.CIRCUMSTANCES)
        is_plan = best.attribute == "date" or (best.type == "event" and not lasts)
        if not is_plan or not best.last_day or best.last_day < best.at.date():
            return None
        return datetime.combine(best.last_day, time(), UTC) + _DAY_ENDS_IN_EVERY_ZONE

    def has_value_of(self, said: Statement) -> bool:
        return any(
            (each.attribute, each.value_key) == (said.attribute, said.value_key) for each in self.statements
        )

    def close(self, at: datetime, ending: Ending) -> None:
        self.until, self.ending = at, ending


def intervals(statements: Iterable[Statement], *, now: datetime | None) -> list[Interval]:
    """Replay the statements on one attribute, or on likes and dislikes, into the periods of each value.

    Plans that were over by `now` end as "passed".
    """
    found: list[Interval] = []
    open_intervals: list[Interval] = []
    for each in sorted(statements, key=_order):
        if ending := _ENDINGS.get(each.effect):
            for interval in _ended_by(each, open_intervals, found):
                interval.close(each.at, ending)
        elif each.effect == "restores":
            open_intervals += _restore(each, open_intervals, found)
        elif each.effect != "names":
            same = next((interval for interval in open_intervals if _repeats(each, interval.best)), None)
            for interval in _replaced_by(
                each, [interval for interval in open_intervals if interval is not same]
            ):
                interval.close(each.at, "replaced")
            if same:
                same.statements.append(each)
            else:
                found.append(Interval(statements=[each]))
                open_intervals.append(found[-1])
        open_intervals = [interval for interval in open_intervals if not interval.ending]
    for interval in open_intervals:
        if now and (expiry := interval.expires_at) and expiry <= now:
            interval.close(max(expiry, interval.statements[-1].at), "passed")
    return found


def _order(each: Statement) -> tuple[datetime, int, bool, int]:
    # "I sold the car and bought a new one": within a message, endings go first.
    return each.at, each.message_id or 0, each.effect not in _ENDINGS, each.id


def _repeats(new: Statement, old: Statement) -> bool:
    if new.attribute != old.attribute:
        return False
    if new.value_key == old.value_key or not new.value_key or not old.value_key:
        return True
    if attributes.is_sentence(new.attribute):
        return new.value == old.value  # an earlier release gave it another key
    # "A nurse", after "a night nurse". But "dogs" is not "hot dogs", so only where there can be one value.
    is_vaguer = set(new.value_key.split()) < set(old.value_key.split())
    return is_vaguer and new.effect == "holds" and attributes.is_single_valued(new.attribute)


def _replaced_by(new: Statement, others: Sequence[Interval]) -> Sequence[Interval]:
    if attributes.is_single_valued(new.attribute):
        return others
    if new.attribute in attributes.LIKINGS:
        return [interval for interval in others if interval.best.value_key == new.value_key]
    return others if new.effect == "replaces" and len(others) == 1 else []


def _restore(
    ruling: Statement, open_intervals: Sequence[Interval], found: Sequence[Interval]
) -> list[Interval]:
    """Open the last interval of this value again, and return it. Nothing, if the value holds already."""
    same = [interval for interval in found if interval.has_value_of(ruling)]
    # One entity has several intervals where its name was corrected.
    last = ([interval for interval in same if interval.best.value == ruling.value] or same)[-1:]
    if not last or not last[0].ending:
        return []
    for rival in open_intervals:
        if rival in same:
            rival.close(ruling.at, "wrong")
        elif rival in _replaced_by(ruling, open_intervals):
            rival.close(ruling.at, "retired")
    last[0].until = last[0].ending = None
    return last


def _ended_by(
    end: Statement, open_intervals: Sequence[Interval], found: Sequence[Interval]
) -> list[Interval]:
    if end.effect != "ends" or any(interval.has_value_of(end) for interval in found):
        return [interval for interval in open_intervals if interval.has_value_of(end)]
    # The ending was learned before its fact, as when the past is imported, so their words may differ.
    meant = [
        interval
        for interval in open_intervals
        if any(_may_refer_to(end, each) for each in interval.statements)
    ]
    return meant if len(meant) == 1 else []  # of two cars, "I sold the car" ends neither


def _may_refer_to(end: Statement, held: Statement) -> bool:
    if end.attribute != held.attribute or entities.is_key(end.value_key):
        return False
    return not end.value_key or not held.value_key or terms.share_present(end.value, held.value) == 1
