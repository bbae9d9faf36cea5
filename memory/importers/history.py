"""Kenang's own history format: one JSON object a line."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TextIO

from memory.archive import TEXT_LIMIT, Role
from memory.text import storable

_LINE_LIMIT = 13 * TEXT_LIMIT  # room for the longest text with every character escaped
_LABEL_LIMIT = 200
_YEARS = range(1900, 2200)
_UNDECODED = re.compile("[\udc80-\udcff]")
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One message in a file."""

    place: str  # where in the file, for a report
    at: datetime  # with no zone, it is in the person's
    role: Role
    text: str
    person: str | None = None
    id: str | None = None
    thread: str | None = None
    speaker: str | None = None
    platform: str | None = None


@dataclass(frozen=True, kw_only=True)
class Skip:
    """Something in a file that could not be imported."""

    place: str
    reason: str


class _BadLine(Exception):
    pass


def read(file: TextIO) -> Iterator[Entry | Skip]:
    for number, line in enumerate(iter(lambda: file.readline(_LINE_LIMIT), ""), start=1):
        place = f"line {number}"
        if len(line) == _LINE_LIMIT:
            yield Skip(place=place, reason=f"it is over {_LINE_LIMIT:,} characters, so reading stopped there")
            return
        if line := line.lstrip("\ufeff").strip():  # joined files have byte-order marks in the middle
            try:
                yield _entry(line, place)
            except _BadLine as error:
                yield Skip(place=place, reason=str(error))


def _entry(line: str, place: str) -> Entry:
    if _UNDECODED.search(line):
        raise _BadLine("it is not UTF-8; save the file as UTF-8")
    try:
        parsed = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise _BadLine("it is not a JSON object on one line")
    fields = {name.strip().lower(): value for name, value in parsed.items()}
    if missing := [name for name in ("at", "role", "text") if fields.get(name) is None]:
        raise _BadLine(f'it has no "{missing[0]}"')
    if (role := _ROLES.get(str(fields["role"]).strip().lower())) is None:
        raise _BadLine('its "role" is neither "user" nor "assistant"')
    text = _string(fields, "text", TEXT_LIMIT)
    if not text.strip():
        raise _BadLine('its "text" is empty')
    labels = {
        name: _string(fields, name, _LABEL_LIMIT).strip() or None
        for name in ("person", "id", "thread", "speaker", "platform")
    }
    return Entry(place=place, at=_time(fields["at"]), role=role, text=text, **labels)


def _string(fields: dict[str, Any], name: str, limit: int) -> str:
    value = fields.get(name)
    if isinstance(value, list | dict | bool):
        raise _BadLine(f'its "{name}" is not a string')
    text = "" if value is None else storable(str(value))
    if len(text) > limit:
        raise _BadLine(f'its "{name}" is over {limit:,} characters')
    return text


def _time(value: object) -> datetime:
    try:
        return parse_time(value)
    except ValueError:
        raise _BadLine('its "at" is not a time like 2026-11-12T09:30:00+07:00') from None


def parse_time(value: object) -> datetime:
    """An ISO 8601 time, or ValueError."""
    if not isinstance(value, str):
        raise ValueError(value)
    at = datetime.fromisoformat(" ".join(value.upper().split()))
    if at.year not in _YEARS:
        raise ValueError(value)
    return at
