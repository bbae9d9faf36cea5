"""A fictional person's year, for `kenang demo`. It is written out in year.toml, and no model is called."""

import random
import tomllib
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo

from memory import Memory, Person, archive, context, lessons, state
from memory.archive import NewMessage
from memory.claims import statements
from memory.claims.dates import with_dates
from memory.claims.statements import Source
from memory.claims.timeline import Fact
from memory.companion import reminders
from memory.companion.reminders import phrases, planning
from memory.context import traces
from memory.database.connection import Connection, transaction
from memory.learning import embeddings
from memory.models.profile import ModelProfile

ZONE = ZoneInfo("Asia/Jakarta")
_DAYS = 365
_TRACED_REPLIES = 12  # the last ones, which get a /why page
_CONTEXT_TOKENS = 3000

Scene = dict[str, Any]


async def fill(memory: Memory) -> Person:
    """Create the fictional person and store their year."""
    year = tomllib.loads((files("bot.cli.demo") / "year.toml").read_text("utf-8"))
    person, now = await memory.person(year["name"]), memory.clock().astimezone(ZONE)
    rng = random.Random(1)
    everyday = [
        rng.choice(year["everyday"]) | {"day": day} for day in range(2, _DAYS - 12) if rng.random() < 0.4
    ]
    scenes = sorted([*everyday, *year["scenes"]], key=lambda scene: scene["day"])
    await embeddings.adopt(memory.pool, memory.embedder.name)
    for number, scene in enumerate(scenes):
        day = (now - timedelta(days=_DAYS - scene["day"])).replace(hour=8 if scene in everyday else 18)
        at = day + timedelta(minutes=rng.randrange(180))
        async with transaction(memory.pool) as db:
            ids = await _store_scene(db, person, scene, at, rng.choice(["telegram", "telegram", "discord"]))
        if len(scenes) - number <= _TRACED_REPLIES:
            await _record_trace(memory, person, ids)
    for words in year["reminders"]:
        for reminder in planning.plan(phrases.read(words, now), now, ZONE):
            await reminders.add(memory.pool, person.id, reminder, now)
    await embeddings.catch_up(memory.pool, memory.embedder)
    return person


async def _store_scene(
    db: Connection, person: Person, scene: Scene, at: datetime, platform: str
) -> list[int]:
    """Store a scene's messages, facts, lesson and feelings, and return the messages' ids.

    Its lines alternate between the user and the bot.
    """
    messages = [
        NewMessage(
            at=at + timedelta(minutes=n), role="assistant" if n % 2 else "user", text=text, platform=platform
        )
        for n, text in enumerate(scene["lines"])
    ]
    ids = await archive.append(db, person.id, messages)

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
    return ids


async def _record_trace(memory: Memory, person: Person, ids: list[int]) -> None:
    """Record what a model would really be given for the scene's first reply."""
    await embeddings.catch_up(memory.pool, memory.embedder)
    asked = await archive.fetch(memory.pool, person.id, ids[:1])
    request = context.PromptRequest(
        person=person,
        asked=asked,
        now=asked[0].at,
        zone=ZONE,
        profile=ModelProfile.for_budget(_CONTEXT_TOKENS),
        tokens=_CONTEXT_TOKENS,
        unseen=ids[1:],
    )
    prompt = await context.build(memory.pool, memory.embedder, request)
    await traces.record_query(person.id, ids[1], prompt.trace).run(memory.pool)
