"""The people whose memories are kept. Every other row belongs to one of them."""

import itertools
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from zoneinfo import ZoneInfo

import asyncpg

from memory.database.connection import Connection, Db
from memory.database.query import Query
from memory.errors import KenangError
from memory.text import one_line, storable

OWNER = "me"  # always means the owner, whatever they are renamed to
NAME_LIMIT = 64
LONGEST_COMPANION_NAME = 40
NAME_RULE = f"a name of 1 to {NAME_LIMIT} characters with no colon"

Voice = Literal["on", "off", "always"]  # when replies are spoken; "on" is in answer to a voice note


@dataclass(frozen=True, kw_only=True)
class Person:
    id: int
    name: str
    is_owner: bool
    timezone: str | None  # an IANA name, if they have told theirs
    language: str | None  # the one that they last wrote in, or that they have fixed
    is_language_fixed: bool = False
    voice: Voice = "on"
    companion_name: str | None = None  # what they call the bot
    manner: str | None = None  # how they have asked it to talk

    def zone(self, default: ZoneInfo) -> ZoneInfo:
        return ZoneInfo(self.timezone) if self.timezone else default


_COLUMNS = """
    id, name, is_owner, timezone, coalesce(fixed_language, language) AS language,
    fixed_language IS NOT NULL AS is_language_fixed, coalesce(voice, 'on') AS voice, companion_name, manner
"""
# What a merge and an export carry over, beside the rows that belong to a person.
PROFILE = (
    "timezone", "language", "consolidated_at", "companion_name", "manner",
    "wants_checkins", "quiet_from", "quiet_until", "checked_in_at", "fixed_language", "voice",
)  # fmt: skip


def checked_name(name: str) -> str:
    name = one_line(storable(name))
    if not 0 < len(name) <= NAME_LIMIT or ":" in name:
        raise KenangError(f"That cannot be a person's name: choose {NAME_RULE}.")
    return name


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", one_line(storable(name))).casefold()


async def get(db: Db, person_id: int) -> Person | None:
    return await get_query(person_id).run(db)


def get_query(person_id: int) -> Query[Person | None]:
    return Query(
        f"SELECT {_COLUMNS} FROM people WHERE id = $1",
        person_id,
        read=lambda rows: Person(**rows[0]) if rows else None,
    )


async def find(db: Db, name: str) -> Person | None:
    key = _key(name)
    row = await db.fetchrow(
        f"SELECT {_COLUMNS} FROM people WHERE name_key = $1 OR (is_owner AND $2)", key, key == OWNER
    )
    return Person(**row) if row else None


async def everyone(db: Db) -> list[Person]:
    rows = await db.fetch(f"SELECT {_COLUMNS} FROM people ORDER BY is_owner DESC, name_key")
    return [Person(**row) for row in rows]


async def _create(db: Db, name: str) -> Person | None:
    row = await db.fetchrow(
        f"""
        INSERT INTO people (name, name_key, is_owner) VALUES ($1, $2, $3)
        ON CONFLICT DO NOTHING RETURNING {_COLUMNS}
        """,
        checked_name(name),
        _key(name),
        _key(name) == OWNER,
    )
    return Person(**row) if row else None


async def find_or_create(db: Db, name: str) -> Person:
    while True:  # again only if another process created them in between
        if person := await find(db, name) or await _create(db, name):
            return person


async def create_like(db: Db, name: str, *, reserved: Iterable[str] = ()) -> Person:
    """Create a person, never the owner, with this name or the first free one like it."""
    base = one_line(storable(name).replace(":", " "), NAME_LIMIT - 8) or "someone"
    numbers = itertools.count(2)
    candidate, taken = base, {OWNER, *map(_key, reserved)}
    while _key(candidate) in taken or not (person := await _create(db, candidate)):
        candidate = f"{base} {next(numbers)}"
    return person


async def rename(db: Db, person: Person, name: str) -> None:
    if _key(name) == OWNER and not person.is_owner:
        raise KenangError(f"“{OWNER}” always means the owner: choose another name.")
    try:
        await db.execute(
            "UPDATE people SET name = $2, name_key = $3 WHERE id = $1",
            person.id,
            checked_name(name),
            _key(name),
        )
    except asyncpg.UniqueViolationError:
        raise KenangError(f"Somebody is already called {name}: choose another name.") from None


def note_language_query(person_id: int, language: str | None) -> Query[None]:
    """Store the language that a person writes in. The row is locked only if that is a change."""
    return Query(
        "UPDATE people SET language = $2 WHERE id = $1 AND language IS DISTINCT FROM coalesce($2, language)",
        person_id,
        language,
    )


async def fix_language(db: Db, person_id: int, language: str | None) -> None:
    await db.execute("UPDATE people SET fixed_language = $2 WHERE id = $1", person_id, language)


async def set_voice(db: Db, person_id: int, voice: Voice) -> None:
    await db.execute("UPDATE people SET voice = $2 WHERE id = $1", person_id, voice)


async def set_timezone(db: Db, person_id: int, zone: ZoneInfo) -> None:
    await db.execute("UPDATE people SET timezone = $2 WHERE id = $1", person_id, zone.key)


async def set_persona(db: Db, person_id: int, *, name: str | None, manner: str | None) -> None:
    await db.execute(
        "UPDATE people SET (companion_name, manner) = ($2, $3) WHERE id = $1", person_id, name, manner
    )


async def name_companion(db: Db, person_id: int, name: str) -> None:
    await db.execute("UPDATE people SET companion_name = $2 WHERE id = $1", person_id, name)


async def lock_exclusively(db: Connection, *person_ids: int) -> None:
    """Lock these people, so that nobody else can add a row for them until the transaction ends."""
    await db.execute("SELECT FROM people WHERE id = ANY($1) ORDER BY id FOR UPDATE", person_ids)


async def lock_row(db: Connection, person_id: int) -> None:
    """Lock a person against other imports and forgetting, for the transaction. Messages can still arrive."""
    await db.execute("SELECT FROM people WHERE id = $1 FOR NO KEY UPDATE", person_id)


async def remove(db: Db, person_id: int) -> None:
    """Delete a person. The foreign keys delete every row of theirs."""
    await db.execute("DELETE FROM people WHERE id = $1", person_id)
