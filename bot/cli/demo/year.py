"""A fictional person's year, for `kenang demo`. It is written out in year.toml, and no model is called."""

import random
import tomllib
from collections import defaultdict
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo

from memory import Memory, Message, Person, archive, claims, context, lessons, state
from memory.archive import NewMessage, summaries, threads
from memory.claims import entities, statements
from memory.claims.dates import with_dates
from memory.claims.statements import Source
from memory.claims.timeline import Fact
from memory.companion import reminders
from memory.companion.reminders import phrases, planning
from memory.context import traces
from memory.database.connection import Connection, transaction
from memory.database.query import together
from memory.learning import embeddings
from memory.lifecycle import correcting
from memory.models.profile import ModelProfile

ZONE = ZoneInfo("Asia/Jakarta")
_DAYS = 365
_CONTEXT_TOKENS = 3000

Scene = dict[str, Any]


async def fill(memory: Memory) -> Person:
    """Create the fictional person and store their year."""
    year = tomllib.loads((files("bot.cli.demo") / "year.toml").read_text("utf-8"))
    person, now = await memory.person(year["name"]), memory.clock().astimezone(ZONE)
    start, rng = (now - timedelta(days=_DAYS)).replace(hour=0, minute=0), random.Random(1)
    everyday = [
        rng.choice(year["everyday"]) | {"day": day, "hour": 8}
        for day in range(2, _DAYS - 12)
        if rng.random() < 0.25 and day not in (each["day"] for each in year["scenes"])
    ]
    await embeddings.adopt(memory.pool, memory.embedder.name)
    months = defaultdict[str, list[tuple[datetime, str]]](list)
    for scene in sorted([*everyday, *year["scenes"]], key=lambda scene: scene["day"]):
        at = start + timedelta(days=scene["day"], hours=scene.get("hour", 18), minutes=rng.randrange(180))
        await _play(memory, person, scene, at, rng.choice(["telegram", "telegram", "discord"]))
        if summary := scene.get("summary"):
            months[f"{at:%Y-%m}"].append((at, summary))
    async with transaction(memory.pool) as db:
        for chat in year["chats"]:
            await _import(db, person, chat, start)
        for key, told in months.items():
            text = " ".join(summary for _, summary in told)
            await summaries.store_overview(db, person.id, key, text, told[0][0], told[-1][0])
        for name, text in year["people"].items():
            await summaries.store_overview(
                db, person.id, await entities.find(db, person.id, name) or "", text, start, now
            )
        await _correct(db, person, year, now)
    for words in year["reminders"]:
        for reminder in planning.plan(phrases.read(words, now), now, ZONE):
            await reminders.add(memory.pool, person.id, reminder, now)
    await embeddings.catch_up(memory.pool, memory.embedder)
    return person


async def _play(memory: Memory, person: Person, scene: Scene, at: datetime, platform: str) -> None:
    """A scene's lines alternate between the user and the bot. Each reply's prompt is really built."""
    pool, messages = memory.pool, list[Message]()
    for number, text in enumerate(scene["lines"]):
        said = NewMessage(
            at=at + timedelta(minutes=number),
            role="assistant" if number % 2 else "user",
            text=text,
            platform=platform,
        )
        trace = await _trace(memory, person, messages[-1]) if number % 2 else None
        messages += await archive.fetch(pool, person.id, [await archive.add(pool, person.id, said)])
        if trace:
            await together(pool, *traces.record_queries(person.id, messages[-1].id, trace))
    async with transaction(pool) as db:
        await _learn(db, person, scene, messages)
        if title := scene.get("title"):
            await threads.summarise(
                db, person.id, messages[0].thread_id, title, scene["summary"], messages[-1].at
            )
    await embeddings.catch_up(pool, memory.embedder)


async def _trace(memory: Memory, person: Person, asked: Message) -> traces.Trace:
    request = context.PromptRequest(
        person=person,
        asked=[asked],
        now=asked.at,
        zone=ZONE,
        profile=ModelProfile.for_budget(_CONTEXT_TOKENS),
        tokens=_CONTEXT_TOKENS,
    )
    return (await context.build(memory.pool, memory.embedder, request)).trace


async def _learn(db: Connection, person: Person, scene: Scene, messages: list[Message]) -> None:
    """Store a scene's facts, lesson and feelings."""
    ids, at = [each.id for each in messages], messages[0].at.astimezone(ZONE)

    def line_with(quote: str) -> int:
        return next(
            n for n, message in enumerate(messages) if quote in message.text and message.role == "user"
        )

    for type_, subject, attribute, value, quote in scene.get("facts", ()):
        fact = Fact(type=type_, subject=subject, attribute=attribute, value=value, quote=quote)
        n = line_with(quote)
        source = Source(message_id=ids[n], at=messages[n].at)
        fact = await statements.with_entities(db, person.id, with_dates(fact, quote, at), source)
        await statements.record(db, person.id, fact, source)
    if lesson := scene.get("lesson"):
        n = line_with(lesson["quote"])
        await lessons.record(
            db,
            person.id,
            lessons.Correction(**lesson),
            message_id=ids[n],
            mistake_id=ids[n - 1],
            at=messages[n].at,
        )
    feelings = state.Reading(
        message_id=ids[0], at=at, feelings=scene["feelings"], topic=scene.get("topic"), casual=False
    )
    await state.record(db, person.id, feelings)


async def _import(db: Connection, person: Person, chat: Scene, start: datetime) -> None:
    """Its threads are named as an importer names them."""
    messages = [
        NewMessage(
            at=start + timedelta(days=day, hours=hour, minutes=number),
            role=role,
            text=text,
            origin="imported",
            platform=chat["platform"],
            speaker=chat["speakers"][role],
            thread=f"{chat['platform']}:demo" + (f" {day}" if "other" in chat["speakers"] else ""),
            is_aside=True,
        )
        for number, (day, hour, role, text) in enumerate(chat["lines"])
    ]
    await archive.append(db, person.id, messages)
    await threads.name(db, person.id, {each.thread or "": chat["title"] for each in messages})


async def _correct(db: Connection, person: Person, year: Scene, now: datetime) -> None:
    for claim in await claims.current(db, person.id, None):
        if claim.value in year["retired"]:
            await correcting.retire(db, person.id, claim, now - timedelta(days=20))
    for lesson in await lessons.in_force(db, person.id):
        if rule := year["reworded"].get(lesson.rule):
            await correcting.reword_lesson(db, person.id, lesson, rule)
