"""Making the stored claims and entities match the statements. The caller holds `statements.lock`."""

from collections.abc import Iterable, Mapping
from typing import Any

from asyncpg import Record

from memory.claims import attributes, entities, roles, timeline
from memory.claims.entities import USER
from memory.claims.timeline import Fact, Interval, Statement
from memory.database.connection import Connection
from memory.text import terms

Topic = tuple[str, str]
"""A subject's key and an attribute."""

LEAST_RANK = 5
_DOUBT = 0.3  # what is left after one message says it; each further one multiplies it again


async def rebuild_all(db: Connection, person_id: int) -> None:
    topics = await db.fetch(
        "SELECT DISTINCT subject_key, attribute FROM statements WHERE person_id = $1", person_id
    )
    keys = await entities.keys(db, person_id)
    await rebuild(db, person_id, [(row[0], row[1]) for row in topics], mentioned=keys)


async def rebuild(
    db: Connection, person_id: int, topics: Iterable[Topic], *, mentioned: Iterable[str] = ()
) -> None:
    """Work out again the claims on these topics, and the entities that they mention or `mentioned`.

    What comes out the same is not touched.
    """
    keys = {*mentioned, *await _rebuild_topics(db, person_id, topics)}
    if keys := set(filter(entities.is_key, keys)):
        changed = await entities.refresh(db, person_id, keys)
        await _rebuild_topics(db, person_id, await topics_of(db, person_id, changed) if changed else ())


async def topics_of(db: Connection, person_id: int, keys: Iterable[str]) -> list[Topic]:
    """The topics in which these entities are the subject or a value."""
    rows = await db.fetch(
        """
        SELECT subject_key, attribute FROM statements WHERE person_id = $1 AND subject_key = ANY($2)
        UNION
        SELECT subject_key, attribute FROM statements
        WHERE person_id = $1 AND value_key = ANY($2) AND value_key ^@ '@'
        """,
        person_id,
        list(keys),
    )
    return [(row[0], row[1]) for row in rows]


async def _rebuild_topics(db: Connection, person_id: int, topics: Iterable[Topic]) -> set[str]:
    """Returns the keys of the subjects and values."""
    keys: set[str] = set()
    for subject_key, family in sorted({(key, attributes.family(attribute)) for key, attribute in topics}):
        rows = await db.fetch(
            """
            SELECT id, claim_id, message_id, at, effect, type, subject, subject_key, attribute, value,
                value_key, quote, first_day, last_day, (SELECT platform FROM messages WHERE id = message_id)
            FROM statements WHERE (person_id, subject_key) = ($1, $2) AND attribute = ANY($3)
            """,
            person_id,
            subject_key,
            family,
        )
        await _rebuild_claims(db, person_id, subject_key, family, [Statement(**row) for row in rows])
        keys.update([subject_key], (row["value_key"] for row in rows))
    return keys


async def _rebuild_claims(
    db: Connection, person_id: int, subject_key: str, family: tuple[str, ...], said: list[Statement]
) -> None:
    """Make the stored claims on one subject and family of attributes match its statements."""
    rows = await db.fetch(
        """
        SELECT consolidated_at, key, entities.name, label
        FROM people LEFT JOIN entities ON person_id = $1 AND key = ANY($2) WHERE people.id = $1
        """,
        person_id,
        list(filter(entities.is_key, {subject_key, *(each.value_key for each in said)})),
    )
    names = {row["key"]: row for row in rows}
    stored = {
        row["id"]: row
        for row in await db.fetch(
            """
            SELECT id, type, attribute, value, value_key, subject, subject_key, first_day, last_day,
                confidence, quote, said_at, platform, valid_from, valid_until, ending, expires_at, rank,
                tsvector_to_array(terms) AS terms
            FROM claims WHERE (person_id, subject_key) = ($1, $2) AND attribute = ANY($3)
            """,
            person_id,
            subject_key,
            family,
        )
    }
    for interval in timeline.intervals(said, now=rows[0]["consolidated_at"]):
        claim = _columns(interval, names)
        claim_id = next((each.claim_id for each in interval.statements if each.claim_id in stored), None)
        before = stored.pop(claim_id, None)
        indexed = _indexed(claim, interval)
        if (
            before is None
            or any(before[column] != value for column, value in claim.items())
            or any(f"'{term}'" not in indexed for term in before["terms"])  # an earlier quote has gone
        ):
            claim_id = await _upsert_claim(db, person_id, claim_id, claim, indexed)
        if unlinked := [each.id for each in interval.statements if each.claim_id != claim_id]:
            await db.execute(
                "UPDATE statements SET claim_id = $3 WHERE person_id = $1 AND id = ANY($2)",
                person_id,
                unlinked,
                claim_id,
            )
    if stored:
        await db.execute("DELETE FROM claims WHERE person_id = $1 AND id = ANY($2)", person_id, list(stored))


def _columns(interval: Interval, names: Mapping[str, Record]) -> dict[str, Any]:
    best, latest = interval.best, interval.statements[-1]
    messages = len({each.message_id for each in interval.statements})
    # What was wrong may have been the name, so that stays as it was said.
    is_named = best.value_key in names and interval.ending != "wrong"
    return {
        "type": best.type,
        "attribute": best.attribute,
        "value": names[best.value_key]["name"] if is_named else best.value,
        "value_key": best.value_key,
        "subject": names[best.subject_key]["label"] if best.subject_key in names else best.subject,
        "subject_key": best.subject_key,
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
        "rank": _rank(best),
    }


def _rank(fact: Fact) -> int:
    """How important a claim is, from 0, the most, to LEAST_RANK. Past that, it is never among the core."""
    if attributes.is_by_assistant(fact.attribute):
        return LEAST_RANK + 1
    is_own = fact.subject_key == USER
    if is_own and fact.attribute in ("name", "time zone"):
        return 0
    if (is_own and roles.of(fact.attribute) in roles.CLOSE) or fact.attribute == attributes.DIED:
        return 1
    if is_own and fact.type == "identity" and attributes.is_single_valued(fact.attribute):
        return 2
    if fact.type == "project":
        return 3
    return 4 if fact.attribute == attributes.NOTE or fact.type == "health" else LEAST_RANK


def _indexed(claim: Mapping[str, Any], interval: Interval) -> str:
    words = [claim["subject"], claim["attribute"], claim["value"], *roles.named_in(claim["attribute"])]
    return terms.index(" ".join([*words, *sorted({each.quote for each in interval.statements})])).tsvector


async def _upsert_claim(
    db: Connection, person_id: int, claim_id: int | None, claim: dict[str, Any], indexed: str
) -> int:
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
        indexed,
        *claim.values(),
    )
    return stored
