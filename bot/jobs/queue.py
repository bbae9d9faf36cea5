"""PgQueuer, used only to wake workers. The tables say what is to be done, so a lost job costs only time."""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any, Protocol, cast

from pgqueuer import AsyncpgDriver, Job, Queries, QueueManager

from memory.database.connection import CONNECTION_LOST, Db, connect
from memory.errors import KenangError

log = logging.getLogger(__name__)

_RECONNECT_SECONDS = 1


class Wake(Protocol):
    async def __call__(self, db: Db, work: str, key: int | str, *, after: timedelta | None = None) -> None:
        """Have a worker look at something, once the transaction commits. The key is an id, never text."""


async def enqueue(db: Db, work: str, key: int | str, *, after: timedelta | None = None) -> None:
    # No dedupe key: it also covers a job that is just finishing, and would drop this one.
    await Queries(AsyncpgDriver(cast(Any, db))).enqueue(work, str(key).encode(), execute_after=after)


async def wake_nobody(db: Db, work: str, key: int | str, *, after: timedelta | None = None) -> None:
    """For a process that runs its own stages. A server's sweep finds whatever it leaves."""


async def listen(url: str, kinds: Collection[str], woken: Callable[[str, str], None]) -> None:
    """Call `woken(work, key)` for each job of these kinds, until cancelled."""
    while True:
        with suppress(KenangError, *CONNECTION_LOST):
            await _listen_until_disconnected(url, kinds, woken)
        log.warning("The database connection was lost; connecting again.")
        await asyncio.sleep(_RECONNECT_SECONDS)


async def _listen_until_disconnected(
    url: str, kinds: Collection[str], woken: Callable[[str, str], None]
) -> None:
    async def handle(job: Job) -> None:
        woken(job.entrypoint, (job.payload or b"").decode())

    connection = await connect(url)
    try:
        # A manager never listens again after losing its connection, so each connection gets a new one.
        manager = QueueManager(Queries(AsyncpgDriver(connection)))
        connection.add_termination_listener(lambda _: manager.shutdown.set())
        for kind in kinds:
            manager.entrypoint(kind)(handle)
        await manager.run(log_aggregation_interval=timedelta(0))
    finally:
        connection.terminate()


async def tidy(db: Db) -> None:
    """Drop the queue's log, and old jobs that no process here takes."""
    await db.execute(
        "DELETE FROM pgqueuer_log; DELETE FROM pgqueuer WHERE execute_after < now() - interval '1 hour'"
    )
