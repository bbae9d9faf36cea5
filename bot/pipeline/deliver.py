"""Stage three: empty the outbox, in order for each address."""

import logging
from dataclasses import replace

from bot.access import accounts
from bot.app import App
from bot.pipeline import outbox
from bot.pipeline.outbox import Letter
from bot.platforms.base import Blocked, Outlet, SendLater, Undeliverable

log = logging.getLogger(__name__)

_ATTEMPTS = 3  # at a letter that breaks our own code


class Courier:
    """Sends for one platform. The caller sees to it that only one `deliver` runs for an address."""

    def __init__(self, app: App, outlet: Outlet) -> None:
        self.is_on_duty = True
        self._app = app
        self._outlet = outlet
        self._last_sent: dict[str, str] = {}  # by address, until the database has heard of it

    async def deliver(self, address: str) -> None:
        pool, platform = self._app.pool, self._outlet.name
        while self.is_on_duty and (
            letter := await outbox.take_next(pool, platform, address, self._app.memory.clock())
        ):
            try:
                is_finished = await self._send_next_piece(letter)
            except SendLater as wait:
                await outbox.put_off(pool, letter, wait.seconds)
                return
            except Undeliverable as reason:
                log.warning("A message to %s:%s cannot be delivered: %s", platform, address, reason)
                if isinstance(reason, Blocked):
                    await accounts.note_blocking(pool, platform, address)
                is_finished = True
            except Exception:
                log.exception("Sending to %s:%s failed.", platform, address)
                if not (is_finished := letter.failures + 1 >= _ATTEMPTS):
                    await outbox.put_off(pool, letter, None)
                    return
            await (
                outbox.remove(pool, letter)
                if is_finished
                else outbox.mark_progress(pool, letter, letter.pieces_sent + 1)
            )
            self._last_sent.pop(address, None)

    async def _send_next_piece(self, letter: Letter) -> bool:
        content, number = letter.content, letter.pieces_sent + 1
        pieces = self._outlet.split(content.text, markdown=content.markdown)
        key, is_last = f"{content.key}-{number}", number >= len(pieces)
        if number <= len(pieces) and self._last_sent.get(content.address) != key:
            picture = content.picture if is_last else None
            await self._outlet.send(replace(content, text=pieces[number - 1], key=key, picture=picture))
            self._last_sent[content.address] = key
        return is_last
