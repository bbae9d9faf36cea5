"""Reading claims."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from asyncpg import Record

from memory.claims import attributes
from memory.claims.timeline import ClaimType, Ending, Fact
from memory.database.connection import Db
from memory.database.query import Row


@dataclass(frozen=True, kw_only=True)
class Claim(Fact):
    id: int
    confidence: float
    said_at: datetime  # when the quote was written
    platform: str | None
    valid_from: datetime
    valid_until: datetime | None
    ending: Ending | None


@dataclass(frozen=True, kw_only=True)
class SourceQuote:
    """One message that supports a claim or, with no quote, an edit of the owner's."""

    message_id: int | None
    at: datetime
    platform: str | None
    quote: str
    accepted: str | None  # the start of the bot's proposal, if it accepted one


COLUMNS = ", ".join(f"claim.{field.name}" for field in dataclasses.fields(Claim))


def grouped_by(column: str, rows: Iterable[Row | Record]) -> dict[int, list[Claim]]:
    """Read rows that have `COLUMNS` and one more, into lists of claims by that one."""
    found: dict[int, list[Claim]] = {}
    for fields in map(dict, rows):
        found.setdefault(fields.pop(column), []).append(Claim(**fields))
    return found


async def current(
    db: Db, person_id: int, limit: int | None, offset: int = 0, *, of_type: ClaimType | None = None
) -> list[Claim]:
    """Claims that hold now, the core ones first."""
    rows = await db.fetch(
        f"""
        SELECT {COLUMNS} FROM claims claim
        WHERE person_id = $1 AND ending IS NULL AND type = coalesce($4, type)
        ORDER BY rank, said_at DESC, id LIMIT $2 OFFSET $3
        """,
        person_id,
        limit,
        offset,
        of_type,
    )
    return [Claim(**row) for row in rows]


async def past(db: Db, person_id: int, limit: int | None, offset: int = 0) -> list[Claim]:
    """Claims that no longer hold, for whatever reason, the latest first."""
    rows = await db.fetch(
        f"""
        SELECT {COLUMNS} FROM claims claim WHERE person_id = $1 AND ending IS NOT NULL
        ORDER BY valid_until DESC, id LIMIT $2 OFFSET $3
        """,
        person_id,
        limit,
        offset,
    )
    return [Claim(**row) for row in rows]


async def learned_between(
    db: Db, person_id: int, since: datetime, before: datetime, limit: int, offset: int = 0
) -> list[Claim]:
    """Those that began in a period, or that something said in it ended. The latest first."""
    rows = await db.fetch(
        f"""
        SELECT {COLUMNS} FROM claims claim, LATERAL (
            SELECT CASE WHEN ending = 'ended' AND valid_until < $3 THEN valid_until ELSE valid_from END AS at
        ) learned
        WHERE person_id = $1 AND at >= $2 AND at < $3 AND ending IS DISTINCT FROM 'wrong'
        ORDER BY at DESC, id LIMIT $4 OFFSET $5
        """,
        person_id,
        since,
        before,
        limit,
        offset,
    )
    return [Claim(**row) for row in rows]


async def from_messages(db: Db, person_id: int, message_ids: Sequence[int]) -> dict[int, list[Claim]]:
    """What each of these messages stated."""
    rows = await db.fetch(
        f"""
        SELECT DISTINCT message_id, {COLUMNS} FROM statements JOIN claims claim ON claim.id = claim_id
        WHERE message_id = ANY($2) AND claim.person_id + 0 = $1::bigint ORDER BY claim.id
        """,
        person_id,
        message_ids,
    )
    return grouped_by("message_id", rows)


async def count_by_type(db: Db, person_id: int) -> dict[ClaimType, int]:
    query = "SELECT type, count(*) FROM claims WHERE person_id = $1 AND ending IS NULL GROUP BY 1"
    return {row[0]: row[1] for row in await db.fetch(query, person_id)}


async def about(db: Db, person_id: int, key: str, limit: int | None, offset: int = 0) -> list[Claim]:
    """Those of which an entity is the subject or the value, the current ones first."""
    rows = await db.fetch(
        f"""
        SELECT {COLUMNS} FROM claims claim
        WHERE person_id = $1 AND $2 IN (subject_key, value_key)
            AND coalesce(ending, '') NOT IN ('wrong', 'retired')
        ORDER BY ending IS NOT NULL, rank, said_at DESC, id LIMIT $3 OFFSET $4
        """,
        person_id,
        key,
        limit,
        offset,
    )
    return [Claim(**row) for row in rows]


