"""Erasing messages, and everything that was derived from them or repeats them."""

from collections.abc import Collection

from memory import people, state
from memory.archive import threads
from memory.claims import statements
from memory.database import leases
from memory.database.connection import Connection
from memory.database.tables import Registry
from memory.lifecycle.forgetting import rows
from memory.lifecycle.forgetting.planning import ForgetPlan, find, orphaned
from memory.lifecycle.forgetting.words import Words


async def _stop_work(db: Connection, person_id: int) -> None:
    """Stop learning, summaries and imports in flight, so that each commits before we look, or never."""
    await leases.revoke(db, person_id)
    await people.lock_row(db, person_id)
    await statements.lock(db, person_id)


async def forget(
    db: Connection, tables: Registry, person_id: int, words: Words, messages: Collection[int] = ()
) -> ForgetPlan:
    """Erase all that has the words, these messages, and all that was derived from either."""
    await _stop_work(db, person_id)
    plan = await find(db, tables, person_id, words, messages)
    await statements.withdraw(db, person_id, plan.statements)
    await db.execute("DELETE FROM lessons WHERE person_id = $1 AND id = ANY($2)", person_id, plan.lessons)
    await remove_derived(db, person_id, plan.messages)
    await erase_messages(db, person_id, plan.messages)
    await rows.forget_words(db, tables, person_id, words)
    return plan


async def retract(db: Connection, person_id: int, message_id: int, *, erase: bool) -> None:
    """Take back all that came of a message that its writer has edited or, with `erase`, deleted."""
    await _stop_work(db, person_id)
    await remove_derived(db, person_id, [message_id])
    await db.execute(
        r"""
        UPDATE messages reply SET quoted = NULL FROM messages original
        WHERE (original.person_id, original.id) = ($1, $2) AND reply.person_id = $1
            AND reply.at >= original.at
            AND strpos(regexp_replace(original.text, '\s+', ' ', 'g'), rtrim(reply.quoted, '…')) > 0
        """,
        person_id,
        message_id,
    )
    if erase:
        await erase_messages(db, person_id, [message_id])


async def remove_messages(db: Connection, person_id: int, ids: Collection[int]) -> None:
    """Delete messages and leave no tombstones, so that they can be imported again."""
    await leases.revoke(db, person_id, "learn", "relearn", "consolidate")
    await people.lock_row(db, person_id)
    await remove_derived(db, person_id, ids, keep_titles=True)
    await erase_messages(db, person_id, ids, leave_tombstones=False)


async def remove_derived(
    db: Connection, person_id: int, ids: Collection[int], *, keep_titles: bool = False
) -> None:
    """Delete the statements, lessons, traces, topics and summaries that came from these messages."""
    related = await db.fetch(
        """
        WITH derived AS (
            SELECT * FROM statements WHERE person_id = $1 AND (message_id = ANY($2) OR accepted_id = ANY($2))
        )
        SELECT id, claim_id, subject_key, attribute, value_key, id IN (SELECT id FROM derived) AS is_derived
        FROM statements
        WHERE (person_id, subject_key, attribute) IN (SELECT person_id, subject_key, attribute FROM derived)
        """,
        person_id,
        ids,
    )
    derived = [row for row in related if row["is_derived"]]
    await statements.withdraw(db, person_id, [row["id"] for row in derived + orphaned(related, derived)])
    # A summary or a topic can tell of a message in other words, so all of its thread's go.
    await db.execute(
        """
        WITH touched AS (
            SELECT thread_id FROM messages WHERE person_id = $1 AND id = ANY($2)
        ), deleted_sources AS (
            DELETE FROM lesson_sources WHERE person_id = $1 AND message_id = ANY($2)
        ), deleted_lessons AS (
            DELETE FROM lessons WHERE person_id = $1
                AND NOT EXISTS (SELECT FROM lesson_sources WHERE lesson_id = id AND message_id <> ALL($2))
        ), deleted_traces AS (
            DELETE FROM traces WHERE person_id = $1 AND (recalled_ids || recent_ids) && $2::bigint[]
        ), cleared_topics AS (
            UPDATE readings SET topic = NULL FROM messages
            WHERE readings.person_id = $1 AND id = message_id AND thread_id IN (TABLE touched)
        )
        UPDATE threads SET (title, summary, terms, summarised_until) = (NULL, NULL, NULL, NULL)
        WHERE person_id = $1 AND id IN (TABLE touched) AND NOT ($3 AND summary IS NULL)
        """,
        person_id,
        ids,
        keep_titles,
    )


async def forget_everything(db: Connection, tables: Registry, person_id: int) -> None:
    """Erase a person's whole memory, and keep the person."""
    await _stop_work(db, person_id)
    await erase_messages(db, person_id, None)
    await rows.forget_everything(db, tables, person_id)


async def erase_messages(
    db: Connection, person_id: int, ids: Collection[int] | None, *, leave_tombstones: bool = True
) -> None:
    """Delete these messages, or else all, with the threads that are left empty, and rebuild the state."""
    which = "$2::bigint[] IS NULL" if ids is None else "id = ANY($2)"
    touched = await db.fetchval(
        f"""
        WITH erased AS (
            DELETE FROM messages WHERE person_id = $1 AND {which} RETURNING thread_id, at, text, import_key
        ), marked AS (
            INSERT INTO tombstones (person_id, at, of_text, of_import_key)
            SELECT $1, at, fingerprint(text), fingerprint(import_key) FROM erased WHERE $3
        )
        SELECT ARRAY(SELECT DISTINCT thread_id FROM erased)
        """,
        person_id,
        ids,
        leave_tombstones,
    )
    await threads.trim(db, person_id, touched)
    await state.rebuild(db, person_id)
