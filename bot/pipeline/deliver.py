"""Stage three: empty the outbox, in order for each address."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bot.locales import Translator
from bot.messages import Outgoing
from bot.pipeline import speaking
from bot.platforms.base import Blocked, Outlet, SendLater, Undeliverable
from bot.platforms.formatting import Styled
from bot.store import accounts, outbox
from bot.store.outbox import OutboxItem
from memory.clock import Clock
from memory.database.connection import Pool

log = logging.getLogger(__name__)

_QUICK_TO_SPLIT = 2000  # characters
_ATTEMPTS = 3  # at a message that breaks our own code, has a file, or is refused
_ATTEMPTS_AT_WORDS = 8  # which take two minutes, and outlast a platform's hiccup


class OutboxSender:
    """Sends for one platform. The caller sees to it that only one `deliver` runs for an address."""

    def __init__(self, pool: Pool, clock: Clock, outlet: Outlet) -> None:
        self.is_leader = True
        self._pool = pool
        self._clock = clock
        self._outlet = outlet
        self._last_sent: dict[str, str] = {}  # by address, until the database has heard of it

    async def deliver(self, address: str) -> None:
        pool, platform = self._pool, self._outlet.name
        has_more = True
        key, pieces = None, list[Styled]()  # an item is claimed again for each of its pieces
        while (
            has_more
            and self.is_leader
            and (item := await outbox.claim_next(pool, platform, address, self._clock()))
        ):
            if item.is_spoken:
                await speaking.send(pool, self._outlet, item, self._clock())
                continue
            try:
                if item.content.key != key:
                    key, pieces = item.content.key, await self._split(item.content)
                is_finished = await self._send_or_skip(item, pieces)
            except Exception as error:
                await self._handle(item, error)
                continue
            if is_finished:
                has_more = await outbox.remove(pool, item.id)
            else:
                await outbox.mark_progress(pool, item, item.pieces_sent + 1)
            self._last_sent.pop(address, None)

    async def _split(self, content: Outgoing) -> list[Styled]:
        split = partial(self._outlet.split, content.text, markdown=content.markdown)
        return await asyncio.to_thread(split) if len(content.text) > _QUICK_TO_SPLIT else split()

    async def _send_or_skip(self, item: OutboxItem, pieces: Sequence[Styled]) -> bool:
        """Send the next piece, and say whether the item is finished. Skip it if only it keeps failing."""
        try:
            return await self._send_next_piece(item, pieces)
        except SendLater as later:
            is_suspect = later.is_refusal or item.content.file or item.content.picture
            if later.seconds is not None or item.failures + 1 < (
                _ATTEMPTS if is_suspect else _ATTEMPTS_AT_WORDS
            ):
                raise
        # The notice is also the test: if that fails too, the platform is at fault, and the message waits.
        content = item.content
        await self._outlet.send(
            Outgoing(address=content.address, key=f"{content.key}-notice", text=_notice(item))
        )
        try:
            return await self._send_next_piece(item, pieces)  # the platform may only just have recovered
        except SendLater as later:
            log.warning("A message to %s:%s is skipped: %s", self._outlet.name, content.address, later)
            return True

    async def _handle(self, item: OutboxItem, error: Exception) -> None:
        pool, platform, address = self._pool, self._outlet.name, item.content.address
        if isinstance(error, SendLater):
            log.warning(
                "A message to %s:%s is put off: %s",
                platform,
                address,
                "a rate limit" if error.seconds else error,
            )
            await outbox.retry_later(pool, item, error.seconds)
            return
        if isinstance(error, Undeliverable):
            log.warning("A message to %s:%s cannot be delivered: %s", platform, address, error)
        else:
            log.error("Sending to %s:%s failed.", platform, address, exc_info=error)
            if item.failures + 1 < _ATTEMPTS:
                await outbox.retry_later(pool, item, None)
                return
        if isinstance(error, Blocked):
            await accounts.note_blocking(pool, platform, address)
        if isinstance(error, Blocked) or item.content.is_error:
            await outbox.remove(pool, item.id)
        else:
            await outbox.replace_with_error(pool, item.id, _notice(item))

    async def _send_next_piece(self, item: OutboxItem, pieces: Sequence[Styled]) -> bool:
        content, number = item.content, item.pieces_sent + 1
        key, is_last = f"{content.key}-{number}", number >= len(pieces)
        if number <= len(pieces) and self._last_sent.get(content.address) != key:
            piece = replace(content, text=pieces[number - 1].text, spans=pieces[number - 1].spans, key=key)
            await self._outlet.send(piece if is_last else replace(piece, picture=None, file=None, buttons=()))
            self._last_sent[content.address] = key
        return is_last


def _notice(item: OutboxItem) -> str:
    return Translator(item.language)("notice.undelivered_file" if item.content.file else "notice.undelivered")