async def story_of(db: Db, person_id: int, key: str, limit: int, offset: int = 0) -> list[Claim]:
    """All those of which an entity is the subject or the value, the latest to begin first."""
    rows = await db.fetch(
        f"""
        SELECT {COLUMNS} FROM claims claim
        WHERE person_id = $1 AND (subject_key = $2 OR value_key = $2 AND value_key ^@ '@')
        ORDER BY valid_from DESC, id LIMIT $3 OFFSET $4
        """,
        person_id,
        key,
        limit,
        offset,
    )
    return [Claim(**row) for row in rows]


async def everything(db: Db, person_id: int) -> list[Claim]:
    """Past claims too, in the order that they began."""
    rows = await db.fetch(
        f"SELECT {COLUMNS} FROM claims claim WHERE person_id = $1 ORDER BY valid_from, id", person_id
    )
    return [Claim(**row) for row in rows]


async def count(db: Db, person_id: int) -> int:
    total: int = await db.fetchval(
        "SELECT count(*) FROM claims WHERE person_id = $1 AND ending IS NULL", person_id
    )
    return total


async def fetch(db: Db, person_id: int, ids: Sequence[int]) -> list[Claim]:
    rows = await db.fetch(
        f"""
        SELECT {COLUMNS} FROM claims claim WHERE person_id = $1 AND id = ANY($2)
        ORDER BY array_position($2, id)
        """,
        person_id,
        ids,
    )
    return [Claim(**row) for row in rows]


async def history(db: Db, person_id: int, claim: Claim) -> list[Claim]:
    """The values that a claim's attribute has stopped having, and any that took its place. Latest first."""
    if attributes.is_sentence(claim.attribute):
        return []
    return (await histories(db, person_id, [claim])).get(claim.id, [])


async def successor(db: Db, person_id: int, claim: Claim) -> Claim | None:
    """The current claim that has taken the place of one, through however many changes."""
    row = await db.fetchrow(
        f"""
        WITH RECURSIVE line AS (
            SELECT {COLUMNS} FROM claims claim WHERE (person_id, id) = ($1, $2)
            UNION
            SELECT {COLUMNS} FROM line, claims claim
            WHERE person_id = $1 AND line.ending IN ('wrong', 'replaced')
                AND (claim.valid_from, claim.attribute) = (line.valid_until, line.attribute)
                AND (claim.subject_key = line.subject_key OR claim.value = line.value)
        )
        SELECT {COLUMNS} FROM line claim WHERE ending IS NULL LIMIT 1
        """,
        person_id,
        claim.id,
    )
    return Claim(**row) if row else None


async def histories(db: Db, person_id: int, anchors: Sequence[Claim]) -> dict[int, list[Claim]]:
    rows = await db.fetch(
        f"""
        SELECT anchor.id AS anchor, {COLUMNS} FROM claims anchor, LATERAL (
            SELECT * FROM claims
            WHERE (person_id, subject_key, attribute) = ($1, anchor.subject_key, anchor.attribute)
                AND id <> anchor.id AND (ending IS NOT NULL OR anchor.ending = 'replaced')
            ORDER BY valid_until DESC LIMIT 10
        ) claim
        WHERE anchor.person_id = $1 AND anchor.id = ANY($2) ORDER BY claim.valid_until DESC
        """,
        person_id,
        [each.id for each in anchors],
    )
    return grouped_by("anchor", rows)


async def source_quotes(db: Db, person_id: int, claim: Claim) -> list[SourceQuote]:
    """Latest first."""
    rows = await db.fetch(
        """
        SELECT message_id, statement.at, platform, quote,
            (SELECT left(text, 300) FROM messages WHERE id = accepted_id) accepted
        FROM statements statement LEFT JOIN messages message ON message.id = message_id
        WHERE statement.person_id = $1 AND claim_id = $2 ORDER BY statement.at DESC LIMIT 10
        """,
        person_id,
        claim.id,
    )
    return [SourceQuote(**row) for row in rows]


async def ending_quotes(db: Db, person_id: int, claim: Claim) -> list[SourceQuote]:
    """The words that ended a claim, or else those that stated the value which took its place."""
    rows = await db.fetch(
        """
        SELECT message_id, message.at, platform, quote, NULL AS accepted
        FROM statements statement JOIN messages message ON message.id = message_id
        WHERE (statement.person_id, subject_key, statement.at) = ($1, $2, $3) AND attribute = ANY($4)
            AND effect <> 'names' AND quote <> ''
        ORDER BY value_key = $5 DESC, statement.id LIMIT 1
        """,
        person_id,
        claim.subject_key,
        claim.valid_until,
        attributes.family(claim.attribute),
        claim.value_key,
    )
    return [SourceQuote(**row) for row in rows]
