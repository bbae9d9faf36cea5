"""Erasing messages, and everything that was derived from them or repeats them."""

from collections.abc import Collection

from memory import people, state
from memory.archive import threads
from memory.claims import statements
from memory.database import leases
from memory.database.connection import Connection
from memory.lifecycle.forgetting import tombstones
from memory.lifecycle.forgetting.planning import ForgetPlan, find, having
from memory.lifecycle.forgetting.words import Words

# Every table of a person's is one of these, and a test holds them against the schema.
SEARCHED = (
    "messages", "earlier_texts", "threads", "statements", "lessons", "readings", "private_messages", "traces",
    "projects", "documents", *tombstones.UNDATED,
)  # fmt: skip
DERIVED = (
    "vectors", "unembedded", "unlearned", "term_counts", "archive_sizes", "claims", "lesson_sources", "state",
    "media",
)  # fmt: skip
WORDLESS = ("leases", "tombstones", "token_use", "private_talks")

# Where else the words can stand: a table, its text, and what becomes of a row that has them.
_SCRUBBED = (
    ("projects", "name", "UPDATE projects SET name = '#' || id"),
    ("documents", "name", "UPDATE documents SET name = '#' || id"),
    ("private_messages", "text", "DELETE FROM private_messages"),
    ("private_messages", "quoted", "UPDATE private_messages SET quoted = NULL"),
    ("messages", "quoted", "UPDATE messages SET quoted = NULL"),
    ("lessons", "mistake", "UPDATE lessons SET mistake = ''"),
    ("readings", "topic", "UPDATE readings SET topic = NULL"),
    ("threads", "import_key", "UPDATE threads SET import_key = md5(import_key)"),
    (
        "threads",
        "concat_ws(' ', title, summary)",
        "UPDATE threads SET (title, summary, terms, summarised_until) = (NULL, NULL, NULL, NULL)",
    ),
    (
        "messages",
        "speaker",
        """
        UPDATE messages SET speaker = NULL, terms = ts_delete(
            terms, ARRAY(SELECT term FROM unnest(tsvector_to_array(terms)) term WHERE term ^@ 'by:')
        )
        """,
    ),
)


async def _stop_work(db: Connection, person_id: int) -> None:
    """What is being learned, summarised or imported either lands before we look, or never."""
    await leases.revoke(db, person_id)
    await people.lock_row(db, person_id)
    await statements.lock(db, person_id)


async def forget(db: Connection, person_id: int, words: Words, messages: Collection[int] = ()) -> ForgetPlan:
    await _stop_work(db, person_id)
    plan = await find(db, person_id, words, messages)
    await statements.withdraw(db, person_id, plan.statements)
    await db.execute("DELETE FROM lessons WHERE person_id = $1 AND id = ANY($2)", person_id, plan.lessons)
    await _remove_derived(db, person_id, plan.messages)
    await _erase_messages(db, person_id, plan.messages)
    for table, text, change in _SCRUBBED:
        await scrub(db, person_id, words, table, text, change)
    for table in tombstones.UNDATED:
        await tombstones.erase_and_mark(
            db, person_id, table, await having(db, person_id, words, table, "text")
        )
    if person := await people.get(db, person_id):
        name, manner = (
            None if words.are_in(each) else each for each in (person.companion_name, person.manner)
        )
        await people.set_persona(db, person_id, name=name, manner=manner)
    return plan


async def retract(db: Connection, person_id: int, message_id: int, *, erase: bool) -> None:
    """Take back all that came of a message that its writer has edited or, with `erase`, deleted."""
    await _stop_work(db, person_id)
    await _remove_derived(db, person_id, [message_id])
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
        await _erase_messages(db, person_id, [message_id])


async def remove_messages(db: Connection, person_id: int, ids: Collection[int]) -> None:
    """As if these messages had never been stored, so they can be imported again."""
    await leases.revoke(db, person_id, "learn", "relearn", "consolidate")
    await people.lock_row(db, person_id)
    await _remove_derived(db, person_id, ids, keep_titles=True)
    await _erase_messages(db, person_id, ids, for_good=False)


async def _remove_derived(
    db: Connection, person_id: int, ids: Collection[int], *, keep_titles: bool = False
) -> None:
    drawn = await db.fetch(
        "SELECT id FROM statements WHERE person_id = $1 AND (message_id = ANY($2) OR accepted_id = ANY($2))",
        person_id,
        ids,
    )
    await statements.withdraw(db, person_id, [row["id"] for row in drawn])
    # A summary or a topic can tell of a message in other words, so all of its thread's go.
    await db.execute(
        """
        WITH touched AS (
            SELECT thread_id FROM messages WHERE person_id = $1 AND id = ANY($2)
        ), taught AS (
            DELETE FROM lesson_sources WHERE message_id = ANY($2)
        ), untaught AS (
            DELETE FROM lessons WHERE person_id = $1
                AND NOT EXISTS (SELECT FROM lesson_sources WHERE lesson_id = id AND message_id <> ALL($2))
        ), traced AS (
            DELETE FROM traces WHERE person_id = $1 AND (recalled_ids || recent_ids) && $2::bigint[]
        ), topics AS (
            UPDATE readings SET topic = NULL FROM messages
            WHERE id = message_id AND thread_id IN (TABLE touched)
        )
        UPDATE threads SET (title, summary, terms, summarised_until) = (NULL, NULL, NULL, NULL)
        WHERE id IN (TABLE touched) AND NOT ($3 AND summary IS NULL)
        """,
        *(person_id, ids, keep_titles),
    )


async def forget_everything(db: Connection, person_id: int) -> None:
    await _stop_work(db, person_id)
    await people.set_persona(db, person_id, name=None, manner=None)
    for table in tombstones.UNDATED:
        await tombstones.erase_and_mark(db, person_id, table, None)
    for table in ("statements", "claims", "lessons", "private_messages", "documents", "projects"):
        await db.execute(f"DELETE FROM {table} WHERE person_id = $1", person_id)
    await _erase_messages(db, person_id, None)


async def _erase_messages(
    db: Connection, person_id: int, ids: Collection[int] | None, *, for_good: bool = True
) -> None:
    which = "$2::bigint[] IS NULL" if ids is None else "id = ANY($2)"
    touched = await db.fetchval(
        f"""
        WITH erased AS (
            DELETE FROM messages WHERE person_id = $1 AND {which} RETURNING *
        ), marked AS (
            INSERT INTO tombstones SELECT person_id, at, fingerprint(text), fingerprint(import_key)
            FROM erased WHERE $3
        )
        SELECT ARRAY(SELECT DISTINCT thread_id FROM erased)
        """,
        *(person_id, ids, for_good),
    )
    await threads.trim(db, person_id, touched)
    await state.rebuild(db, person_id)


async def scrub(db: Connection, person_id: int, words: Words, table: str, text: str, change: str) -> None:
    """Apply a DELETE or an UPDATE to the person's rows whose text has the words."""
    if found := await having(db, person_id, words, table, text):
        await db.execute(f"{change} WHERE person_id = $1 AND {text} = ANY($2)", person_id, found)
