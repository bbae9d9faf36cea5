"""Keeps "typing…" or a draft showing, which platforms do for only a few seconds at a time."""

import asyncio
import logging
import random
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

log = logging.getLogger(__name__)

_FIRST_PAUSE = 0.3  # seconds; a reply that is quicker needs no call to announce it


@dataclass
class PendingReply:
    """A reply that is still being written."""

    address: str
    text: str = ""  # the draft so far
    signals: int = 0  # how many have been sent
    id: int = field(default_factory=lambda: random.randrange(1, 2**31))

    def show(self, text: str) -> None:
        self.text = text


class TypingIndicator:
    """Calls `signal` repeatedly while a reply is pending, `pause` seconds apart."""

    def __init__(
        self, signal: Callable[[PendingReply], Awaitable[None]], pause: Callable[[PendingReply], float]
    ) -> None:
        self._signal = signal
        self._pause = pause
        self._renewals: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def showing(self, address: str) -> AsyncIterator[PendingReply]:
        reply, finished = PendingReply(address), asyncio.Event()
        renewal = asyncio.create_task(self._renew(reply, finished))
        self._renewals.add(renewal)
        renewal.add_done_callback(self._renewals.discard)
        try:
            yield reply
        finally:
            # Not a cancellation: one that lands in discord.py's global rate-limit wait blocks it for good.
            finished.set()

    async def close(self) -> None:
        for renewal in self._renewals:
            renewal.cancel()
        await asyncio.gather(*self._renewals, return_exceptions=True)

    async def _renew(self, reply: PendingReply, finished: asyncio.Event) -> None:
        pause = _FIRST_PAUSE
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await finished.wait()
                    return
            try:
                await self._signal(reply)
            except Exception as error:
                log.debug("Could not show typing (%s)", type(error).__name__)
            reply.signals += 1
            pause = self._pause(reply)
