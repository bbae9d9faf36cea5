"""Small things that many tests need."""

import asyncio
import re
from datetime import UTC, datetime, timedelta

from memory import archive, claims, lessons
from memory.archive import NewMessage
from memory.context.loading import RECENT_MESSAGES
from memory.database.connection import transaction
from memory.learning import embeddings

_NOTES = re.compile(r"<notes>\n(.*?)\n</notes>\n\n", re.DOTALL)


class Clock:
    """Stands still, apart from a millisecond for each look, until a test moves it."""

    def __init__(self):
        self.now = datetime(2026, 11, 12, 2, 30, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


async def eventually(probe, seconds=20):
    """The first true result of an async function."""
    async with asyncio.timeout(seconds):
        while not (result := await probe()):  # noqa: ASYNC110
            await asyncio.sleep(0.03)
    return result


async def emptied(db, *tables, seconds=20):
    query = "SELECT " + " AND ".join(f"NOT EXISTS (SELECT FROM {table})" for table in tables)
    await eventually(lambda: db.fetchval(query), seconds)


async def learned(db):
    """Wait for write-back, without waiting for the person to pause."""

    async def is_done():
        await db.execute("UPDATE unlearned SET due_at = now() WHERE failures = 0 AND due_at > now()")
        return not await db.fetchval(
            "SELECT true FROM unlearned WHERE lane = 'live' UNION ALL SELECT true FROM inbox"
        )

    await eventually(is_done)


async def release_stopped_work(db):
    """A stopped server's hold on its work runs out by Postgres's clock, which a test cannot move."""
    await db.execute("UPDATE unembedded SET due_at = now(); UPDATE leases SET expires_at = now()")


async def known(db, person):
    return sorted(claim.wording for claim in await claims.current(db, person.id, 1000))


async def rules(db, person):
    return [each.rule for each in await lessons.in_force(db, person.id)]


async def dump(db):
    """Every row of every table, as text."""
    tables = await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return "\n".join(
        [row[0] for [table] in tables for row in await db.fetch(f"SELECT t::text FROM {table} t")]
    )


async def archived(memory, person, *texts, role="user", **fields):
    """Put messages in the archive, and return their ids."""
    messages = [NewMessage(**{"at": memory.clock(), "role": role, "text": text} | fields) for text in texts]
    async with transaction(memory.pool) as db:
        return await archive.append(db, person.id, messages)


async def chatted(memory, person, *texts, **fields):
    """The same for a conversation, which the user begins."""
    return [
        (await archived(memory, person, text, role=("user", "assistant")[number % 2], **fields))[0]
        for number, text in enumerate(texts)
    ]


async def prompt_for(memory, person, text, tokens=3000):
    await embeddings.catch_up(memory.pool, memory.embedder)
    return await memory.context(person, [await memory.add(person, "user", text)], tokens=tokens)


def notes_in(text):
    return "\n".join(_NOTES.findall(text))


def without_notes(text):
    return _NOTES.sub("", text)


def briefing(prompt):
    """All that the app tells the model: the system message and the notes."""
    return f"{prompt[0].text}\n\n{notes_in(prompt[-1].text)}"


async def briefing_for(memory, person, text, tokens=3000):
    return briefing(await prompt_for(memory, person, text, tokens))


async def let_time_pass(memory, person, days=30):
    """Until what was said is out of the recent window."""
    memory.clock.advance(days=days)
    exchanges = [("user", "hm"), ("assistant", "Mm.")] * (RECENT_MESSAGES // 2)
    messages = [NewMessage(at=memory.clock(), role=role, text=text) for role, text in exchanges]
    async with transaction(memory.pool) as db:
        await archive.append(db, person.id, messages)


async def settled_dump(db):
    await learned(db)
    await emptied(db, "outbox")
    return (await dump(db)).lower()


async def user_texts(db):
    return [row[0] for row in await db.fetch("SELECT text FROM messages WHERE role = 'user' ORDER BY id")]
