"""Bringing past conversations into the archive. Imported messages are never answered."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path
from zoneinfo import ZoneInfo

from memory import archive, people
from memory import forgetting as forgetting
from memory.archive import NewMessage
from memory.database.connection import Pool, transaction
from memory.errors import KenangError
from memory.forgetting import tombstones
from memory.importers import history
from memory.importers.files import open_text
from memory.importers.history import Entry, Skip

DERIVED_KEY = "~"  # starts the key of a message whose file gave it no id

_BATCH_MESSAGES = 1000
_BATCH_CHARACTERS = 2_000_000


@dataclass(kw_only=True)
class Report:
    added: Counter[str] = field(default_factory=Counter)  # by person's name
    already_there: int = 0
    forgotten: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    first_skipped: dict[str, str] = field(default_factory=dict)  # where, for each reason

    def skip(self, skip: Skip) -> None:
        self.skipped[skip.reason] += 1
        self.first_skipped.setdefault(skip.reason, skip.place)


async def import_file(
    pool: Pool,
    path: Path,
    *,
    person: str,
    default_zone: ZoneInfo,
    advance: Callable[[int], object] = lambda _: None,
) -> Report:
    """Store what is new in a file, a batch at a time, so that an interrupted import can be run again."""
    report = Report()
    with open_text(path) as file, closing(_Occurrences()) as occurrences:
        for batch in _batches(history.read(file), report):
            by_person: dict[str, list[Entry]] = {}
            for entry in batch:
                by_person.setdefault(entry.person or person, []).append(entry)
            for name, entries in by_person.items():
                await _store(pool, name, entries, default_zone, occurrences, report)
            advance(len(batch))
    if report.added.total() >= _BATCH_MESSAGES:
        await pool.execute(
            "ANALYZE messages, threads, term_counts, unembedded"
        )  # sooner than autovacuum would
    return report


def _batches(items: Iterable[Entry | Skip], report: Report) -> Iterable[list[Entry]]:
    batch: list[Entry] = []
    characters = 0
    for item in items:
        if isinstance(item, Skip):
            report.skip(item)
            continue
        batch.append(item)
        characters += len(item.text)
        if len(batch) == _BATCH_MESSAGES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


class _Occurrences:
    """Numbers identical messages, on disk, so that memory stays flat however long the file is."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute(
            "CREATE TABLE seen (person, digest, times, PRIMARY KEY (person, digest)) WITHOUT ROWID"
        )

    def key(self, person_id: int, identity: str) -> str:
        digest = hashlib.sha256(identity.encode()).hexdigest()[:24]
        [[times]] = self._db.execute(
            "INSERT INTO seen VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times",
            (person_id, digest),
        )
        return f"{DERIVED_KEY}{digest}-{times}"

    def close(self) -> None:
        self._db.close()


async def _store(
    pool: Pool,
    name: str,
    entries: list[Entry],
    default_zone: ZoneInfo,
    occurrences: _Occurrences,
    report: Report,
) -> None:
    try:
        person = await people.find_or_create(pool, name)
    except KenangError:
        for entry in entries:
            report.skip(Skip(place=entry.place, reason=f'its "person" is not {people.NAME_RULE}'))
        return

    messages = []
    for entry in entries:
        at = entry.at.replace(tzinfo=entry.at.tzinfo or person.zone(default_zone)).astimezone(UTC)
        messages.append(
            NewMessage(
                at=at,
                role=entry.role,
                text=entry.text,
                origin="imported",
                platform=entry.platform,
                speaker=entry.speaker,
                thread=entry.thread,
                import_key=entry.id or occurrences.key(person.id, f"{at.isoformat()} {entry.text}"),
            )
        )

    async with transaction(pool) as db:
        # Two imports for one person take turns, so each sees what the other stored.
        await db.execute("SELECT FROM people WHERE id = $1 FOR NO KEY UPDATE", person.id)
        rows = await db.fetch(
            "SELECT import_key, text FROM messages WHERE person_id = $1 AND import_key = ANY($2)",
            person.id,
            [message.import_key for message in messages],
        )
        known = {row["import_key"]: row["text"] for row in rows}
        new = []
        forgotten = await tombstones.were_forgotten(db, person.id, messages)
        for place, (entry, message) in enumerate(zip(entries, messages, strict=True)):
            if place in forgotten:
                report.forgotten += 1
            elif message.import_key not in known:
                known[message.import_key] = message.text
                new.append(message)
            elif known[message.import_key] == message.text:
                report.already_there += 1
            else:
                report.skip(Skip(place=entry.place, reason='its "id" already belongs to a different message'))
        await archive.append(db, person.id, new)
    report.added[person.name] += len(new)
