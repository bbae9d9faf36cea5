"""Running one command: settings, database, signals, and a sentence when it fails."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot import models
from bot.cli import logs
from bot.settings import Settings, sources
from bot.store import accounts
from memory import KenangError, Memory, Person, people
from memory.clock import Clock, system_clock
from memory.database import Database, open_database
from memory.database.connection import CONNECTION_LOST, Pool
from memory.database.errors import noticing_damage
from memory.text import storable

log = logging.getLogger(__name__)

_INTERRUPTED = 130


@dataclass(frozen=True, kw_only=True)
class CliContext:
    """What every command is given."""

    settings: Settings
    database: Database
    clock: Clock

    @property
    def pool(self) -> Pool:
        return self.database.pool

    @asynccontextmanager
    async def memory(self) -> AsyncIterator[Memory]:
        """Open a Memory that has the embedder and no chat model."""
        async with models.open_embedder(self.settings) as embedder:
            yield Memory(
                database=self.database,
                embedder=embedder,
                clock=self.clock,
                default_zone=self.settings.timezone,
            )

    async def person(self, name: str, *, create: bool = False) -> Person:
        """Find a person by name or by account, as in telegram:123. The owner is created if missing."""
        platform, is_account, sender = storable(name).partition(":")
        if is_account:
            account = await accounts.find(self.pool, platform.strip().lower(), sender.strip())
            if account and (person := await people.get(self.pool, account.person_id)):
                return person
            raise KenangError(f"No account {name} is attached to anyone: `kenang people` lists them.")
        if create or name.strip().casefold() == people.OWNER:
            return await people.find_or_create(self.pool, name)
        if person := await people.find(self.pool, name):
            return person
        raise KenangError(
            f"Nobody is called {name}: `kenang people` lists everyone, and `kenang invite` adds one."
        )


def tune_gc() -> None:
    """Make garbage collection cheaper, for a long-running command that has finished starting up."""
    gc.freeze()  # or each full collection walks every library's objects, and holds up a turn
    gc.set_threshold(20_000)  # a turn makes thousands of objects, which nearly all die by themselves


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def launch(
    command: Callable[..., Awaitable[int | None]],
    arguments: Mapping[str, object],
    clock: Clock | None,
    *,
    opens_database: bool,
) -> int:
    """Run a command, and return its exit status. With a database, its first argument is a CliContext."""

    async def run() -> int:
        task = asyncio.current_task()
        assert task
        # A request to stop unwinds everything, the embedded server included, as Ctrl-C does.
        for stop in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(stop) is not signal.SIG_IGN:  # as under nohup
                asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        if not opens_database:
            return await command(**arguments) or 0
        configured = sources.load()
        async with open_database(configured.database, backup_folder=configured.backups) as database:
            cli = CliContext(settings=configured, database=database, clock=clock or system_clock)
            with noticing_damage():
                return await command(cli, **arguments) or 0

    logs.configure(serving=False)
    try:
        with asyncio.Runner(loop_factory=_new_loop) as runner:
            return runner.run(run())
    except (KeyboardInterrupt, asyncio.CancelledError):
        return _INTERRUPTED
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KenangError as error:
        log.error("%s", storable(str(error)))
    except (ConnectionError, *CONNECTION_LOST[1:]):  # not its OSError, which could be any file's
        log.error("The database went away: check that it is running, then try again.")
    except Exception:
        log.exception("Kenang hit a bug. Please report it, with these lines:")
    return 1
