"""The calendar arithmetic: from a time as it was said, to the schedules that it means."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from memory.companion.reminders.schedule import Schedule, days_in_month
from memory.companion.reminders.when import Day, Reading, Rule, UnclearTime, When
from memory.text import zones

USUAL_TIME = time(9)  # for a day with none
MOST_AT_ONCE = 12  # single reminders from one request
SHORTEST_GAP = timedelta(minutes=15)
SHORTEST_ROUTINE_GAP = timedelta(hours=1)  # each time costs a model's call
_DAY = timedelta(days=1)
_MONTHS_SEARCHED = 8 * 12 + 1  # from one 29 February to the next


@dataclass(frozen=True, kw_only=True)
class NewReminder:
    text: str
    schedule: Schedule
    due_at: datetime
    is_routine: bool = False


def plan(reading: Reading, now: datetime, zone: ZoneInfo) -> list[NewReminder]:
    """The reminders that a request means, soonest first, or UnclearTime. `zone` is the person's."""
    when, now = reading.when, now.astimezone(zone)
    named = _zone_named(when.zone) if when.zone else None
    if when.rule:
        schedule = _repeating(when, when.rule, now, named)
        return [_first_of(schedule, reading.text, now, zone, is_routine=reading.is_routine)]
    moments = sorted(set(_moments(when, now, named or zone)))
    if len(moments) > MOST_AT_ONCE:
        raise UnclearTime("too_many")
    return [once(at, zone, reading.text, is_routine=reading.is_routine) for at in moments]


def once(at: datetime, zone: ZoneInfo, text: str, *, is_routine: bool) -> NewReminder:
    schedule = Schedule(starts=_on_the_wall(at.astimezone(zone)), zone=zone.key)
    return NewReminder(text=text, schedule=schedule, due_at=at, is_routine=is_routine)


def moved(old: NewReminder, reading: Reading, now: datetime, zone: ZoneInfo) -> list[NewReminder]:
    """What a reminder becomes. Whatever the request leaves out, of its days, times and text, stays."""
    when, schedule, due = reading.when, old.schedule, old.due_at.astimezone(zone)
    kept = replace(reading, text=reading.text or old.text, is_routine=old.is_routine)
    if when == When():
        return [NewReminder(text=kept.text, schedule=schedule, due_at=old.due_at, is_routine=old.is_routine)]
    if schedule.repeat and not (when.rule or when.days or when.in_minutes):
        return [_first_of(_at_other_times(old, when, now, zone), kept.text, now, zone, old.is_routine)]
    if not when.times and not when.in_minutes and not (when.rule and when.rule.unit in ("minute", "hour")):
        clocks = schedule.times if when.rule and schedule.times and not schedule.zone else [due.time()]
        when = when.model_copy(update={"times": [f"{each:%H:%M}" for each in clocks], "zone": None})
    if not when.days and not when.rule and due > now:
        when = when.model_copy(update={"days": [Day(year=due.year, month=due.month, day=due.day)]})
    first, *others = plan(replace(kept, when=when), now, zone)
    if schedule.repeat and not when.rule:  # one day cannot stand for a rule, so only the next time moves
        first = replace(first, schedule=schedule)
    return [first, *others]


def _at_other_times(old: NewReminder, when: When, now: datetime, zone: ZoneInfo) -> Schedule:
    if not when.times:
        raise UnclearTime("no_time")
    clocks, schedule = _clocks(when), old.schedule
    named = _zone_named(when.zone).key if when.zone else schedule.zone
    day = now.astimezone(zone).date() if schedule.interval else schedule.starts.date()
    return replace(schedule, starts=datetime.combine(day, clocks[0]), times=clocks, zone=named)


def _first_of(schedule: Schedule, text: str, now: datetime, zone: ZoneInfo, is_routine: bool) -> NewReminder:
    coming = list(itertools.islice(schedule.coming(now, zone), 25))
    if not coming:
        raise UnclearTime("past" if schedule.until else "impossible")
    shortest = SHORTEST_ROUTINE_GAP if is_routine else SHORTEST_GAP
    if any(later - earlier < shortest for earlier, later in itertools.pairwise(coming)):
        raise UnclearTime("too_often")
    return NewReminder(text=text, schedule=schedule, due_at=coming[0], is_routine=is_routine)


def _zone_named(name: str) -> ZoneInfo:
    if (zone := zones.find(name)) is None:
        raise UnclearTime("unknown_zone", name)
    return zone


def _clocks(when: When) -> list[time]:
    return sorted({time.fromisoformat(each) for each in when.times}) or [USUAL_TIME]


def _on_the_wall(at: datetime) -> datetime:
    return at.replace(tzinfo=None, fold=0)


