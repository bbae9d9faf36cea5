"""Time zones, by the names that people give them."""

import re
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

_INDONESIAN = {
    "wib": "Asia/Jakarta",
    "wita": "Asia/Makassar",
    "wit": "Asia/Jayapura",
    "bali": "Asia/Makassar",
}
_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])_?0?(\d{1,2})(?::00)?", re.ASCII)


@cache
def _known() -> dict[str, str]:
    names = sorted(available_timezones() - {"localtime", "Factory"}, reverse=True)
    return (
        {name.rpartition("/")[2].lower(): name for name in names}
        | {name.lower(): name for name in names}
        | _INDONESIAN
    )


def find(name: str) -> ZoneInfo | None:
    """The zone for "Asia/Jakarta", "new york", "WITA" or "UTC+7"."""
    key = "_".join(name.lower().split())
    if offset := _OFFSET.fullmatch(key):
        sign = "-" if offset[1] == "+" else "+"  # the Etc/GMT zones are named with the opposite sign
        key = f"etc/gmt{sign}{offset[2]}"
    return ZoneInfo(_known()[key]) if key in _known() else None
