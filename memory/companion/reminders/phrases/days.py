"""The days that a request's phrases name, put together from pieces such as "Friday" and "next week"."""

import calendar
from collections.abc import Sequence
from datetime import date, timedelta

from memory.companion.reminders.phrases.finding import Found, Request
from memory.companion.reminders.phrases.vocabulary import Fields
from memory.companion.reminders.when import Day, UnclearTime

NIGHT_ENDS = 4  # before this hour, "tomorrow" may mean after some sleep
_WEEK = timedelta(weeks=1)
# The pieces that make a day together.
_SHAPES = [
    {"weekdays", "weeks_ahead"},
    {"weekdays", "day", "month", "year"},
    {"weekdays", "day", "months_ahead"},
    {"weekdays", "position", "month", "year"},
    {"weekdays", "position", "months_ahead"},
]


def named(request: Request, found: Sequence[Found], *, is_rule: bool = False) -> list[Fields]:
    """The fields of each day in a list. They must be alike: in "5th and 6th of May", May is for both."""
    days: list[Fields] = []
    for each in found:
        fields = _fields(request, each)
        if days and each.link != "and" and (whole := _joined(request, days[-1], fields)) is not None:
            days[-1] = whole
        elif not days or each.link in ("and", "comma") or (is_rule and each.link == "beside"):
            days.append(fields)
        else:
            raise request.unclear(*found)
    if len({frozenset(each) for each in days}) > 1:
        raise request.unclear(*found)
    return days


def single(request: Request, found: Sequence[Found]) -> list[Day]:
    """Days that each stand for one date."""
    days = named(request, found)
    for each in days:
        if not _is_one_date(each):
            raise request.unclear(*found)
        if (
            each.keys() == {"weekdays", "day"}
            and _next_numbered(request, each["day"]) not in each["weekdays"]
        ):
            raise request.unclear(*found)
    return [Day(**each) for each in days]


def _is_one_date(day: Fields) -> bool:
    """Not "this week", "the weekend", "a Friday next month" or "the 5th next year"."""
    if "year" in day and "month" not in day:
        return False
    if day.keys() & {"day", "position"}:
        return True
    if "weekdays" in day:
        return len(day["weekdays"]) == 1 and not day.keys() & {"month", "months_ahead"}
    return "plus_days" in day or bool(day.get("weeks_ahead") or day.get("months_ahead"))


def either(request: Request, found: Found, dates: Sequence[date]) -> UnclearTime:
    """Ask which date a phrase means."""
    language = request.language if "first" in found.fields else found.language  # digits are in no language
    months = [each.split("|")[0].title() for each in language.time["months"]]
    return request.ambiguous(found, [f"{each.day} {months[each.month - 1]} {each.year}" for each in dates])


def _next_numbered(request: Request, number: int) -> int | None:
    """The weekday of the next day that has this number."""
    coming = (request.now + timedelta(days=each) for each in range(62))
    return next((each.isoweekday() for each in coming if each.day == number), None)


def _fields(request: Request, found: Found) -> Fields:
    said, today = found.fields, request.now.date()
    fields = {name: value for name, value in said.items() if name in Day.model_fields}
    if "month_number" in said:
        fields["month"] = said["month_number"]
    if "first" in said:
        fields |= _numeric(request, found)
    if "years_ahead" in said:
        fields["year"] = today.year + said["years_ahead"]
    if weekday := said.get("weekday"):
        count = (said.get("last_weekday", weekday) - weekday) % 7 + 1
        fields["weekdays"] = [(weekday + each - 1) % 7 + 1 for each in range(count)]
    if said.get("is_next"):
        this_weeks = today + timedelta(days=said["weekday"] - today.isoweekday())
        if this_weeks > today:
            raise either(request, found, [this_weeks, this_weeks + _WEEK])
        if (this_weeks + _WEEK - today).days == 1:  # they would have said "tomorrow"
            raise either(request, found, [this_weeks + _WEEK, this_weeks + 2 * _WEEK])
        fields["weeks_ahead"] = 1
    if said.get("is_after_sleep") and request.now.hour < NIGHT_ENDS:
        raise either(request, found, [today, today + timedelta(days=1)])
    if "day" in fields and not 0 < abs(fields["day"]) <= calendar.monthrange(2000, fields.get("month", 1))[1]:
        raise UnclearTime("impossible")
    return fields


def _numeric(request: Request, found: Found) -> Fields:
    """A date such as 25/12, if only one order of its numbers makes one."""
    first, second, today = found.fields["first"], found.fields["second"], request.now.date()
    orders = [(first, second)] if found.fields.get("is_day_first") else [(first, second), (second, first)]
    orders = [(day, month) for day, month in dict.fromkeys(orders) if 1 <= month <= 12 and day]
    if not orders:
        raise UnclearTime("impossible")
    if len(orders) == 1:
        return {"day": orders[0][0], "month": orders[0][1]}
    dates = [
        date(found.fields.get("year") or today.year + ((month, day) < (today.month, today.day)), month, day)
        for day, month in orders
    ]
    raise either(request, found, dates)


def _joined(request: Request, one: Fields, other: Fields) -> Fields | None:
    """Two pieces as one day, if they are."""
    whole = one | other
    if one.keys() & other.keys():
        return None
    if "plus_days" in whole:  # "tomorrow, Friday" says it twice
        day = request.now + timedelta(days=whole["plus_days"])
        actual = {"weekdays": [day.isoweekday()], "day": day.day, "month": day.month, "year": day.year}
        plain = {"plus_days": whole["plus_days"]}
        return plain if all((actual | plain).get(name) == value for name, value in whole.items()) else None
    return whole if any(whole.keys() <= each for each in _SHAPES) else None
