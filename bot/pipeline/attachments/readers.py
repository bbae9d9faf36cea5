"""Choosing a file's reader, and committing what it read."""

import logging
from collections.abc import Awaitable, Callable, Sequence

from bot.commands.base import Request
from bot.messages import File
from bot.pipeline.attachments import chat_export, document, photo, voice
from bot.pipeline.attachments.base import Outcome, message_of
from bot.platforms.base import Typing
from bot.store import inbox, outbox, situation
from bot.store.inbox import InboxItem
from memory import Message, archive
from memory.archive import media, private
from memory.database.connection import TRANSIENT_ERRORS, Connection
from memory.database.leases import LeaseLost
from memory.models.chat import ModelFailed

log = logging.getLogger(__name__)

Reader = Callable[[Request, File], Awaitable[Outcome | None]]
"""Reads one kind of file, and returns None for any other."""

READERS: dict[str, Sequence[Reader]] = {
    "voice": [voice.read],
    "photo": [photo.read],
    "document": [chat_export.read, document.read],
}
_PROBLEMS = ("video", "unreadable", "too_large", "unserved")  # kinds that come with no file


async def read(
    turn: Sequence[InboxItem], request_for: Callable[[InboxItem], Request], typing: Typing
) -> None:
    """Read each file in a turn, in its own transaction. Whatever is left to answer stays in the inbox."""
    sent_notices: set[str] = set()
    for item in [each for each in turn if each.file_kind]:
        try:
            async with request_for(item) as request, typing(item.platform, item.address):
                file = await inbox.file_of(request.pool, item)
                await _commit(request, file, await _run_readers(request, file), sent_notices)
        except (LeaseLost, ModelFailed, *TRANSIENT_ERRORS):
            raise
        except Exception:  # one file must not cost the other messages their answer
            log.exception("A file could not be read.")
            async with request_for(item) as request:
                await _commit(request, None, Outcome(notice=request.say("notice.crashed")), sent_notices)


async def _commit(request: Request, file: File | None, outcome: Outcome, sent_notices: set[str]) -> None:
    """Store what was read, and queue the notice. An item with no text to answer leaves the inbox."""
    db, item = await request.transaction(), request.item
    message = await message_of(db, item)
    has_words = bool(message or item.command)
    if message and message.text.partition("\n")[0] in media.PLACEHOLDERS.values():
        has_words = bool(outcome.first_line or media.caption(message.text))
        if file:
            await _update_message(db, item, message, file, outcome)
    if has_words:
        await inbox.mark_read(db, item)
    else:
        await inbox.finish(db, [item])
    if outcome.notice and outcome.notice not in sent_notices:  # once for an album
        sent_notices.add(outcome.notice)
        await outbox.add(db, item.sender, outcome.notice, choices=request.choices)
        if not outcome.first_line and not outcome.is_kept:
            await situation.note_unread_file(db, item.person_id, outcome.notice, request.now)


async def _update_message(
    db: Connection, item: InboxItem, message: Message, file: File, outcome: Outcome
) -> None:
    """Put the transcript or description in place of the message's placeholder, and store the file."""
    text = media.with_caption(outcome.first_line, media.caption(message.text)) if outcome.first_line else None
    if text and item.private_id:
        await private.revise(db, item.person_id, item.private_id, text)
    elif text:
        await archive.edit(db, item.person_id, message, text, None)
    if outcome.extension and item.message_id:
        await media.store(db, item.person_id, item.message_id, outcome.extension, file.content)


async def _run_readers(request: Request, file: File | None) -> Outcome:
    kind = request.item.file_kind or ""
    for reader in READERS.get(kind, ()):
        if file and (outcome := await reader(request, file)):
            return outcome
    problem = "unknown" if file else kind if kind in _PROBLEMS else "lost"
    return Outcome(notice=request.say(f"file.{problem}", megabytes=media.LARGEST // 2**20))
