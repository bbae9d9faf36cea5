"""Carrying out the forgetting policies that tables declare."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass

from memory.database.connection import Db
from memory.database.tables import PersonTable, Registry
from memory.database.tables.policies import Delete, Matching, Update, UpdateMatching
from memory.lifecycle.forgetting import selection, tombstones
from memory.lifecycle.forgetting.selection import Selection
from memory.text import off_loop

Test = Callable[[str | None], bool]

_OWN_LINES = "CASE WHEN section IN ('lessons', 'claims', 'project', 'manner') THEN text END"


@dataclass(frozen=True, kw_only=True)
class Row:
    """The text of a pin, a reminder or the like, which the owner sees in the preview and can keep."""

    table: str
    column: str
    text: str

    @property
    def key(self) -> str:
        return selection.key("row", hashlib.sha256(repr(self).encode()).hexdigest()[:16])


async def matching(
    db: Db, tables: Registry, person_id: int, has_words: Test, has_value: Test, selected: Selection
) -> tuple[list[Row], list[Row]]:
    """The rows that go, and those that could: a fact's value alone is not enough to take one."""
    taken, others = [], []
    for table in tables.personal:
        for policy in table.forget_words:
            if isinstance(policy, Matching) and policy.is_previewed:
                texts = await _texts(db, table, policy.column, person_id)
                with_words, with_value = [set(await _passing(each, texts)) for each in (has_words, has_value)]
                for text in texts:
                    row = Row(table=table.name, column=policy.column, text=text)
                    if row.key in selected.kept.all:
                        continue
                    if text in with_words or row.key in selected.chosen.all:
                        taken.append(row)
                    elif text in with_value:
                        others.append(row)
    return taken, others


async def in_traces(
    db: Db, tables: Registry, person_id: int, has_words: Test, selected: Selection
) -> list[Row]:
    """A record of what a reply was given can outlive the pin or the lesson that it repeats."""
    [table] = [each for each in tables.personal if each.name == "trace_lines"]
    texts = await _passing(has_words, await _texts(db, table, _OWN_LINES, person_id))
    found = (Row(table=table.name, column="text", text=each) for each in texts)
    return [each for each in found if each.key not in selected.kept.all]


async def forget(db: Db, tables: Registry, person_id: int, previewed: Collection[Row], repeats: Test) -> None:
    """Erase these rows and, where the owner is shown nothing, whatever repeats what is forgotten."""
    for table in tables.personal:
        theirs = f"WHERE {table.person_column} = $1"
        for policy in table.forget_words:
            if isinstance(policy, Delete):
                await db.execute(f"DELETE FROM {table.name} {theirs} AND ({policy.where})", person_id)
            if not isinstance(policy, Matching):
                continue
            column = policy.column
            if policy.is_previewed:
                texts = [each.text for each in previewed if (each.table, each.column) == (table.name, column)]
            else:
                texts = await _passing(repeats, await _texts(db, table, column, person_id))
            if not texts:
                continue
            if policy.has_tombstone:
                await tombstones.mark_texts(db, person_id, texts)
            change = (
                f"UPDATE {table.name} SET {policy.assignments}"
                if isinstance(policy, UpdateMatching)
                else f"DELETE FROM {table.name}"
            )
            await db.execute(f"{change} {theirs} AND {column} = ANY($2)", person_id, texts)


async def forget_everything(db: Db, tables: Registry, person_id: int) -> None:
    # These come first, or deleting a parent would take its rows and leave no tombstones.
    for table in tables.personal:
        for policy in table.forget_words:
            if isinstance(policy, Matching) and policy.has_tombstone:
                await tombstones.mark_texts(db, person_id, await _texts(db, table, policy.column, person_id))
    for table in tables.personal:
        theirs = f"WHERE {table.person_column} = $1"
        match table.forget_everything:
            case Delete(where=where):
                await db.execute(f"DELETE FROM {table.name} {theirs} AND ({where})", person_id)
            case Update(assignments):
                await db.execute(f"UPDATE {table.name} SET {assignments} {theirs}", person_id)


async def _passing(test: Test, texts: Collection[str]) -> list[str]:
    return await off_loop(lambda: list(filter(test, texts)), texts)


async def _texts(db: Db, table: PersonTable, column: str, person_id: int) -> list[str]:
    query = f"SELECT DISTINCT {column} FROM {table.name} WHERE {table.person_column} = $1 AND {column} <> ''"
    return [row[0] for row in await db.fetch(query, person_id)]
