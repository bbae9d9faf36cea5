"""The people and things that facts are about.

An entity is a key that statements share. Its name is the one that they last gave it, and its relation to the
person and its nicknames are facts like any other. It lasts as long as some statement mentions it.
"""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from memory.claims import attributes, roles
from memory.database.connection import Connection, Db
from memory.text import terms

Kind = Literal["person", "pet", "place", "project", "thing"]

USER = "user"  # the subject, and its key, in claims about the person themselves
NICKNAME = "nickname"
LONGEST_NAME = 60

# For `entity`: what it is to the person now or, failing that, what it last was.
_RELATION = """
    LEFT JOIN LATERAL (
        SELECT attribute AS relation, ending IS NOT NULL AS is_former FROM claims
        WHERE (person_id, value_key, subject_key) = ($1, entity.key, 'user') AND value_key ^@ '@'
            AND type = 'relationship' AND coalesce(ending, 'ended') IN ('ended', 'replaced')
        ORDER BY valid_until DESC NULLS FIRST, valid_from DESC, id LIMIT 1
    ) link ON true
"""
_HAS_DIED = f"""
    EXISTS (
        SELECT FROM claims
        WHERE (person_id, subject_key, attribute) = ($1, entity.key, '{attributes.DIED}') AND ending IS NULL
    )
"""
_SELECT = f"""
    SELECT id, key, kind, name, label, CASE WHEN is_former THEN '' ELSE coalesce(relation, '') END relation,
        CASE WHEN is_former THEN relation ELSE '' END AS former_relation, {_HAS_DIED} AS has_died,
        ARRAY(
            SELECT value FROM claims
            WHERE (person_id, subject_key, attribute) = ($1, entity.key, '{NICKNAME}') AND ending IS NULL
            ORDER BY id
        ) AS nicknames
    FROM entities entity {_RELATION} WHERE person_id = $1
"""


@dataclass(frozen=True, kw_only=True)
class Entity:
    id: int
    key: str
    kind: Kind
    name: str
    label: str  # "Budi (cousin)" where there are two, and "Raka (former partner)"
    relation: str  # to the person, now
    former_relation: str  # if it has none now
    has_died: bool
    nicknames: list[str]

    def is_called(self, name: str) -> bool:
        return terms.fold(name) in map(terms.fold, (self.name, self.label, *self.nicknames))


def is_key(key: str) -> bool:
    return key.startswith("@")


async def everyone(db: Db, person_id: int) -> list[Entity]:
    return [Entity(**row) for row in await db.fetch(f"{_SELECT} ORDER BY entity.id", person_id)]


async def with_facts(db: Db, person_id: int) -> list[Entity]:
    """Without those that are known only from a mistake, or from an ending that awaits its fact."""
    rows = await db.fetch(
        f"""
        {_SELECT} AND key IN (
            SELECT unnest(ARRAY[subject_key, value_key]) FROM claims
            WHERE person_id = $1 AND ending IS DISTINCT FROM 'wrong'
        )
        """,
        person_id,
    )
    return [Entity(**row) for row in rows]


async def by_key(db: Db, person_id: int, key: str) -> Entity | None:
    row = await db.fetchrow(f"{_SELECT} AND key = $2", person_id, key)
    return Entity(**row) if row else None


async def by_id(db: Db, person_id: int, entity_id: int) -> Entity | None:
    row = await db.fetchrow(f"{_SELECT} AND id = $2", person_id, entity_id)
    return Entity(**row) if row else None


async def earlier_names(db: Db, person_id: int, entity: Entity) -> list[str]:
    """What else statements have called it, but for names that others have, as after a split."""
    rows = await db.fetch(
        """
        SELECT subject FROM statements WHERE (person_id, subject_key) = ($1, $2)
        UNION SELECT value FROM statements WHERE (person_id, value_key) = ($1, $2) AND value_key ^@ '@'
        EXCEPT SELECT name FROM entities WHERE person_id = $1
        """,
        person_id,
        entity.key,
    )
    names = {row[0].partition(" (")[0] for row in rows}
    return sorted(each for each in names if not entity.is_called(each) and not roles.alone_in(each))


async def source_ids(db: Db, person_id: int, key: str) -> list[int]:
    """The messages that stated something of it."""
    rows = await db.fetch(
        """
        SELECT DISTINCT message_id FROM statements
        WHERE person_id = $1 AND (subject_key = $2 OR value_key = $2 AND value_key ^@ '@')
            AND message_id IS NOT NULL
        """,
        person_id,
        key,
    )
    return [row[0] for row in rows]


