"""Reading "every Tuesday 9am call mum". Each language's file has a table of phrases, of these kinds:

repeat    every so many days, weeks, months or years, perhaps on named weekdays
after     so long from now
day       a date, a weekday, or so many days on
clock     a time, which may leave open which half of the day it is in
part      a part of the day, which settles that or stands for a usual hour
zone      the zone that the time is in
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from typing import Any, Literal
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from memory.companion.reminders.schedule import Schedule
from memory.text import languages, lowered, one_line, periods
from memory.text.languages import cue

_USUAL_HOURS = {"dawn": 5, "morning": 8, "noon": 12, "afternoon": 16, "evening": 19, "night": 20, None: 9}
_MARKS = " ,.:;-?!"
_DAY = timedelta(days=1)
# What is left over shows that the time was only partly understood.
_UNREAD = re.compile(r"\b\d{1,2}/\d{1,2}\b|\b\d{1,2}-\d{1,2}-\d{2,4}\b")

Fields = dict[str, Any]


class UnclearTime(Exception):
    def __init__(self, cause: Literal["no_time", "past", "too_often"]) -> None:
        self.cause = cause


@dataclass(frozen=True, kw_only=True)
class NewReminder:
    text: str
    schedule: Schedule
    due_at: datetime


@dataclass(frozen=True, kw_only=True)
class _Found:
    start: int
    end: int
    fields: Fields


def read(request: str, now: datetime) -> NewReminder:
    """`now` is in the person's zone."""
    request = one_line(request)
    taken = _taken(lowered(request))
    text = _rest(request, taken.values())
    is_half_read = cue("half_read").search(_masked(lowered(request), taken.values()))
    if not taken.keys() - {"zone"} or is_half_read or ("day" not in taken and _UNREAD.search(text)):
        raise UnclearTime("no_time")
    slots = {kind: found.fields for kind, found in taken.items()}
    zone = now.tzinfo or UTC
    try:
        schedule, due_at = _schedule(slots, now, ZoneInfo(slots["zone"]["zone"]) if "zone" in slots else zone)
    except (ValueError, OverflowError):  # 31 February, or 27 o'clock
        raise UnclearTime("no_time") from None
    if due_at is None:
        raise UnclearTime("past")
    return NewReminder(text=text, schedule=schedule, due_at=due_at)


@cache
def _phrases() -> list[periods.Phrase]:
    return [
        phrase for each in languages.known() for phrase in periods.compiled(each.time, each.time["schedule"])
    ]


def _found(words: str) -> Iterator[_Found]:
    for phrase in _phrases():
        for match in phrase.pattern.finditer(words):
            fields = phrase.fields(match) | {"has_zero": bool(re.search(r"(?<![:.\d])0\d", match[0]))}
            if fields["kind"] == "repeat" and "weekdays" not in fields and not fields.get("names_no_weekday"):
                names = phrase.meanings["weekday"]
                fields["weekdays"] = sorted({day for name, day in names.items() if name in match[0]})
            yield _Found(start=match.start(), end=match.end(), fields=fields)


def _taken(words: str) -> dict[str, _Found]:
    """The first phrase of each kind. The rest belong to what the reminder is about."""
    found = sorted(_found(words), key=lambda each: (each.start, -each.end))
    taken: dict[str, _Found] = {}

    def take(each: _Found) -> None:
        kind, others = each.fields["kind"], taken.values()
        if kind not in taken and all(each.end <= other.start or other.end <= each.start for other in others):
            taken[kind] = each

    def is_beside(each: _Found) -> bool:
        gaps = (words[min(each.end, other.end) : max(each.start, other.start)] for other in taken.values())
        return any(not cue("joins_reminder").sub("", gap).strip(" ,") for gap in gaps)

    def is_weak(each: _Found) -> bool:  # "morning run", "weekly report"
        return each.fields["kind"] in ("part", "zone") or bool(each.fields.get("is_weak"))

    for each in [each for each in found if not is_weak(each)]:
        has_day = bool(taken.keys() & {"after", "day", "repeat"})
        is_second_day = has_day and each.fields["kind"] in ("after", "day")
        goes_with = "repeat" in taken or "month" in (
            each.fields.get("span"),
            _slot(taken, "after").get("span"),
        )
        if not is_second_day or (goes_with and is_beside(each)):
            take(each)
    for each in filter(is_weak, found):
        is_before = all(each.end <= other.start for other in taken.values())
        if (is_beside(each) and (is_before or each.fields["kind"] != "repeat")) or (
            not taken and not each.start
        ):
            take(each)
    if "half" in _slot(taken, "clock") and "part" in taken and taken["part"].start > taken["clock"].start:
        del taken["part"]
    return taken


def _slot(taken: dict[str, _Found], kind: str) -> Fields:
    return taken[kind].fields if kind in taken else {}


def _around(request: str, taken: Iterable[_Found]) -> list[str]:
    edges = sorted(edge for each in taken for edge in (each.start, each.end))
    return [request[start:end] for start, end in zip([0, *edges[1::2]], [*edges[::2], None], strict=True)]


