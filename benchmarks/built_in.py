"""Plays a fictional conversation to the built-in model, through turns and write-back, and times it.

KENANG_BUILTIN_MODEL chooses the model. The replies are printed, to be judged by reading.
"""

import argparse
import asyncio
import re
import statistics
import time
import tomllib
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

from benchmarks.common import print_table
from bot import models
from bot.app import App, open_app
from bot.messages import Incoming
from bot.pipeline import ingest
from bot.pipeline.turn import run_turns
from bot.settings import sources
from bot.store import queue
from memory import Person, archive
from memory.database import open_database
from memory.database.connection import transaction
from memory.learning import embeddings, writeback
from memory.learning.writeback import backlog
from memory.models.chat_output import Output
from memory.text import languages, one_line

CONVERSATIONS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
VISITS = {"first": datetime(2026, 5, 4, 19, 5, tzinfo=UTC), "later": datetime(2026, 5, 6, 8, 5, tzinfo=UTC)}
PAUSES = (4, 8)  # the messages after which Kenang learns


@dataclass
class Clock:
    now: datetime

    def __call__(self) -> datetime:
        return self.now


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str
    seconds: float
    tokens: int  # in its prompt
    anew: int  # those that the server had not cached


async def answer(app: App, person: Person, text: str, usages: Sequence[Any]) -> Reply:
    now = app.memory.clock()
    incoming = Incoming(
        platform="terminal",
        id=uuid.uuid4().hex,
        sender=str(person.id),
        sender_name=person.name,
        address=person.name,
        at=now,
        text=text,
    )
    started = time.monotonic()
    async with transaction(app.pool) as db:
        await ingest.store(db, incoming, person.id, account_id=None, now=now)
    await run_turns(app, person.id)
    seconds = time.monotonic() - started
    [reply] = await archive.latest_query(person.id, 1, until=now).run(app.pool)
    assert reply.role == "assistant", "The model gave no reply."
    tokens, cached = usages[-1].prompt_tokens, usages[-1].prompt_tokens_details.cached_tokens
    return Reply(text=reply.text, seconds=seconds, tokens=tokens, anew=tokens - cached)


async def learn(app: App, person: Person) -> float:
    started = time.monotonic()
    await backlog.make_due(app.pool, person.id)
    await writeback.catch_up(app.background, person.id, app.memory.default_zone)
    return time.monotonic() - started


@asynccontextmanager
async def server_counts() -> AsyncIterator[list[Any]]:
    """Collect the server's own token counts, of which Kenang keeps only the totals."""
    usages, add = [], Output.add

    def recorded(output: Output, piece: Any) -> None:
        if piece.usage:
            usages.append(piece.usage)
        add(output, piece)

    with patch.object(Output, "add", recorded):
        yield usages


def peak_gigabytes() -> float:
    """The most that the model's server has had resident."""
    [server] = [each for each in psutil.Process().children() if "llama_server" in " ".join(each.cmdline())]
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 10**9


def is_in(language: str, text: str) -> bool:
    """Whether no other language has more function words in it. `detect` gives up on a short reply."""
    words = re.findall(r"\w+", text.casefold())
    counts = {each.code: sum(w in each.lists["function_words"] for w in words) for each in languages.known()}
    return counts[language] == max(counts.values())


async def measure(home: Path, language: str) -> None:
    settings = sources.load().model_copy(update={"home": home, "burst_seconds": 0})
    clock, replies, learning = Clock(VISITS["first"]), [], []
    async with (
        server_counts() as usages,
        open_database(home) as database,
        open_app(settings, database, clock, {}, queue.no_wake) as app,
    ):
        person = await app.memory.person(uuid.uuid4().hex)
        await app.memory.embedder.embed(["ready"])  # or a first run would time its conversion
        for visit, began in VISITS.items():
            clock.now = began
            for kind, text in CONVERSATIONS[language][visit]:
                clock.now += timedelta(minutes=2)
                reply = await answer(app, person, text, usages)
                replies.append(reply)
                print(f"[{kind}] {text}\n    {one_line(reply.text, 2000)}")
                print(
                    f"    {reply.seconds:.1f} s, {reply.anew} of {reply.tokens} tokens read anew", flush=True
                )
                await embeddings.catch_up(app.pool, app.memory.embedder)
                if len(replies) in PAUSES:
                    learning.append(await learn(app, person))
        peak = peak_gigabytes()

    seconds = [each.seconds for each in replies]
    figures = {
        "Seconds to a reply, first / median / worst": (
            f"{seconds[0]:.1f} / {statistics.median(seconds):.1f} / {max(seconds):.1f}"
        ),
        "Tokens read anew, of those in a prompt, mean": (
            f"{statistics.mean(each.anew for each in replies):.0f} of "
            f"{statistics.mean(each.tokens for each in replies):.0f}"
        ),
        "Seconds of learning, at each pause": " / ".join(f"{each:.0f}" for each in learning),
        "Peak memory of the model's server": f"{peak:.1f} GB",
        "Replies in the right language": (
            f"{sum(is_in(language, each.text) for each in replies)} of {len(replies)}"
        ),
    }
    print()
    print_table([models.name(settings), language], figures.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=list(CONVERSATIONS))
    parser.add_argument("--home", type=Path, required=True, help="a scratch KENANG_HOME")
    arguments = parser.parse_args()
    arguments.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    asyncio.run(measure(arguments.home.absolute(), arguments.language))


if __name__ == "__main__":
    main()
