"""Fetching a message's files before it is stored, since their links expire and a worker may have no token."""

import asyncio
import logging
from dataclasses import replace

from bot.access import accounts
from bot.app import App
from bot.platforms.base import Attachment, Incoming, Platform, Unreachable
from memory import media

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
_PATIENCE_SECONDS = 30  # for each file; the platform's other messages may be waiting
_ATTEMPTS = 3


async def fetched(app: App, platform: Platform, incoming: Incoming) -> Incoming:
    if not incoming.attachments or incoming.revises:
        return incoming
    sender = incoming.platform, incoming.sender
    if sender not in app.settings.allow and not await accounts.find(app.pool, *sender):
        return incoming  # nothing of a stranger's is fetched
    return replace(
        incoming, attachments=tuple([await _fetch(platform, each) for each in incoming.attachments])
    )


async def _fetch(platform: Platform, attachment: Attachment) -> Attachment:
    if attachment.kind == "other":
        return attachment
    if attachment.size > media.LARGEST:
        return replace(attachment, kind="too_large")
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            content = await _download(platform, attachment)
    except (Unreachable, TimeoutError) as error:
        log.warning("%s", str(error) or "A file took too long to fetch.")
        return replace(attachment, kind="lost")
    return (
        replace(attachment, content=content)
        if len(content) <= media.LARGEST
        else replace(attachment, kind="too_large")
    )


async def _download(platform: Platform, attachment: Attachment) -> bytes:
    for _ in range(_ATTEMPTS - 1):
        try:
            return await platform.download(attachment)
        except Unreachable:
            await asyncio.sleep(RETRY_SECONDS)
    return await platform.download(attachment)
