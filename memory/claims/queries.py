"""Reading claims."""

import dataclasses
import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from memory.claims import attributes
from memory.claims.statements import LEAST_RANK
from memory.claims.timeline import ClaimType, Ending, Fact
from memory.database.connection import Db
from memory.text import terms

_MOST_KEYWORDS = 24
_POSTINGS = 100  # read for each keyword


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
    """One message that supports a claim."""

    message_id: int
    at: datetime
    platform: str | None
    quote: str
    accepted: str | None  # the start of the bot's proposal, if it accepted one


_COLUMNS = ", ".join(f"claim.{field.name}" for field in dataclasses.fields(Claim))


async def current(
    db: Db, person_id: int, limit: int, offset: int = 0, *, of_type: ClaimType | None = None
) -> list[Claim]:
    """Claims that hold now, the core ones first."""
    rows = await db.fetch(
        f"""
        SELECT {_COLUMNS} FROM claims claim
        WHERE person_id = $1 AND ending IS NULL AND type = coalesce($4, type)
        ORDER BY rank, said_at DESC, id LIMIT $2 OFFSET $3
        """,
        *(person_id, limit, offset, of_type),
    )
    return [Claim(**row) for row in rows]


async def count_by_type(db: Db, person_id: int) -> dict[ClaimType, int]:
    query = "SELECT type, count(*) FROM claims WHERE person_id = $1 AND ending IS NULL GROUP BY 1"
    return {row[0]: row[1] for row in await db.fetch(query, person_id)}


async def about(db: Db, person_id: int, key: str, limit: int, offset: int = 0) -> list[Claim]:
    """Those of which an entity is the subject or the value, the current ones first."""
    rows = await db.fetch(
        f"""
        SELECT {_COLUMNS} FROM claims claim
        WHERE person_id = $1 AND $2 IN (subject_key, value_key)
            AND coalesce(ending, '') NOT IN ('wrong', 'retired')
        ORDER BY ending IS NOT NULL, rank, said_at DESC, id LIMIT $3 OFFSET $4
        """,
        *(person_id, key, limit, offset),
    )
    return [Claim(**row) for row in rows]


