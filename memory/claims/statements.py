"""Storing statements, and recomputing the claims that follow from them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memory.claims import attributes, entities, timeline
from memory.claims.entities import USER
from memory.claims.timeline import Effect, Fact, Interval, Statement
from memory.database.connection import Connection
from memory.database.query import Query
from memory.text import terms

Topic = tuple[str, str]
"""A subject's key and an attribute."""

LEAST_RANK = 5
_DOUBT = 0.3  # what is left after one message says it; each further one multiplies it again
_LOCK_NAMESPACE = 0x6B656E


@dataclass(frozen=True, kw_only=True)
class Source:
    message_id: int | None
    at: datetime
    accepted_id: int | None = None  # the bot's message, whose proposal this one accepted
    is_owner_edit: bool = False  # it is their own edit, and not a model's reading


async def lock(db: Connection, person_id: int) -> None:
    await lock_query(person_id).run(db)


def lock_query(person_id: int) -> Query[None]:
    """Lock a person's claims until the transaction ends.

    Write-back, consolidation and the owner's edits all take it.
    """
    return Query(
        "SELECT pg_advisory_xact_lock($1, ($2::bigint % 2147483647)::integer)",
        _LOCK_NAMESPACE,
        person_id,
        read=lambda _: None,
    )


async def record(
    db: Connection, person_id: int, fact: Fact, source: Source, effect: Effect = "holds"
) -> None:
    """Store a statement, unless its message has made it already, and recompute the claims it affects."""
    await lock(db, person_id)
    subject_key = await entities.resolve(db, person_id, fact.subject)
    # A date is keyed by its day, since "3 March" is "3 Maret", and one "Friday" is not another.
    is_one_date = fact.attribute == "date" and fact.first_day
    key = str(fact.first_day) if is_one_date else attributes.value_key(fact.attribute, fact.value)
    await db.execute(
        """
        INSERT INTO statements (
            person_id, message_id, accepted_id, at, is_kept, effect, type, subject, subject_key,
            attribute, value, value_key, first_day, last_day, quote
        )
        SELECT $1, $2, $3, $4, $5, $6, $7::text, $8, $9, $10, $11, $12, $13, $14, $15
        WHERE NOT EXISTS (
            SELECT FROM statements
            WHERE person_id = $1
                AND (message_id, effect, subject_key, attribute, value_key) = ($2, $6, $9, $10, $12)
        )
        """,
        person_id,
        source.message_id,
        source.accepted_id,
        source.at,
        source.is_owner_edit,
        effect,
        fact.type,
        fact.subject,
        subject_key,
        fact.attribute,
        fact.value,
        key,
        fact.first_day,
        fact.last_day,
        fact.quote,
    )
    topics = {(subject_key, fact.attribute)}
    if effect == "ends":
        topics |= await _topics_mentioning(db, person_id, subject_key, fact.value)
    await recompute(db, person_id, topics)


async def invalidate(db: Connection, person_id: int, claim_id: int, source: Source, effect: Effect) -> None:
    """Deny or retire exactly this claim."""
    await lock(db, person_id)
    rows = await db.fetch(
        """
        INSERT INTO statements (
            person_id, message_id, at, is_kept, effect, type, subject, subject_key,
            attribute, value, value_key, quote
        )
        SELECT $1, $3, $4, $5, $6, type, subject, subject_key, attribute, value, value_key, ''
        FROM claims WHERE person_id = $1 AND id = $2
        RETURNING subject_key, attribute
        """,
        person_id,
        claim_id,
        source.message_id,
        source.at,
        source.is_owner_edit,
        effect,
    )
    await recompute(db, person_id, [(row[0], row[1]) for row in rows])


async def withdraw(db: Connection, person_id: int, ids: Collection[int]) -> None:
    """Remove statements, as if they had never been made."""
    await lock(db, person_id)
    topics: set[Topic] = set()
    for subject_key, attribute, effect, value in await db.fetch(
        """
        DELETE FROM statements WHERE person_id = $1 AND id = ANY($2)
        RETURNING subject_key, attribute, effect, value
        """,
        person_id,
        ids,
    ):
        topics.add((subject_key, attribute))
        if effect == "ends":
            topics |= await _topics_mentioning(db, person_id, subject_key, value)
    await recompute(db, person_id, topics)


async def _topics_mentioning(db: Connection, person_id: int, subject_key: str, value: str) -> set[Topic]:
    """The topics whose claims mention a value, since an "ends" statement may be under another attribute."""
    rows = await db.fetch(
        """
        SELECT DISTINCT attribute FROM claims
        WHERE owned_terms(person_id, terms) @@ $3::text::tsquery AND (person_id, subject_key) = ($1, $2)
        """,
        person_id,
        subject_key,
        terms.owned(person_id, terms.any_of(terms.phrase_key(value) or ["-"])),
    )
    return {(subject_key, row["attribute"]) for row in rows}


async def recompute_all(db: Connection, person_id: int) -> None:
    rows = await db.fetch(
        "SELECT DISTINCT subject_key, attribute FROM statements WHERE person_id = $1", person_id
    )
    await recompute(db, person_id, [(row[0], row[1]) for row in rows])


