"""The lines of a prompt that could read otherwise later, such as a lesson that is then reworded.

Messages and documents are not among them: a trace has their ids.
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from memory import prompts
from memory.database.connection import Db
from memory.database.query import Query, known
from memory.text import storable

Section = Literal[
    "lessons", "claims", "state", "summaries", "notes", "project", "situation", "tools", "persona", "manner"
]

EVER = datetime.min.replace(tzinfo=UTC)  # as `first_at`, for a line that may draw on anything that was said


@dataclass(frozen=True)
class Line:
    section: Section
    text: str
    source_id: int | None = None  # its fact or lesson
    first_at: datetime | None = None  # of the talk that it was drawn from
    last_at: datetime | None = None

    @property
    def words(self) -> str:
        return self.text.removeprefix("- ")

    def has(self, words: str) -> bool:
        return prompts.quoted(words) in self.text

    def key(self, person_id: int) -> int:
        digest = hashlib.sha256(ascii((person_id, self.section, self.text, self.source_id)).encode()).digest()
        return int.from_bytes(digest[:8], signed=True)


def record_query(person_id: int, by_key: Mapping[int, Line]) -> Query[None]:
    if not by_key:
        return known(None)
    return Query(
        """
        INSERT INTO trace_lines AS line (person_id, key, section, text, source_id, first_at, last_at)
        SELECT $1, * FROM unnest(
            $2::bigint[], $3::text[], $4::text[], $5::bigint[], $6::timestamptz[], $7::timestamptz[]
        )
        ON CONFLICT (key) DO UPDATE SET
            first_at = least(line.first_at, excluded.first_at),
            last_at = greatest(line.last_at, excluded.last_at)
        WHERE excluded.first_at < line.first_at OR excluded.last_at > line.last_at
        """,
        person_id,
        list(by_key),
        [each.section for each in by_key.values()],
        [storable(each.text) for each in by_key.values()],
        [each.source_id for each in by_key.values()],
        [each.first_at for each in by_key.values()],
        [each.last_at for each in by_key.values()],
    )


async def fetch(db: Db, person_id: int, keys: Sequence[int]) -> list[Line]:
    rows = await db.fetch(
        """
        SELECT section, text, source_id FROM trace_lines WHERE person_id + 0 = $1::bigint AND key = ANY($2)
        ORDER BY array_position($2, key)
        """,
        person_id,
        keys,
    )
    return [Line(**row) for row in rows]


async def erase(
    db: Db, person_id: int, message_ids: Collection[int], edited_at: Collection[datetime] = ()
) -> None:
    """Those that may have been drawn from these messages, or from the owner's edits of these times."""
    await db.execute(
        """
        DELETE FROM trace_lines WHERE person_id = $1 AND (
            SELECT range_agg(tstzrange(at, at, '[]')) FROM (
                SELECT at FROM messages WHERE person_id = $1 AND id = ANY($2)
                UNION SELECT unnest($3::timestamptz[])
            ) erased
        ) && tstzrange(least(first_at, last_at), greatest(first_at, last_at), '[]') AND first_at IS NOT NULL
        """,
        person_id,
        message_ids,
        edited_at,
    )


async def erase_unused(db: Db, person_id: int) -> None:
    """Those that only replies which are gone were given."""
    await db.execute(
        """
        DELETE FROM trace_lines WHERE key IN (
            SELECT key FROM trace_lines WHERE person_id = $1
            EXCEPT SELECT unnest(line_keys) FROM traces WHERE person_id = $1
        )
        """,
        person_id,
    )
