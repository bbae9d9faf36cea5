"""The date and time that begin a WhatsApp message, which follow the phone's locale."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, time
from functools import cache
from itertools import pairwise
from typing import get_args

from memory.errors import KenangError
from memory.lifecycle.importers.entries import DateOrder
from memory.text import languages

_NUMBERS = r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?"
_NAMED = r"\d{1,2}\.?[ -][^\W\d]{3,9}\.?[ ,-]+\d{2,4}|[^\W\d]{3,9}\.? \d{1,2},? +\d{4}"
_CLOCK = r"(?P<lead>[^\W\d]{2,4}\.? ?)?(?P<hour>\d{1,2})[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
_HEADER = re.compile(
    rf" *(?P<bracket>\[)? *(?P<date>{_NUMBERS}|{_NAMED})(?:[ ,،]+(?:(?:at|pukul|à|às|um) +)?|T){_CLOCK}"
    r" *(?P<tail>[^\W\d][^\d\]:–-]{0,14}?)? *(?(bracket)\]|[–-](?: |$)) *",
    re.IGNORECASE,
)
_MORNING = ("am", "pagi", "pg", "vorm", "morgens", "上午", "早上", "凌晨", "午前", "오전", "ص")
_AFTERNOON = ("pm", "sore", "ptg", "petang", "nachm", "abends", "下午", "傍晚", "晚上", "午後", "오후", "م")
_MIDDAY = ("siang", "中午")
_FIRST_YEAR = 2009  # of WhatsApp


class DatesAmbiguous(KenangError):
    def __init__(self, name: str, example: str) -> None:
        super().__init__(
            f"The dates in {name}, such as {example}, could have the day or the month first: "
            "pass --dates dmy or --dates mdy."
        )
        self.example = example


@dataclass(frozen=True, kw_only=True)
class Header:
    style: str  # its bracket, as on an iPhone, and its comma
    day: str  # as it is written
    clock: time | None  # None if it cannot be read
    end: int


def header(line: str) -> Header | None:
    """Parse the date and time that begin a line, which has plain spaces and no direction marks."""
    if not (found := _HEADER.match(line)):
        return None
    style = found["bracket"] or ""
    if line[found.end("date")] == ",":
        style += ","
    return Header(
        style=style,
        day=found["date"],
        clock=_clock(found),
        end=found.end(),
    )


def _clock(found: re.Match[str]) -> time | None:
    hour = int(found["hour"])
    half = re.sub(r"\W", "", found["lead"] or found["tail"] or "").lower()
    if half in _MORNING or (half == "malam" and not 5 < hour < 12):
        hour = hour if hour > 12 else hour % 12
    elif half in (*_AFTERNOON, "malam") or (half in _MIDDAY and hour < 6):
        hour = hour % 12 + 12
    elif half not in ("", "uhr", "kl", "klo", *_MIDDAY):
        return None
    try:
        return time(hour, int(found["minute"]), int(found["second"] or 0))
    except ValueError:
        return None


def calendar(name: str, days: Iterable[str], order: DateOrder | None) -> Mapping[str, date | None]:
    """Work out what each of a file's dates means. They are in the file's order, which is that of time."""
    by_shape: dict[str, list[str]] = {}  # a phone's locale can change within a chat
    for day in dict.fromkeys(days):
        by_shape.setdefault(re.sub(r"\b\d\d?\b", "9", re.sub(r"\d{4}", "y", day)), []).append(day)
    meanings: dict[str, date | None] = {}
    for group in by_shape.values():
        readings = {each: [_date(day, each) for day in group] for each in get_args(DateOrder)}
        scores = {each: _implausibility(days) for each, days in readings.items()}
        best = readings[min(scores, key=lambda each: scores[each])]
        if order and scores[order][0] == min(scores.values())[0]:  # a month of 13 outweighs the flag
            best = readings[order]
        elif (
            readings["dmy"] != readings["mdy"]
            and scores["dmy"][:2] == scores["mdy"][:2]
            and scores["ymd"] >= min(scores["dmy"], scores["mdy"])
        ):
            pairs = zip(group, readings["dmy"], readings["mdy"], strict=True)
            raise DatesAmbiguous(name, next(day for day, one, other in pairs if one != other))
        meanings |= zip(group, best, strict=True)
    return meanings


def _implausibility(days: list[date | None]) -> tuple[int, int, int]:
    """Count the impossible dates, the steps back in time, and the years that it would span."""
    real = [day for day in days if day and day.year >= _FIRST_YEAR]
    backwards = sum(later < earlier for earlier, later in pairwise(real))
    return len(days) - len(real), backwards, len({day.year for day in real})


def _date(written: str, order: DateOrder) -> date | None:
    parts = re.findall(r"\d+|[^\W\d]+", written.lower())
    if len(parts[0]) == 4 and parts[0].isdecimal():
        order = "ymd"
    elif not all(map(str.isdecimal, parts)):
        order = "dmy" if parts[0].isdecimal() else "mdy"
    try:
        fields = {letter: _months().get(part) or int(part) for letter, part in zip(order, parts, strict=True)}
        year = fields["y"]
        if year < 100:
            year += 2000
        elif year > 2500:  # by the Thai calendar
            year -= 543
        return date(year, fields["m"], fields["d"])
    except ValueError:
        return None


@cache
def _months() -> dict[str, int]:
    return {
        word: number
        for language in languages.known()
        for number, words in enumerate(language.time["months"], start=1)
        for word in words.split("|")
    }
