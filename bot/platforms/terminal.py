"""The terminal: a chat on a screen, or one message a line through a pipe."""

import asyncio
import concurrent.futures
import os
import secrets
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import psutil
from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from bot.messages import Outgoing
from bot.platforms.formatting import Styled, parse

_LONGEST_DRAFT = 4000  # characters; a screen shows no more
_QUIT_COMMANDS = ("/quit", "/exit")
# Escape sequences in a reply or an imported message must not drive the terminal.
_CONTROL_CHARACTERS = dict.fromkeys({*range(32), *range(127, 160)} - {ord("\n"), ord("\t")})
_LOOKS = {
    "bold": "bold",
    "heading": "bold",
    "italic": "italic",
    "quote": "italic",
    "strikethrough": "strike",
    "code": "cyan",
    "pre": "cyan",
}


def printable(text: str) -> str:
    return text.translate(_CONTROL_CHARACTERS)


class Terminal:
    name = "terminal"

    def __init__(self) -> None:
        # This window, as opposed to another that is open on the same memory.
        self.address = f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"
        self.interactive = sys.stdin.isatty() and sys.stdout.isatty()
        self.saw_error = self.last_was_error = False
        self.printing = asyncio.Lock()
        self._keys: dict[str, str] = {}  # of the last message's buttons, by number
        self._console = Console(highlight=False, markup=False, emoji=False)

    @staticmethod
    def is_gone(address: str) -> bool:
        """Whether an address belongs to a process on this machine that has ended."""
        host, pid, _ = address.rsplit(" ", 2)
        return host == socket.gethostname() and not psutil.pid_exists(int(pid))

    async def lines(self) -> AsyncIterator[str]:
        """Yield what is typed, until the input ends. The next line is not read until it is asked for."""
        async for line in self._typed() if self.interactive else stdin_lines():
            if line.strip().lower() in _QUIT_COMMANDS:
                return
            if line.strip():
                yield line

    async def _typed(self) -> AsyncIterator[str]:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.patch_stdout import patch_stdout

        session: PromptSession[str] = PromptSession([("bold ansicyan", "› ")])
        while True:
            try:
                with patch_stdout():
                    line = await session.prompt_async(handle_sigint=False)
            except (EOFError, KeyboardInterrupt):
                return
            yield line

    def split(self, text: str, *, markdown: bool) -> list[Styled]:
        return [parse(printable(text), markdown=markdown and self.interactive)]  # a pipe gets the source

    async def send(self, piece: Outgoing) -> None:
        text = printable(piece.text)
        self.last_was_error = piece.is_error
        if piece.is_error:
            self.saw_error = True
            print(text, file=sys.stderr, flush=True)
        elif self.interactive:
            self._console.print(_drawn(Styled(piece.text, piece.spans)))
            self._console.print()
        else:
            print(text, flush=True)
        numbered = list(enumerate((each for row in piece.buttons for each in row), start=1))
        self._keys = {str(number): each.key for number, each in numbered}
        if numbered:
            choices = printable("  ".join(f"[{number}] {each.label}" for number, each in numbered))
            print(choices, end="\n\n" if self.interactive else "\n", flush=True)

    def take_press(self, line: str) -> str | None:
        """The key of the button that a line chooses by its number. Only the very next line can."""
        keys, self._keys = self._keys, {}
        return keys.get(line.strip())

    @asynccontextmanager
    async def typing(self, address: str) -> AsyncIterator[Callable[[str], None] | None]:
        if not self.interactive or address != self.address:
            yield None
            return
        with Live(Spinner("dots"), console=self._console, transient=True) as live:
            yield lambda draft: live.update(_drawn(parse(draft[-_LONGEST_DRAFT:])))


def _drawn(styled: Styled) -> Text:
    styled = styled.with_addresses()
    # Of the same length, so that the spans still fit. Markdown can spell a control character as an entity.
    text = Text(styled.text.translate(dict.fromkeys(_CONTROL_CHARACTERS, " ")))
    for span in styled.spans:
        text.stylize(_LOOKS.get(span.style, ""), span.start, span.end)
    return text


async def stdin_lines() -> AsyncIterator[str]:
    """Standard input, line by line, without blocking the event loop or holding up an exit."""
    # Its own file object: a daemon thread that holds sys.stdin's lock would abort the interpreter's exit.
    stream = open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False)  # noqa: ASYNC230, SIM115

    def read(into: concurrent.futures.Future[str]) -> None:
        if into.set_running_or_notify_cancel():
            into.set_result(stream.readline())

    while True:
        reading: concurrent.futures.Future[str] = concurrent.futures.Future()
        threading.Thread(target=read, args=(reading,), daemon=True).start()
        if not (line := await asyncio.wrap_future(reading)):
            return
        yield line.removesuffix("\n")
