"""One `kenang run` with 200 people of 1,000 messages each, an instant model and write-back on."""

import asyncio
import itertools
import random
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil

from benchmarks import common, filler
from benchmarks.filler import Filler
from memory import Memory, archive
from memory.learning import embeddings
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.models.local_embedder import LocalEmbedder
from tests.fakes.model import FakeModel
from tests.fakes.telegram import FakeTelegram
from tests.support.command import Kenang

PEOPLE = 200
MESSAGES = 1000
ARRIVALS = 10  # a second
PACED_SECONDS = 40


async def fill(memory: Memory, home: Path, pool: list[str]) -> None:
    await embeddings.adopt(memory.pool, memory.embedder.name)
    made = Filler(pool, await memory.embedder.embed(pool), PEOPLE * MESSAGES)
    made.write(home / "filler.jsonl", until=datetime.now(UTC), people=PEOPLE)
    common.kenang(home, "import", "--no-wait", home / "filler.jsonl")
    await made.store_vectors(memory)
    await memory.pool.execute("VACUUM ANALYZE")


class Traffic:
    def __init__(self, telegram: Any, model: Any, texts: Iterator[str]) -> None:
        self.waits: list[float] = []
        self._users = [telegram.user(number + 1) for number in range(PEOPLE)]
        self._model, self._texts = model, texts
        self._sent_at: dict[str, float] = {}
        model.reply = self._reply

    def _reply(self, prompt: Any) -> str:
        self.waits.append((time.perf_counter() - self._sent_at.pop(prompt.last.split()[-1])) * 1000)
        self._model.replies.clear()
        self._model.writebacks.clear()
        return f"That sounds like a good plan to me, {prompt.last.split()[-1]}."  # no two are alike

    async def _say(self, user: Any) -> None:
        text = next(self._texts)
        self._sent_at[text.split()[-1]] = time.perf_counter()
        await user.say(text)

    async def paced(self, seconds: float) -> None:
        self.waits.clear()
        chance = random.Random(1)
        for user in itertools.islice(itertools.cycle(self._users), int(seconds * ARRIVALS)):
            await asyncio.sleep(chance.expovariate(ARRIVALS))
            await self._say(user)
        await asyncio.sleep(2)

    async def saturated(self, turns: int) -> None:
        """Everyone writes again as soon as they are answered."""
        for user in self._users:
            user.received.clear()
        busy, left = set[object](), turns
        while left or busy:
            for user in self._users:
                if user.received:
                    user.received.clear()
                    busy.discard(user)
                if left and user not in busy:
                    left -= 1
                    busy.add(user)
                    await self._say(user)
            await asyncio.sleep(0.05)


async def settled(memory: Memory) -> None:
    await memory.pool.execute(
        "UPDATE unlearned SET due_at = now() WHERE lane = 'live'"
    )  # rather than wait for a pause
    owed = "SELECT true FROM unlearned WHERE lane = 'live' UNION ALL SELECT true FROM unembedded"
    while await memory.pool.fetchval(owed):  # noqa: ASYNC110
        await asyncio.sleep(0.2)


async def measure(data: Path, home: Path, turns: int) -> list[tuple[str, str]]:
    pool = filler.sentence_pool([each["text"] for each in common.history(data, "longmemeval")])
    texts = (f"{text} n{number}" for number, text in enumerate(itertools.cycle(pool)))
    async with (
        Memory.open(home, LocalEmbedder(DEFAULT_EMBEDDING_MODEL)) as memory,
        FakeTelegram() as telegram,
        FakeModel() as model,
    ):
        if not await archive.size(memory.pool, (await memory.person("person 0")).id):
            await fill(memory, home, pool)
        await memory.pool.execute("TRUNCATE receipts, inbox, outbox")  # the fake's ids begin again
        allow = ",".join(f"telegram:{number + 1}=person {number}" for number in range(PEOPLE))
        (backups := home / "backups").mkdir(exist_ok=True)
        (backups / "nightly-29990101T000000Z.zip").touch()  # or the first one would be measured too
        kenang = Kenang(home, KENANG_HOME=str(home), KENANG_ALLOW=allow, **model.env, **telegram.env)
        process = await kenang.start("run")
        log = asyncio.create_task(process.communicate(b""))
        try:
            await telegram.connected()
            traffic = Traffic(telegram, model, texts)
            await traffic.paced(PEOPLE / ARRIVALS)  # warms up
            await traffic.paced(PACED_SECONDS)
            rows = [("From arrival to the model request, p50 / p95", common.percentiles(traffic.waits))]
            await settled(memory)
            started, answering, sizes = time.perf_counter(), 0.0, []
            for _ in range(4):
                answering -= time.perf_counter()
                await traffic.saturated(turns // 4)
                answering += time.perf_counter()
                await settled(memory)
                sizes.append(f"{psutil.Process(process.pid).memory_info().rss / 1e6:.0f}")
            return [
                *rows,
                (f"Turns a second at saturation, over {turns:,}", f"{turns / answering:.1f}"),
                (
                    "The same, until all is learned and embedded",
                    f"{turns / (time.perf_counter() - started):.1f}",
                ),
                ("Resident memory after each quarter", f"{', '.join(sizes)} MB"),
            ]
        finally:
            process.terminate()
            await log


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--turns", type=int, default=20_000)
    options = parser.parse_args()
    options.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    common.print_table(
        ["Load", ""], asyncio.run(measure(options.data, options.home.absolute(), options.turns))
    )


if __name__ == "__main__":
    main()
