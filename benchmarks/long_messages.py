"""How long the real bot's event loop is held by long, awkward messages, at each step that meets them."""

import argparse
import asyncio
import json
import re
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

import aiohttp.web

from benchmarks import awkward, common
from benchmarks.awkward import Run
from bot.cli.launch import tune_gc
from bot.messages import Incoming
from bot.pipeline.ingest import ingest
from memory import Memory
from memory.archive import TEXT_LIMIT
from memory.learning import embeddings
from memory.models.endpoint import Endpoint
from memory.models.openai_chat import OpenAIChat
from tests.fakes import model as fake_model
from tests.fakes.chat import until
from tests.fakes.discord import FakeDiscord
from tests.fakes.telegram import FakeTelegram
from tests.support.helpers import Clock
from tests.support.serving import serving

_LONGEST_REPLY = 100_000
_TICK = 0.005
_NOTABLE = 0.1  # seconds, after which the probe looks where the loop is
_TOO_LONG = 0.25
_OPENING = "My sister Sinta lives in Bandung. "
_COMMANDS = (
    "search", "memory", "memory fix 1", "people", "people rename", "remember", "lessons", "lessons fix 1",
    "forget", "remind", "checkins", "project new", "project pin", "persona", "persona name", "timezone",
    "import", "link", "threads", "routine", "remind edit 1", "language", "unknown",
)  # fmt: skip


@dataclass
class _Probe:
    """A hold is the time between two ticks, or the process's CPU time if less, as on a busy machine."""

    step: str = ""
    text: str = ""
    holds: dict[str, tuple[float, str, str]] = field(default_factory=dict)  # the longest of each step
    _stack: list[str] = field(default_factory=list)

    async def run(self) -> None:
        signal.signal(signal.SIGALRM, self._look)
        try:
            while True:
                wall, cpu, self._stack = time.monotonic(), time.process_time(), []
                signal.setitimer(signal.ITIMER_REAL, _NOTABLE)
                await asyncio.sleep(_TICK)
                self._note(min(time.monotonic() - wall, time.process_time() - cpu))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _look(self, _: int, frame: FrameType | None) -> None:
        names = (
            f"{each.f_globals.get('__name__')}.{each.f_code.co_name}"
            for top in (frame, *sys._current_frames().values())  # another thread may be what holds it
            for each, _ in traceback.walk_stack(top)
        )
        self._stack = [each for each in names if each.startswith(("bot.", "memory.", "tests."))]

    def _note(self, held: float) -> None:
        innermost = self._stack[0] if self._stack else ""
        # Or these would hide the rest of every step.
        apart = {"bot.platforms": "An adapter", "tests.": "A fake service"}
        step = next((name for start, name in apart.items() if innermost.startswith(start)), self.step)
        where = " < ".join(".".join(each.split(".")[-2:]) for each in self._stack[:5])
        self.holds[step] = max(self.holds.get(step, (0, "", "")), (held, self.text, where))
        if held > _TOO_LONG:
            print(f"{step}, {self.text}: {1000 * held:,.0f} ms in {where}", file=sys.stderr)


