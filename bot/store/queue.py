"""Waking workers. The tables say what is to be done, so a lost job or notification costs only time."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any, Protocol, cast

from pgqueuer import AsyncpgDriver, Job, Queries, QueueManager

from memory.database import Database
from memory.database.connection import CONNECTION_LOST, TRANSIENT_ERRORS, Db, connect, noting_refusals
from memory.errors import KenangError

log = logging.getLogger(__name__)

_RECONNECT_SECONDS = 1
_NEXT_LOOK = timedelta(milliseconds=5)  # for a job that came while it was taking others


class Wake(Protocol):
    async def __call__(self, db: Db, work: str, key: int | str) -> None:
        """Have a worker look at something, once the transaction commits. The key is an id, never text."""


async def enqueue(db: Db, work: str, key: int | str) -> None:
    # No dedupe key: it also covers a job that is just finishing, and would drop this one.
    await Queries(AsyncpgDriver(cast(Any, db))).enqueue(work, str(key).encode())


async def no_wake(db: Db, work: str, key: int | str) -> None:
    """Wake nobody, in a process that runs its own stages. A server's sweep finds whatever it leaves."""


async def take_jobs(database: Database, kinds: Collection[str], woken: Callable[[str, str], None]) -> None:
    """Call `woken(work, key)` for this process's share of the jobs of these kinds, until cancelled."""

    async def handle(job: Job) -> None:
        woken(job.entrypoint, (job.payload or b"").decode())

    while True:
        try:
            async with _own_connection(database.url) as (connection, lost):
                # A manager never listens again after losing its connection, so each gets a new one.
                manager = QueueManager(Queries(AsyncpgDriver(connection)))
                manager.shutdown = lost
                manager.min_dequeue_poll_interval = _NEXT_LOOK
                await connection.execute("SET synchronous_commit = off")  # nothing here must outlive a crash
                for kind in kinds:
                    manager.entrypoint(kind)(handle)
                with noting_refusals(database.pool):
                    await manager.run(log_aggregation_interval=timedelta(0))
        except* (KenangError, *TRANSIENT_ERRORS):  # even looking for a job writes, which a full disk refuses
            pass
        await _pause()


async def listen(url: str, channels: Collection[str], woken: Callable[[str, str], None]) -> None:
    """Call `woken(channel, key)` for each notification, until cancelled."""
    while True:
        with suppress(KenangError, *CONNECTION_LOST):
            async with _own_connection(url) as (connection, lost):
                for channel in channels:
                    await connection.add_listener(channel, lambda _db, _pid, name, key: woken(name, key))
                await lost.wait()
        await _pause()


@asynccontextmanager
async def _own_connection(url: str) -> AsyncIterator[tuple[Any, asyncio.Event]]:
    connection, lost = await connect(url), asyncio.Event()
    connection.add_termination_listener(lambda _: lost.set())
    try:
        yield connection, lost
    finally:
        connection.terminate()


async def _pause() -> None:
    log.warning("The database connection was lost or refused a write; connecting again.")
    await asyncio.sleep(_RECONNECT_SECONDS)


async def tidy(db: Db) -> None:
    """Drop the queue's log, and old jobs that no process here takes."""
    await db.execute(
        "DELETE FROM pgqueuer_log; DELETE FROM pgqueuer WHERE execute_after < now() - interval '1 hour'"
    )
