"""The memory page, for 100,000 synthetic messages with 2,000 entities, 10,000 facts and 25,000 readings."""

import asyncio
import random
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import aiohttp

from benchmarks import common, filler
from benchmarks.filler import Filler
from memory import Memory
from memory.claims import entities, statements
from memory.claims.statements import Source
from memory.claims.timeline import Fact
from memory.database.connection import transaction
from memory.learning import embeddings
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.models.local_embedder import LocalEmbedder
from memory.recall import vector_index
from memory.state.channels import Feeling
from tests.support.command import Kenang

MESSAGES = 100_000
FRIENDS = 1000  # each in a town of their own, with eight likings
REQUESTS = 30
# The day is that of message 50,000.
PAGES = (
    "/", "/?q=town999", "/?q=my+friend", "/people/1", "/people/1?same=friend", "/people/1?mentions=1",
    "/archive", "/archive?page=100", "/archive/{day:%Y}", "/archive/{day:%Y/%m}", "/archive/{day:%Y/%m/%d}",
    "/archive?q=planning+a+trip+with+my+sister", "/archive?q=the", "/archive?q=family",
    "/archive?q=trip&from={day:%Y}-01-01&to={day:%F}&speaker=user", "/archive?speaker=user",
    "/messages/50000", "/messages/50000?back=1", "/facts", "/facts?q=friend7", "/facts?q=teman",
    "/facts/5000", "/learned", "/lessons", "/state?days=365", "/state?month={day:%Y-%m}", "/why",
    "/messages/50000/why", "/account",
)  # fmt: skip


async def fill(memory: Memory, home: Path, sentences: list[str]) -> None:
    await embeddings.adopt(memory.pool, memory.embedder.name)
    made = Filler(sentences, await memory.embedder.embed(sentences), MESSAGES)
    made.write(home / "filler.jsonl", until=datetime.now(UTC))
    common.kenang(home, "import", "--no-wait", home / "filler.jsonl")
    await made.store_vectors(memory)
    await vector_index.update(memory.database)
    await memory.pool.execute(  # a third of it is one imported chat
        "UPDATE threads SET (chat, title, terms) = ('family', 'Family', 'famili') WHERE id % 3 = 0"
    )
    me, chance = await memory.person(), random.Random(1)
    said = await memory.pool.fetch("SELECT id, at FROM messages WHERE role = 'user'")
    await memory.pool.executemany(
        "INSERT INTO readings (message_id, person_id, at, feelings, casual) VALUES ($1, $2, $3, $4, false)",
        [(id_, me.id, at, chance.sample(get_args(Feeling), 2)) for id_, at in said[::2]],
    )
    await memory.pool.execute(
        """
        INSERT INTO traces (reply_id, person_id, lesson_ids, claim_ids, channels, recalled_ids, recent_ids)
        SELECT id, person_id, '{}', '{1,2,3}', '{}', '{4,5,6}', '{7,8,9}' FROM messages
        """
    )
    for n in range(FRIENDS):
        facts = [
            ("user", f"friend{n} role" if n % 20 else "friend", f"Friend{n}"),
            (f"Friend{n}", "lives in", f"Town{n}"),
        ]
        async with transaction(memory.pool) as db:
            keys = {"user": "user", f"Friend{n}": await entities.create(db, me.id, f"Friend{n}", "person")}
            for subject, attribute, value in (
                *facts,
                *((f"Friend{n}", "likes", f"thing{k}") for k in range(8)),
            ):
                fact = Fact(
                    type="relationship",
                    subject=subject,
                    subject_key=keys[subject],
                    attribute=attribute,
                    value=value,
                    value_key=keys.get(value, ""),
                    quote=value,
                )
                source = chance.choice(said)
                await statements.record(db, me.id, fact, Source(message_id=source["id"], at=source["at"]))
    await memory.pool.execute("VACUUM ANALYZE")


async def measure(data: Path, home: Path) -> list[tuple[str, str]]:
    sentences = filler.sentence_pool([each["text"] for each in common.history(data, "longmemeval")])
    async with Memory.open(home, LocalEmbedder(DEFAULT_EMBEDDING_MODEL)) as memory:
        if not await memory.pool.fetchval("SELECT true FROM claims LIMIT 1"):
            await fill(memory, home, sentences)
        process, rows = await Kenang(home, KENANG_HOME=str(home)).start("web"), []
        day = await memory.pool.fetchval("SELECT at FROM messages WHERE id = 50000")
        try:
            link = (await process.stdout.readline()).decode().strip()
            jar, root = aiohttp.CookieJar(unsafe=True), link.partition("/sign-in")[0]
            async with aiohttp.ClientSession(root, cookie_jar=jar, raise_for_status=True) as client:
                await (await client.post(link)).read()
                for path in PAGES:
                    times = []
                    for _ in range(REQUESTS):
                        started = time.perf_counter()
                        await (await client.get(path.format(day=day))).read()
                        times.append((time.perf_counter() - started) * 1000)
                    rows.append((path, common.percentiles(times)))
        finally:
            process.terminate()
            await process.communicate(b"")
        return rows


def main() -> None:
    options = common.parser(__doc__).parse_args()
    options.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    common.print_table(["Page", "p50 / p95"], asyncio.run(measure(options.data, options.home.absolute())))


if __name__ == "__main__":
    main()
