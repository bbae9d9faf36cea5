"""Real processes under SIGKILLs, Postgres restarts and a flaky model. All counts but the last should be 0."""

import argparse
import asyncio
import itertools
import random
import re
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import asyncpg
import psutil

from benchmarks import common
from memory.database.connection import TRANSIENT_ERRORS
from memory.database.embedded import embedded_postgres
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import FakeModel, error
from tests.fakes.telegram import FakeTelegram
from tests.support.command import Kenang

_MARK = re.compile(r"p(\d+)([td])(\d+)")  # the person, the platform, and the message's number
_SUBJECTS = ("the garden", "my bike", "the exam", "kopi susu", "the rent")
_SETTLING_SECONDS = 300


@dataclass(frozen=True, kw_only=True)
class Plan:
    messages: int = 2000
    people: int = 50
    workers: int = 3
    kills: int = 50
    restarts: int = 5
    seconds: float = 300  # over which they are all spread
    seed: int = 1


class _FlakyModel:
    def __init__(self, seed: int) -> None:
        self.leaks = 0
        self._random = random.Random(seed)
        self._serials = itertools.count()

    async def reply(self, prompt: Any) -> Any:
        self.leaks += len({person for person, _, _ in _MARK.findall(prompt.everything)}) > 1
        await asyncio.sleep(self._random.random() * 0.3)
        if self._random.random() < 0.15:
            return self._random.choice([error(500, "Oops"), error(503, "Busy"), error(429, "Slow down"), ""])
        return f"Reply {next(self._serials)} to " + " ".join(
            found[0] for found in _MARK.finditer(prompt.last)
        )


class _Fleet:
    """Two `kenang run` and some workers, each started again when it is killed."""

    def __init__(self, kenang: Any, workers: int) -> None:
        self.commands = ["run", "run", *["worker"] * workers]
        self._kenang = kenang
        self._running: dict[int, asyncio.subprocess.Process] = {}

    async def keep_up(self, place: int) -> None:
        while True:
            process = self._running[place] = await self._kenang.start(self.commands[place])
            try:
                _, log = await process.communicate(b"")
            finally:
                self.kill(place)
                await process.wait()
            with (self._kenang.folder / "fleet.log").open("ab") as file:
                file.write(log)

    def kill(self, place: int) -> None:
        with suppress(ProcessLookupError):
            self._running[place].kill()


def _crash_postgres(home: Path) -> None:
    with suppress(OSError, ValueError, IndexError, psutil.Error):
        server = psutil.Process(int((home / "postgres/postmaster.pid").read_text().split()[0]))
        for process in (server, *server.children()):
            process.kill()


async def run(plan: Plan, folder: Path) -> dict[str, int]:
    chance, flaky = random.Random(plan.seed), _FlakyModel(plan.seed)
    async with (
        embedded_postgres(folder / "database") as url,
        FakeTelegram() as telegram,
        FakeDiscord() as discord,
        FakeModel() as model,
        asyncio.TaskGroup() as tasks,
    ):
        model.reply = flaky.reply
        services = {"t": telegram, "d": discord}
        users = {(n, key): each.user(n) for n in range(1, plan.people + 1) for key, each in services.items()}
        allow = ",".join(f"{user.service.name}:{n}=person {n}" for (n, _), user in users.items())
        settings = model.env | telegram.env | discord.env | {"KENANG_BURST_SECONDS": "0.8"}
        fleet = _Fleet(Kenang(folder, KENANG_DATABASE_URL=url, KENANG_ALLOW=allow, **settings), plan.workers)
        keepers = [tasks.create_task(fleet.keep_up(place)) for place in range(len(fleet.commands))]
        await asyncio.gather(telegram.connected(120), discord.connected(120))
        await asyncio.sleep(1)

        events = ["say"] * plan.messages + ["kill"] * plan.kills + ["restart"] * plan.restarts
        chance.shuffle(events)
        sent: list[str] = []
        for number, event in enumerate(events):
            await asyncio.sleep(chance.expovariate(len(events) / plan.seconds))
            if event == "say":
                person, key = chance.choice(list(users))
                sent.append(f"p{person}{key}{number}")
                await users[person, key].say(f"{sent[-1]} is about {chance.choice(_SUBJECTS)}")
            elif event == "kill":
                fleet.kill(chance.randrange(len(fleet.commands)))
            else:
                _crash_postgres(folder / "database")

        archived = await _settled(url, len(sent))
        for keeper in keepers:
            keeper.cancel()
    return _tally(sent, archived, users, flaky.leaks)


async def _settled(url: str, expected: int) -> list[str]:
    """The marks in the archive, once nothing is waiting or it has had long enough."""
    marks: list[str] = []
    for _ in range(_SETTLING_SECONDS):
        await asyncio.sleep(1)
        with suppress(*TRANSIENT_ERRORS):
            async with asyncpg.create_pool(url, min_size=1) as db:
                rows = await db.fetch("SELECT text FROM messages WHERE role = 'user' ORDER BY id")
                marks = [row[0].split()[0] for row in rows]
                is_waiting = await db.fetchval("SELECT true FROM inbox UNION ALL SELECT true FROM outbox")
                if len(marks) >= expected and not is_waiting:
                    break
    return marks


def _tally(
    sent: list[str], archived: list[str], users: dict[tuple[int, str], Any], leaks: int
) -> dict[str, int]:
    answered: set[str] = set()
    disordered, repeats = 0, Counter[str]()
    for (person, key), user in users.items():
        replies = [each.text for each in user.received if each.text.startswith("Reply")]
        repeats[key] += len(replies) - len(set(replies))
        shown = [found for text in replies for found in _MARK.finditer(text)]
        leaks += sum(int(found[1]) != person for found in shown)
        own = list(dict.fromkeys(found[0] for found in shown if found[2] == key))
        answered.update(own)
        for marks in (own, [mark for mark in archived if mark.startswith(f"p{person}{key}")]):
            numbers = [int(mark.rpartition(key)[2]) for mark in marks]
            if wrong := sum(later < earlier for earlier, later in itertools.pairwise(numbers)):
                disordered += wrong
                print("Out of order:", replies, file=sys.stderr)
    return {
        "Lost": len(set(sent) - set(archived)),
        "Archived twice": len(archived) - len(set(archived)),
        "Unanswered": len(set(sent) - answered),
        "Out of order": disordered,
        "Leaks between people": leaks,
        "Doubled on Discord": repeats["d"],
        "Repeated on Telegram": repeats["t"],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="a new folder in which to keep the database and the log")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        where = options.folder or Path(scratch)
        where.mkdir(exist_ok=True)
        common.print_table(["Chaos", ""], asyncio.run(run(Plan(seed=options.seed), where)).items())