def _masked(words: str, taken: Iterable[_Found]) -> str:
    return one_line(" xtime ".join(_around(words, taken)))


def _rest(request: str, taken: Iterable[_Found]) -> str:
    """What the reminder is about: the request without its time, or the words that lead up to that."""
    joins = rf"(?:{cue('joins_reminder').pattern}[ ,]*)+"
    *leading, last = (
        re.sub(cue("remind_me").pattern, "", each, flags=re.IGNORECASE) for each in _around(request, taken)
    )
    pieces = [re.sub(f"{joins}$", "", each.rstrip(_MARKS), flags=re.IGNORECASE) for each in leading]
    text = one_line(" ".join([*pieces, last.lstrip(".")])).strip(_MARKS)
    return re.sub(f"^{joins}", "", text, flags=re.IGNORECASE).strip(_MARKS)


def _schedule(slots: dict[str, Fields], now: datetime, zone: tzinfo) -> tuple[Schedule, datetime | None]:
    own_zone, here = now.tzinfo or UTC, now.astimezone(zone)
    after, repeat = slots.get("after", {}), slots.get("repeat", {})
    if (unit := repeat.get("span") or repeat.get("unit")) in ("minute", "hour"):
        raise UnclearTime("too_often")
    if after.get("span") in ("minute", "hour"):
        minutes = after["count"] * (60 if after["span"] == "hour" else 1) + after.get("minute", 0)
        due_at = now.astimezone(UTC) + timedelta(minutes=minutes)
        return Schedule(starts=due_at.astimezone(own_zone).replace(tzinfo=None)), due_at
    named = repeat | slots.get("day", {})
    days = list(_days(named, after, here.date()))
    is_open = bool(repeat) or days[0] != here.date() or "weekday" in named
    clocks = _clocks(
        slots.get("clock"), (named | slots.get("part", {}) | slots.get("clock", {})).get("part"), is_open
    )
    times = (datetime.combine(day, time(), zone) + clock for day in days for clock in clocks)
    if (first := next((each for each in times if each.astimezone(UTC) > now), None)) is None:
        return Schedule(starts=here.replace(tzinfo=None)), None
    starts = (
        first.replace(tzinfo=None) if zone == own_zone else first.astimezone(own_zone).replace(tzinfo=None)
    )
    schedule = Schedule(
        starts=starts, repeat=unit, every=repeat.get("count") or 1, weekdays=repeat.get("weekdays", ())
    )
    return schedule, schedule.after(now, own_zone)


def _days(named: Fields, after: Fields, today: date) -> Iterator[date]:
    """The days that may be meant, soonest first."""
    month = named.get("month") or named.get("month_number")
    if after:
        yield today + relativedelta(**{f"{after['span']}s": after["count"]}, day=named.get("day"))
    elif "days_on" in named:
        yield today + named["days_on"] * _DAY
    elif weekday := named.get("weekday"):
        day = today + (weekday - named.get("days_before", 0) - today.isoweekday()) * _DAY
        days = [day + 7 * weeks * _DAY for weeks in range(named.get("weeks_on", 0), 3)]
        yield from (
            each for each in days if each > today or (each == today and not named.get("is_not_today"))
        )
    elif "year" in named:
        yield date(named["year"], month or 0, named["day"])
    elif "day" in named:
        coming = (today + number * _DAY for number in range(4 * 366))
        days = [each for each in coming if each.day == named["day"] and month in (None, each.month)]
        if not days:
            raise ValueError(named["day"])
        yield from days
    else:
        coming = (today + number * _DAY for number in range(8))
        yield from (each for each in coming if each.isoweekday() in (named.get("weekdays") or range(8)))


def _clocks(clock: Fields | None, part: str | None, is_day_ahead: bool) -> list[timedelta]:
    """The times since midnight that may be meant, soonest first."""
    if clock is None:
        later = range(1, 4) if part and not is_day_ahead else ()  # "tonight", said at nine
        return [timedelta(hours=_USUAL_HOURS[part] + more) for more in (0, *later)]
    hour, minute = clock["hour"], clock.get("minute", 0) + clock.get("sign", 0) * clock.get("count", 0)
    if hour > 24:
        raise ValueError(hour)
    if hour > 12 or ("half" not in clock and part is None and (clock["has_zero"] or not hour)):
        hours = [hour]
    elif "half" in clock:
        hours = [hour % 12 + clock["half"]]
    elif part in ("dawn", "morning"):
        hours = [hour % 12]
    elif part == "night" and not 4 < hour < 12:  # the night of a day goes on into the next
        hours = [24 + hour % 12]
    elif part:
        hours = [hour if part == "noon" and hour >= 10 else hour % 12 + 12]
    elif is_day_ahead or hour == 12:  # few people mean three at night
        hours = [hour + 12 * (hour <= 4)]
    else:
        hours = [hour + 12] if hour <= 4 else [hour, hour + 12]
    return [timedelta(hours=each, minutes=minute) for each in hours]
