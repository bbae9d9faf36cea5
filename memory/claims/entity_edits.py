"""The owner's own changes to entities. What was said of those is then kept through any relearning."""

from collections.abc import Sequence
from datetime import datetime

from memory.claims import entities, joining, statements
from memory.claims.entities import Entity
from memory.claims.queries import Claim
from memory.claims.statements import Source
from memory.claims.timeline import Fact
from memory.database.connection import Connection


async def rename(db: Connection, person_id: int, key: str, name: str, now: datetime) -> None:
    """A name that someone else has makes two namesakes, never one entity."""
    await _keep(db, person_id, key)
    await _name(db, person_id, key, name, now)


async def merge(db: Connection, person_id: int, absorbed: Entity, into: Entity, now: datetime) -> None:
    """Make one entity of two. The name that gives way becomes a nickname."""
    await _keep(db, person_id, absorbed.key, into.key)
    first = await db.fetchrow(
        """
        SELECT message_id, at, quote FROM statements
        WHERE person_id = $1 AND $2 IN (subject_key, value_key) AND message_id IS NOT NULL
        ORDER BY strpos(lower(quote), lower($3)) = 0, at, id LIMIT 1
        """,
        person_id,
        absorbed.key,
        absorbed.name,
    )
    await joining.move(db, person_id, absorbed.key, into.key)
    await _name(db, person_id, into.key, into.name, now)
    if first and not into.is_called(absorbed.name):
        nickname = Fact(
            type="identity",
            subject=into.name,
            subject_key=into.key,
            attribute=entities.NICKNAME,
            value=absorbed.name,
            quote=first["quote"],
        )
        source = Source(message_id=first["message_id"], at=first["at"], is_owner_edit=True)
        await statements.record(db, person_id, nickname, source)


async def split(
    db: Connection, person_id: int, entity: Entity, moved: Sequence[Claim], name: str, now: datetime
) -> Entity:
    """Give some of an entity's claims to a new one."""
    await _keep(db, person_id, entity.key)
    key = await entities.create(db, person_id, name, entity.kind)
    await _name(db, person_id, key, name, now)
    await joining.move(db, person_id, entity.key, key, [claim.id for claim in moved])
    new = await entities.by_key(db, person_id, key)
    assert new
    return new


async def _name(db: Connection, person_id: int, key: str, name: str, now: datetime) -> None:
    await statements.name(db, person_id, key, name, Source(message_id=None, at=now, is_owner_edit=True))


async def _keep(db: Connection, person_id: int, *keys: str) -> None:
    """Protect these entities' statements, or relearning would undo the edit."""
    await statements.lock(db, person_id)
    await db.execute(
        "UPDATE statements SET is_kept = true WHERE person_id = $1 AND ARRAY[subject_key, value_key] && $2",
        person_id,
        keys,
    )
