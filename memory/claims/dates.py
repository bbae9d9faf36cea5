"""Keeping a fact's dates right as time goes by."""

import dataclasses
from datetime import datetime, timedelta

from memory.claims import entities
from memory.claims.timeline import Fact
from memory.text import one_line, periods
from memory.text.languages import cue

_YEAR = timedelta(days=365.25)


def with_dates(fact: Fact, context: str, said_at: datetime) -> Fact:
    """The fact, with the days that its value or its clause names. `said_at` is in the person's zone."""
    # A birthday comes every year. An age is no date, and nor is a sister.
    if fact.attribute in ("birthday", "age") or entities.is_role(fact.attribute):
        return fact
    clause = one_line(context).lower()
    is_ahead = bool(cue("future").search(clause)) or not cue("past").search(clause)
    for words in (f"on {fact.value.lower()}", clause):
        if period := periods.named(words, said_at, is_ahead=is_ahead):
            last = period.end - timedelta(days=1)
            return dataclasses.replace(fact, first_day=period.start.date(), last_day=last.date())
    return fact


def ages_now(fact: Fact, said_at: datetime, now: datetime) -> tuple[int, int] | None:
    """For an age in years that was given a while ago, the least and the most that it can be now."""
    number, *unit = fact.value.lower().split() or [""]
    is_in_years = not unit or unit[0].startswith(("y", "tahun", "th"))
    if fact.attribute != "age" or not number.isdecimal() or not is_in_years or now - said_at < _YEAR / 4:
        return None
    least = int(number) + (now - said_at) // _YEAR
    return least, least + 1
