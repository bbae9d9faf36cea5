"""Keeping the rows that a change touches as they were, and putting them back."""

from collections.abc import Collection
from datetime import datetime

from memory.claims import rebuilding
from memory.claims.rebuilding import Topic
from memory.database.connection import Connection, Db

# The columns of a statement, and of a lesson, that a change can alter.
_EDITED = "subject, subject_key, attribute, value_key, type, is_kept"
_OF_LESSON = "rule, terms, pinned, dropped_at, is_edited, is_kept"


async def begin(db: Connection, person_id: int, topics: Collection[Topic]) -> int:
    """Note the statements on these topics, in place of the change before. Returns the id that `end` needs."""
    await db.execute("DELETE FROM last_changes WHERE person_id = $1", person_id)
    await db.execute(
        f"""
        INSERT INTO last_changes (person_id, statement_id, before, mentioned)
        SELECT $1, id, (SELECT to_jsonb(was) FROM (SELECT {_EDITED}) was), (
            SELECT jsonb_agg(entities) FROM entities WHERE person_id = $1 AND key IN (subject_key, value_key)
        )
        FROM statements
        WHERE person_id = $1 AND (subject_key, attribute) IN (SELECT * FROM unnest($2::text[], $3::text[]))
        """,
        person_id,
        [key for key, _ in topics],
        [attribute for _, attribute in topics],
    )
    last: int = await db.fetchval("SELECT coalesce(max(id), 0) FROM statements")
    return last


async def end(db: Connection, person_id: int, last: int, lesson_ids: Collection[int]) -> None:
    """Note the statements that have been added since, and the lessons that are about to be changed."""
    await db.execute(
        f"""
        INSERT INTO last_changes (person_id, statement_id, lesson_id, before)
        SELECT $1, id, NULL, NULL FROM statements WHERE person_id = $1 AND id > $2
        UNION ALL
        SELECT $1, NULL, id, (SELECT to_jsonb(was) FROM (SELECT {_OF_LESSON}) was)
        FROM lessons WHERE person_id = $1 AND id = ANY($3)
        """,
        person_id,
        last,
        lesson_ids,
    )


async def stamp(db: Db, person_id: int) -> str:
    """What tells the last change from any other, so that a button from before cannot undo a later one."""
    # xmin is the transaction that wrote a row.
    query = (
        "SELECT left(md5(string_agg(DISTINCT xmin::text, ' ')), 12) FROM last_changes WHERE person_id = $1"
    )
    return await db.fetchval(query, person_id) or ""


async def edited_at(db: Db, person_id: int) -> list[datetime]:
    """The times of the edits that undoing would take back."""
    rows = await db.fetch(
        """
        SELECT at FROM last_changes change JOIN statements ON id = statement_id
        WHERE change.person_id = $1 AND before IS NULL AND message_id IS NULL
        """,
        person_id,
    )
    return [row[0] for row in rows]


async def _topics(db: Connection, person_id: int) -> set[Topic]:
    """Those that the last change touched, as they are and as they were."""
    rows = await db.fetch(
        """
        SELECT subject_key, attribute, coalesce(before ->> 'subject_key', subject_key),
            coalesce(before ->> 'attribute', attribute)
        FROM last_changes change JOIN statements ON id = statement_id WHERE change.person_id = $1
        """,
        person_id,
    )
    return {topic for row in rows for topic in ((row[0], row[1]), (row[2], row[3]))}


async def undo(db: Connection, person_id: int) -> bool:
    """Says whether there was a change to undo."""
    if not await db.fetchval("SELECT true FROM last_changes WHERE person_id = $1 LIMIT 1", person_id):
        return False
    touched = await _topics(db, person_id)
    keys = await db.fetchval(
        f"""
        WITH change AS (
            DELETE FROM last_changes WHERE person_id = $1 RETURNING *
        ), entities_back AS (
            INSERT INTO entities OVERRIDING SYSTEM VALUE
            SELECT DISTINCT entity.* FROM change, jsonb_populate_recordset(NULL::entities, mentioned) entity
            ON CONFLICT DO NOTHING
        ), lessons_back AS (
            UPDATE lessons SET ({_OF_LESSON})
                = (SELECT {_OF_LESSON} FROM jsonb_populate_record(NULL::lessons, before))
            FROM change WHERE id = lesson_id
        ), statements_back AS (
            UPDATE statements SET ({_EDITED})
                = (SELECT {_EDITED} FROM jsonb_populate_record(NULL::statements, before))
            FROM change WHERE id = statement_id AND before IS NOT NULL
            RETURNING claim_id, subject_key, attribute
        ), claims_back AS (  -- so that they keep their ids
            UPDATE claims SET (subject_key, attribute) = (back.subject_key, back.attribute)
            FROM statements_back back WHERE id = claim_id
        ), withdrawn AS (
            DELETE FROM statements USING change WHERE id = statement_id AND before IS NULL
        )
        SELECT ARRAY(SELECT DISTINCT value_key FROM change JOIN statements ON id = statement_id)
        """,
        person_id,
    )
    await rebuilding.rebuild(db, person_id, touched, mentioned=keys)
    return True
