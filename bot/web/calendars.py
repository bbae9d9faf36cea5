"""Years, months and days in the person's zone, and how much was said in each."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import groupby
from typing import Literal

from dateutil.relativedelta import relativedelta

from bot.web.context import PageContext
from memory.archive import activity

Unit = Literal["year", "month", "day"]

YEARS = range(1900, 2200)
_STEPS = {"year": relativedelta(years=1), "month": relativedelta(months=1), "day": relativedelta(days=1)}
_SHADES = 3


@dataclass(frozen=True)
class Span:
    """A year, a month or a day."""

    unit: Unit
    first: date

    @classmethod
    def around(cls, unit: Unit, day: date) -> "Span":
        firsts = {"year": day.replace(month=1, day=1), "month": day.replace(day=1), "day": day}
        return cls(unit, firsts[unit])

    @property
    def next(self) -> "Span":
        return Span(self.unit, self.first + _STEPS[self.unit])

    @property
    def last(self) -> date:
        return self.next.first - timedelta(days=1)

    @property
    def path(self) -> str:
        return self.first.strftime(
            "/archive/" + {"year": "%Y", "month": "%Y/%m", "day": "%Y/%m/%d"}[self.unit]
        )

    def within(self, unit: Unit) -> "Span":
        return Span.around(unit, self.first)

    def start(self, context: PageContext) -> datetime:
        return datetime.combine(self.first, time(), context.zone)

    def bounds(self, context: PageContext) -> tuple[datetime, datetime]:
        return self.start(context), self.next.start(context)

    def name(self, context: PageContext) -> str:
        month = context.say("web.months").split()[self.first.month - 1]
        parts = [self.first.day, month, self.first.year]
        return " ".join(map(str, parts[("day", "month", "year").index(self.unit) :]))


@dataclass(frozen=True)
class Cell:
    span: Span
    messages: int
    shade: int  # 0 for none


def parse_day(text: str) -> date | None:
    """A day as a date field sends it."""
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return None
    return day if day.year in YEARS else None


def of(context: PageContext, unit: Unit, at: datetime) -> Span:
    return Span.around(unit, at.astimezone(context.zone).date())


async def cells(context: PageContext, unit: Unit, first: date, last: date) -> list[Cell]:
    spans = [Span.around(unit, first)]
    while spans[-1].first <= last:
        spans.append(spans[-1].next)
    counts = await activity.counts(context.pool, context.person.id, [each.start(context) for each in spans])
    most = max(*counts, 1)
    return [
        Cell(span, count, -(-_SHADES * count // most)) for span, count in zip(spans, counts, strict=False)
    ]


def grouped(found: list[Cell], unit: Unit) -> dict[Span, list[Cell]]:
    """By their month or year, leaving out any with no talk."""
    groups = {span: list(group) for span, group in groupby(found, lambda each: each.span.within(unit))}
    return {span: group for span, group in groups.items() if any(each.messages for each in group)}


async def neighbours(context: PageContext, span: Span) -> tuple[Span | None, Span | None]:
    """The nearest with any talk, before and after."""
    start, end = span.bounds(context)
    before = await activity.last_before(context.pool, context.person.id, start)
    after = await activity.first_since(context.pool, context.person.id, end)
    earlier, later = (of(context, span.unit, each) if each else None for each in (before, after))
    return earlier, later
