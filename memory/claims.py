"""Layer 2: typed facts, each with the words that it came from and the period in which it held."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memory import terms
from memory.database.connection import Connection, Db

ClaimType = Literal[
    "identity", "relationship", "preference", "project", "decision", "event", "goal", "health", "possession"
]

USER = "user"  # the subject of claims about the person themselves

# A new value of one of these closes the old one. Every other attribute can have many at once.
SINGLE_VALUED = frozenset({"name", "age", "birthday", "lives in", "hometown", "job", "employer", "date"})

_DOUBT = 0.3  # what is left after one statement; each repeat multiplies it again


@dataclass(frozen=True, kw_only=True)
class Fact:
    type: ClaimType
    subject: str
    attribute: str
    value: str
    quote: str  # the user's exact words

    @property
    def wording(self) -> str:
        about = self.attribute if self.subject == USER else f"{self.subject}, {self.attribute}"
        return f"{about}: {self.value}"


@dataclass(frozen=True, kw_only=True)
class Claim(Fact):
    id: int
    confidence: float
    said_at: datetime  # when the quote was written
    platform: str | None


async def record(db: Connection, person_id: int, fact: Fact, *, message_id: int, at: datetime) -> None:
    await db.execute(
        """
        WITH claim AS (
            INSERT INTO claims (person_id, type, subject, attribute, value, confidence, valid_from, terms)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8::text::tsvector) RETURNING id
        )
        INSERT INTO claim_sources (person_id, claim_id, message_id, quote) SELECT $1, id, $9, $10 FROM claim
        """,
        person_id,
        fact.type,
        fact.subject,
        fact.attribute,
        fact.value,
        1 - _DOUBT,
        at,
        terms.index(f"{fact.wording} {fact.quote}").tsvector,
        message_id,
        fact.quote,
    )
    await settle(db, person_id, fact.subject, fact.attribute)


async def settle(db: Connection, person_id: int, subject: str, attribute: str) -> None:
    """Work out one attribute's claims from everything said about it, in the order that it was said.

    So the result does not depend on the order in which statements were processed.
    """
    statements = await db.fetch(
        """
        SELECT claim.id, claim.value, source.message_id, source.quote, message.at
        FROM claims claim JOIN claim_sources source ON source.claim_id = claim.id
            JOIN messages message ON message.id = source.message_id
        WHERE claim.person_id = $1 AND lower(subject) = lower($2) AND attribute = $3
        ORDER BY message.at, message.id, claim.id
        """,
        person_id,
        subject,
        attribute,
    )
    if attribute in SINGLE_VALUED:
        runs = [list(run) for _, run in itertools.groupby(statements, lambda row: terms.gist(row["value"]))]
        ends = [run[0]["at"] for run in runs[1:]] + [None]
    else:
        by_value = defaultdict(list)
        for statement in statements:
            by_value[terms.gist(statement["value"])].append(statement)
        runs = list(by_value.values())
        ends = [None] * len(runs)

    kept: set[int] = set()
    for run, until in zip(runs, ends, strict=False):
        claim_id = run[0]["id"] if run[0]["id"] not in kept else await _copy(db, run[0]["id"])
        kept.add(claim_id)
        quotes = {row["message_id"]: row["quote"] for row in run}
        await db.execute("DELETE FROM claim_sources WHERE claim_id = $1", claim_id)
        await db.execute(
            """
            WITH sourced AS (
                INSERT INTO claim_sources (person_id, claim_id, message_id, quote)
                SELECT $1, $2, * FROM unnest($3::bigint[], $4::text[])
            )
            UPDATE claims SET valid_from = $5, valid_until = $6, confidence = $7 WHERE id = $2
            """,
            person_id,
            claim_id,
            list(quotes),
            list(quotes.values()),
            run[0]["at"],
            until,
            1 - _DOUBT ** len(quotes),
        )
    absorbed = {row["id"] for row in statements} - kept
    await db.execute("DELETE FROM claims WHERE person_id = $1 AND id = ANY($2)", person_id, absorbed)


async def settle_all(db: Connection, person_id: int) -> None:
    """Settle every attribute that has several current claims."""
    for subject, attribute in await db.fetch(
        """
        SELECT min(subject), attribute FROM claims WHERE person_id = $1 AND valid_until IS NULL
        GROUP BY lower(subject), attribute HAVING count(*) > 1
        """,
        person_id,
    ):
        await settle(db, person_id, subject, attribute)


async def _copy(db: Connection, claim_id: int) -> int:
    """A second claim for a value that held, stopped holding, and holds again."""
    copy: int = await db.fetchval(
        """
        INSERT INTO claims (person_id, type, subject, attribute, value, confidence, valid_from, terms)
        SELECT person_id, type, subject, attribute, value, confidence, valid_from, terms
        FROM claims WHERE id = $1 RETURNING id
        """,
        claim_id,
    )
    return copy


async def current(
    db: Db, person_id: int, limit: int, *, keywords: Sequence[str] = (), sources: Collection[int] = ()
) -> list[Claim]:
    """Claims that hold now: first those with these keywords or sources, then the core, then the newest."""
    rows = await db.fetch(
        """
        SELECT claim.*, said.* FROM (
            SELECT id, type, subject, attribute, value, confidence, row_number() OVER (
                ORDER BY (subject, attribute) = ($5, 'name') DESC,
                    (terms @@ nullif($3, '')::tsquery IS TRUE)::integer
                    + (id IN (SELECT claim_id FROM claim_sources WHERE message_id = ANY($4)))::integer DESC,
                    type IN ('identity', 'relationship', 'project') DESC,
                    valid_from DESC
            ) AS place
            FROM claims WHERE person_id = $1 AND valid_until IS NULL
            ORDER BY place LIMIT $2
        ) claim, LATERAL (
            SELECT quote, at AS said_at, platform FROM claim_sources JOIN messages ON messages.id = message_id
            WHERE claim_id = claim.id ORDER BY at DESC LIMIT 1
        ) said
        ORDER BY place
        """,
        person_id,
        limit,
        terms.any_of(keywords),
        sources,
        USER,
    )
    return [Claim(**{name: value for name, value in row.items() if name != "place"}) for row in rows]


async def count(db: Db, person_id: int) -> int:
    total: int = await db.fetchval(
        "SELECT count(*) FROM claims WHERE person_id = $1 AND valid_until IS NULL", person_id
    )
    return total
