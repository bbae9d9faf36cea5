"""Retrying with exponential backoff, for adapters."""

import asyncio
import logging
from collections.abc import Iterator

from bot.messages import Incoming
from bot.platforms.base import Host

log = logging.getLogger(__name__)

FIRST_DELAY = 0.5
LONGEST_DELAY = 30.0


def backoff_delays() -> Iterator[float]:
    pause = FIRST_DELAY
    while True:
        yield pause
        pause = min(2 * pause, LONGEST_DELAY)


async def accept_with_retry(message: Incoming, host: Host) -> None:
    """Pass a message to the host, retrying until it is stored. Moving on without it would lose it."""
    for pause in backoff_delays():
        try:
            await host.accept(message)
            return
        except Exception as error:
            # Only its type: a database error can quote the message.
            cause = type(error).__name__
            log.warning("Could not store a %s message (%s); retrying in %g s", message.platform, cause, pause)
        await asyncio.sleep(pause)
