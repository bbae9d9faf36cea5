"""From a request to its reading."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import ValidationError

from memory.companion.reminders.phrases import clocks, days, finding, leftovers, rules
from memory.companion.reminders.phrases.finding import Found, Request
from memory.companion.reminders.when import Day, Reading, Rule, UnclearTime, When
from memory.text import lowered, zones
from memory.text.languages import cue


def read(request: str, now: datetime) -> Reading:
    """What a request says, or UnclearTime. `now` is in the person's zone."""
    asked = Request.of(request, now)
    times, plain = finding.find(asked)
    found = list(_simplified(asked, times))
    kinds = {each.kind for each in found}
    has_time = bool(kinds & {"clock", "part", "after"})
    has_day = bool(kinds & {"day", "rule", "after"}) or rules.repeats(found)
    leftovers.check(asked, times, plain, has_day=has_day or not found, has_time=has_time)
    if not found:
        raise UnclearTime("no_time")
    if not kinds & {"clock", "after"} and (parts := [each for each in plain if "needs_clock" in each.fields]):
        raise asked.unclear(*parts)
    try:
        when = _when(asked, found, [each.fields["leans"] for each in plain if "leans" in each.fields])
    except ValidationError:  # in 0 minutes, or every 5000 days
        raise UnclearTime("impossible") from None
    text = leftovers.text_of(asked, times)
    return Reading(when=when, text=text, is_routine=bool(cue("asks_bot").match(lowered(text))))


def _simplified(request: Request, found: Sequence[Found]) -> Iterator[Found]:
    """Make "in 3 days" a day, and "tonight" a day and a part. A day's pieces share its role."""
    before = None
    for each in found:
        if each.kind == "length" and len(found) == 1 and _is_wait(request, each):
            each = replace(each, kind="after")
        if each.kind == "after":
            each = _waiting(request, each)
        if before and before.kind == each.kind == "day" and each.link == "beside" and not each.role:
            each = replace(each, role=before.role)
        yield (before := each)
        if each.kind in ("day", "clock") and "part" in each.fields:
            part = {"part": each.fields["part"], "is_today": each.fields.get("plus_days") == 0}
            yield replace(each, kind="part", fields=part, link="beside", role=None)


def _is_wait(request: Request, length: Found) -> bool:
    """Whether a length alone says when: "10m tea" does, and "3 days of pills" does not."""
    return request.is_first(length) and (finding.is_short(length) or not leftovers.text_of(request, [length]))


