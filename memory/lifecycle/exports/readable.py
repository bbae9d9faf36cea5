"""The copy in an export that is for a person to read."""

import itertools
from collections.abc import AsyncIterator
from datetime import date, datetime
from functools import partial
from zoneinfo import ZoneInfo

from memory import archive, claims, lessons, state
from memory.companion import documents, projects, reminders
from memory.database.connection import Connection
from memory.people import Person
from memory.state import channels
from memory.text import off_loop, one_line

_ESCAPES = str.maketrans({mark: f"\\{mark}" for mark in "\\`*_[]<>|~&#"})
_SPEAKERS = {"user": "You", "assistant": "Kenang", "other": "Someone else"}


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES)


def _quoted(text: str) -> str:
    return "".join(f"> {_escaped(line)}  \n" for line in text.splitlines())


async def months(db: Connection, person_id: int, zone: ZoneInfo) -> list[date]:
    found: dict[date, None] = {}
    # Every zone's offset is a whole number of quarter hours.
    query = (
        "SELECT DISTINCT date_bin('15 min', at, '2000-01-01Z') FROM messages WHERE person_id = $1 ORDER BY 1"
    )
    async for [at] in db.cursor(query, person_id, prefetch=1000):
        found[at.astimezone(zone).date().replace(day=1)] = None
    return list(found)


async def summary(db: Connection, person: Person, now: datetime, zone: ZoneInfo) -> AsyncIterator[str]:
    def source(quote: str, at: datetime, platform: str | None) -> str:
        where = f", {_escaped(archive.platform_name(platform))}" if platform else ""
        words = f"“{_escaped(one_line(quote))}”" if quote else "your own edit"
        return f"{words} ({at.astimezone(zone):%Y-%m-%d}{where})"

    yield f"# The memory of {_escaped(person.name)}\n\n"
    yield f"Exported from Kenang on {now.astimezone(zone):%Y-%m-%d}. Times are in {zone.key}. "
    yield "`kenang import` takes this zip back in whole.\n\n## Facts\n"
    known = sorted(await claims.everything(db, person.id), key=lambda claim: claim.type)
    for kind, group in itertools.groupby(known, lambda claim: claim.type):
        yield f"\n### {kind.capitalize()}\n\n"
        for claim in group:
            over = (
                f" ({claim.ending}, {claim.valid_until.astimezone(zone):%Y-%m-%d})"
                if claim.valid_until
                else ""
            )
            said = source(claim.quote, claim.said_at, claim.platform)
            yield f"- **{_escaped(claim.wording)}**{over}: {said}\n"
    yield "\n## Lessons\n\n"
    for lesson in await lessons.in_force(db, person.id):
        said = source(lesson.quote, lesson.learned_at, lesson.platform)
        yield f"- **{_escaped(lesson.rule)}**{' (edited)' if lesson.is_edited else ''}: {said}\n"
    yield "\n## How things stand\n\n| Channel | Now | Usually |\n| --- | --- | --- |\n"
    for channel, level in zip(channels.CHANNELS, (await state.read(db, person.id, now)).levels, strict=True):
        yield f"| {channel.name} | {level:.0%} | {channel.baseline:.0%} |\n"
    for project in await projects.listed(db, person.id):
        yield f"\n## Project: {_escaped(project.name)}\n\n"
        for pin in project.pins.values():
            yield f"- {_escaped(pin)}\n"
    yield "\n## Documents\n\n"
    for document in await documents.listed(db, person.id):
        yield f"- [{_escaped(document.name)}](documents/{document.id}.txt)\n"
    yield "\n## Reminders\n\n"
    for reminder in await reminders.pending(db, person.id):
        yield f"- {reminder.due_at.astimezone(zone):%Y-%m-%d %H:%M}: {_escaped(reminder.text)}\n"
    yield "\n## Conversations\n\n"
    for first in await months(db, person.id, zone):
        yield f"- [{first:%B %Y}](conversations/{first:%Y-%m}.md)\n"


async def month(db: Connection, person_id: int, first: date, zone: ZoneInfo) -> AsyncIterator[str]:
    start = datetime(first.year, first.month, 1, tzinfo=zone)
    end = datetime(first.year + first.month // 12, first.month % 12 + 1, 1, tzinfo=zone)
    yield f"# {first:%B %Y}\n"
    thread_id = None
    async for row in db.cursor(
        """
        SELECT message.id, thread_id, title, at, role, origin, speaker, platform, text,
            (SELECT extension FROM media WHERE message_id = message.id)
        FROM messages message JOIN threads thread ON thread.id = thread_id
        WHERE message.person_id = $1 AND at >= $2 AND at < $3 ORDER BY started_at, thread_id, at, message.id
        """,
        person_id,
        start,
        end,
    ):
        at = row["at"].astimezone(zone)
        if row["thread_id"] != thread_id:
            thread_id = row["thread_id"]
            yield f"\n## {at:%A} {at.day} {at:%B}{': ' + _escaped(row['title']) if row['title'] else ''}\n"
        is_named = row["origin"] == "imported" or row["role"] == "other"
        speaker = (is_named and row["speaker"]) or _SPEAKERS[row["role"]]
        notes = [f"{at:%Y-%m-%d %H:%M}", archive.platform_name(row["platform"])]
        if row["origin"] == "forwarded":
            notes.append("forwarded")
        yield f"\n**{_escaped(speaker)}** · {_escaped(' · '.join(filter(None, notes)))}\n\n"
        yield await off_loop(partial(_quoted, row["text"]), [row["text"]])
        if row["extension"]:
            yield f"\n[{row['extension']} file](../media/{row['id']}.{row['extension']})\n"


async def document(db: Connection, person_id: int, document_id: int) -> AsyncIterator[str]:
    async for [text] in db.cursor(
        "SELECT text FROM passages WHERE (person_id, document_id) = ($1, $2) ORDER BY number",
        person_id,
        document_id,
    ):
        yield text
