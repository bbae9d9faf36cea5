"""What a chat command is, and what it is given."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from bot.app import App
from bot.locales import Translator
from bot.messages import File
from bot.store.inbox import InboxItem
from memory import Person
from memory.database.connection import Connection
from memory.database.leases import Lease

_COMMAND = re.compile(r"\s*/([a-z][a-z0-9_]{0,31})(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


def parse_command(text: str) -> tuple[str, str] | None:
    """The name and the argument. A path like /etc/hosts is not a command."""
    match = _COMMAND.fullmatch(text)
    return (match[1].lower(), (match[2] or "").strip()) if match else None


class Markdown(str):
    """An answer with formatting. A plain `str` shows exactly as it is, so remembered text stays text."""


@dataclass(frozen=True)
class Answer:
    text: str
    picture: bytes | None = None
    file: File | None = None


@dataclass(kw_only=True)
class Request:
    app: App
    person: Person
    pending: InboxItem
    argument: str
    say: Translator
    lease: Lease
    exit_stack: AsyncExitStack
    _db: Connection | None = field(default=None, init=False)

    @classmethod
    @asynccontextmanager
    async def opened(
        cls, app: App, lease: Lease, person: Person, pending: InboxItem, argument: str = ""
    ) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            say = Translator(person.language)
            yield cls(
                app=app,
                person=person,
                pending=pending,
                argument=argument,
                say=say,
                lease=lease,
                exit_stack=stack,
            )

    async def transaction(self) -> Connection:
        """The transaction that will also store the answer, so that a command takes effect exactly once.

        It begins at the first call. From then on, use no other connection and call no model.
        """
        self._db = self._db or await self.exit_stack.enter_async_context(self.lease.transaction())
        return self._db

    @property
    def now(self) -> datetime:
        return self.app.memory.clock()

    def local(self, at: datetime) -> datetime:
        return at.astimezone(self.person.zone(self.app.memory.default_zone))

    def stamp(self, at: datetime, *platforms: str | None) -> str:
        return self.say.stamp(self.local(at), *platforms)


Handler = Callable[[Request], Awaitable[str | Answer]]


@dataclass(frozen=True)
class Command:
    name: str  # its description is "menu.NAME" in the catalogues
    run: Handler
    argument: str | None = None  # what its argument is called, if it takes one
    confirmed: Handler | None = None  # runs on /confirm, if `run` asked for that
    # For what cannot wait its turn. From a person's id, the argument and the time, `run`'s argument.
    on_arrival: Callable[[Connection, int, str, datetime], Awaitable[str]] | None = None
