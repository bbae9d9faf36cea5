"""Doing the work that the queue points at."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from bot.app import App
from bot.jobs import queue
from bot.pipeline.deliver import deliver
from bot.pipeline.turn import take_turns
from memory import consolidation, embeddings, vector_index, writeback
from memory.database.connection import CONNECTION_LOST

log = logging.getLogger(__name__)

_GRACE_SECONDS = 5  # for work in hand at shutdown; what is left stays in the tables


@dataclass(frozen=True)
class _Kind:
    run: Callable[[str], Awaitable[None]]
    slots: asyncio.Semaphore
    finish_at_shutdown: bool = False


class Worker:
    """Runs at most one task for each kind of work and key. Being woken meanwhile makes it run once more."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._kinds = {
            "turn": _Kind(lambda person: take_turns(app, int(person)), asyncio.Semaphore(64), True),
            "learn": _Kind(self._learn, asyncio.Semaphore(4)),
            "embed": _Kind(self._embed, asyncio.Semaphore(1)),
            "consolidate": _Kind(self._consolidate, asyncio.Semaphore(1)),
        } | {
            f"deliver:{name}": _Kind(partial(deliver, app.pool, outlet), asyncio.Semaphore(16), True)
            for name, outlet in app.outlets.items()
        }
        self._tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._woken: set[tuple[str, str]] = set()

    async def run(self) -> None:
        try:
            await queue.listen(self._app.memory.database.url, self._kinds, self._wake)
        finally:
            await self._wind_down()

    def _wake(self, work: str, key: str) -> None:
        self._woken.add((work, key))
        if (work, key) not in self._tasks:
            self._tasks[work, key] = asyncio.create_task(self._work_while_woken(work, key))

    async def _work_while_woken(self, work: str, key: str) -> None:
        kind = self._kinds[work]
        try:
            while (work, key) in self._woken:
                async with kind.slots:
                    self._woken.discard((work, key))
                    await kind.run(key)
        except CONNECTION_LOST:
            log.warning("The database went away during %s; it will be tried again.", work)
        except Exception:
            log.exception("Work failed (%s); it will be tried again.", work)
        finally:
            del self._tasks[work, key]

    async def _learn(self, person: str) -> None:
        await writeback.catch_up(self._app.background, int(person), self._app.memory.default_zone)

    async def _embed(self, _: str) -> None:
        memory = self._app.memory
        await embeddings.catch_up(memory.pool, memory.embedder)
        await vector_index.update(memory.database)

    async def _consolidate(self, person: str) -> None:
        await consolidation.consolidate(self._app.background, self._app.memory.embedder, int(person))

    async def _wind_down(self) -> None:
        self._woken.clear()
        if finishing := [
            task for (work, _), task in self._tasks.items() if self._kinds[work].finish_at_shutdown
        ]:
            await asyncio.wait(finishing, timeout=_GRACE_SECONDS)
        remaining = list(self._tasks.values())
        for task in remaining:
            task.cancel()
        await asyncio.gather(*remaining, return_exceptions=True)
