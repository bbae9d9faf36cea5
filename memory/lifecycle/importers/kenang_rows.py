"""Loading one of an export's tables, with new ids in place of its own."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from memory.database.connection import Connection
from memory.lifecycle.exports.layout import Table
from memory.lifecycle.forgetting import tombstones
from memory.text import terms

Row = dict[str, Any]


class Ids:
    """What each id in the export has become. No other is stored, so no row can lead to anyone else's."""

    def __init__(self) -> None:
        self.new_messages: set[int] = set()
        self._ids: defaultdict[str, dict[int, int]] = defaultdict(dict)

    def note(self, table: str, theirs: int, ours: int, *, is_new: bool = False) -> None:
        self._ids[table][theirs] = ours
        if is_new:
            self.new_messages.add(ours)

    def of(self, table: str, theirs: int | list[int] | None) -> Any:
        known = self._ids[table]
        if isinstance(theirs, list):
            return [known[each] for each in theirs if each in known]
        return theirs and known.get(theirs)


async def load_table(db: Connection, person_id: int, table: Table, rows: Iterable[Row], ids: Ids) -> None:
    columns = ", ".join(
        name for name in (*table.columns, "person_id", *["terms"] * bool(table.words)) if name != "id"
    )
    record = f"json_populate_record(NULL::{table.name}, $1)"
    insert = f"INSERT INTO {table.name} ({columns}) SELECT {columns} FROM {record} ON CONFLICT DO NOTHING"
    has_id = "id" in table.columns
    existing = await _existing(db, person_id, table)
    later = []  # references within the table, which can lead forward
    for theirs in rows:
        row = {name: theirs[name] for name in table.columns}
        row |= {name: ids.of(target, theirs[name]) for name, target in table.refers.items()}
        owner = next((name for name in ("message_id", "reply_id") if theirs.get(name)), None)
        if any(theirs[name] and not row[name] for name in table.needs):
            continue
        if owner and row[owner] not in ids.new_messages:
            continue
        if not owner and (key := _key(table, row)) in existing:
            if has_id:
                ids.note(table.name, theirs["id"], existing[key])
            continue
        if table.name in tombstones.UNDATED and await tombstones.covers(db, person_id, row["text"]):
            continue
        words = " ".join(row[name] or "" for name in table.words)
        content = json.dumps(row | {"person_id": person_id, "terms": terms.index(words).tsvector})
        new_id = await db.fetchval(f"{insert} RETURNING {'id' if has_id else 'NULL'}", content)
        if new_id:
            ids.note(table.name, theirs["id"], new_id)
            later += [
                (name, new_id, theirs[name]) for name, target in table.refers.items() if target == table.name
            ]
    for name, row_id, target in later:
        if target:
            await db.execute(
                f"UPDATE {table.name} SET {name} = $2 WHERE id = $1", row_id, ids.of(table.name, target)
            )


def _key(table: Table, row: Row) -> str:
    return json.dumps([row[name] for name in table.key.split()])


async def _existing(db: Connection, person_id: int, table: Table) -> dict[str, int]:
    if not table.key:
        return {}
    await db.execute("SET LOCAL timezone = 'UTC'")  # as the export writes times
    names = ", ".join(name for name in table.columns if name in ("id", *table.key.split()))
    found = await db.fetch(
        f"SELECT row_to_json(line)::text FROM (SELECT {names} FROM {table.name} WHERE person_id = $1) line",
        person_id,
    )
    return {_key(table, row): row.get("id", 0) for row in (json.loads(each[0]) for each in found)}
