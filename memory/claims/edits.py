"""The owner's own changes to claims. They are statements too, which nothing automatic rewrites."""

import dataclasses
from datetime import datetime

from memory import archive
from memory.archive import NewMessage
from memory.claims import attributes, entities, statements
from memory.claims.dates import with_dates
from memory.claims.queries import Claim
from memory.claims.statements import Source
from memory.claims.timeline import Effect, Fact
from memory.database.connection import Connection

LONGEST = 300  # characters in a note or a value


async def remember(db: Connection, person_id: int, note: NewMessage) -> int:
    """Keep a note as it was written, and return its message's id."""
    message_id = await archive.add(db, person_id, note)
    fact = Fact(
        type="identity", subject=entities.USER, attribute=attributes.NOTE, value=note.text, quote=note.text
    )
    source = Source(message_id=message_id, at=note.at, is_owner_edit=True)
    await statements.record(db, person_id, with_dates(fact, note.text, note.at), source)
    return message_id


async def correct(db: Connection, person_id: int, claim: Claim, new: NewMessage) -> Fact:
    """Give a claim the value that `new` holds. The old one is marked as never having been so.

    If the value is an entity, that is its name from now on.
    """
    fact = Fact(
        type=claim.type,
        subject=claim.subject,
        subject_key=claim.subject_key,
        attribute=claim.attribute,
        value=new.text,
        value_key=await _entity_named(db, person_id, claim) or "",
        quote="",
    )
    fact = with_dates(dataclasses.replace(fact, quote=fact.wording), new.text, new.at)
    message_id = await archive.add(db, person_id, dataclasses.replace(new, text=fact.wording))
    source = Source(message_id=message_id, at=new.at, is_owner_edit=True)
    await _rule_on(db, person_id, claim, "denies", new.at)
    if fact.value_key:
        await statements.name(db, person_id, fact.value_key, fact.value, source)
    await statements.record(db, person_id, fact, source)
    return fact


async def _entity_named(db: Connection, person_id: int, claim: Claim) -> str | None:
    """The entity that a claim's value is. A project may have become one only after it was first named."""
    if entities.is_key(claim.value_key):
        return claim.value_key
    is_own_project = (claim.type, claim.subject_key) == ("project", entities.USER)
    return await entities.find(db, person_id, claim.value) if is_own_project else None


async def retire(db: Connection, person_id: int, claim: Claim, now: datetime) -> None:
    """Take a claim out of use, without saying that it was wrong."""
    await _rule_on(db, person_id, claim, "retires", now)


async def restore(db: Connection, person_id: int, claim: Claim, now: datetime) -> None:
    """Undo a claim's ending. It keeps its date and its words, and a value that took its place is retired."""
    await _rule_on(db, person_id, claim, "restores", now)


async def _rule_on(db: Connection, person_id: int, claim: Claim, effect: Effect, at: datetime) -> None:
    """Record a ruling, and protect the claim's statements from being rewritten automatically.

    It has no message, so that a corrected value stays wrong if the new one is forgotten.
    """
    await statements.lock(db, person_id)
    await db.execute(
        "UPDATE statements SET is_kept = true WHERE person_id = $1 AND claim_id = $2", person_id, claim.id
    )
    source = Source(message_id=None, at=at, is_owner_edit=True)
    await statements.record(db, person_id, dataclasses.replace(claim, quote=""), source, effect)
