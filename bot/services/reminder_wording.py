"""Saying when a reminder comes, in full, so that a misreading shows at once."""

from collections.abc import Iterable
from zoneinfo import ZoneInfo

from bot.locales import Translator
from memory.companion.reminders import NewReminder, planning
from memory.companion.reminders.schedule import Schedule
from memory.companion.reminders.when import UnclearTime
from memory.text import zones


def receipt(say: Translator, change: str, reminder: NewReminder, zone: ZoneInfo) -> str:
    """For a reminder or routine that was "set", "moved" or "cancelled"."""
    return say(
        f"{'routine' if reminder.is_routine else 'remind'}.{change}", reminder=_line(say, reminder, zone)
    )


def describe(say: Translator, reminder: NewReminder, zone: ZoneInfo) -> str:
    line = _line(say, reminder, zone)
    return say("routine.marked", reminder=line) if reminder.is_routine else line


def _line(say: Translator, reminder: NewReminder, zone: ZoneInfo) -> str:
    when = describe_time(say, reminder, zone)
    return f"{when}: {reminder.text}" if reminder.text else when


def describe_time(say: Translator, reminder: NewReminder, zone: ZoneInfo) -> str:
    at, schedule = reminder.due_at.astimezone(zone), reminder.schedule
    due = f"{say.weekday_and_day(at)} {at:%H:%M} ({zones.shown(zone)})"
    if not schedule.repeat:
        return due
    unit = f"{schedule.repeat}s" if schedule.every > 1 else schedule.repeat
    parts = [say(f"remind.every.{unit}", count=schedule.every)]
    if days := _days(say, schedule):
        parts.append(f"({days})")
    clocks, is_elsewhere = (
        list(schedule.times) or [schedule.starts.time()],
        schedule.zone not in (None, zone.key),
    )
    if not schedule.interval and (is_elsewhere or clocks != [at.time()]):
        parts.append(say("remind.at", times=_listed(f"{each:%H:%M}" for each in clocks)))
        parts += [f"({schedule.zone})"] if is_elsewhere else []
    if schedule.until:
        parts.append(say("remind.until", day=say.day(schedule.until)))
    return say("remind.repeating", when=due, how_often=" ".join(parts))


def _days(say: Translator, schedule: Schedule) -> str:
    weekdays = _listed(say("weekdays").split()[each - 1] for each in schedule.weekdays)
    if schedule.positions:
        weekdays = say("remind.position", place=_places(say, schedule.positions), weekdays=weekdays)
    month_days = _listed(
        say("remind.month_day", number=each)
        if each > 0
        else say("remind.last_day", place=_places(say, [each]))
        for each in schedule.month_days
    )
    months = _listed(say("months").split()[each - 1] for each in schedule.months)
    return "; ".join(filter(None, [month_days, weekdays, months]))


def _places(say: Translator, numbers: Iterable[int]) -> str:
    def place(number: int) -> str:
        if number < 0:
            return say("remind.last") if number == -1 else say("remind.from_last", number=-number)
        return (
            ordinals[number - 1] if number <= len(ordinals := say("remind.ordinals").split()) else str(number)
        )

    return _listed(map(place, sorted(numbers, key=lambda each: (each < 0, each))))


def _listed(words: Iterable[str]) -> str:
    return ", ".join(words)


def question(say: Translator, unclear: UnclearTime) -> str:
    """What to ask or tell someone whose request set nothing."""
    return say(
        f"remind.{unclear.cause}",
        detail=unclear.detail,
        readings=say("remind.or").join(unclear.readings),
        minutes=planning.SHORTEST_GAP.seconds // 60,
        most=planning.MOST_AT_ONCE,
    )
