"""One `kenang run` with 200 people of 1,000 messages each, an instant model and write-back on."""

import asyncio
import itertools
import random
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

from benchmarks import common, filler
from benchmarks.filler import Filler
from memory import Memory, archive
from memory.database import server_at
from memory.database.connection import Connection, connect
from memory.learning import embeddings
from tests.fakes.model import FakeModel
from tests.fakes.telegram import FakeTelegram
from tests.support.command import Kenang
from tests.support.trips import counting_trips

PEOPLE = 200
MESSAGES = 1000
ARRIVALS = 10  # a second
PACED_ROUNDS = 4
SATURATED_ROUNDS = 10


async def fill(home: Path, pool: list[str]) -> None:
    async with Memory.open(home) as memory:
        if await archive.size(memory.pool, (await memory.person("person 0")).id):
            return
        await embeddings.adopt(memory.pool, memory.embedder.name)
        made = Filler(pool, await memory.embedder.embed(pool), PEOPLE * MESSAGES)
        made.write(home / "filler.jsonl", until=datetime.now(UTC), people=PEOPLE)
        common.kenang(home, "import", "--no-wait", home / "filler.jsonl")
        await made.store_vectors(memory)
        await memory.pool.execute("VACUUM ANALYZE")


class Traffic:
    """The people who write to one bot."""

    def __init__(self, telegram: Any, model: Any, db: Connection, texts: Iterator[str]) -> None:
        self._users = [telegram.user(number + 1) for number in range(PEOPLE)]
        self._model, self._db, self._texts = model, db, texts
        self._sent_at: dict[str, float] = {}
        self._waits: list[float] = []
        self._chance = random.Random(1)
        model.reply = self._reply

    def _reply(self, prompt: Any) -> str:
        self._waits.append((time.perf_counter() - self._sent_at.pop(prompt.last.split()[-1])) * 1000)
        self._model.replies.clear()
        self._model.writebacks.clear()
        return f"That sounds like a good plan to me, {prompt.last.split()[-1]}."  # no two are alike

    async def _say(self, user: Any) -> None:
        text = next(self._texts)
        self._sent_at[text.split()[-1]] = time.perf_counter()
        await user.say(text)

    async def paced(self) -> list[float]:
        """Everyone writes once, at random times. Returns each wait for the model request, in milliseconds."""
        waits = self._waits = []
        for user in self._users:
            await asyncio.sleep(self._chance.expovariate(ARRIVALS))
            await self._say(user)
        while self._sent_at:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        self._waits = []
        await self.settle()
        return waits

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

    async def settle(self) -> None:
        """Wait until all is sent, learned and embedded, without waiting for anyone's pause."""
        while await self._db.fetchval(  # noqa: ASYNC110
            """
            WITH made_due AS (
                UPDATE unlearned SET due_at = now() WHERE lane = 'live' AND due_at > now()
            )
            SELECT EXISTS (TABLE inbox) OR EXISTS (TABLE outbox) OR EXISTS (TABLE unembedded)
                OR EXISTS (SELECT FROM unlearned WHERE lane = 'live')
            """
        ):
            await asyncio.sleep(0.2)


