"""The owner's own changes to claims. They are statements with no message, and nothing rewrites them."""

from dataclasses import replace
from datetime import datetime

from memory import archive
from memory.archive import NewMessage
from memory.claims import attributes, entities, entity_edits, queries, rebuilding, roles, statements
from memory.claims.dates import with_dates
from memory.claims.entities import USER, Entity
from memory.claims.queries import Claim
from memory.claims.statements import Source
from memory.claims.timeline import Effect, Fact
from memory.database.connection import Connection

LONGEST = 300  # characters in a note or a value


async def remember(db: Connection, person_id: int, note: NewMessage) -> int:
    """Keep a note as it was written, and return its message's id."""
    [message_id] = await archive.append(db, person_id, [note])
    attribute = attributes.NOTE if note.role == "user" else attributes.NOTED_BY + (note.speaker or "").lower()
    fact = Fact(type="identity", subject=USER, attribute=attribute, value=note.text, quote=note.text)
    source = Source(message_id=message_id, at=note.at, is_owner_edit=True)
    await statements.record(db, person_id, with_dates(fact, note.text, note.at), source)
    return message_id


async def correct(
    db: Connection, person_id: int, claim: Claim, filed: Fact, value: str | Entity, now: datetime
) -> None:
    """Mark a current claim as never having been so, and put `filed` with this value in its place.

    Where the old value is a name, new words are that entity's name from now on, whoever else has it.
    `now` is in the person's zone.
    """
    source, fact = Source(message_id=None, at=now, is_owner_edit=True), replace(filed, quote="")
    await rule_on(db, person_id, claim, "denies", now)
    if isinstance(value, Entity):
        fact = replace(fact, value=value.name, value_key=value.key)
    elif value == claim.value:
        if await _copy_sources(db, person_id, claim, filed) and await _has_later(db, person_id, claim, filed):
            source = replace(source, at=claim.valid_from)  # or the edit would make it the latest
    else:
        named = await named_by(db, person_id, claim)
        if named:
            await entity_edits.rename(db, person_id, named, value, now)
        key = named if named != claim.subject_key else None
        fact = with_dates(replace(fact, value=value, value_key=key or ""), value, now)
    await statements.record(
        db, person_id, await statements.with_entities(db, person_id, fact, source), source
    )
    if (filed.subject_key, filed.attribute) != (claim.subject_key, claim.attribute):
        await _restore_displaced(db, person_id, claim, now)


async def _copy_sources(db: Connection, person_id: int, claim: Claim, filed: Fact) -> bool:
    """The words were rightly said and wrongly read, so the fact keeps them, and its date."""
    kept = "message_id, accepted_id, at, effect, value, value_key, first_day, last_day, quote, is_kept"
    copied = await db.fetch(
        f"""
        INSERT INTO statements (person_id, {kept}, subject_key, subject, attribute, type)
        SELECT $1, {kept}, $3, $4, $5, $6::text FROM statements
        WHERE (person_id, claim_id) = ($1, $2) AND message_id IS NOT NULL RETURNING id
        """,
        person_id,
        claim.id,
        filed.subject_key,
        filed.subject,
        filed.attribute,
        filed.type,
    )
    return bool(copied)


async def _has_later(db: Connection, person_id: int, claim: Claim, filed: Fact) -> bool:
    """Whether its new subject has been given another value since."""
    query = (
        "SELECT true FROM claims WHERE (person_id, subject_key, attribute) = ($1, $2, $3) AND said_at > $4"
    )
    is_later = await db.fetchval(query, person_id, filed.subject_key, filed.attribute, claim.said_at)
    return bool(is_later) and attributes.is_single_valued(filed.attribute)


async def named_by(db: Connection, person_id: int, claim: Claim) -> str | None:
    """The entity whose name a claim gives, as "sister: Dewi" does and "travelled with: Dewi" does not."""
    if claim.attribute == "name" and entities.is_key(claim.subject_key):
        return claim.subject_key
    if entities.is_key(claim.value_key):
        introduces = roles.of(claim.attribute) or claim.type in ("relationship", "project", "possession")
        return claim.value_key if introduces else None
    # A project may have become an entity only after it was first named.
    is_own_project = (claim.type, claim.subject_key) == ("project", USER)
    return await entities.find(db, person_id, claim.value) if is_own_project else None


async def refile(db: Connection, person_id: int, claim: Claim, filed: Fact) -> None:
    """Move a claim to the type, subject and attribute of `filed`, where that leaves nothing untrue behind."""
    topics = [(claim.subject_key, claim.attribute), (filed.subject_key, filed.attribute)]
    await db.execute(
        """
        WITH moved AS (
            UPDATE statements
            SET (subject_key, attribute, subject, type, is_kept) = ($5, $6, $7, $8::text, true)
            WHERE (person_id, subject_key, attribute) = ($1, $2, $3) AND effect <> 'names'
                AND value_key IN (SELECT value_key FROM statements WHERE claim_id = $4)
            RETURNING claim_id
        )
        UPDATE claims SET (subject_key, attribute) = ($5, $6) WHERE id IN (TABLE moved)
        """,
        person_id,
        *topics[0],
        claim.id,
        *topics[1],
        filed.subject,
        filed.type,
    )
    await rebuilding.rebuild(db, person_id, topics)


async def _restore_displaced(db: Connection, person_id: int, moved: Claim, now: datetime) -> None:
    """It was the sister who moved to Palu, so the user still lives where they did."""
    for earlier in (await queries.histories(db, person_id, [moved])).get(moved.id, []):
        if (earlier.ending, earlier.valid_until) == ("replaced", moved.valid_from):
            await rule_on(db, person_id, earlier, "restores", now)


async def restore(db: Connection, person_id: int, claim: Claim, now: datetime) -> None:
    """Undo a claim's ending. It keeps its date and its words, and a value that took its place is retired."""
    if claim.ending == "wrong" and (named := await named_by(db, person_id, claim)):
        await entity_edits.rename(db, person_id, named, claim.value, now)
    await rule_on(db, person_id, claim, "restores", now)


async def rule_on(db: Connection, person_id: int, claim: Claim, effect: Effect, at: datetime) -> None:
    """Record a ruling, and protect the claim's statements from being rewritten automatically."""
    await statements.lock(db, person_id)
    await db.execute(
        "UPDATE statements SET is_kept = true WHERE person_id = $1 AND claim_id = $2", person_id, claim.id
    )
    source = Source(message_id=None, at=at, is_owner_edit=True)
    await statements.record(db, person_id, replace(claim, quote=""), source, effect)