async def labels(db: Db, person_id: int) -> list[str]:
    query = "SELECT DISTINCT label FROM entities WHERE person_id = $1 ORDER BY 1"
    return [row[0] for row in await db.fetch(query, person_id)]


async def create(db: Connection, person_id: int, name: str, kind: Kind) -> str:
    """Add an entity, and return its key. A statement in the same transaction must mention it."""
    key = f"@{secrets.token_hex(8)}"
    await db.execute(
        "INSERT INTO entities (person_id, key, kind, name, label) VALUES ($1, $2, $3, $4, $4)",
        person_id,
        key,
        kind,
        name,
    )
    return key


async def keys(db: Db, person_id: int) -> set[str]:
    return {row[0] for row in await db.fetch("SELECT key FROM entities WHERE person_id = $1", person_id)}


async def find(
    db: Db, person_id: int, name: str, *, relation: str = "", other_than: Collection[str] = ()
) -> str | None:
    """The key of the one entity that is `meant` by a name."""
    entity = meant(
        [each for each in await everyone(db, person_id) if each.key not in other_than], name, relation
    )
    return entity.key if entity else None


def meant(known: Sequence[Entity], name: str, relation: str) -> Entity | None:
    """The one of these that a name, or a role such as "my dog", can mean.

    A namesake who is something else to the person is someone else.
    """
    called = [each for each in known if each.is_called(name)]
    if role := roles.alone_in(name):
        called += [
            each
            for each in known
            if each not in called and role in (_plain(each.relation), roles.alone_in(each.name))
        ]
    if wanted := _plain(relation):
        called = (
            [each for each in called if _plain(each.relation) == wanted]
            or [each for each in called if not each.relation]
            or [each for each in known if not each.relation and roles.alone_in(each.name) == wanted]
        )
    return called[0] if len(called) == 1 else None


def _plain(relation: str) -> str:
    return roles.of(relation) or relation


async def refresh(db: Connection, person_id: int, wanted: Collection[str]) -> list[str]:
    """Work out these entities' names and labels again, and delete those that nothing mentions.

    The name is the latest that was given outright; or else the latest under which it was introduced, as in
    "sister: Dewi"; or else was a subject; or else was ended.

    Returns the keys of all that now read differently, namesakes included.
    """
    renamed = await db.fetch(
        """
        WITH named AS (
            SELECT id, key, name AS before, (
                SELECT name FROM (
                    SELECT value, at, id, CASE
                        WHEN effect = 'names' THEN 0 WHEN effect IN ('holds', 'replaces') THEN 1 ELSE 3
                    END
                    FROM statements WHERE (person_id, value_key) = ($1, key) AND value_key ^@ '@'
                    UNION ALL
                    SELECT subject, at, id, 2 FROM statements WHERE (person_id, subject_key) = ($1, key)
                ) mentions (name, at, id, place)
                ORDER BY place, at DESC, id DESC LIMIT 1
            ) AS after
            FROM entities WHERE person_id = $1 AND key = ANY($2)
        ), deleted AS (
            DELETE FROM entities WHERE id IN (SELECT id FROM named WHERE after IS NULL)
        ), renamed AS (
            UPDATE entities SET name = after FROM named WHERE entities.id = named.id AND after <> before
        )
        SELECT before, after FROM named
        """,
        person_id,
        wanted,
    )
    relabelled = await db.fetch(
        f"""
        WITH labelled AS (
            SELECT entity.id, name || CASE
                WHEN {_HAS_DIED} THEN coalesce(' (late ' || relation || ')', '')
                WHEN is_former THEN ' (former ' || relation || ')'
                WHEN count(*) OVER (PARTITION BY lower(name)) > 1 THEN coalesce(' (' || relation || ')', '')
                ELSE ''
            END AS label
            FROM entities entity {_RELATION}
            WHERE person_id = $1 AND lower(name) = ANY(ARRAY(SELECT lower(unnest($2::text[]))))
        )
        UPDATE entities SET label = labelled.label FROM labelled
        WHERE entities.id = labelled.id AND entities.label <> labelled.label RETURNING key
        """,
        person_id,
        [name for row in renamed for name in row if name],
    )
    return [row["key"] for row in relabelled]
