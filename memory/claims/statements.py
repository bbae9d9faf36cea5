"""Storing and withdrawing statements. The claims that follow from them are worked out at once."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from memory.claims import attributes, entities, rebuilding, roles
from memory.claims.entities import USER
from memory.claims.timeline import Effect, Fact
from memory.database.connection import Connection
from memory.database.query import Query

_LOCK_NAMESPACE = 0x6B656E


@dataclass(frozen=True, kw_only=True)
class Source:
    message_id: int | None
    at: datetime
    accepted_id: int | None = None  # the bot's message, whose words this one took up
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
    """Store a statement, unless its message has made it already. An entity goes by its present name."""
    await lock(db, person_id)
    name_of = "SELECT name FROM entities WHERE person_id = $1 AND key"
    value_key = fact.value_key or _value_key(fact)
    await db.execute(
        f"""
        INSERT INTO statements (
            person_id, message_id, accepted_id, at, is_kept, effect, type, subject, subject_key,
            attribute, value, value_key, first_day, last_day, quote
        )
        SELECT $1, $2, $3, $4, $5, $6, $7::text, coalesce(({name_of} = $9), $8), $9,
            $10, coalesce(({name_of} = $12 AND $6 NOT IN ('names', 'restores')), $11), $12, $13, $14, $15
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
        fact.subject_key,
        fact.attribute,
        fact.value,
        value_key,
        fact.first_day,
        fact.last_day,
        fact.quote,
    )
    await rebuilding.rebuild(db, person_id, [(fact.subject_key, fact.attribute)])


def _value_key(fact: Fact) -> str:
    # A date is keyed by its day, since "3 March" is "3 Maret", and one "Friday" is not another.
    if fact.attribute == "date" and fact.first_day:
        return str(fact.first_day)
    return attributes.value_key(fact.attribute, fact.value)


async def name(db: Connection, person_id: int, key: str, name: str, source: Source, quote: str = "") -> None:
    """Give an entity a name, which then shows in every claim about it. The subject keeps the old one."""
    naming = Fact(
        type="identity",
        subject=name,
        subject_key=key,
        attribute="name",
        value=name,
        value_key=key,
        quote=quote,
    )
    await record(db, person_id, naming, source, "names")


async def with_entities(db: Connection, person_id: int, fact: Fact, source: Source) -> Fact:
    """The fact with keys for whom it names in words: its subject, and the holder of a role.

    Each is the entity of that name if there is exactly one, and otherwise a new one.
    """
    if fact.subject_key == USER and fact.subject != USER:
        role = roles.alone_in(fact.subject)
        kind = _kind_of(role) if role else "project" if fact.type == "project" else "thing"
        key = await entities.find(db, person_id, fact.subject)
        key = key or await entities.create(db, person_id, fact.subject, kind)
        fact = dataclasses.replace(fact, subject_key=key)
    role = roles.of(fact.attribute)
    if not role or fact.value_key or not attributes.value_key(fact.attribute, fact.value):
        return fact
    key = await entities.find(db, person_id, fact.value, relation=role if fact.subject_key == USER else "")
    key = key or await entities.create(db, person_id, fact.value, _kind_of(role))
    entity = await entities.by_key(db, person_id, key)
    if entity and not entity.is_called(fact.value):  # it was only "my dog" so far
        await name(db, person_id, key, fact.value, source, fact.quote)
    return dataclasses.replace(fact, type="relationship", value_key=key)


def _kind_of(role: str) -> entities.Kind:
    return "pet" if role in roles.PETS else "person"


async def withdraw(db: Connection, person_id: int, ids: Collection[int]) -> None:
    """Remove statements, as if they had never been made."""
    await lock(db, person_id)
    rows = await db.fetch(
        """
        DELETE FROM statements WHERE person_id = $1 AND id = ANY($2)
        RETURNING subject_key, attribute, value_key
        """,
        person_id,
        ids,
    )
    mentioned = [key for row in rows for key in (row[0], row[2]) if entities.is_key(key)]
    await db.execute(  # a name alone must not keep an entity
        """
        DELETE FROM statements naming WHERE person_id = $1 AND subject_key = ANY($2) AND effect = 'names'
            AND NOT EXISTS (
                SELECT FROM statements WHERE person_id = $1 AND effect <> 'names'
                    AND naming.subject_key IN (subject_key, value_key)
            )
        """,
        person_id,
        mentioned,
    )
    await rebuilding.rebuild(db, person_id, [(row[0], row[1]) for row in rows], mentioned=mentioned)