@dataclass
class _Visit:
    """One person's texts, from their arrival until they are forgotten."""

    app: Any
    model: Any
    user: Any
    clock: Any
    probe: _Probe

    @asynccontextmanager
    async def step(self, name: str) -> AsyncIterator[None]:
        self.probe.step = name
        self.clock.advance(minutes=1)  # or it would be taken for a flood
        yield
        await self.emptied("inbox", "outbox")

    async def emptied(self, *tables: str) -> None:
        query = " UNION ALL ".join(f"SELECT true FROM {each}" for each in tables)
        async with asyncio.timeout(300):
            while self.user.service.unconfirmed or await self.app.pool.fetchval(query):  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    async def say(self, *texts: str, **fields: Any) -> str:
        for text in texts:
            await self.user.say(text, **fields)
            await self.emptied("inbox", "outbox")
        return str(self.user.received[-1].text)

    async def hand_in(self, text: str) -> None:
        """Past the adapter, which the other steps measure."""
        now, chat = self.clock(), self.user.address
        incoming = Incoming(
            platform="telegram", id=str(now), sender=chat, sender_name="Sari", address=chat, at=now, text=text
        )
        await ingest(self.app.pool, incoming, self.app.settings.allow, self.clock)
        await self.emptied("inbox", "outbox")

    async def follow(self, run: Run, length: int) -> None:
        self.probe.text = f"{length:,} of {run}"
        text = _OPENING + run.of(length - len(_OPENING) - 100)
        await self.send(text)
        await self.use(text)
        async with self.step("/forget"):
            await self.say("/forget Sinta")
            assert "Sinta" in self.user.received[-1].text
            await self.say("/confirm", "/forget everything", "/confirm")

    async def send(self, text: str) -> None:
        async with self.step("A message"):
            message = await self.user.say(text)
        async with self.step("An edit"):
            await self.user.edit(message, f"{text} too")
        async with self.step("A caption"):
            await self.user.send_file("note.ogg", b"OggS hello", caption=text)
        async with self.step("A quote"):
            await self.say(
                "what is this?", "/forget", "/cancel", reply_to_message=self.user.message(text=text)
            )
        async with self.step("Off the record"):
            for each in ("/private", text, "/private"):
                await self.hand_in(each)
        async with self.step("A command's argument"):
            for each in _COMMANDS:
                await self.hand_in(f"/{each} {text[len(_OPENING) :]}")
            await self.say("/cancel")
        async with self.step("Learning and embedding"):
            await self.app.pool.execute("UPDATE unlearned SET due_at = now()")  # not after a pause
            await self.emptied("unlearned", "unembedded")
            assert "Bandung" in await self.say("/memory")

    async def use(self, text: str) -> None:
        async with self.step("Summaries"):
            summaries = len(self.model.summaries)
            self.clock.advance(days=1)
            await self.app.wake(self.app.pool, "consolidate", (await self.app.memory.person()).id)
            await until(lambda: len(self.model.summaries) > summaries, "a summary", 120)
        async with self.step("Recall and tools"):
            calls = [
                ("search_memory", {"words": "Sinta"}),
                ("search_memory", {"words": text[:_LONGEST_REPLY]}),
            ]
            answers = iter([fake_model.Calls(calls)])
            self.model.reply = lambda _: next(answers, "In Bandung.")
            await self.say("where did I say my sister lives?")
        async with self.step("/search"):
            assert "Sinta" in await self.say("/search Sinta")
            await self.say("/why", "/threads")
        async with self.step("/export"):
            await self.say("/export")
            assert self.user.received[-1].file
        async with self.step("The page"):
            await self.browse()

    async def browse(self) -> None:
        link = re.findall(r"(http://\S+)(/sign-in/\S+)", await self.say("/web"))
        [(root, key)] = link
        first = await self.app.pool.fetchval("SELECT min(id) FROM messages")
        jar = aiohttp.CookieJar(unsafe=True)
        async with aiohttp.ClientSession(
            cookie_jar=jar, headers={"Origin": root}, raise_for_status=True
        ) as web:
            await web.post(root + key)
            for path in ("/archive", "/archive?q=Sinta", f"/messages/{first}", "/facts", "/why"):
                await (await web.get(root + path)).read()

    async def answer(self, run: Run) -> None:
        self.probe.text = f"{_LONGEST_REPLY:,} of {run}"
        async with self.step("A model's reply"):
            self.model.reply = lambda _: _streamed(run.of(_LONGEST_REPLY))
            await self.say("tell me everything")
            self.model.reply = lambda _: "Noted."
            await self.say("thanks, and what else?")


def _streamed(text: str) -> aiohttp.web.Response:
    """In larger chunks than the fake's own, which would take most of the run."""
    choices: list[object] = [{"delta": {"content": text[at : at + 500]}} for at in range(0, len(text), 500)]
    choices.append({"delta": {}, "finish_reason": "stop"})
    events = "".join(f"data: {json.dumps({'choices': [each]})}\n\n" for each in choices)
    return aiohttp.web.Response(text=events, content_type="text/event-stream")


async def main(kinds: Iterable[str], lengths: Iterable[int], home: Path) -> None:
    clock, probe = Clock(), _Probe()
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        memory = await enter(Memory.open(home / "database", clock=clock))
        await embeddings.adopt(memory.pool, memory.embedder.name)
        await memory.embedder.embed(["Loading the model is not what is measured."])
        model, telegram = await enter(fake_model.FakeModel()), await enter(FakeTelegram())
        fact = fake_model.fact("Sinta lives in Bandung", "lives in", "Bandung", subject="Sinta")
        model.notes = {"Sinta": {"facts": [fact], "topic": "Bandung"}}
        model.summary = lambda _: json.dumps({"title": "Sinta", "summary": "Sinta lives in Bandung"})
        client = OpenAIChat(Endpoint(model.url, fake_model.KEY, fake_model.NAME), max_tokens=500)
        stack.push_async_callback(client.close)
        app = await enter(serving(memory, client, telegram, await enter(FakeDiscord()), home))
        tune_gc()  # as `kenang run` does
        visit = _Visit(app, model, telegram.user(1), clock, probe)
        stack.callback(asyncio.create_task(probe.run()).cancel)
        async with visit.step("The first messages, which load code"):
            await visit.say("where was I last Christmas?", "/remind tomorrow 7am")
        try:
            for kind in kinds:
                for length in lengths:
                    await visit.follow(awkward.KINDS[kind], length)
                await visit.answer(awkward.KINDS[kind])
                await visit.say("/forget everything", "/confirm")
                print(f"Done with {kind}", file=sys.stderr)
        finally:
            common.print_table(
                ["Step", "Longest hold", "Text", "Where"],
                [(name, f"{1000 * held:,.0f} ms", *rest) for name, (held, *rest) in probe.holds.items()],
            )


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--kinds", nargs="+", choices=awkward.KINDS, default=awkward.KINDS)
    arguments.add_argument("--lengths", nargs="+", type=int, default=[TEXT_LIMIT // 10, TEXT_LIMIT])
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(options.kinds, options.lengths, Path(scratch)))
