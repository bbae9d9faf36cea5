"""A request's time, as it was said: what a model or the phrase reader makes of the words.

Nothing here is worked out against a calendar. `planning` does that.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from memory.companion.reminders.schedule import Repeat
from memory.models.answers import SparseShape

Cause = Literal[
    "no_time",  # none was given
    "unclear",  # `detail` has the words that were not accounted for
    "ambiguous",  # `readings` has what it could mean
    "asked",  # `detail` is a model's question
    "impossible",
    "unknown_zone",
    "past",
    "too_often",
    "too_many",
]


class UnclearTime(Exception):
    def __init__(self, cause: Cause, detail: str = "", readings: Mapping[str, str] | None = None) -> None:
        self.cause = cause
        self.detail = detail
        self.readings = readings or {}  # for each, a short label and the whole request in unambiguous words


Weekday = Annotated[int, Field(ge=1, le=7)]  # Monday is 1
Month = Annotated[int, Field(ge=1, le=12)]
MonthDay = Annotated[int, Field(ge=-31, le=31)]  # -1 is the last
Position = Annotated[int, Field(ge=-23, le=23)]
Count = Annotated[int, Field(ge=0, le=999)]
Clock = Annotated[
    str, BeforeValidator(lambda given: str(given).zfill(5)), Field(pattern=r"^([01]\d|2[0-3]):[0-5]\d$")
]


class Part(SparseShape):
    """A field that we lack is refused, since it would change the meaning."""

    model_config = ConfigDict(extra="forbid")


class Day(Part):
    """One day. With nothing given it is today; with less than a whole date, the next that fits."""

    year: Annotated[int, Field(ge=1900, le=2200)] | None = None
    month: Month | None = None
    months_ahead: Count | None = None  # 0 is this month
    day: MonthDay | None = None
    weeks_ahead: Count | None = None  # 0 is this week, which began on Monday
    weekdays: list[Weekday] = Field(default=[])  # any of which will do
    position: Position | None = None  # among the month's `weekdays`: 1 is the first, and -1 the last
    plus_days: Annotated[int, Field(ge=-999, le=999)] = 0  # added last


class Rule(Part):
    unit: Repeat
    every: Annotated[int, Field(ge=1, le=999)] = 1
    months: list[Month] = Field(default=[])
    month_days: list[MonthDay] = Field(default=[])
    weekdays: list[Weekday] = Field(default=[])
    positions: list[Position] = Field(default=[])
    daily_until: Clock | None = None  # for minutes and hours: each day, from the first of `times` to this
    until: Day | None = None  # the last day
    for_days: Count | None = None  # counted from its first
    count: Count | None = None  # of times in all


class When(Part):
    in_minutes: Annotated[int, Field(ge=1, le=10**6)] | None = None
    days: list[Day] = Field(default=[])  # each gets a reminder; with a rule, the one that it starts from
    times: list[Clock] = Field(default=[])
    zone: str | None = None  # of `times`, if one was named
    rule: Rule | None = None


@dataclass(frozen=True, kw_only=True)
class Reading:
    when: When
    text: str  # what it is about, which may be empty
    is_routine: bool = False  # the text is something for the bot to do, and not to echo
