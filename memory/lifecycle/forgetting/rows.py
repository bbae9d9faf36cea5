"""Carrying out the forgetting policies that tables declare."""

from memory.database.connection import Db
from memory.database.tables import PersonTable, Registry
from memory.database.tables.policies import (
    Delete,
    DeleteMatching,
    DeleteWithTombstone,
    Update,
    UpdateMatching,
)
from memory.lifecycle.forgetting import tombstones
from memory.lifecycle.forgetting.words import Words


async def preview(db: Db, tables: Registry, person_id: int, words: Words) -> list[str]:
    """Find the texts to show before forgetting the words: those to be deleted, then those to be changed."""
    deleted, changed = [], []
    for table in tables.personal:
        for policy in table.forget_words:
            match policy:
                case DeleteWithTombstone(column):
                    deleted += await _matching(db, table, column, person_id, words)
                case UpdateMatching(column, is_previewed=True):
                    changed += await _matching(db, table, column, person_id, words)
    return deleted + changed


async def forget_words(db: Db, tables: Registry, person_id: int, words: Words) -> None:
    for table in tables.personal:
        theirs = f"WHERE {table.person_column} = $1"
        for policy in table.forget_words:
            match policy:
                case Delete(where=where):
                    await db.execute(f"DELETE FROM {table.name} {theirs} AND ({where})", person_id)
                case DeleteMatching(column):
                    if texts := await _matching(db, table, column, person_id, words):
                        query = f"DELETE FROM {table.name} {theirs} AND {column} = ANY($2)"
                        await db.execute(query, person_id, texts)
                case DeleteWithTombstone(column):
                    if texts := await _matching(db, table, column, person_id, words):
                        await tombstones.delete_rows(db, person_id, table.name, column, texts)
                case UpdateMatching(column, assignments):
                    if texts := await _matching(db, table, column, person_id, words):
                        query = f"UPDATE {table.name} SET {assignments} {theirs} AND {column} = ANY($2)"
                        await db.execute(query, person_id, texts)


async def forget_everything(db: Db, tables: Registry, person_id: int) -> None:
    # These go first, or deleting a parent would take its rows and leave no tombstones.
    for table in tables.personal:
        if isinstance(policy := table.forget_everything, DeleteWithTombstone):
            await tombstones.delete_rows(db, person_id, table.name, policy.column, None)
    for table in tables.personal:
        theirs = f"WHERE {table.person_column} = $1"
        match table.forget_everything:
            case Delete(where=where):
                await db.execute(f"DELETE FROM {table.name} {theirs} AND ({where})", person_id)
            case Update(assignments):
                await db.execute(f"UPDATE {table.name} SET {assignments} {theirs}", person_id)


async def _matching(db: Db, table: PersonTable, column: str, person_id: int, words: Words) -> list[str]:
    """Find the person's distinct values of a column that have the words."""
    query = f"SELECT DISTINCT {column} FROM {table.name} WHERE {table.person_column} = $1"
    return [row[0] for row in await db.fetch(query, person_id) if words.are_in(row[0])]
