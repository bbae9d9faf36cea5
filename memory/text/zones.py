"""Time zones: the names that people give them, and where they are."""

import re
from datetime import tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo, available_timezones

# Each stands for a place, since people write PST in summer too. IST, CST and AST could be several.
_ABBREVIATED = {
    "Asia/Jakarta": "wib", "Asia/Makassar": "wita", "Asia/Jayapura": "wit",
    "America/Los_Angeles": "pt pst pdt", "America/Denver": "mt mst mdt", "America/Chicago": "ct cdt",
    "America/New_York": "et est edt", "America/Anchorage": "akst akdt", "Pacific/Honolulu": "hst",
    "America/Sao_Paulo": "brt", "Europe/London": "bst", "Europe/Paris": "cet cest",
    "Europe/Athens": "eet eest", "Africa/Johannesburg": "sast", "Asia/Singapore": "sgt",
    "Asia/Kuala_Lumpur": "myt", "Asia/Hong_Kong": "hkt", "Asia/Manila": "pht", "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst", "Australia/Perth": "awst", "Australia/Adelaide": "acst acdt",
    "Australia/Sydney": "aet aest aedt", "Pacific/Auckland": "nzt nzst nzdt",
}  # fmt: skip
ABBREVIATIONS = {each: zone for zone, names in _ABBREVIATED.items() for each in names.split()}
_OTHER_NAMES = {"bali": "Asia/Makassar", "uk": "Europe/London"}
# No Etc/GMT zone has minutes, so each stands for the place that has it, summer time and all.
_PART_HOURS = {
    "-9:30": "marquesas", "-3:30": "st_johns", "-2:30": "st_johns", "+3:30": "tehran", "+4:30": "kabul",
    "+5:30": "kolkata", "+5:45": "kathmandu", "+6:30": "yangon", "+8:45": "eucla", "+9:30": "darwin",
    "+10:30": "adelaide", "+12:45": "pacific/chatham", "+13:45": "pacific/chatham",
}  # fmt: skip
_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])_?0?(\d{1,2}?)(?:[:.]?([0-5]\d))?", re.ASCII)


@cache
def _known() -> dict[str, str]:
    names = sorted(available_timezones() - {"localtime", "Factory"}, reverse=True)
    return (
        {name.rpartition("/")[2].lower(): name for name in names}
        | {name.lower(): name for name in names}
        | ABBREVIATIONS
        | _OTHER_NAMES
    )


def find(name: str) -> ZoneInfo | None:
    """The zone for "Asia/Jakarta", "new york", "WITA", "PT" or "UTC+7"."""
    key = "_".join(name.lower().split())
    if offset := _OFFSET.fullmatch(key):
        sign = "-" if offset[1] == "+" else "+"  # the Etc/GMT zones are named with the opposite sign
        key = f"etc/gmt{sign}{offset[2]}"
        if offset[3] not in (None, "00"):
            key = _PART_HOURS.get(f"{offset[1]}{offset[2]}:{offset[3]}", "")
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


def shown(zone: ZoneInfo) -> str:
    """Its name, but "UTC+7" for Etc/GMT-7, whose sign is the wrong way round."""
    offset = zone.key.removeprefix("Etc/GMT")
    return zone.key if offset == zone.key else f"UTC{offset.translate(str.maketrans('+-', '-+'))}"