async def recompute(db: Connection, person_id: int, topics: Iterable[Topic]) -> None:
    """Work the claims on these topics out again. Those that come out the same are not touched."""
    await lock(db, person_id)
    for subject_key, family in {(key, attributes.family(attribute)) for key, attribute in topics}:
        await _rebuild_claims(db, person_id, subject_key, family)
        if subject_key == USER and entities.is_role(family[0]):
            await _resolve_role(db, person_id, family[0])


async def _resolve_role(db: Connection, person_id: int, role: str) -> None:
    """Move what was said of a role to its name: from "my dog" to Bimo, once the dog has one."""
    await rename(db, person_id, role, await entities.resolve(db, person_id, role))


async def rename(db: Connection, person_id: int, old: str, new: str) -> None:
    """Give all that was said of one entity, by its key, to another."""
    if old and new and old != new:
        moved = await db.fetch(
            """
            UPDATE statements SET subject_key = $3 WHERE (person_id, subject_key) = ($1, $2)
            RETURNING attribute
            """,
            person_id,
            old,
            new,
        )
        await recompute(db, person_id, [(key, row[0]) for row in moved for key in (old, new)])


async def _rebuild_claims(db: Connection, person_id: int, subject_key: str, family: tuple[str, ...]) -> None:
    """Make the stored claims on one subject and family of attributes match its statements."""
    rows = await db.fetch(
        """
        SELECT id, claim_id, message_id, at, effect, type, subject, attribute, value, value_key, quote,
            first_day, last_day, (SELECT platform FROM messages WHERE id = message_id)
        FROM statements WHERE (person_id, subject_key) = ($1, $2) AND (attribute = ANY($3) OR effect = 'ends')
        """,
        person_id,
        subject_key,
        family,
    )
    [[now, name]] = await db.fetch(
        """
        SELECT consolidated_at, (
            SELECT min(value) FROM claims
            WHERE (person_id, subject_key, value_key) = ($1, $3, $2) AND type IN ('relationship', 'project')
        )
        FROM people WHERE id = $1
        """,
        person_id,
        subject_key,
        USER,
    )
    stored = {
        row["id"]: row
        for row in await db.fetch(
            """
            SELECT id, type, attribute, value, value_key, subject, subject_key, first_day, last_day,
                confidence, quote, said_at, platform, valid_from, valid_until, ending, expires_at, rank
            FROM claims WHERE (person_id, subject_key) = ($1, $2) AND attribute = ANY($3)
            """,
            person_id,
            subject_key,
            family,
        )
    }
    for interval in timeline.intervals([Statement(**row) for row in rows], now=now):
        claim = _columns(interval, subject_key, name)
        claim_id = next((each.claim_id for each in interval.statements if each.claim_id in stored), None)
        before = stored.pop(claim_id, None)
        if before is None or any(before[column] != value for column, value in claim.items()):
            claim_id = await _upsert_claim(db, person_id, claim_id, claim, interval)
        if unlinked := [each.id for each in interval.statements if each.claim_id != claim_id]:
            await db.execute(
                "UPDATE statements SET claim_id = $3 WHERE person_id = $1 AND id = ANY($2)",
                person_id,
                unlinked,
                claim_id,
            )
    if stored:
        await db.execute("DELETE FROM claims WHERE person_id = $1 AND id = ANY($2)", person_id, list(stored))


def _columns(interval: Interval, subject_key: str, name: str | None) -> dict[str, Any]:
    best, latest = interval.best, interval.statements[-1]
    messages = len({each.message_id for each in interval.statements})
    return {
        "type": best.type,
        "attribute": best.attribute,
        "value": best.value,
        "value_key": best.value_key,
        "subject": USER if subject_key == USER else name or best.subject,
        "subject_key": subject_key,
        "first_day": best.first_day,
        "last_day": best.last_day,
        "confidence": 1 - _DOUBT**messages,
        "quote": latest.quote,
        "said_at": latest.at,
        "platform": latest.platform,
        "valid_from": interval.statements[0].at,
        "valid_until": interval.until,
        "ending": interval.ending,
        "expires_at": interval.expires_at,
        "rank": _rank(best, subject_key),
    }


def _rank(fact: Fact, subject_key: str) -> int:
    """How important a claim is, from 0, the most, to LEAST_RANK."""
    if subject_key == USER and fact.attribute in ("name", "time zone"):
        return 0
    if subject_key == USER and fact.attribute in entities.CLOSE_ROLES:
        return 1
    if subject_key == USER and fact.type == "identity" and attributes.is_single_valued(fact.attribute):
        return 2
    if fact.type == "project":
        return 3
    return 4 if fact.attribute == attributes.NOTE or fact.type == "health" else LEAST_RANK


async def _upsert_claim(
    db: Connection, person_id: int, claim_id: int | None, claim: dict[str, Any], interval: Interval
) -> int:
    words = " ".join([claim["subject"], interval.best.wording, *{each.quote for each in interval.statements}])
    columns = ", ".join(claim)
    values = ", ".join(f"${number}" for number in range(4, len(claim) + 4))
    stored: int = await db.fetchval(
        f"""
        INSERT INTO claims (id, person_id, terms, {columns}) OVERRIDING SYSTEM VALUE
        VALUES (coalesce($1, nextval('claims_id_seq')), $2, $3::text::tsvector, {values})
        ON CONFLICT (id) DO UPDATE SET (terms, is_tidy, {columns}) = (excluded.terms, false, {values})
        RETURNING id
        """,
        claim_id,
        person_id,
        terms.index(words).tsvector,
        *claim.values(),
    )
    return stored
