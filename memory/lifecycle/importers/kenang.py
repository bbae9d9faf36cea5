"""Taking an export back in: exactly, into an empty memory, and into any other, what is new."""

import json
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import asyncpg

from memory import archive, confined, people, state
from memory.archive import NewMessage, media
from memory.claims import entities, joining, rebuilding, statements
from memory.database.connection import Connection, Pool, transaction
from memory.database.tables import Registry
from memory.lifecycle.exports import layout
from memory.lifecycle.forgetting import tombstones
from memory.lifecycle.importers import kenang_files, limits
from memory.lifecycle.importers.kenang_files import Row
from memory.lifecycle.importers.kenang_rows import IdMap, load_table
from memory.lifecycle.importers.options import Options
from memory.lifecycle.importers.report import Report
from memory.text import terms

_REJECTED_BY_DATABASE = (
    asyncpg.DataError,
    asyncpg.IntegrityConstraintViolationError,
    asyncpg.ProgramLimitExceededError,
)


async def load(
    pool: Pool,
    path: Path,
    caps: confined.Caps,
    options: Options,
    import_id: int | None,
    report: Report,
    progress: Callable[[int, int], object],
) -> None:
    """Load an export into a person's memory. With no import's id, only count what is new."""
    files = {layout.file_of(table.name): rows.since for table, rows in options.tables.exported}
    manifest = await confined.call(caps, kenang_files.manifest, path, {layout.THREADS: 0} | files)
    try:
        person = await (people.find_or_create if import_id else people.find)(pool, options.person)
        loader, count = _Loader(path, caps, person.id if person else 0, import_id), 0
        async with confined.stream(caps, kenang_files.messages, path) as batches:
            async for batch, done in batches:
                limits.check_count(count := count + len(batch), is_sent=options.is_confined)
                async with transaction(pool) as db:
                    await loader.add_messages(db, batch, report)
                progress(*done)
        report.added[person.name if person else options.person] += loader.added
        if import_id:
            async with transaction(pool) as db:
                await loader.add_the_rest(db, options.tables, manifest)
    except (*kenang_files.MALFORMED, *_REJECTED_BY_DATABASE) as error:
        raise kenang_files.damaged(path.name, error) from None


