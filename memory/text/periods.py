"""The period that some words name, such as "last month" or "besok", in their writer's time zone.

Each language's file has a table of phrases, of these kinds:

    date      a day, month or year by name; with no year, the latest that has begun, or the next
    ago       the calendar day, week, month or year that is `count` before this one
    ahead     the same, after this one
    within    from `count` units ago until now
    weekday   the last such day before today, or the next after it
    coming    the next such day, whatever the tense
    weekend   the last Saturday and Sunday that are over
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any

from dateutil.relativedelta import relativedelta

from memory.text import languages
from memory.text.languages import cue

_UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_DAY = timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class Period:
    start: datetime
    end: datetime  # the first moment after it
    phrase: str  # the words that named it
    is_relative: bool  # if so, the words meant another time in any older message


@dataclass(frozen=True, kw_only=True)
class Phrase:
    pattern: re.Pattern[str]
    fixed: Mapping[str, Any]  # its kind, and whatever its words don't spell out
    meanings: Mapping[str, Mapping[str, Any]]  # for each placeholder, what each of its words stands for

    def fields(self, match: re.Match[str]) -> dict[str, Any]:
        spelt = {name: word for name, word in match.groupdict().items() if word}
        return {
            **self.fixed,
            **{
                name: int(word) if word.isdecimal() else self.meanings[name][word]
                for name, word in spelt.items()
            },
        }


def find(text: str, now: datetime) -> Period | None:
    """Find a period that has begun. `text` is in lower case with single spaces, and `now` is in its zone."""
    period = named(text, now, is_ahead=False)
    return period if period and period.start <= now else None


def named(text: str, now: datetime, *, is_ahead: bool) -> Period | None:
    """Find a period, past or future. `is_ahead` settles words that could be either, such as "on Friday"."""
    for phrase in _phrases():
        if not (match := phrase.pattern.search(text)):
            continue
        fields = phrase.fields(match)
        try:
            first, after = _days(fields, now.date(), is_ahead and not cue("past").search(match[0]))
        except (ValueError, OverflowError):  # 31 February, or 999 years ago
            continue
        start, end = (datetime.combine(day, time(), now.tzinfo) for day in (first, after))
        return Period(start=start, end=end, phrase=match[0], is_relative=fields["kind"] != "date")
    return None


def _days(fields: Mapping[str, Any], today: date, is_ahead: bool) -> tuple[date, date]:
    """The first day of the period, and the day after its last."""
    match fields["kind"]:
        case "date":
            return _dated(fields, today, is_ahead)
        case "ago" | "ahead" as kind:
            unit, count = fields["unit"], fields["count"]
            first = _start_of(unit, today) + _UNITS[unit] * (count if kind == "ahead" else -count)
            return first, first + _UNITS[unit]
        case "within":
            return today - _UNITS[fields["unit"]] * fields["count"], today + _DAY
        case "weekday" | "coming" as kind:
            offset = fields["weekday"] - today.isoweekday()
            if is_ahead or kind == "coming":
                day = today + _DAY * (offset % 7 or 7)
            else:
                day = today - _DAY * (-offset % 7 or 7)
            return day, day + _DAY
    monday = _start_of("week", today)
    return monday - 2 * _DAY, monday


def _dated(fields: Mapping[str, Any], today: date, is_ahead: bool) -> tuple[date, date]:
    month, day = fields.get("month") or fields.get("month_number"), fields.get("day")
    first = date(fields.get("year", today.year + fields.get("years_on", 0)), month or 1, day or 1)
    if day:
        length = _UNITS["day"]
    elif month:
        length = _UNITS["month"]
    else:
        length = _UNITS["year"]
    if not fields.keys() & {"year", "years_on"}:
        if is_ahead and first + length <= today:
            first += _UNITS["year"]
        elif not is_ahead and first > today:
            first -= _UNITS["year"]
    return first, first + length


def _start_of(unit: str, day: date) -> date:
    return {
        "day": day,
        "week": day - _DAY * day.weekday(),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[unit]


@cache
def _phrases() -> list[Phrase]:
    phrases = [
        phrase
        for language in languages.known()
        for phrase in compile_phrases(language.time, language.time["phrases"])
    ]
    # Dates go first in every language: in "the week before 3 June", the date is what can be placed.
    return sorted(
        phrases, key=lambda phrase: (phrase.fixed["kind"] != "date", "{day}" not in phrase.fixed["pattern"])
    )


def compile_phrases(table: Mapping[str, Any], phrases: Iterable[Mapping[str, Any]]) -> Iterator[Phrase]:
    """Compile a language's phrases. `table` has its words for their placeholders."""
    meanings = {
        "month": _spellings(enumerate(table["months"], 1)),
        "weekday": _spellings(enumerate(table["weekdays"], 1)),
        "count": _spellings(enumerate(table["counts"], 1)),
        "unit": _spellings(table["units"].items()),
        "span": _spellings((table["units"] | table["short_units"]).items()),
        "part": _spellings(table["parts"].items()),
        "hour": _spellings(enumerate((words.split("|")[0] for words in table["counts"]), 1)),
    }
    alternatives = {name: "|".join(sorted(words, key=len, reverse=True)) for name, words in meanings.items()}
    alternatives["count"] += "|[0-9]{1,3}"
    alternatives["hour"] += "|[012]?[0-9]"
    alternatives["minute"] = "[0-5][0-9]"
    alternatives |= {"day": "[0-3]?[0-9]", "month_number": "[01][0-9]", "year": "(?:19|20)[0-9]{2}"}
    groups = {name: f"(?P<{name}>{words})" for name, words in alternatives.items()}
    groups |= {f"any_{name}": f"(?:{words})" for name, words in alternatives.items()}
    for fixed in phrases:
        pattern = re.compile(rf"\b(?:{fixed['pattern'].format_map(groups)})\b")
        yield Phrase(pattern=pattern, fixed=fixed, meanings=meanings)


def _spellings(entries: Iterable[tuple[Any, str]]) -> dict[str, Any]:
    return {word: meaning for meaning, words in entries for word in words.split("|")}
