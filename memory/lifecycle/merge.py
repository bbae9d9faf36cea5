"""Making one person of two, losing nothing."""

from memory import people, state
from memory.claims import statements
from memory.database import leases
from memory.database.connection import Connection

# A test holds these against the schema, so that a new table cannot be forgotten.
MOVED = (
    "threads", "messages", "vectors", "unembedded", "unlearned",
    "claims", "statements", "lessons", "lesson_sources", "readings", "traces",
    "earlier_texts", "tombstones", "token_use", "private_talks", "private_messages", "media",
    "projects", "pins", "documents", "passages", "reminders",
)  # fmt: skip
REBUILT = ("archive_sizes", "term_counts", "state", "leases")


async def merge(db: Connection, source_id: int, target_id: int, *, also_move: tuple[str, ...] = ()) -> None:
    """Give the target all that the source has, and remove the source.

    `also_move` names the caller's own tables that have a `person_id`.
    """
    # Or a row could arrive for the source, and be deleted with it.
    await people.lock_exclusively(db, source_id, target_id)
    await leases.revoke(db, target_id)
    source = await people.get(db, source_id)
    if source is None:
        return

    for table in ("threads", "messages"):  # two imports can use one id for different things
        await db.execute(
            f"""
            UPDATE {table} SET import_key = import_key || ' (' || id || ')'
            WHERE person_id = $1 AND import_key IN (SELECT import_key FROM {table} WHERE person_id = $2)
            """,
            source_id,
            target_id,
        )
    for table in (*MOVED, *also_move):
        await db.execute(f"UPDATE {table} SET person_id = $2 WHERE person_id = $1", source_id, target_id)

    inherited = ", ".join(f"{name} = coalesce(people.{name}, gone.{name})" for name in people.PROFILE)
    await db.execute(
        f"UPDATE people SET {inherited} FROM people gone WHERE (gone.id, people.id) = ($1, $2)",
        source_id,
        target_id,
    )
    await people.remove(db, source_id)
    await db.execute("UPDATE people SET is_owner = is_owner OR $2 WHERE id = $1", target_id, source.is_owner)
    await statements.recompute_all(db, target_id)
    await state.rebuild(db, target_id)