class _Loader:
    def __init__(self, path: Path, caps: confined.Caps, person_id: int, import_id: int | None) -> None:
        self.added = 0
        self._path = path
        self._caps = caps
        self._person_id = person_id
        self._import_id = import_id
        self._ids = IdMap()
        self._matched: set[int] = set()  # stored messages that have been matched with a line
        self._thinned: set[str] = set()  # threads of which a message has been forgotten

    async def add_messages(self, db: Connection, rows: Sequence[Row], report: Report) -> None:
        await people.lock_row(db, self._person_id)
        messages = [self._message(row) for row in rows]
        forgotten = await tombstones.were_forgotten(db, self._person_id, messages)
        stored = await self._stored(db, rows, messages)
        new = []
        for index, row in enumerate(rows):
            if index in stored:
                message_id, import_id = stored[index]
                self._ids.add("messages", row["number"], message_id, is_new=import_id == self._import_id)
                report.already_there += 1
            elif index in forgotten:
                report.forgotten += 1
                self._thinned.add(row["thread"])
            else:
                new.append(index)
        self.added += len(new)
        if not self._import_id:
            return
        ids = await archive.append(db, self._person_id, [messages[index] for index in new])
        self._matched.update(ids)
        for index, message_id in zip(new, ids, strict=True):
            self._ids.add("messages", rows[index]["number"], message_id, is_new=True)
            if name := rows[index]["media"]:
                await media.store(
                    db, self._person_id, message_id, name.rpartition(".")[2], rows[index]["content"]
                )

    def _message(self, row: Row) -> NewMessage:
        at = datetime.fromisoformat(row["at"])
        if not at.tzinfo or len(row["text"]) > 2 * archive.TEXT_LIMIT:
            raise ValueError(at)
        return NewMessage(
            at=at,
            import_key=row["id"] if row["origin"] == "imported" else None,
            import_id=self._import_id,
            is_aside=row["is_aside"] or row["role"] == "other",
            **{
                name: row[name]
                for name in ("role", "origin", "text", "speaker", "platform", "quoted", "thread")
            },
        )

    async def _stored(
        self, db: Connection, rows: Sequence[Row], messages: Sequence[NewMessage]
    ) -> dict[int, tuple[int, int | None]]:
        """Find the messages that are here already, and return each one's id and import's id by its index."""
        found = await db.fetch(
            """
            SELECT index - 1, stored.id, import_id
            FROM unnest($2::text[], $3::timestamptz[], $4::text[], $5::text[])
                WITH ORDINALITY new (key, at, role, text, index), LATERAL (
                    SELECT id, import_id, text FROM messages
                    WHERE person_id = $1 AND import_key IN (new.key, md5(new.key))
                    UNION ALL
                    SELECT id, import_id, text FROM messages
                    WHERE person_id = $1 AND (at, role) = (new.at, new.role) AND import_key IS NULL
                        AND new.key ^@ $6
                ) stored
            ORDER BY stored.text = new.text DESC, index, stored.id
            """,
            self._person_id,
            [row["id"] for row in rows],
            [each.at for each in messages],
            [each.role for each in messages],
            [each.text for each in messages],
            layout.OWN_KEY,
        )
        stored = {}
        for index, message_id, import_id in found:
            if index not in stored and message_id not in self._matched:
                stored[index] = message_id, import_id
                self._matched.add(message_id)
        return stored

    async def add_the_rest(self, db: Connection, tables: Registry, manifest: dict[str, Any]) -> None:
        person_id, version = self._person_id, manifest["version"]
        await people.lock_row(db, person_id)
        await statements.lock(db, person_id)
        last_statement, has_forgotten = await db.fetchval(
            """
            SELECT (coalesce(max(id), 0), EXISTS (SELECT FROM tombstones WHERE person_id = $1))
            FROM statements WHERE person_id = $1
            """,
            person_id,
        )
        residents = await entities.keys(db, person_id)
        await self._add_profile(db, manifest["person"])
        async with self._rows(layout.THREADS) as batches:
            async for batch in batches:
                await self._add_titles(db, batch)
                await db.execute(
                    "UPDATE threads SET is_closed = true WHERE person_id = $1 AND import_key = ANY($2)",
                    person_id,
                    [row["thread"] for row in batch if row.get("is_closed")],
                )
        await self._reopen_threads(db)
        for table, export in tables.exported:
            if export.since <= version:
                async with self._rows(layout.file_of(table.name)) as batches:
                    await load_table(db, person_id, table, export, batches, self._ids)
        if version == 1:
            await db.execute("SELECT upgrade_statements($1)", person_id)
        if has_forgotten:
            await tombstones.drop_marked_edits(db, person_id, last_statement)
        await self._drop_unsupported(db)
        if last_statement or has_forgotten:
            await rebuilding.rebuild_all(db, person_id)
            await joining.join_newcomers(db, person_id, residents)
        await state.rebuild(db, person_id)
        # With the rest, or a resumed import would take its messages for new, and add all this again.
        await db.execute("UPDATE imports SET is_finished = true WHERE id = $1", self._import_id)

    def _rows(self, name: str) -> "aclosing[AsyncGenerator[list[Row], None]]":
        return confined.stream(self._caps, kenang_files.rows, self._path, name)

    async def _drop_unsupported(self, db: Connection) -> None:
        """Delete what rests on messages that were not taken in. It may hold words that were forgotten."""
        for statement in (
            """
            DELETE FROM lessons WHERE person_id = $1
                AND NOT EXISTS (SELECT FROM lesson_sources WHERE lesson_id = id)
            """,
            """
            DELETE FROM claims WHERE person_id = $1
                AND NOT EXISTS (SELECT FROM statements WHERE claim_id = claims.id)
            """,
            """
            DELETE FROM statements ruling WHERE person_id = $1 AND message_id IS NULL AND NOT EXISTS (
                SELECT FROM statements WHERE person_id = $1 AND CASE ruling.effect
                    WHEN 'names' THEN ruling.subject_key IN (subject_key, value_key) AND effect <> 'names'
                    ELSE effect IN ('holds', 'replaces') AND (subject_key, attribute, value_key)
                        = (ruling.subject_key, ruling.attribute, ruling.value_key)
                END
            )
            """,
        ):
            await db.execute(statement, self._person_id)

    async def _add_profile(self, db: Connection, profile: dict[str, Any]) -> None:
        profile = dict.fromkeys(("fixed_language", "voice")) | profile  # since version 3
        if profile["timezone"]:
            ZoneInfo(profile["timezone"])
        names = ("companion_name", "manner")
        forgotten = await tombstones.marked(db, self._person_id, [profile[name] for name in names])
        profile = profile | {name: None for name in names if profile[name] in forgotten}
        changes = ", ".join(f"{name} = coalesce(people.{name}, new.{name})" for name in people.PROFILE)
        await db.execute(
            f"""
            UPDATE people SET {changes} FROM json_populate_record(NULL::people, $2) new
            WHERE people.id = $1
            """,
            self._person_id,
            json.dumps({name: profile[name] for name in people.PROFILE}),
        )

    async def _add_titles(self, db: Connection, rows: Sequence[Row]) -> None:
        """A summary may tell of what was forgotten, so only a thread that came whole and new gets one."""
        titled = [row for row in rows if row["title"]]
        forgotten = await tombstones.marked(db, self._person_id, [row["title"] for row in titled])
        await db.executemany(
            """
            UPDATE threads SET (title, summary, summarised_until, terms)
                = ($3, $4, $5::text::timestamptz, $6::text::tsvector)
            WHERE (person_id, import_key) = ($1, $2) AND title IS NULL AND NOT EXISTS (
                SELECT FROM messages WHERE thread_id = threads.id AND import_id IS DISTINCT FROM $7
            )
            """,
            (
                (
                    self._person_id,
                    row["thread"],
                    row["title"],
                    row["summary"],
                    row["summarised_until"],
                    terms.index(f"{row['title']} {row['summary'] or ''}").tsvector,
                    self._import_id,
                )
                for row in titled
                if row["title"] not in forgotten and row["thread"] not in self._thinned
            ),
        )

    async def _reopen_threads(self, db: Connection) -> None:
        await db.execute(  # so that they can go on, and be summarised
            """
            UPDATE threads SET import_key = NULL WHERE person_id = $1 AND import_key ^@ $2
                AND id IN (SELECT thread_id FROM messages WHERE import_id = $3)
            """,
            self._person_id,
            layout.OWN_KEY,
            self._import_id,
        )
