"""Writing an export."""

import asyncio
import io
import json
import re
import zipfile
from collections.abc import AsyncIterator
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from memory import people, state, zips
from memory.companion import documents
from memory.database.connection import Connection, Pool
from memory.database.tables import Registry
from memory.lifecycle.exports import layout, readable
from memory.people import Person
from memory.state import channels

_CHUNK = 2**18  # characters
_THREAD = f"coalesce(thread.import_key, '{layout.OWN_KEY}' || thread.id || ' ' || thread.started_at)"


class TooLarge(Exception):
    pass


def file_name(person: Person, now: datetime) -> str:
    return "-".join(["kenang", *re.findall(r"[a-z0-9]+", person.name.lower()), f"{now:%Y-%m-%d-%H%M%S}.zip"])


async def write(
    pool: Pool,
    tables: Registry,
    person: Person,
    path: Path,
    *,
    now: datetime,
    zone: ZoneInfo,
    limit: int | None = None,
) -> None:
    """Write a person's memory as of one moment. Raises TooLarge as soon as the zip outgrows the limit."""
    async with pool.acquire() as db, db.transaction(isolation="repeatable_read", readonly=True):
        await db.execute("SET LOCAL timezone = 'UTC'; SET LOCAL bytea_output = hex")
        with zips.create_atomically(path, what="export") as archive:
            writer = _Writer(archive, limit)
            archive.writestr(layout.MANIFEST, await _manifest(db, person, now))
            await writer.text(layout.MESSAGES, _lines(db, _MESSAGES, person.id))
            await writer.text(layout.THREADS, _lines(db, _THREADS, person.id))
            for table, export in tables.exported:
                columns = ", ".join(export.columns)
                query = f"SELECT {columns} FROM {table.name} WHERE person_id = $1 ORDER BY 1"
                await writer.text(layout.file_of(table.name), _lines(db, query, person.id))
            await writer.text("README.md", readable.summary(db, person, now, zone))
            for month in await readable.months(db, person.id, zone):
                await writer.text(
                    f"conversations/{month:%Y-%m}.md", readable.month(db, person.id, month, zone)
                )
            for document in await documents.listed(db, person.id):
                await writer.text(
                    f"documents/{document.id}.txt", readable.document(db, person.id, document.id)
                )
            async for message_id, extension, content in db.cursor(
                "SELECT message_id, extension, content FROM media WHERE person_id = $1", person.id, prefetch=2
            ):
                await asyncio.to_thread(archive.writestr, f"media/{message_id}.{extension}", content)
                writer.check_size()
    if limit and path.stat().st_size > limit:  # noqa: ASYNC240
        raise TooLarge


_MESSAGES = f"""
    SELECT coalesce(message.import_key, '{layout.OWN_KEY}' || message.id || ' ' || at) AS id,
        message.id AS number, {_THREAD} AS thread, at, role, origin, speaker, platform, text, quoted,
        is_aside, (SELECT 'media/' || message_id || '.' || extension FROM media WHERE message_id = message.id)
        AS media
    FROM messages message JOIN threads thread ON thread.id = thread_id
    WHERE message.person_id = $1 ORDER BY at, message.id
"""
_THREADS = f"""
    SELECT {_THREAD} AS thread, title, summary, summarised_until, is_closed FROM threads thread
    WHERE person_id = $1 ORDER BY id
"""


async def _manifest(db: Connection, person: Person, now: datetime) -> str:
    query = f"SELECT name, {', '.join(people.PROFILE)} FROM people WHERE id = $1"
    [profile] = [json.loads(line) async for line in _lines(db, query, person.id)]
    levels = (await state.read(db, person.id, now)).levels
    manifest = {
        "version": layout.VERSION,
        "exported_at": now.isoformat(),
        "person": profile,
        "state": {channel.name: level for channel, level in zip(channels.CHANNELS, levels, strict=True)},
    }
    return json.dumps(manifest, indent=1, ensure_ascii=False)


async def _lines(db: Connection, query: str, person_id: int) -> AsyncIterator[str]:
    async for row in db.cursor(f"SELECT row_to_json(line)::text FROM ({query}) line", person_id):
        yield f"{row[0]}\n"


class _Writer:
    def __init__(self, archive: zipfile.ZipFile, limit: int | None) -> None:
        self._archive = archive
        self._limit = limit

    async def text(self, name: str, pieces: AsyncIterator[str]) -> None:
        with self._archive.open(name, "w", force_zip64=True) as member:
            chunk = io.StringIO()
            async for piece in pieces:
                if chunk.write(piece) and chunk.tell() > _CHUNK:
                    await asyncio.to_thread(member.write, chunk.getvalue().encode())
                    chunk = io.StringIO()
                    self.check_size()
            member.write(chunk.getvalue().encode())
        self.check_size()

    def check_size(self) -> None:
        if self._limit and self._archive.fp and self._archive.fp.tell() > self._limit:
            raise TooLarge
