"""The past period that a question names, such as "last month" or "kemarin", in the asker's time zone.

Each language's file has a table of phrases, of these kinds:

    date      a day, month or year by name; with no year, the latest one that has begun
    ago       the calendar day, week, month or year that is `count` before this one
    within    from `count` units ago until now
    weekday   the last such day before today
    weekend   the last Saturday and Sunday that are over
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any

from dateutil.relativedelta import relativedelta

from memory import languages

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
class _Phrase:
    pattern: re.Pattern[str]
    fixed: Mapping[str, Any]  # its kind, and whatever its words don't spell out
    meanings: Mapping[str, Mapping[str, Any]]  # for each placeholder, what each of its words stands for


def find(text: str, now: datetime) -> Period | None:
    """`text` is in lower case with single spaces, and `now` is in the asker's zone."""
    for phrase in _phrases():
        if not (match := phrase.pattern.search(text)):
            continue
        fields = dict(phrase.fixed)
        for name, word in match.groupdict().items():
            if word:
                fields[name] = int(word) if word.isdecimal() else phrase.meanings[name][word]
        try:
            first, after = _days(fields, now.date())
        except (ValueError, OverflowError):  # 31 February, or 999 years ago
            continue
        if first > now.date():
            return None
        start, end = (datetime.combine(day, time(), now.tzinfo) for day in (first, after))
        return Period(start=start, end=end, phrase=match[0], is_relative=fields["kind"] != "date")
    return None


def _days(fields: Mapping[str, Any], today: date) -> tuple[date, date]:
    match fields["kind"]:
        case "date":
            return _named(fields, today)
        case "ago":
            unit, count = fields["unit"], fields["count"]
            first = _start_of(unit, today) - _UNITS[unit] * count
            return first, first + _UNITS[unit]
        case "within":
            return today - _UNITS[fields["unit"]] * fields["count"], today + _DAY
        case "weekday":
            day = today - _DAY * ((today.isoweekday() - fields["weekday"] - 1) % 7 + 1)
            return day, day + _DAY
    monday = _start_of("week", today)
    return monday - 2 * _DAY, monday


def _named(fields: Mapping[str, Any], today: date) -> tuple[date, date]:
    month, day = fields.get("month") or fields.get("month_number"), fields.get("day")
    first = date(fields.get("year", today.year - fields.get("years_back", 0)), month or 1, day or 1)
    if first > today and "year" not in fields:
        first -= _UNITS["year"]
    return first, first + _UNITS["day" if day else "month" if month else "year"]


def _start_of(unit: str, day: date) -> date:
    return {
        "day": day,
        "week": day - _DAY * day.weekday(),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[unit]


@cache
def _phrases() -> list[_Phrase]:
    phrases = [phrase for language in languages.known() for phrase in _compiled(language.time)]
    # Dates go first in every language: in "the week before 3 June", the date is what can be placed.
    return sorted(
        phrases, key=lambda phrase: (phrase.fixed["kind"] != "date", "{day}" not in phrase.fixed["pattern"])
    )


def _compiled(table: Mapping[str, Any]) -> Iterator[_Phrase]:
    meanings = {
        "month": _spellings(enumerate(table["months"], 1)),
        "weekday": _spellings(enumerate(table["weekdays"], 1)),
        "count": _spellings(enumerate(table["counts"], 1)),
        "unit": _spellings(table["units"].items()),
    }
    alternatives = {name: "|".join(sorted(words, key=len, reverse=True)) for name, words in meanings.items()}
    alternatives["count"] += "|[0-9]{1,3}"
    alternatives |= {"day": "[0-3]?[0-9]", "month_number": "[01][0-9]", "year": "(?:19|20)[0-9]{2}"}
    groups = {name: f"(?P<{name}>{words})" for name, words in alternatives.items()}
    for fixed in table["phrases"]:
        pattern = re.compile(rf"\b(?:{fixed['pattern'].format_map(groups)})\b")
        yield _Phrase(pattern=pattern, fixed=fixed, meanings=meanings)


def _spellings(entries: Iterable[tuple[Any, str]]) -> dict[str, Any]:
    return {word: meaning for meaning, words in entries for word in words.split("|")}
