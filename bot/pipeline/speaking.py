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


async def make_sounds(
    pool: Pool, platform: str, speaker: Speaker | None, address: str, now: datetime
) -> None:
    while item := await outbox.claim_unspoken(pool, platform, address):
        try:
            if speaker is None or item["failures"]:  # a try that was broken off may have been paid for
                raise SpeechFailed("It was not made before a restart.")
            sound = await speaker.speak(await _in_plain_words(item["text"]))
        except SpeechFailed as error:
            await _give_up(pool, platform, address, item["id"], item["language"], error, now)
        else:
            await outbox.add_sound(pool, platform, item["id"], sound)


async def send(pool: Pool, outlet: Outlet, item: OutboxItem, now: datetime) -> None:
    try:
        await outlet.send(replace(item.content, text=""))
    except (SendLater, Undeliverable) as error:
        if isinstance(error, SendLater) and error.seconds is not None:
            await outbox.retry_later(pool, item, error.seconds)
        else:
            await _give_up(pool, outlet.name, item.content.address, item.id, item.language, error, now)
    else:
        await outbox.remove(pool, item.id)


async def _give_up(
    pool: Pool,
    platform: str,
    address: str,
    item_id: int,
    language: str | None,
    error: Exception,
    now: datetime,
) -> None:
    log.warning("A reply to %s:%s is not spoken. %s", platform, address, error)
    if await _APOLOGIES.take(pool, platform, address, now):
        await outbox.replace_with_error(pool, item_id, Translator(language)("speech.failed"))
    else:
        await outbox.remove(pool, item_id)


async def _in_plain_words(markdown: str) -> str:
    styled = await asyncio.to_thread(parse, markdown)
    return abridge(styled.text, speech.LONGEST // 3)  # a token is three bytes
