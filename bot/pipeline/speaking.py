"""Spoken replies. The text has gone ahead, so a voice note that fails is given up at once."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.locales import Translator
from bot.platforms.base import Outlet, SendLater, Undeliverable
from bot.platforms.formatting import parse
from bot.store import outbox
from bot.store.outbox import OutboxItem
from bot.store.rate_limits import RateLimit
from memory import Message, Person
from memory.database.connection import Pool
from memory.models import speech
from memory.models.speech import Speaker, SpeechFailed
from memory.text import abridge

log = logging.getLogger(__name__)

_APOLOGIES = RateLimit(name="told that speech failed", allowance=1, window=timedelta(hours=1))


def is_wanted(person: Person, asked: Sequence[Message]) -> bool:
    is_heard = any(each.origin == "transcribed" for each in asked)
    return person.voice == "always" or (person.voice == "on" and is_heard)


async def deliver(
    pool: Pool, outlet: Outlet, speaker: Speaker | None, item: OutboxItem, now: datetime
) -> None:
    """Take the next step with a spoken item: make its sound, or send that."""
    content = item.content
    try:
        if not content.voice:
            if speaker is None or content.tried_at:  # a try that was broken off may have been paid for
                raise SpeechFailed("It was not made before a restart.")
            await outbox.add_sound(pool, item, await speaker.speak(await _in_plain_words(content.text)))
            return
        await outlet.send(replace(content, text=""))
    except (SpeechFailed, SendLater, Undeliverable) as error:
        if isinstance(error, SendLater) and error.seconds is not None:
            await outbox.retry_later(pool, item, error.seconds)
            return
        log.warning("A reply to %s:%s is not spoken. %s", outlet.name, content.address, error)
        if await _APOLOGIES.take(pool, outlet.name, content.address, now):
            await outbox.replace_with_error(pool, item, Translator(item.language)("speech.failed"))
            return
    await outbox.remove(pool, item)


async def _in_plain_words(markdown: str) -> str:
    styled = await asyncio.to_thread(parse, markdown)
    return abridge(styled.text, speech.LONGEST // 3)  # a token is three bytes
