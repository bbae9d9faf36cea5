"""Keeps "typing…" showing, which platforms do for only a few seconds at a time."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

log = logging.getLogger(__name__)


class TypingIndicator:
    def __init__(self, signal: Callable[[str], Awaitable[None]], *, every: float) -> None:
        self._signal = signal
        self._every = every
        self._renewals: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def showing(self, address: str) -> AsyncIterator[None]:
        finished = asyncio.Event()
        renewal = asyncio.create_task(self._renew(address, finished))
        self._renewals.add(renewal)
        renewal.add_done_callback(self._renewals.discard)
        try:
            yield
        finally:
            # Not a cancellation: one that lands in discord.py's global rate-limit wait blocks it for good.
            finished.set()

    async def close(self) -> None:
        for renewal in self._renewals:
            renewal.cancel()
        await asyncio.gather(*self._renewals, return_exceptions=True)

    async def _renew(self, address: str, finished: asyncio.Event) -> None:
        while not finished.is_set():
            try:
                await self._signal(address)
            except Exception as error:
                log.debug("Could not show typing (%s)", type(error).__name__)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._every):
                    await finished.wait()
