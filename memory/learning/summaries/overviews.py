"""The summaries of months, and of how things have gone with the people who matter most."""

import hashlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from memory import claims, prompts
from memory.archive import summaries
from memory.claims import entities
from memory.claims.entities import Entity
from memory.database.connection import Db
from memory.database.leases import Lease
from memory.learning.summaries import writing
from memory.learning.summaries.writing import FEWEST_MESSAGES, LINE, MOST_MESSAGES, SUMMARISED, Line
from memory.models.answers import InvalidAnswer
from memory.text import terms
from memory.usage import BackgroundModel

MOST_PEOPLE = 12
_MOST_FACTS = 20
_TASKS = prompts.table("summaries")


@dataclass(frozen=True, kw_only=True)
class Due:
    key: str
    task: str
    lines: Sequence[Line]
    digest: str
    other_threads: Sequence[int] = ()  # that its facts came from


async def _digests(db: Db, person_id: int) -> dict[str, str]:
    return dict(
        map(tuple, await db.fetch("SELECT key, digest FROM overviews WHERE person_id = $1", person_id))
    )


async def months_due(db: Db, person_id: int, zone: ZoneInfo) -> AsyncIterator[Due]:
    """The latest first. Each is told by its threads' summaries, and the longest messages of the rest."""
    months = await db.fetch(
        f"""
        SELECT to_char(at AT TIME ZONE $2, 'YYYY-MM') AS key, min(at) AS first_at, max(at) AS last_at,
            concat_ws(' ', count(*), sum(words), max(id)) AS digest
        FROM messages WHERE person_id = $1 AND role = 'user' AND {SUMMARISED}
        GROUP BY 1 HAVING count(*) >= {FEWEST_MESSAGES} ORDER BY 1 DESC
        """,
        person_id,
        zone.key,
    )
    known = await _digests(db, person_id)
    for key, first_at, last_at, digest in months:
        if known.get(key) == digest:
            continue
        rows = await db.fetch(
            f"""
            WITH summarised AS MATERIALIZED (
                SELECT NULL::bigint AS message_id, id AS thread_id, started_at AS at, summary AS text,
                    'SUMMARY' AS label
                FROM threads WHERE person_id = $1 AND summary IS NOT NULL AND ended_at >= $2
                    AND to_char(started_at AT TIME ZONE $4, 'YYYY-MM') = $5
                    AND ended_at < started_at + interval '7 days'
                ORDER BY md5(id::text) LIMIT {MOST_MESSAGES * 2 // 3}
            )
            TABLE summarised UNION ALL (
                SELECT {LINE} FROM messages
                WHERE person_id = $1 AND at BETWEEN $2 AND $3 AND role = 'user' AND {SUMMARISED}
                    AND thread_id NOT IN (SELECT thread_id FROM summarised)
                ORDER BY least(words, 40) DESC, md5(id::text)
                LIMIT {MOST_MESSAGES} - (SELECT count(*) FROM summarised)
            )
            """,
            person_id,
            first_at,
            last_at,
            zone.key,
            key,
        )
        task = _TASKS["month"].format(month=f"{first_at.astimezone(zone):%B %Y}")
        yield Due(key=key, task=task, lines=[Line(**row) for row in rows], digest=digest)


async def people_due(db: Db, person_id: int) -> AsyncIterator[Due]:
    """Of those who are most spoken of. Each is told by their facts, and by messages from first to last."""
    counts = await db.fetch(
        """
        SELECT key FROM statements, unnest(ARRAY[subject_key, value_key]) key
        WHERE person_id = $1 AND key ^@ '@' GROUP BY key ORDER BY count(*) DESC, key
        """,
        person_id,
    )
    everyone = {each.key: each for each in await entities.with_facts(db, person_id)}
    living = [each for [key] in counts if (each := everyone.get(key)) and each.kind in ("person", "pet")]
    known = await _digests(db, person_id)
    for entity in living[:MOST_PEOPLE]:
        has_namesake = sum(each.is_called(entity.name) for each in everyone.values()) > 1
        said = await _mentions(db, person_id, entity, by_name=not has_namesake)
        facts = [
            Line(
                message_id=None,
                thread_id=None,
                at=each.valid_from,
                label=_label(each.valid_until),
                text=each.wording,
            )
            for each in await claims.about(db, person_id, entity.key, _MOST_FACTS)
        ]
        digest = hashlib.sha256(repr([*said, *facts]).encode()).hexdigest()
        if len(said) >= FEWEST_MESSAGES and known.get(entity.key) != digest:
            task = _TASKS["person"].format(name=entity.label)
            sources = await _threads_stating(db, person_id, entity)
            yield Due(key=entity.key, task=task, lines=[*said, *facts], digest=digest, other_threads=sources)


async def _threads_stating(db: Db, person_id: int, entity: Entity) -> list[int]:
    query = """
        SELECT DISTINCT thread_id FROM statements JOIN messages ON messages.id = message_id
        WHERE statements.person_id = $1 AND $2 IN (subject_key, value_key)
    """
    return [row[0] for row in await db.fetch(query, person_id, entity.key)]


def _label(until: datetime | None) -> str:
    return f"FACT (until {until:%B %Y})" if until else "FACT"


async def _mentions(db: Db, person_id: int, entity: Entity, *, by_name: bool) -> list[Line]:
    names = [
        words for each in (entity.name, *entity.nicknames) if by_name and (words := terms.content_words(each))
    ]
    wanted = " | ".join(map(terms.all_in_any_form, names))
    rows = await db.fetch(
        f"""
        WITH found AS MATERIALIZED (
            SELECT id FROM messages WHERE owned_terms(person_id, terms) @@ nullif($3, '')::tsquery
            UNION SELECT message_id FROM statements WHERE person_id = $1 AND $2 IN (subject_key, value_key)
        ), spread AS (
            SELECT id, words, ntile({MOST_MESSAGES - _MOST_FACTS}) OVER (ORDER BY at, id) AS part
            FROM found JOIN messages USING (id)
            WHERE person_id + 0 = $1::bigint AND role = 'user' AND {SUMMARISED}
        )
        SELECT {LINE} FROM messages
        WHERE id IN (SELECT DISTINCT ON (part) id FROM spread ORDER BY part, words DESC, id) ORDER BY at, id
        """,
        person_id,
        entity.key,
        terms.owned(person_id, wanted) if wanted else "",
    )
    return [Line(**row) for row in rows]


async def summarise(lease: Lease, background: BackgroundModel, due: Due, zone: ZoneInfo) -> bool:
    """One that the model fails at stays as it was, or empty, until its sources change again."""
    try:
        written = await writing.summary(
            background, lease.person_id, due.lines, writing.OVERVIEW_TOKENS, task=due.task, zone=zone
        )
        text = written.summary
    except InvalidAnswer:
        text = ""
    async with lease.transaction() as db:
        await summaries.store_overview(
            db,
            lease.person_id,
            due.key,
            text,
            min(each.at for each in due.lines),
            max(each.at for each in due.lines),
            {each.thread_id for each in due.lines if each.thread_id}.union(due.other_threads),
            due.digest,
        )
    return bool(text)
