"""The owner's own changes to claims. They are statements too, which nothing automatic rewrites."""

import dataclasses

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
    """Give a claim the value that `new` holds. The old one is marked as never having been so."""
    fact = Fact(type=claim.type, subject=claim.subject, attribute=claim.attribute, value=new.text, quote="")
    fact = with_dates(dataclasses.replace(fact, quote=fact.wording), new.text, new.at)
    message_id = await archive.add(db, person_id, dataclasses.replace(new, text=fact.wording))
    source = Source(message_id=message_id, at=new.at, is_owner_edit=True)
    # With no message, so that the old value stays wrong if the new one is forgotten.
    await _invalidate(db, person_id, claim, dataclasses.replace(source, message_id=None), "denies")
    await statements.record(db, person_id, fact, source)
    if entities.is_role(claim.attribute) or (claim.type, claim.subject) == ("project", entities.USER):
        await statements.rename(db, person_id, entities.name_key(claim.value), entities.name_key(fact.value))
    return fact


async def retire(db: Connection, person_id: int, claim: Claim, source: Source) -> None:
    """Take a claim out of use, without saying that it was wrong."""
    await _invalidate(db, person_id, claim, source, "retires")


async def _invalidate(db: Connection, person_id: int, claim: Claim, source: Source, effect: Effect) -> None:
    """Deny or retire a claim, and protect its statements from being rewritten automatically."""
    await statements.lock(db, person_id)
    await db.execute(
        "UPDATE statements SET is_kept = true WHERE person_id = $1 AND claim_id = $2", person_id, claim.id
    )
    await statements.invalidate(db, person_id, claim.id, source, effect)