def _waiting(request: Request, after: Found) -> Found:
    length = after.fields["length"]
    units = {unit for _, unit in length}
    is_whole = not any(amount % 1 for amount, _ in length)
    if units <= {"month", "year"} and is_whole:
        months = sum(int(amount) * (12 if unit == "year" else 1) for amount, unit in length)
        return replace(after, kind="day", fields={"months_ahead": months})
    has_unit_twice = len(units) < sum(amount != 0.5 for amount, _ in length)  # "in 10 minutes and 20 minutes"
    if has_unit_twice or not units <= rules.MINUTES.keys() or ("week" in units and not is_whole):
        raise request.unclear(after)
    minutes = round(sum(amount * rules.MINUTES[unit] for amount, unit in length))
    if units & set(rules.INTERVALS) or not is_whole:
        return replace(after, fields={"minutes": minutes + after.fields.get("minute", 0)})
    name, unit = ("weeks_ahead", "week") if units == {"week"} else ("plus_days", "day")
    return replace(after, kind="day", fields={name: minutes // rules.MINUTES[unit]})


def _when(request: Request, found: Sequence[Found], hints: Sequence[str]) -> When:
    _check_lists(request, found)
    _check_stray_weekdays(request, found)
    if rules.repeats(found):
        return _repeating(request, found, hints)
    if any(each.role or each.kind == "length" for each in found):
        raise request.unclear(*found)
    if waits := _of(found, "after"):
        if len(found) > 1:
            raise request.unclear(*found)
        return When(in_minutes=waits[0].fields["minutes"])
    on, zone = days.single(request, _of(found, "day")), _zone(request, found)
    here = request.now.astimezone(zones.find(zone)) if zone else request.now
    timed = _of(found, "clock", "part")
    times = clocks.named(request, timed, hints, here if on in ([], [Day()]) else None)
    if times != sorted(times) or any(each.link == "to" for each in _of(found, "clock")[1:]):
        raise request.unclear(*timed)
    if on and times and times[-1] >= clocks.DAY:
        on = _after_midnight(request, found, on, times)
    elif not zone:
        _check_weekday(request, _of(found, "day"), times)
    return When(days=on, times=[clocks.written(each) for each in times], zone=zone)


def _of(found: Sequence[Found], *kinds: str) -> list[Found]:
    return [each for each in found if each.kind in kinds]


def _check_lists(request: Request, found: Sequence[Found]) -> None:
    """Every day gets every time, so "Monday at 9 and Friday at 5" cannot be read, nor "now and at 5"."""
    slots = [
        "time" if each.kind in ("clock", "part") else (each.kind, each.role or "every") for each in found
    ]
    runs = [slot for slot, _ in itertools.groupby(slots)]
    for at, each in enumerate(found[1:], 1):
        is_dash = request.words[found[at - 1].end : each.start].strip() == "-"
        if each.link in ("and", "to") and slots[at - 1] != slots[at] and not is_dash:
            raise request.unclear(found[at - 1], each)
    if len(_of(found, "clock") or _of(found, "part")) > 1 and runs.count("time") > 1:
        raise request.unclear(*found)
    for slot in set(runs) - {"time"}:
        same = [each for each, its in zip(found, slots, strict=True) if its == slot]
        if same[0].kind == "day" and (runs.count(slot) > 1 or not all(each.link for each in same[1:])):
            raise request.unclear(*same)


def _check_stray_weekdays(request: Request, found: Sequence[Found]) -> None:
    """A bare one, apart from the time, may be part of the text: "at 8 prepare for the meeting Monday"."""
    for each, following in itertools.zip_longest(found[1:], found[2:]):
        is_alone = not each.link and not (following and following.link)
        if is_alone and "weekday" in each.fields and " " not in request.words[each.start : each.end]:
            raise request.unclear(each)


def _zone(request: Request, found: Sequence[Found]) -> str | None:
    named, timed = _of(found, "zone"), _of(found, "clock")
    if not named:
        return None
    [zone, *others] = named
    name = zone.fields.get("zone") or zone.fields["place"]
    # PT is also how an Indonesian company's name begins.
    is_foreign = len(name) == 2 and any(each.language != zone.language for each in timed)
    if others or not timed or not zone.link or is_foreign:
        raise request.unclear(*named)
    if (known := zones.find(name)) is None:
        raise UnclearTime("unknown_zone", name)
    return known.key


def _after_midnight(request: Request, found: Sequence[Found], on: list[Day], times: list[int]) -> list[Day]:
    """Tonight at 1 is tomorrow. Of another night, only midnight is sure to be at its end."""
    is_tonight = on == [Day()]
    if len(times) > 1 or not (is_tonight or times[0] == clocks.DAY):
        raise request.unclear(*found)
    if is_tonight and request.now.hour * 60 + request.now.minute < times[0] - clocks.DAY:
        return on
    return [each.model_copy(update={"plus_days": each.plus_days + 1}) for each in on]


def _check_weekday(request: Request, on: Sequence[Found], times: Sequence[int]) -> None:
    """On a Friday, "Friday at 5pm" may be today or a week on."""
    now = request.now
    is_todays = len(on) == 1 and on[0].fields.keys() - {"is_weak"} == {"weekday"}
    is_to_come = min(times, default=9 * 60) > now.hour * 60 + now.minute
    if is_todays and on[0].fields["weekday"] == now.isoweekday() and is_to_come:
        raise days.either(request, on[0], [now.date(), now.date() + timedelta(weeks=1)])


def _repeating(request: Request, found: Sequence[Found], hints: Sequence[str]) -> When:
    timed, said = _of(found, "clock", "part"), _of(found, "clock")
    times = clocks.named(request, timed, hints, None)
    rule = rules.named(request, found, len(times))
    starts = days.single(request, [each for each in _of(found, "day") if each.role == "starts"])
    has_end = any(each.role == "until" for each in timed) or any(each.link == "to" for each in said[1:])
    if rule["unit"] in rules.INTERVALS:
        is_window = len(said) == 2 and (has_end or said[0].role == "starts")
        if is_window:
            rule["daily_until"] = clocks.written(times.pop())
        is_sound = is_window or (not has_end and len(times) == len(said) <= 1 and not rule["weekdays"])
    else:
        is_on_set_days = starts or any(rule.get(name) for name in ("weekdays", "month_days", "until"))
        is_range = len(said) > 1 and said[0].role == "starts"
        is_sound = not (has_end or is_range or (is_on_set_days and max(times, default=0) >= clocks.DAY))
    is_start_vague = any(
        not (each.day or each.weekdays) and (each.weeks_ahead or each.months_ahead) for each in starts
    )
    if not is_sound or is_start_vague or len(starts) > 1 or _of(found, "after"):
        raise request.unclear(*found)
    written = [clocks.written(each) for each in times]
    return When(days=starts, times=written, zone=_zone(request, found), rule=Rule(**rule))
