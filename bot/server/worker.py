"""Running each kind of work when a notification, a job or a sweep of the tables says that it is due."""

import asyncio
import logging
import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Self

from bot.app import App
from bot.pipeline import downloads, speaking
from bot.pipeline.deliver import OutboxSender
from bot.pipeline.turn import run_turns
from bot.platforms.base import Platform
from bot.platforms.retry import backoff_delays
from bot.server import storage_alarm
from bot.services import checking_in, import_jobs, importing
from bot.store import inbox, outbox, queue
from memory.database import Database
from memory.database.connection import TRANSIENT_ERRORS, Db, noting_refusals
from memory.learning import consolidation, embeddings, writeback
from memory.learning.writeback import backlog
from memory.recall import vector_index
from memory.text.languages import translations

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 1
_GRACE_SECONDS = 5  # for work in hand at shutdown; what is left stays in the tables
_Due = Callable[[Db], Awaitable[Iterable[object]]]  # the keys that the tables say need some work


@dataclass(frozen=True)
class _Kind:
    run: Callable[[str], Awaitable[None]]
    slots: asyncio.Semaphore
    finish_at_shutdown: bool = False
    due: _Due | None = None


async def work(app: App) -> None:
    """Take turns, and do the work that follows from them, until cancelled."""
    memory = app.memory
    _prepare_for_long_work()

    async def learn(person: str) -> None:
        await writeback.catch_up(app.background, int(person), memory.default_zone)

    async def embed(_: str) -> None:
        await embeddings.catch_up(memory.pool, memory.embedder)
        await vector_index.update(memory.database)

    async def unembedded(db: Db) -> list[str]:
        return ["all"] if await embeddings.any_due(db) else []

    async def consolidate(person: str) -> None:
        await consolidation.consolidate(app.background, int(person), memory.default_zone)

    kinds = {
        inbox.TURNS: _Kind(
            lambda person: run_turns(app, int(person)),
            asyncio.Semaphore(64),
            finish_at_shutdown=True,
            due=inbox.people_due,
        ),
        "learn": _Kind(learn, asyncio.Semaphore(4), due=backlog.people_due),
        "embed": _Kind(embed, asyncio.Semaphore(1), due=unembedded),
        "import": _Kind(
            lambda person: importing.import_confirmed(memory, int(person)),
            asyncio.Semaphore(2),
            due=importing.people_due,
        ),
        "import job": _Kind(
            lambda person: import_jobs.run(app.background, int(person), memory.default_zone),
            asyncio.Semaphore(4),
            due=import_jobs.people_due,
        ),
        "check in": _Kind(
            lambda person: checking_in.check_in(memory, app.models, app.settings, int(person)),
            asyncio.Semaphore(2),
        ),
        "consolidate": _Kind(consolidate, asyncio.Semaphore(1)),
    }

    async with (
        _Worker(memory.database, kinds, on_stop=app.is_stopping.set) as worker,
        asyncio.TaskGroup() as tasks,
    ):
        tasks.create_task(queue.listen(memory.database.url, [inbox.TURNS], worker.wake))
        tasks.create_task(storage_alarm.watch(app))
        tasks.create_task(queue.take_jobs(memory.database, kinds, worker.wake))


def _prepare_for_long_work() -> None:
    """Keep the event loop free while a thread is busy with a long text."""
    sys.setswitchinterval(0.001)  # the loop waits this long after each of its many system calls
    # What would otherwise be loaded in the middle of somebody's turn.
    translations.senses()
    import_module("openai.resources")


async def serve_platform(app: App, platform: Platform, sender: OutboxSender) -> None:
    """Send to one platform, speak for it and fetch its files, until cancelled."""
    name, database, speaker = platform.name, app.memory.database, app.models.speaker
    kinds = {
        outbox.channel(name): _Kind(
            sender.deliver,
            asyncio.Semaphore(16),
            finish_at_shutdown=True,
            due=lambda db: outbox.addresses_due(db, name),
        ),
        outbox.speech_channel(name): _Kind(
            lambda address: speaking.make_sounds(database.pool, name, speaker, address, app.memory.clock()),
            asyncio.Semaphore(4),
            due=lambda db: outbox.addresses_to_speak(db, name),
        ),
        inbox.channel(name): _Kind(
            lambda person: downloads.fetch(database.pool, platform, int(person)),
            asyncio.Semaphore(12),
            due=lambda db: downloads.due(db, name),
        ),
    }
    async with _Worker(database, kinds) as worker:
        await queue.listen(database.url, kinds, worker.wake)


class _Worker:
    """Runs at most one task for each kind of work and key. Being woken meanwhile makes it run once more."""

    def __init__(
        self, database: Database, kinds: Mapping[str, _Kind], on_stop: Callable[[], None] = lambda: None
    ) -> None:
        self._database = database
        self._kinds = kinds
        self._on_stop = on_stop
        self._is_stopping = False
        self._tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._woken: set[tuple[str, str]] = set()

    async def __aenter__(self) -> Self:
        self._sweeps = [
            asyncio.create_task(self._sweep(work, kind.due)) for work, kind in self._kinds.items() if kind.due
        ]
        return self

    async def __aexit__(self, *_: object) -> None:
        for sweep in self._sweeps:
            sweep.cancel()
        await self._wind_down()

    async def _sweep(self, work: str, due: _Due) -> None:
        """Find whatever a crash, a retry or another process has left, and what was put off until now."""
        while True:
            keys = []
            try:
                keys = [
                    key for key in map(str, await due(self._database.pool)) if (work, key) not in self._tasks
                ]
            except Exception as error:
                if not isinstance(error, TRANSIENT_ERRORS):
                    log.exception("Looking for work failed (%s); it will be tried again.", work)
            for key in keys:  # spread out, since all at once would hold up a turn that comes just then
                self.wake(work, key)
                await asyncio.sleep(_SWEEP_SECONDS / len(keys))
            await asyncio.sleep(0 if keys else _SWEEP_SECONDS)

    def wake(self, work: str, key: str) -> None:
        self._woken.add((work, key))
        if (work, key) not in self._tasks:
            self._tasks[work, key] = asyncio.create_task(self._work_while_woken(work, key))

    async def _work_while_woken(self, work: str, key: str) -> None:
        """After a failure it pauses, ever longer. That is kept here, since the tables may be what failed."""
        kind, pauses = self._kinds[work], backoff_delays()
        try:
            while (work, key) in self._woken:
                try:
                    async with kind.slots:
                        self._woken.discard((work, key))
                        with noting_refusals(self._database.pool):
                            await kind.run(key)
                except Exception as error:
                    if isinstance(error, TRANSIENT_ERRORS):
                        log.warning(
                            "The database failed during %s (%s); it will be tried again.",
                            work,
                            type(error).__name__,
                        )
                    else:
                        log.exception("Work failed (%s); it will be tried again.", work)
                    if kind.due and not self._is_stopping:
                        self._woken.add((work, key))
                        await asyncio.sleep(next(pauses))
        finally:
            del self._tasks[work, key]

    async def _wind_down(self) -> None:
        self._is_stopping = True
        self._on_stop()
        self._woken.clear()
        if finishing := [
            task for (work, _), task in self._tasks.items() if self._kinds[work].finish_at_shutdown
        ]:
            await asyncio.wait(finishing, timeout=_GRACE_SECONDS)
        remaining = list(self._tasks.values())
        for task in remaining:
            task.cancel()
        await asyncio.gather(*remaining, return_exceptions=True)