async def everything(db: Db, person_id: int) -> list[Claim]:
    """Past claims too, in the order that they began."""
    rows = await db.fetch(
        f"SELECT {_COLUMNS} FROM claims claim WHERE person_id = $1 ORDER BY valid_from, id", person_id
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
        SELECT {_COLUMNS} FROM claims claim WHERE person_id = $1 AND id = ANY($2)
        ORDER BY array_position($2, id)
        """,
        person_id,
        ids,
    )
    return [Claim(**row) for row in rows]


async def history(db: Db, person_id: int, claim: Claim) -> list[Claim]:
    """The values that a claim's attribute has stopped having, and any that took its place. Latest first."""
    return (await histories(db, person_id, [claim])).get(claim.id, [])


async def histories(db: Db, person_id: int, anchors: Sequence[Claim]) -> dict[int, list[Claim]]:
    found: dict[int, list[Claim]] = {}
    for row in await db.fetch(
        f"""
        SELECT anchor.id AS anchor, {_COLUMNS} FROM claims anchor, LATERAL (
            SELECT * FROM claims
            WHERE (person_id, subject_key, attribute) = ($1, anchor.subject_key, anchor.attribute)
                AND id <> anchor.id AND (ending IS NOT NULL OR anchor.ending = 'replaced')
            ORDER BY valid_until DESC LIMIT 10
        ) claim
        WHERE anchor.person_id = $1 AND anchor.id = ANY($2) ORDER BY claim.valid_until DESC
        """,
        person_id,
        [each.id for each in anchors],
    ):
        fields = dict(row)
        found.setdefault(fields.pop("anchor"), []).append(Claim(**fields))
    return found


async def source_quotes(db: Db, person_id: int, claim: Claim, limit: int | None = 10) -> list[SourceQuote]:
    """Latest first."""
    rows = await db.fetch(
        """
        SELECT message_id, message.at, platform, quote,
            (SELECT left(text, 300) FROM messages WHERE id = accepted_id) accepted
        FROM statements statement JOIN messages message ON message.id = message_id
        WHERE statement.person_id = $1 AND claim_id = $2 ORDER BY message.at DESC LIMIT $3
        """,
        *(person_id, claim.id, limit),
    )
    return [SourceQuote(**row) for row in rows]


async def related_to(
    db: Db, person_id: int, text: str, limit: int, *, sources: Collection[int] = ()
) -> list[Claim]:
    """Claims, past ones too, that share rare words with a text or came from these messages, best first.

    They bring the claims about their values: "my dog" finds "dog: Bimo", and that finds what Bimo eats.
    """
    keywords = terms.keywords(" ".join([*attributes.named_in(text), text]))[:_MOST_KEYWORDS]
    rows = await db.fetch(
        f"""
        WITH matched AS (
            SELECT id, sum(weight) AS score FROM (
                SELECT id, count(*) OVER (PARTITION BY query) ^ -0.5 AS weight
                FROM unnest($2::text[]::tsquery[]) query, LATERAL (
                    WITH postings AS MATERIALIZED (
                        SELECT id FROM claims WHERE owned_terms(person_id, terms) @@ query
                    )
                    TABLE postings LIMIT {_POSTINGS}
                ) found
                UNION ALL
                SELECT DISTINCT claim_id, 0.5 FROM statements WHERE message_id = ANY($3)
            ) evidence
            GROUP BY id ORDER BY score DESC LIMIT $4
        ), joined AS (
            SELECT next.id, score / 2 FROM matched JOIN claims claim USING (id), LATERAL (
                SELECT id FROM claims
                WHERE (person_id, subject_key) = ($1, claim.value_key) AND ending IS NULL
                UNION ALL  -- a past value never comes without the present one
                SELECT id FROM claims
                WHERE (person_id, subject_key, attribute) = ($1, claim.subject_key, claim.attribute)
                    AND ending IS NULL AND claim.ending = 'replaced'
                LIMIT 10
            ) next
        ), scored AS MATERIALIZED (  -- or, with no statistics yet, it is worked out again for every claim
            SELECT id, sum(score) AS score FROM (TABLE matched UNION ALL TABLE joined) found GROUP BY id
        )
        SELECT {_COLUMNS} FROM scored JOIN claims claim USING (id)
        WHERE person_id + 0 = $1::bigint AND (ending IS NULL OR ending NOT IN ('wrong', 'retired'))
        ORDER BY score * CASE WHEN ending IS NULL THEN 1 ELSE 0.7 END DESC, said_at DESC LIMIT $4
        """,
        person_id,
        [terms.owned(person_id, terms.any_of([keyword])) for keyword in keywords],
        sources,
        limit,
    )
    return [Claim(**row) for row in rows]


async def for_turn(db: Db, person_id: int, text: str, limit: int, *, sources: Collection[int]) -> list[Claim]:
    """The core claims and those that bear on a turn, by turns, so that neither crowds the other out."""
    rows = await db.fetch(
        f"""
        SELECT {_COLUMNS} FROM generate_series(0, {LEAST_RANK}) wanted, LATERAL (
            SELECT *, row_number() OVER (ORDER BY said_at DESC) AS place FROM (
                SELECT * FROM claims WHERE person_id = $1 AND ending IS NULL AND rank = wanted
                ORDER BY said_at DESC LIMIT $2
            ) latest
        ) claim
        ORDER BY rank = {LEAST_RANK}, rank > 0, place * rank, rank LIMIT $2
        """,
        person_id,
        limit,
    )
    core = [Claim(**row) for row in rows]
    relevant = await related_to(db, person_id, text, limit, sources=sources)
    mixed = itertools.chain.from_iterable(itertools.zip_longest(relevant, core))
    return list(dict.fromkeys(filter(None, mixed)))[:limit]


async def outdated(db: Db, person_id: int, message_ids: Collection[int]) -> dict[int, list[Claim]]:
    """For each of these messages, what it stated that no longer holds."""
    found: dict[int, list[Claim]] = {}
    for row in await db.fetch(
        f"""
        SELECT DISTINCT message_id, {_COLUMNS} FROM statements JOIN claims claim ON claim.id = claim_id
        WHERE message_id = ANY($2) AND claim.person_id = $1 AND ending <> 'passed' AND NOT EXISTS (
            SELECT FROM claims again WHERE again.ending IS NULL AND again.value_key = claim.value_key
                AND (again.person_id, again.subject_key, again.attribute)
                    = ($1, claim.subject_key, claim.attribute)
        )
        """,
        person_id,
        message_ids,
    ):
        fields = dict(row)
        found.setdefault(fields.pop("message_id"), []).append(Claim(**fields))
    return found
