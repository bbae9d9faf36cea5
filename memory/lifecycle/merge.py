"""Making one person of two, losing nothing."""

from memory import people, state
from memory.claims import entities, joining, rebuilding, statements
from memory.database import leases
from memory.database.connection import Connection
from memory.database.tables import PersonTable, Registry
from memory.database.tables.policies import Delete, Move


async def merge(
    db: Connection, tables: Registry, source_id: int, target_id: int, *, adds_history: bool = True
) -> None:
    """Give the target all that the source has, and remove the source with whatever was not moved.

    Unless it `adds_history`, the target's memory is as it was, so none of the target's rows is deleted.
    """
    # Or a row could arrive for the source, and be deleted with it.
    await people.lock_exclusively(db, source_id, target_id)
    await leases.revoke(db, target_id)
    source = await people.get(db, source_id)
    if source is None:
        return

    residents = await entities.keys(db, target_id)
    for table in tables.personal:
        match table.merge:
            case Move(unique=unique):
                await _move(db, table, unique, source_id, target_id)
            case Delete(where=where) if adds_history:
                await db.execute(f"DELETE FROM {table.name} WHERE person_id = $1 AND ({where})", target_id)

    inherited = ", ".join(f"{name} = coalesce(people.{name}, source.{name})" for name in people.PROFILE)
    await db.execute(
        f"UPDATE people SET {inherited} FROM people source WHERE (source.id, people.id) = ($1, $2)",
        source_id,
        target_id,
    )
    await people.remove(db, source_id)
    await db.execute("UPDATE people SET is_owner = is_owner OR $2 WHERE id = $1", target_id, source.is_owner)
    await statements.lock(db, target_id)
    await rebuilding.rebuild_all(db, target_id)
    await joining.join_newcomers(db, target_id, residents)
    await state.rebuild(db, target_id)


async def _move(
    db: Connection, table: PersonTable, unique: str | None, source_id: int, target_id: int
) -> None:
    if unique:  # two imports can use one id for different things
        await db.execute(
            f"""
            UPDATE {table.name} SET {unique} = {unique} || ' (' || id || ')'
            WHERE person_id = $1 AND {unique} IN (SELECT {unique} FROM {table.name} WHERE person_id = $2)
            """,
            source_id,
            target_id,
        )
    await db.execute(f"UPDATE {table.name} SET person_id = $2 WHERE person_id = $1", source_id, target_id)
