"""Importing for a person whose accounts we know, and the job that imports a file sent to the bot."""

import asyncio
import logging
import shlex
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.locales import Translator
from bot.store import accounts, outbox
from bot.store.buttons import Choice
from bot.store.outbox import Recipient
from bot.store.tables import TABLES
from memory import Memory, Person, people
from memory.database import leases
from memory.database.connection import TRANSIENT_ERRORS, Db
from memory.lifecycle import importers
from memory.lifecycle.importers import Options, ledger
from memory.lifecycle.importers.entries import DateOrder, Omission
from memory.lifecycle.importers.report import Report
from memory.text.files import Unreadable

log = logging.getLogger(__name__)


async def options_for(db: Db, name: str, default_zone: ZoneInfo) -> Options:
    person = await people.find(db, name)
    known = await accounts.of_person(db, person.id) if person else []
    return Options(
        person=person.name if person else name,
        default_zone=default_zone,
        accounts={
            each.platform: [other.sender for other in known if other.platform == each.platform]
            for each in known
        },
        names=[each.name for each in known],
        tables=TABLES,
    )


@dataclass(frozen=True, kw_only=True)
class Upload:
    platform: str
    address: str
    incoming_id: str
    name: str
    content: bytes = field(repr=False)
    me: str | None = None
    dates: DateOrder | None = None

    @asynccontextmanager
    async def on_disk(self) -> AsyncIterator[Path]:
        """Write it to a temporary file of its own name, which can say whom a chat is with."""
        name = self.name.replace("/", " ").encode()[-200:].decode(errors="ignore").lstrip(". ") or "file"
        with tempfile.TemporaryDirectory(prefix="kenang-") as folder:
            path = Path(folder, name)
            await asyncio.to_thread(path.write_bytes, self.content)
            yield path

    def origin(self, person: Person) -> str:
        return f"{person.id} {self.name}"

    async def run(self, memory: Memory, person: Person, *, is_dry_run: bool) -> Report:
        options = replace(
            await options_for(memory.pool, person.name, memory.default_zone),
            me=[self.me] if self.me else [],
            dates=self.dates,
            is_dry_run=is_dry_run,
            is_confined=True,
        )
        async with self.on_disk() as path:
            origin = self.origin(person)
            return await importers.import_path(memory.pool, path, options, origin=origin, now=memory.clock())


async def save_upload(db: Db, person_id: int, upload: Upload, until: datetime) -> None:
    await db.execute("DELETE FROM uploads WHERE person_id = $1", person_id)
    await db.execute(
        """
        INSERT INTO uploads (person_id, platform, address, incoming_id, name, content, me, dates, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
        """,
        person_id,
        upload.platform,
        upload.address,
        upload.incoming_id,
        upload.name,
        upload.content,
        upload.me,
        upload.dates,
        until,
    )


async def find_upload(db: Db, person_id: int, *, is_confirmed: bool) -> Upload | None:
    row = await db.fetchrow(
        """
        SELECT platform, address, incoming_id, name, content, me, dates FROM uploads
        WHERE person_id = $1 AND (expires_at IS NULL) = $2
        """,
        person_id,
        is_confirmed,
    )
    return Upload(**row) if row else None


async def confirm(db: Db, person_id: int) -> bool:
    return bool(
        await db.fetchval(
            "UPDATE uploads SET expires_at = NULL WHERE person_id = $1 RETURNING true", person_id
        )
    )


async def people_due(db: Db) -> list[int]:
    return [row[0] for row in await db.fetch("SELECT person_id FROM uploads WHERE expires_at IS NULL")]


async def import_confirmed(memory: Memory, person_id: int) -> None:
    async with leases.hold(memory.pool, person_id, "import") as lease:
        person = await people.get(memory.pool, person_id)
        if not (
            lease and person and (upload := await find_upload(memory.pool, person_id, is_confirmed=True))
        ):
            return
        say, choices = Translator(person.language), []
        try:
            report = await upload.run(memory, person, is_dry_run=False)
            offer = say("import.afterwards", name=shlex.quote(person.name))
            text = f"{describe(say, report, 'import.done')}\n\n{offer}"
            if stored := await ledger.latest(memory.pool, person_id, upload.origin(person)):
                undo = Choice(say("button.undo_import"), f"/import undo {stored.id}")
                choices = [[Choice(say("button.learn"), "/import learn"), undo]]
        except TRANSIENT_ERRORS:
            raise
        except Exception as error:
            log.error("An import failed.", exc_info=error)
            text = refusal(say, error) if isinstance(error, Unreadable) else say("notice.crashed")
        async with lease.transaction() as db:
            await db.execute("DELETE FROM uploads WHERE person_id = $1", person_id)
            chat = Recipient(person_id=person_id, platform=upload.platform, address=upload.address)
            await outbox.add(db, chat, text, choices=choices)


def refusal(say: Translator, error: Unreadable) -> str:
    return say(f"import.refused.{error.cause}")


def describe(say: Translator, report: Report, heading: str) -> str:
    lines = [say(heading, count=report.added.total(), source=", ".join(report.formats))]
    if report.owners:
        lines.append(say("import.owner", names=", ".join(report.owners)))
    if report.assumed_zone:
        lines.append(say("import.zone", zone=report.assumed_zone))
    left_out = Counter(already_there=report.already_there, forgotten=report.forgotten)
    for reason, count in report.skipped.items():
        left_out[reason.name.lower() if isinstance(reason, Omission) else "faulty"] += count
    return "\n".join(
        [*lines, *(f"{say(f'import.left_out.{why}')}: {count}" for why, count in (+left_out).items())]
    )
