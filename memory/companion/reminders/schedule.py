"""When a reminder is due. It repeats in local time, so daylight saving does not shift it."""

import calendar
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal

from dateutil.relativedelta import relativedelta

from memory.text import zones

Repeat = Literal["minute", "hour", "day", "week", "month", "year"]

_MINUTES = {"minute": 1, "hour": 60}
_GIVE_UP = 3000  # steps in a row with nothing due, as for 30 February
_LAST_YEAR = 8000


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Whatever is not given is as it is in `starts`."""

    starts: datetime  # on the wall's clock, as `until` is
    zone: str | None = None  # whose clock that is; with none, wherever the person is
    repeat: Repeat | None = None
    every: int = 1
    months: Sequence[int] = ()
    month_days: Sequence[int] = ()  # -1 is the last, which also stands in for a day that a month lacks
    weekdays: Sequence[int] = ()  # Monday is 1
    positions: Sequence[int] = ()  # among a month's days that fit: 1 is the first, and -1 the last
    times: Sequence[time] = ()
    until: datetime | None = None

    @property
    def interval(self) -> timedelta | None:
        """The time between two, if it goes by the time that has passed and not by the calendar."""
        return timedelta(minutes=self.every * _MINUTES[self.repeat]) if self.repeat in _MINUTES else None

    def zone_or(self, own_zone: tzinfo) -> tzinfo:
        return zones.find(self.zone or "") or own_zone

    def after(self, moment: datetime, own_zone: tzinfo) -> datetime | None:
        return next(self.coming(moment, own_zone), None)

    def coming(self, moment: datetime, own_zone: tzinfo) -> Iterator[datetime]:
        """The times after a moment. A skipped hour falls an hour on, and a doubled one counts once."""
        zone, interval = self.zone_or(own_zone), self.interval
        for at in self._by_interval(interval, moment, zone) if interval else self._by_calendar(zone):
            if self.until and at.replace(tzinfo=None) > self.until:
                return
            if at.astimezone(UTC) > moment:
                yield (moment := at.astimezone(UTC))

    def _by_interval(self, interval: timedelta, moment: datetime, zone: tzinfo) -> Iterator[datetime]:
        first = self.starts.replace(tzinfo=zone).astimezone(UTC)
        passed = max((moment - first) // interval, 0)
        for number in range(passed, passed + _GIVE_UP):
            if self._fits(at := (first + number * interval).astimezone(zone)):
                yield at

    def _by_calendar(self, zone: tzinfo) -> Iterator[datetime]:
        clocks = sorted(self.times) or [self.starts.time()]
        for day in self._days() if self.repeat else [self.starts.date()]:
            for at in (datetime.combine(day, clock) for clock in clocks):
                if at >= self.starts:
                    yield at.replace(tzinfo=zone)

    def _days(self) -> Iterator[date]:
        step = relativedelta(**{f"{self.repeat}s": self.every})  # type: ignore[arg-type]
        last_found = 0
        for number in itertools.count():
            within = self.starts.date() + step * number
            if number - last_found > _GIVE_UP or within.year > _LAST_YEAR:
                return
            for day in filter(self._fits, self._days_around(within)):
                last_found = number
                yield day

    def _days_around(self, day: date) -> list[date]:
        """The days that the rule picks in the day, week, month or year of this one."""
        if self.repeat == "day" or (self.repeat == "week" and not self.weekdays):
            return [day]
        if self.repeat == "week":
            return [day + timedelta(days=each - day.isoweekday()) for each in range(1, 8)]
        months = sorted(self.months) if self.repeat == "year" and self.months else [day.month]
        numbers = self.month_days or (() if self.weekdays else [self.starts.day])
        return [
            each
            for month in months
            for each in days_in_month(day.year, month, numbers, self.weekdays, self.positions)
        ]

    def _fits(self, day: date) -> bool:
        return day.isoweekday() in (self.weekdays or range(8)) and day.month in (self.months or range(13))


def days_in_month(
    year: int, month: int, numbers: Sequence[int], weekdays: Sequence[int], positions: Sequence[int]
) -> list[date]:
    last = calendar.monthrange(year, month)[1]
    wanted = {min(each, last) if each > 0 else max(last + 1 + each, 1) for each in numbers}
    days = [date(year, month, number) for number in sorted(wanted) or range(1, last + 1)]
    days = [each for each in days if each.isoweekday() in (weekdays or range(8))]
    places = enumerate(days, start=1)
    return [each for place, each in places if not positions or {place, place - len(days) - 1} & {*positions}]
