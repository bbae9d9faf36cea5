"""How a request repeats, if it does."""

from collections.abc import Sequence

from memory.companion.reminders.phrases import days
from memory.companion.reminders.phrases.finding import Found, Request
from memory.companion.reminders.phrases.vocabulary import Fields

INTERVALS = ("minute", "hour")
MINUTES = {"minute": 1, "hour": 60, "day": 24 * 60, "week": 7 * 24 * 60}
# What may be said of a rule's days, and the units that it goes with. The first is implied by "every".
_UNITS: dict[frozenset[str], tuple[str, ...]] = {
    frozenset(): ("day", "minute", "hour", "week", "month", "year"),
    frozenset({"weekdays"}): ("week", "day", "minute", "hour"),
    frozenset({"day"}): ("month",),
    frozenset({"weekdays", "position"}): ("month",),
    frozenset({"day", "month"}): ("year",),
    frozenset({"weekdays", "position", "month"}): ("year",),
}


def repeats(found: Sequence[Found]) -> bool:
    """Besides the plain ways, "at 7 for 4 days" does."""
    return any(
        each.kind == "rule" or each.role == "every" or each.fields.get("repeats") or _is_course(each, found)
        for each in found
    )


def _is_course(length: Found, found: Sequence[Found]) -> bool:
    is_linked = length.link or any(each.role == "starts" for each in found)
    return length.kind == "length" and bool(is_linked) and any(each.kind == "clock" for each in found)


def named(request: Request, found: Sequence[Found], times: int) -> Fields:
    """The fields of the rule, but for its daily window. `times` is how many times of day were given."""
    on = [each for each in found if each.kind == "day" and each.role in (None, "every")]
    picked = days.named(request, on, is_rule=True)
    units = _UNITS.get(frozenset(picked[0] if picked else ()), ())
    said = [each for each in found if each.kind == "rule"]
    paces = {_pace(request, each) for each in said}
    if len(paces) > 1:
        paces.discard(("day", 1))  # "every day, every 2 hours"
    unit, every = min(paces) if paces else (units[0] if units else "", 1)
    is_miscounted = any(
        each.fields.get("count", times) != times for each in said if each.fields.get("is_per_day")
    )
    if len(paces) > 1 or unit not in units or is_miscounted or (unit == "day" and every > 1 and picked):
        raise request.unclear(*said, *on)
    if (either := next((each for each in said if "or" in each.fields), None)) and not picked:
        raise request.ambiguous(either, either.fields["or"])
    rule: Fields = {"unit": unit, "every": every} | _ends(request, found)
    for name, field in {"months": "month", "month_days": "day", "positions": "position"}.items():
        rule[name] = sorted({each[field] for each in picked if field in each})
    rule["weekdays"] = sorted({day for each in picked for day in each.get("weekdays", ())})
    if len(picked) > 1 and len(picked[0]) > 1:  # two dates are not every pairing of their days and months
        raise request.unclear(*on)
    return rule


def _pace(request: Request, rule: Found) -> tuple[str, int]:
    if "length" not in rule.fields:
        return rule.fields["unit"], rule.fields.get("every", 1)
    (amount, unit), *others = length = rule.fields["length"]
    if not others and amount == int(amount):
        return unit, int(amount)
    if any(unit not in INTERVALS for _, unit in length):
        raise request.unclear(rule)
    return "minute", round(sum(amount * MINUTES[unit] for amount, unit in length))


def _ends(request: Request, found: Sequence[Found]) -> Fields:
    lengths = [each for each in found if each.kind == "length"]
    last = [each for each in found if each.kind == "day" and each.role == "until"]
    until = days.single(request, last)
    if len(lengths) + len(until) > 1 or any(
        not (each.day or each.weekdays or each.plus_days) for each in until
    ):
        raise request.unclear(*lengths, *last)
    if not lengths:
        return {"until": until[0]} if until else {}
    [(amount, unit), *others] = lengths[0].fields["length"]
    if (
        others
        or unit not in ("day", "week")
        or amount % 1
        or not amount
        or not lengths[0].fields.get("is_for")
    ):
        raise request.unclear(*lengths)
    return {"for_days": int(amount) * (7 if unit == "week" else 1)}
