"""The times of day that a request's phrases name, as minutes since midnight. A night runs on past 24:00."""

from collections.abc import Sequence
from datetime import datetime

from memory.companion.reminders.phrases.finding import OPENER, Found, Request
from memory.companion.reminders.when import UnclearTime

HALF_DAY, DAY = 12 * 60, 24 * 60
_USUAL_HOURS = {"morning": 8, "noon": 12, "afternoon": 16, "evening": 19, "night": 20}
_HOURS = {
    "dawn": range(7),
    "morning": range(1, 12),
    "noon": range(10, 16),
    "afternoon": range(12, 20),
    "evening": range(16, 24),
    "night": range(18, 29),
}
_EARLIEST = 5  # an hour before this is taken as the afternoon's
_SURELY_MORNING = 7  # between the two, people mean either


def written(minutes: int) -> str:
    return f"{minutes % DAY // 60:02}:{minutes % 60:02}"


def named(
    request: Request, found: Sequence[Found], hints: Sequence[str], today: datetime | None
) -> list[int]:
    """`found` has the clocks and the parts of the day. `today` is the time now, if they are for today."""
    clocks = [each for each in found if each.kind == "clock"]
    parts = [each for each in found if each.kind == "part"]
    if not clocks:
        if any(each.link not in ("and", "comma", "beside") for each in parts[1:]):
            raise request.unclear(*parts)
        return [_usual(request, each, today if len(parts) == 1 else None) for each in parts]
    if len(clocks) > 1:
        return _several(request, found)
    [clock] = clocks
    if any(OPENER in request.words[clock.end : each.start] for each in parts):
        raise request.unclear(*found)  # "the meeting's at 10, remind me in the morning"
    possible = _possible(request, clock, parts)
    return possible if len(possible) == 1 else [_likely(request, clock, possible, hints, today)]


def _usual(request: Request, part: Found, today: datetime | None) -> int:
    name = part.fields["part"]
    if name not in _USUAL_HOURS:
        raise request.unclear(part)
    hour = _USUAL_HOURS[name]
    if today and hour <= today.hour < 23 and today.hour + 1 in _HOURS[name] and part.fields.get("is_today"):
        hour = today.hour + 1  # "tonight", said at nine
    return hour * 60


def _several(request: Request, found: Sequence[Found]) -> list[int]:
    """Each clock in a list must say for itself which half of the day it is in."""
    runs: list[list[Found]] = []
    for each in found:
        if each.kind == "clock" and (not runs or each.link in ("and", "comma", "to") or each.role == "until"):
            runs.append([each])
        elif each.kind == "part" and runs and each.link == "beside":
            runs[-1].append(each)
        else:
            raise request.unclear(*found)
    possible = [_possible(request, clock, parts) for clock, *parts in runs]
    if any(len(each) > 1 for each in possible):
        raise request.unclear(*found)
    return [each[0] for each in possible]


def _possible(request: Request, clock: Found, parts: Sequence[Found]) -> list[int]:
    """The one time that it can be, or the morning's and the afternoon's."""
    said = clock.fields
    hour, minute = (
        said["hour"],
        said.get("minute", 0) + said.get("count", said.get("spoken", 0)) * said.get("sign", 1),
    )
    if hour > 24 or abs(minute) > 59 or (hour > 12 and said.get("half") == 0):
        raise UnclearTime("impossible")
    if hour > 12 or not hour or (said.get("has_zero") and not parts and "half" not in said):
        possible = [hour * 60 + minute]
    elif "half" in said:
        possible = [(hour % 12 + said["half"]) * 60 + minute]
    else:
        possible = [(hour * 60 + minute) % HALF_DAY + half for half in (0, HALF_DAY)]
    for part in parts:
        possible = [
            at for each in possible for at in (each, each + DAY) if at // 60 in _HOURS[part.fields["part"]]
        ]
    if not possible or possible[0] < 0:
        raise request.unclear(clock, *parts)
    return possible


def _likely(
    request: Request, clock: Found, possible: Sequence[int], hints: Sequence[str], today: datetime | None
) -> int:
    """Choose between morning and afternoon by convention, unless anything speaks against that."""
    early, late = possible
    hour, now = early // 60, today.hour * 60 + today.minute if today else None
    if hour < _EARLIEST:
        chosen, is_safe = late, now is None or early <= now < late
    elif now is not None and early <= now < late:
        chosen, is_safe = late, True
    else:
        chosen, is_safe = early, hour >= _SURELY_MORNING or (now is not None and now < early)
    leanings = [*hints, *filter(None, [clock.fields.get("leans")])]
    other = early + late - chosen
    if is_safe and not any(other // 60 in _HOURS[each] for each in leanings):
        return chosen
    raise request.ambiguous(clock, [_beyond_doubt(clock, each) for each in possible])


def _beyond_doubt(clock: Found, minutes: int) -> str:
    """A time in words that are read one way only. 10:30, unlike 09:30, may be the evening's."""
    words = clock.language.time["schedule_words"]
    half = words["halves"][minutes // HALF_DAY].split("|")[0] if 10 <= minutes // 60 <= 12 else ""
    return f"{words['at']} {written(minutes)} {half}".strip()
