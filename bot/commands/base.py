"""What a chat command is, and what it is given."""

import re
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from bot.locales import Translator
from bot.messages import File, Incoming
from bot.models import Models
from bot.settings import Settings
from bot.store.buttons import Choice
from bot.store.inbox import InboxItem
from bot.store.queue import Wake
from memory import Memory, Person
from memory.database.connection import Connection, Pool
from memory.database.leases import Lease
from memory.text import clip

_ARGUMENT_TOKENS = 10_000  # far past what any command takes, so one that is too long is still refused
_COMMAND = re.compile(r"\s*/([a-z][a-z0-9_]{0,31})(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


def parse_command(text: str) -> tuple[str, str] | None:
    """Split a command into its name and its argument. A path like /etc/hosts is not a command."""
    match = _COMMAND.fullmatch(text)
    return (match[1].lower(), clip((match[2] or "").strip(), _ARGUMENT_TOKENS)) if match else None


class OffTheRecord(Exception):
    """What was sent in private would be stored. The person is told, and nothing is."""


class Markdown(str):
    """An answer with formatting. A plain `str` shows exactly as it is, so remembered text stays text."""


@dataclass(frozen=True)
class Answer:
    text: str
    picture: bytes | None = None
    file: File | None = None


@dataclass(kw_only=True)
class Request:
    """The inbox item being handled, and what is needed to handle it.

    As a context manager, it commits its transaction if nothing is raised.
    """

    memory: Memory
    settings: Settings
    models: Models
    wake: Wake
    lease: Lease
    person: Person
    item: InboxItem
    argument: str = ""
    choices: list[list[Choice]] = field(default_factory=list, init=False)  # the buttons under its answer
    _exit_stack: AsyncExitStack = field(default_factory=AsyncExitStack, init=False)
    _db: Connection | None = field(default=None, init=False)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: Any) -> None:
        await self._exit_stack.__aexit__(*exc_info)

    async def transaction(self) -> Connection:
        """The transaction that will also store the answer, so that a command takes effect exactly once.

        It begins at the first call. From then on, use no other connection and call no model.
        """
        if self._db is None:
            self._db = await self._exit_stack.enter_async_context(self.lease.transaction())
        return self._db

    @property
    def pool(self) -> Pool:
        return self.memory.pool

    @property
    def say(self) -> Translator:
        return Translator(self.person.language)

    @property
    def zone(self) -> ZoneInfo:
        return self.person.zone(self.memory.default_zone)

    @property
    def now(self) -> datetime:
        return self.memory.clock()

    def offer(self, *row: Choice) -> None:
        """Put a row of buttons under the answer."""
        self.choices += [list(row)] if row else []

    def choice(self, name: str, command: str, *, is_final: bool = False) -> Choice:
        return Choice(self.say(f"button.{name}"), command, is_final)

    def refuse_if_private(self) -> None:
        """Call this before storing anything that was sent."""
        if self.item.is_private:
            raise OffTheRecord

    def local(self, at: datetime) -> datetime:
        """The same moment in the person's time zone."""
        return at.astimezone(self.zone)

    def stamp(self, at: datetime, *platforms: str | None) -> str:
        """Format a time in the person's zone and language, with the platforms if any are given."""
        return self.say.stamp(self.local(at), *platforms)


Handler = Callable[[Request], Awaitable[str | Answer | None]]
"""It gives None if the answer will come from a turn."""


@dataclass(frozen=True)
class Command:
    name: str  # its description is "menu.NAME" in the catalogues
    run: Handler
    argument: str | None = None  # what its argument is called, if it takes one
    reads_argument: bool = False  # though the menu offers none; any other such command refuses one
    is_listed: bool = True  # or else only buttons send it
    # Whether a message is the answer that `run` asked for. With none, any statement is.
    takes_answer: Callable[[str], bool] | None = None
    confirmed: Handler | None = None  # runs on /confirm, if `run` asked for that
    keeps_its_place: bool = False  # it bears on the messages before it, so it never passes a slow reply
    # Runs when the command is received, before it is queued. It takes the person's id, the argument, the
    # message and the time, and returns the argument that `run` will get.
    on_arrival: Callable[[Connection, int, str, Incoming, datetime], Awaitable[str]] | None = None
