"""Keeping a fact's dates right as time goes by."""

import dataclasses
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil.parser import isoparse
from dateutil.relativedelta import relativedelta

from memory.claims import roles
from memory.claims.timeline import Fact
from memory.text import one_line, periods
from memory.text.languages import cue

_UNDATED = ("birthday", "age")  # one comes every year, and the other is no date
_DAY = timedelta(days=1)
_YEAR = timedelta(days=365.25)


def with_dates(fact: Fact, context: str, said_at: datetime) -> Fact:
    """The fact, with the days that its value or its clause names. `said_at` is in the person's zone."""
    if fact.attribute in _UNDATED or roles.of(fact.attribute):  # a sister has no date
        return fact
    clause = one_line(context).lower()
    is_ahead = bool(cue("future").search(clause)) or not cue("past").search(clause)
    for words in (f"on {fact.value.lower()}", clause):
        if period := periods.named(words, said_at, is_ahead=is_ahead):
            last = period.end - _DAY
            return dataclasses.replace(fact, first_day=period.start.date(), last_day=last.date())
    return fact


def as_given(fact: Fact, when: str, said_at: datetime) -> Fact:
    """The fact, with the days of a period such as "2031-05" or "2031-05-17/2031-05-20".

    Other words, such as "next Friday", are read as far as they can be.
    """
    start, _, end = when.partition("/")
    with suppress(ValueError, OverflowError):
        first, last = _days(start)[0], _days(end or start)[1]
        if first <= last and fact.attribute not in _UNDATED:
            return dataclasses.replace(fact, first_day=first, last_day=last)
    return with_dates(fact, when or fact.quote, said_at) if when or fact.attribute == "date" else fact


def _days(period: str) -> tuple[date, date]:
    """The first and last days of a year, a month or a day."""
    first = isoparse(period.strip()).date()
    length = {4: relativedelta(years=1), 7: relativedelta(months=1)}.get(len(period.strip()), _DAY)
    return first, first + length - _DAY


def ages_now(fact: Fact, said_at: datetime, now: datetime) -> tuple[int, int] | None:
    """For an age in years that was given a while ago, the least and the most that it can be now."""
    number, *unit = fact.value.lower().split() or [""]
    is_in_years = not unit or unit[0].startswith(("y", "tahun", "th"))
    if fact.attribute != "age" or not number.isdecimal() or not is_in_years or now - said_at < _YEAR / 4:
        return None
    least = int(number) + (now - said_at) // _YEAR
    return least, least + 1
