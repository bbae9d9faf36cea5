"""A small fictional memory with something in every layer.

When the schema or the export format changes, keep a backup and an export of it for later releases to open:

    python -m tests.migrations.stored
"""

import asyncio
import tempfile
from pathlib import Path

from bot.store.tables import TABLES
from memory import Memory, usage
from memory.archive import media
from memory.database import backups, migrate
from memory.learning import embeddings
from memory.lifecycle import exports
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.models.endpoint import Endpoint
from memory.models.local_embedder import LocalEmbedder
from memory.models.openai_chat import OpenAIChat
from tests.fakes import model as fake_model
from tests.fakes.model import fact, lesson
from tests.support.helpers import Clock, briefing_for, known

FIXTURES = Path(__file__).with_name("backups")

EXPORTS = Path(__file__).with_name("exports")
_PHOTO = bytes(range(256))
_SAID = {
    "I live in Bandung": {"facts": [fact("I live in Bandung", "lives in", "Bandung")]},
    "I moved to Jakarta": {"facts": [fact("I moved to Jakarta", "lives in", "Jakarta")]},
    "anjingku namanya Bimo 🐕": {"facts": [fact("anjingku namanya Bimo", "dog", "Bimo")]},
    "stop using emoji": {"lessons": [lesson("stop using emoji", "No emoji.")], "feelings": ["stressed"]},
}


async def fill(memory, model, chat_model):
    me, model.notes = await memory.person(), _SAID
    for text in _SAID:
        await memory.add(me, "user", text, platform="telegram")
        await memory.add(me, "assistant", "I see.", platform="telegram")
        await memory.learn(me, chat_model)
    await media.store(
        memory.pool, me.id, await memory.pool.fetchval("SELECT min(id) FROM messages"), "jpg", _PHOTO
    )
    await memory.pool.execute(
        "INSERT INTO accounts (person_id, platform, sender, name, address) "
        "VALUES ($1, 'telegram', '1', 'Sari', '1')",
        me.id,
    )


async def check(memory):
    """That it is all there, and can be searched and added to."""
    me = await memory.person()
    await embeddings.catch_up(memory.pool, memory.embedder)
    assert await known(memory.pool, me) == ["dog: Bimo", "lives in: Jakarta"]
    assert (await memory.recall(me, "my puppy"))[0].message.text == "anjingku namanya Bimo 🐕"
    assert await memory.pool.fetchval("SELECT content FROM media") == _PHOTO
    assert await usage.everyones(memory.pool, since=memory.clock().replace(year=2000)) == 440
    memory.clock.advance(minutes=1)
    told = await briefing_for(memory, me, "did I live in Bandung?")
    assert all(line in told for line in ("- No emoji.", "In the past, lives in: Bandung", "been stressed"))


async def _keep():
    with tempfile.TemporaryDirectory() as home:
        async with (
            fake_model.FakeModel() as model,
            Memory.open(Path(home), LocalEmbedder(DEFAULT_EMBEDDING_MODEL), clock=Clock()) as memory,
        ):
            await fill(
                memory, model, OpenAIChat(Endpoint(model.url, fake_model.KEY, fake_model.NAME), max_tokens=99)
            )
            await backups.write(
                memory.database.url, TABLES, None, FIXTURES / f"{migrate.known_revisions()[-1]}.zip"
            )
            export = EXPORTS / f"{exports.layout.VERSION}.zip"
            await exports.write(
                memory.pool,
                TABLES,
                await memory.person(),
                export,
                now=memory.clock(),
                zone=memory.default_zone,
            )


if __name__ == "__main__":
    asyncio.run(_keep())
