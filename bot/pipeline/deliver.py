"""Stage three: empty the outbox, in order for each address."""

import logging
from dataclasses import replace

from bot.pipeline import outbox
from bot.pipeline.outbox import Letter
from bot.platforms.base import Outlet, SendLater, Undeliverable
from memory.database.connection import Pool

log = logging.getLogger(__name__)


async def deliver(pool: Pool, outlet: Outlet, address: str) -> None:
    """Send what is due to one address. The caller sees to it that only one of these runs for it."""
    while letter := await outbox.next_due(pool, outlet.name, address):
        try:
            await _send(pool, outlet, letter)
        except SendLater as wait:
            await outbox.put_off(pool, letter, wait.seconds)
            return
        except Undeliverable as reason:
            log.warning("A message to %s:%s cannot be delivered: %s", outlet.name, address, reason)
        await outbox.remove(pool, letter)


async def _send(pool: Pool, outlet: Outlet, letter: Letter) -> None:
    content = letter.content
    pieces = outlet.split(content.text, markdown=content.markdown)
    for number, text in enumerate(pieces, start=1):
        if number > letter.pieces_sent:
            picture = content.picture if number == len(pieces) else None
            await outlet.send(replace(content, text=text, key=f"{content.key}-{number}", picture=picture))
            if number < len(pieces):
                await outbox.mark_progress(pool, letter, number)
