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

Effect = Literal["holds", "replaces", "ends", "denies", "retires"]
"""What a statement says of its value.

holds     it is true
replaces  it is true, in place of the last one
ends      it is no longer true
denies    it was never true
retires   the owner has taken it out of use
"""

Ending = Literal["replaced", "ended", "passed", "wrong", "retired"]

_ENDINGS: dict[Effect, Ending] = {"ends": "ended", "denies": "wrong", "retires": "retired"}
_DAY_ENDS_IN_EVERY_ZONE = timedelta(hours=36)  # after a day begins in UTC


@dataclass(frozen=True, kw_only=True)
class Fact:
    type: ClaimType
    subject: str
    attribute: str
    value: str
    quote: str  # the user's exact words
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
    value_key: str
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
        is_plan = best.type == "event" or best.attribute == "date"
        if not is_plan or not best.last_day or best.last_day < best.at.date():
            return None
        return datetime.combine(best.last_day, time(), UTC) + _DAY_ENDS_IN_EVERY_ZONE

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
            for interval in _ended_by(each, open_intervals):
                interval.close(each.at, ending)
        else:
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
    # "A nurse", after "a night nurse". But "dogs" is not "hot dogs", so only where there can be one value.
    is_vaguer = set(new.value_key.split()) < set(old.value_key.split())
    return is_vaguer and new.effect == "holds" and attributes.is_single_valued(new.attribute)


def _replaced_by(new: Statement, others: Sequence[Interval]) -> Sequence[Interval]:
    if attributes.is_single_valued(new.attribute):
        return others
    if new.attribute in attributes.LIKINGS:
        return [interval for interval in others if interval.best.value_key == new.value_key]
    return others if new.effect == "replaces" and len(others) == 1 else []


def _ended_by(end: Statement, open_intervals: Sequence[Interval]) -> Sequence[Interval]:
    exact = [
        interval
        for interval in open_intervals
        if any(
            (each.attribute, each.value_key) == (end.attribute, end.value_key) for each in interval.statements
        )
    ]
    if exact or end.effect != "ends":
        return exact
    meant = [
        interval
        for interval in open_intervals
        if any(_may_refer_to(end, each) for each in interval.statements)
    ]
    return meant if len(meant) == 1 else []  # of two cars, "I sold the car" ends neither


def _may_refer_to(end: Statement, held: Statement) -> bool:
    if end.attribute == held.attribute and (not end.value_key or not held.value_key):
        return True
    is_related = end.type == held.type or {end.attribute, held.attribute} == {"job", "employer"}
    if end.attribute != held.attribute and (not is_related or held.attribute in attributes.LIKINGS):
        return False
    # "I sold the car" names what "car: Avanza" is about, and not its value.
    about = held.value if held.attribute in attributes.LIKINGS else f"{held.wording} {held.quote}"
    return terms.share_present(end.value, about) == 1
