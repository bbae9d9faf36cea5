"""Time zones: the names that people give them, and where they are."""

import re
from datetime import tzinfo
from functools import cache
from importlib.resources import files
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


@cache
def _places() -> dict[str, tuple[str, int]]:
    lines = (files("tzdata") / "zoneinfo" / "zone.tab").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {name: (country, int(position[:3])) for country, position, name, *_ in rows}


def country(zone: tzinfo | None) -> str:
    """Its two letters, or none for a zone such as UTC."""
    return _places().get(str(zone), ("", 0))[0]


def latitude(zone: tzinfo | None) -> int:
    return _places().get(str(zone), ("", 0))[1]