def _moments(when: When, now: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    """Days go by the person's own calendar, even if the clock is another zone's."""
    if when.in_minutes:
        yield now.astimezone(UTC) + timedelta(minutes=when.in_minutes)
        return
    if not when.days and not when.times:
        raise UnclearTime("no_time")
    today = now.astimezone(zone).date()
    days: Sequence[Day | None] = when.days
    for day in days or [None]:
        for each in _dates(day, now.date()) if day else [today, today + _DAY]:
            moments = [datetime.combine(each, clock, zone).astimezone(UTC) for clock in _clocks(when)]
            if moments[0] > now:
                yield from moments
                break
            if not day and moments[-1] > now:  # "at 9am and 5pm", said at noon: which day is meant?
                raise UnclearTime("past")
        else:
            raise UnclearTime("past")


def _dates(day: Day, today: date) -> list[date]:
    """The dates that a day may mean, soonest first."""
    if day.day or day.position or day.month or day.year or day.months_ahead is not None:
        found = list(itertools.islice(_in_months(day, today), 12))
    elif day.weekdays:
        monday = today + timedelta(weeks=day.weeks_ahead or 0, days=-today.weekday())
        days = (monday + number * _DAY for number in range(21 if day.weeks_ahead is None else 7))
        found = [each for each in days if each.isoweekday() in day.weekdays]
    else:
        found = [today + timedelta(weeks=day.weeks_ahead or 0)]
    if not found:
        raise UnclearTime("impossible")
    return [each + day.plus_days * _DAY for each in found]


def _in_months(day: Day, today: date) -> Iterator[date]:
    if day.months_ahead is not None:
        months = [today + relativedelta(months=day.months_ahead)]
    elif day.year:
        months = [date(day.year, day.month or today.month, 1)]
    else:
        months = [today + relativedelta(months=number) for number in range(_MONTHS_SEARCHED)]
    if not (day.day or day.position or day.weekdays or day.months_ahead):
        raise UnclearTime("no_time")  # "in March"
    numbers = [day.day] if day.day else [] if day.weekdays else [today.day]
    for month in [each for each in months if day.month in (None, each.month)]:
        found = days_in_month(month.year, month.month, numbers, (), ())
        if day.day and day.day > found[0].day:
            continue  # the month is too short
        if day.day and found[0] >= today and found[0].isoweekday() not in (day.weekdays or range(8)):
            if day.month:
                return  # "Friday 5 March", when that is a Thursday
            continue
        positions = [day.position] if day.position else []
        yield from days_in_month(month.year, month.month, numbers, day.weekdays, positions)


def _first_date(day: Day, today: date) -> date:
    dates = _dates(day, today)
    return next((each for each in dates if each >= today), dates[-1])


def _repeating(when: When, rule: Rule, now: datetime, named: ZoneInfo | None) -> Schedule:
    here = now.astimezone(named) if named else now
    assert now.tzinfo
    day = _first_date(when.days[0], now.date()) if when.days else here.date()
    schedule = _rule_from(day, _clocks(when), rule, named)
    if interval := schedule.interval:
        if rule.daily_until and not when.times:
            raise UnclearTime("no_time")
        if rule.daily_until:
            schedule = _within_each_day(schedule, interval, time.fromisoformat(rule.daily_until))
        elif when.in_minutes or not (when.times or day > here.date()):
            wait = timedelta(minutes=when.in_minutes) if when.in_minutes else interval
            start_at = (now.astimezone(UTC) + wait).astimezone(here.tzinfo)
            schedule = replace(schedule, starts=_on_the_wall(start_at))
        if schedule.interval:  # the time that has passed is the same in every zone
            schedule = replace(schedule, times=(), zone=str(here.tzinfo))
    elif not when.days and (first := replace(schedule, every=1).after(now, now.tzinfo)):
        # Every other Friday is counted from the next one, whichever week that is in.
        schedule = replace(schedule, starts=_on_the_wall(first.astimezone(here.tzinfo)))
    return replace(schedule, until=_end(schedule, rule, now))


def _rule_from(day: date, clocks: Sequence[time], rule: Rule, named: ZoneInfo | None) -> Schedule:
    """Spell out what the rule takes from its first day, so that it holds if that day has passed."""
    unit = rule.unit
    if unit in ("day", "week") and (rule.positions or rule.month_days):
        unit = "month"
    is_by_month = unit in ("month", "year")
    if 0 in (*rule.month_days, *rule.positions) or (is_by_month and rule.positions and not rule.weekdays):
        raise UnclearTime("impossible")
    return Schedule(
        starts=datetime.combine(day, clocks[0]),
        zone=named.key if named else None,
        repeat=unit,
        every=rule.every,
        months=sorted(set(rule.months)) or ([day.month] if unit == "year" else []),
        month_days=sorted(set(rule.month_days)) or ([day.day] if is_by_month and not rule.weekdays else []),
        weekdays=sorted(set(rule.weekdays)) or ([day.isoweekday()] if unit == "week" else []),
        positions=sorted(set(rule.positions)),
        times=clocks,
    )


def _within_each_day(schedule: Schedule, interval: timedelta, end: time) -> Schedule:
    first, last = schedule.starts, datetime.combine(schedule.starts.date(), end)
    if interval < SHORTEST_GAP:
        raise UnclearTime("too_often")
    clocks = sorted(
        (first + number * interval).time() for number in range((last - first) % _DAY // interval + 1)
    )
    return replace(schedule, repeat="day", every=1, times=clocks)


def _end(schedule: Schedule, rule: Rule, now: datetime) -> datetime | None:
    assert now.tzinfo
    zone = schedule.zone_or(now.tzinfo)
    coming = (_on_the_wall(each.astimezone(zone)) for each in schedule.coming(now, now.tzinfo))
    if rule.count:
        return max(itertools.islice(coming, rule.count), default=None)
    if rule.for_days:
        first = next(coming, schedule.starts)
        return first + rule.for_days * _DAY - timedelta(seconds=1)
    if rule.until:
        return datetime.combine(_first_date(rule.until, now.date()), time(23, 59, 59))
    return None