@dataclass(kw_only=True)
class Bot:
    """One `kenang` program with a copy of the database, and what has been measured of it."""

    program: Path
    home: Path
    url: str
    texts: Iterator[str]
    waits: list[float] = field(default_factory=list)
    answering_seconds: float = 0
    seconds: float = 0
    megabytes: list[int] = field(default_factory=list)
    trips: float = 0

    @asynccontextmanager
    async def running(self, url: str) -> AsyncIterator[tuple[Traffic, psutil.Process]]:
        """`kenang run` on the database at this URL, warmed up."""
        async with AsyncExitStack() as stack:
            telegram = await stack.enter_async_context(FakeTelegram())
            model = await stack.enter_async_context(FakeModel())
            db = await connect(self.url)
            stack.push_async_callback(db.close)
            await db.execute("TRUNCATE receipts")  # the fake's ids begin again
            allow = ",".join(f"telegram:{number + 1}=person {number}" for number in range(PEOPLE))
            settings = {"KENANG_HOME": str(self.home), "KENANG_DATABASE_URL": url, "KENANG_ALLOW": allow}
            kenang = Kenang(self.home, **settings, **model.env, **telegram.env)
            kenang.program = self.program
            process = await kenang.start("run")
            log = asyncio.create_task(process.communicate(b""))
            try:
                await telegram.connected()
                traffic = Traffic(telegram, model, db, self.texts)
                await traffic.paced()
                yield traffic, psutil.Process(process.pid)
            finally:
                process.terminate()
                await log

    async def count_trips(self) -> None:
        """In a run of its own, since the proxy that counts them takes time."""
        async with counting_trips(self.url) as counter, self.running(counter.url) as (traffic, _):
            before = counter.trips
            await traffic.paced()
            self.trips = (counter.trips - before) / PEOPLE


@asynccontextmanager
async def copy_of(url: str, name: str) -> AsyncIterator[str]:
    parts = urlsplit(url)
    db = await connect(parts._replace(path="/template1").geturl())
    try:
        await db.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        await db.execute(f"CREATE DATABASE {name} TEMPLATE {parts.path[1:]} STRATEGY file_copy")
        yield parts._replace(path=f"/{name}").geturl()
        await db.execute(f"DROP DATABASE {name} WITH (FORCE)")
    finally:
        await db.close()


async def measure(data: Path, home: Path, turns: int, programs: Sequence[Path]) -> list[Bot]:
    pool = filler.sentence_pool([each["text"] for each in common.history(data, "longmemeval")])
    await fill(home, pool)
    (backups := home / "backups").mkdir(exist_ok=True)
    (backups / "nightly-29990101T000000Z.zip").touch()  # or the first one would be measured too
    async with server_at(home) as url, AsyncExitStack() as copies:
        bots = [
            Bot(
                program=program,
                home=home,
                url=await copies.enter_async_context(copy_of(url, f"load_{place}")),
                texts=(f"{text} n{number}" for number, text in enumerate(itertools.cycle(pool))),
            )
            for place, program in enumerate(programs)
        ]
        for bot in bots:
            await bot.count_trips()
        async with AsyncExitStack() as stack:
            # The programs alternate, so that a machine whose speed drifts treats them alike.
            running = [(bot, *await stack.enter_async_context(bot.running(bot.url))) for bot in bots]
            for _, (bot, traffic, _) in itertools.product(range(PACED_ROUNDS), running):
                bot.waits += await traffic.paced()
            for _, (bot, traffic, process) in itertools.product(range(SATURATED_ROUNDS), running):
                started = time.perf_counter()
                await traffic.saturated(turns // SATURATED_ROUNDS)
                bot.answering_seconds += time.perf_counter() - started
                await traffic.settle()
                bot.seconds += time.perf_counter() - started
                bot.megabytes.append(round(process.memory_info().rss / 1e6))
    return bots


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--beside", type=Path, help="the `kenang` program of another release, to measure too")
    options = parser.parse_args()
    options.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    programs = {"This checkout": common.KENANG}
    if options.beside:
        programs["The other"] = options.beside.absolute()
    turns = options.turns
    bots = asyncio.run(measure(options.data, options.home.absolute(), turns, list(programs.values())))
    columns = [
        {
            "Trips to Postgres for a turn": f"{bot.trips:.1f}",
            "From arrival to the model request, p50 / p95": common.percentiles(bot.waits),
            f"Turns a second at saturation, over {turns:,}": f"{turns / bot.answering_seconds:.1f}",
            "The same, until all is learned and embedded": f"{turns / bot.seconds:.1f}",
            "Resident memory, first and last round": f"{bot.megabytes[0]}, {bot.megabytes[-1]} MB",
        }
        for bot in bots
    ]
    common.print_table(
        ["Load", *programs], ([name, *(each[name] for each in columns)] for name in columns[0])
    )


if __name__ == "__main__":
    main()
