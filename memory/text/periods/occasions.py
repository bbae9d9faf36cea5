"""When the seasons and the holidays are."""

from datetime import date, timedelta, tzinfo
from functools import lru_cache

from dateutil.relativedelta import relativedelta

from memory.text import zones

# The first month of each, and how many it has. The first four are half a year later in the south.
_TEMPERATE = {"spring": (3, 3), "summer": (6, 3), "autumn": (9, 3), "winter": (12, 3)}
_INDONESIAN = {"dry season": (4, 6), "wet season": (10, 6)}
_SOUTH = -10  # degrees of latitude. Nearer the equator, the four are known only from the north.

_CALENDARS = {"ID": ("public",), "US": ("public", "unofficial"), "IN": ("public",)}
# For those that last more than a day: the holiday that each is counted from, and its first and last days.
_SPANS = {
    "Christmas Day": ("Christmas Day", -1, 1),
    "New Year's Day": ("New Year's Day", -1, 0),
    "Easter Sunday": ("Easter Sunday", -2, 1),
    "Eid al-Fitr": ("Eid al-Fitr", -1, 3),
    "Ramadan": ("Eid al-Fitr", -30, -1),
}


def in_year(name: str, year: int, zone: tzinfo | None) -> list[tuple[date, date]]:
    """Each time that it begins in a year: its first day, and the day after its last."""
    if season := (_TEMPERATE | _INDONESIAN).get(name):
        month, months = season
        if name in _TEMPERATE and zones.latitude(zone) < _SOUTH:
            month = (month + 5) % 12 + 1
        return [(date(year, month, 1), date(year, month, 1) + relativedelta(months=months))]
    holiday, first, last = _SPANS.get(name, (name, 0, 0))
    return [(day + timedelta(first), day + timedelta(last + 1)) for day in _dates(holiday, year)]


@lru_cache(maxsize=256)
def _dates(holiday: str, year: int) -> list[date]:
    import holidays  # slow to import, and seldom needed

    for country, categories in _CALENDARS.items():
        calendar = holidays.country_holidays(
            country, years=year, language="en_US", categories=categories, observed=False
        )
        found = [day for day in calendar if {holiday, f"{holiday} (estimated)"} & set(calendar.get_list(day))]
        if found:
            return sorted(found)
    return []
