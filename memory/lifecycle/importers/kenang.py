"""Taking an export back in: exactly, into an empty memory, and into any other, what is new."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

import asyncpg

from memory import archive, people, state
from memory.archive import NewMessage, media
from memory.claims import entities, joining, rebuilding, statements
from memory.database.connection import Connection, Pool, transaction
from memory.database.tables import Registry
from memory.lifecycle.exports import layout
from memory.lifecycle.forgetting import tombstones
from memory.lifecycle.importers.batching import batches
from memory.lifecycle.importers.history import LINE_LIMIT
from memory.lifecycle.importers.kenang_rows import IdMap, Row, load_table
from memory.lifecycle.importers.report import Report
from memory.lifecycle.importers.sources import Source
from memory.text import terms
from memory.text.files import Unreadable, check_decoded, translating_errors

_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, RecursionError)
_REJECTED_BY_DATABASE = (
    asyncpg.DataError,
    asyncpg.IntegrityConstraintViolationError,
    asyncpg.ProgramLimitExceededError,
)


@dataclass(frozen=True)
class Export:
    root: str  # what the names of its files begin with
    files: Mapping[str, Source]

    @property
    def name(self) -> str:
        return self.root.rstrip("/") or layout.MANIFEST

    @classmethod
    def find(cls, sources: Sequence[Source]) -> Self | None:
        roots = [
            each.name[: -len(layout.MANIFEST)]
            for each in sources
            if each.name.split("/")[-1] == layout.MANIFEST
        ]
        if len(roots) > 1:
            raise Unreadable("unknown", "That holds several of Kenang's exports: import them one at a time.")
        for root in roots:
            inside = {each.name.removeprefix(root): each for each in sources if each.name.startswith(root)}
            return cls(root, inside)
        return None

    def file(self, name: str) -> Source:
        if name not in self.files:
            raise Unreadable("damaged", f"{self.name} has no {name}: import the whole zip.")
        return self.files[name]

    def rows(self, name: str, on_read: Callable[[int], object] = lambda _: None) -> Iterator[Row]:
        source = replace(self.file(name), on_read=on_read)
        with source.text() as file:
            for line in iter(lambda: file.readline(LINE_LIMIT), ""):
                if line.strip():
                    yield json.loads(check_decoded(source.name, line))


async def load(
    pool: Pool,
    tables: Registry,
    export: Export,
    name: str,
    import_id: int | None,
    report: Report,
    progress: Callable[[int, int], object],
) -> None:
    """Load an export into a person's memory. With no import's id, only count what is new."""
    try:
        with export.file(layout.MANIFEST).text() as file:
            manifest = json.loads(file.read(LINE_LIMIT))
        if manifest["version"] > layout.VERSION:
            raise Unreadable("newer", f"{export.name} was written by a newer Kenang: upgrade to import it.")
        version = manifest["version"]
        files = [layout.file_of(table.name) for table, rows in tables.exported if rows.since <= version]
        for needed in (layout.THREADS, *files):
            export.file(needed)
        person = await (people.find_or_create if import_id else people.find)(pool, name)
        loader = _Loader(export, person.id if person else 0, import_id)
        done, total = 0, export.file(layout.MESSAGES).size

        def advance(count: int) -> None:
            nonlocal done
            progress(done := done + count, total)

        for batch in batches(export.rows(layout.MESSAGES, advance), lambda row: row["text"]):
            async with transaction(pool) as db:
                await loader.add_messages(db, batch, report)
        report.added[person.name if person else name] += loader.added
        if import_id:
            async with transaction(pool) as db:
                await loader.add_the_rest(db, tables, manifest)
    except (*_MALFORMED, *_REJECTED_BY_DATABASE) as error:
        raise Unreadable(
            "damaged",
            f"{export.name} has been changed or damaged ({type(error).__name__}): export it again. "
            "`kenang import --undo` takes back any part that was stored.",
        ) from None


class _Loader:
    def __init__(self, export: Export, person_id: int, import_id: int | None) -> None:
        self.added = 0
        self._export = export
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
                    db, self._person_id, message_id, name.rpartition(".")[2], self._content(name)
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

    def _content(self, name: str) -> bytes:
        source = self._export.file(name)
        if source.size > media.LARGEST:
            raise ValueError(name)
        with translating_errors(source.name), source.open() as file:
            return file.read()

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
        await self._add_threads(db)
        for table, export in tables.exported:
            if export.since <= version:
                rows = self._export.rows(layout.file_of(table.name))
                await load_table(db, person_id, table, export, rows, self._ids)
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

    async def _add_threads(self, db: Connection) -> None:
        """A summary may tell of what was forgotten, so only a thread that came whole and new gets one."""
        titled = [row for row in self._export.rows(layout.THREADS) if row["title"]]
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
        await db.execute(  # so that they can go on, and be summarised
            """
            UPDATE threads SET import_key = NULL WHERE person_id = $1 AND import_key ^@ $2
                AND id IN (SELECT thread_id FROM messages WHERE import_id = $3)
            """,
            self._person_id,
            layout.OWN_KEY,
            self._import_id,
        )
