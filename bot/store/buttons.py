"""The buttons under what has been sent. Each stands for a command, and belongs to one person."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.messages import FINAL, MOST_IN_A_ROW, MOST_ROWS, is_final
from memory.database.connection import Db
from memory.text import one_line, storable

_DOUBLE_TAP = timedelta(seconds=3)
_LONGEST_LABEL = 40  # characters


@dataclass(frozen=True)
class Choice:
    label: str
    command: str  # as it would be typed. It may come late, so it names what it acts on.
    is_final: bool = False  # only one of a message's final choices can be made, and only once
    lasts: timedelta = timedelta(days=90)


Choices = Sequence[Sequence[Choice]]
"""In rows."""


async def add(db: Db, person_id: int, outbox_key: str, rows: Choices) -> None:
    assert len(rows) <= MOST_ROWS
    assert all(len(row) <= MOST_IN_A_ROW for row in rows)
    await db.executemany(
        """
        INSERT INTO buttons (key, person_id, outbox_key, line, label, command, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, now() + $7)
        """,
        [
            (
                f"{outbox_key}-{line}{place}{FINAL if each.is_final else ''}",
                person_id,
                outbox_key,
                line,
                one_line(storable(each.label), _LONGEST_LABEL),
                storable(each.command),
                each.lasts,
            )
            for line, row in enumerate(rows)
            for place, each in enumerate(row)
        ],
    )


@dataclass(frozen=True)
class Press:
    command: str | None = None  # none, if the button is used up, gone or somebody else's
    is_double: bool = False


async def press(db: Db, person_id: int, key: str, now: datetime) -> Press:
    rows = await db.fetch(
        """
        SELECT key, command, pressed_at FROM buttons
        WHERE person_id = $1 AND outbox_key = split_part($2, '-', 1) AND expires_at > now()
        ORDER BY key FOR UPDATE
        """,
        person_id,
        storable(key),
    )
    if not (own := next((row for row in rows if row["key"] == key), None)):
        return Press()
    if own["pressed_at"] and abs(now - own["pressed_at"]) < _DOUBLE_TAP:
        return Press(is_double=True)
    if is_final(key) and any(row["pressed_at"] and is_final(row["key"]) for row in rows):
        return Press()
    await db.execute(
        "UPDATE buttons SET pressed_at = $3 WHERE (person_id, key) = ($1, $2)", person_id, key, now
    )
    return Press(own["command"])
