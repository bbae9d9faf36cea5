"""A message that its writer has edited or deleted. Memory follows it, and no new reply is made."""

from datetime import datetime

from bot.messages import Incoming
from bot.store import codes, inbox
from memory import archive
from memory.archive import media, private
from memory.database import leases
from memory.database.connection import Connection
from memory.learning.writeback import backlog
from memory.lifecycle import forgetting
from memory.lifecycle.forgetting import tombstones
from memory.text import storable

_MOST_PARTS = 11


def part_id(incoming_id: str, number: int) -> str:
    """Make the id of a message's second file, or of one after it."""
    return f"{incoming_id} part {number}"


async def apply(db: Connection, incoming: Incoming, now: datetime) -> None:
    """Edit or erase the stored message. Only an accepted one has a receipt, so no stranger gets in."""
    text, revised = storable(incoming.text[: archive.TEXT_LIMIT]), incoming.revises or ""
    ids = [revised, *(part_id(revised, number) for number in range(2, _MOST_PARTS + 1) if not text)]
    if not text:
        await _withdraw_files(db, incoming.platform, ids)
    originals = await db.fetch(
        """
        SELECT message_id, private_id, coalesce(messages.person_id, private_messages.person_id) AS person_id
        FROM receipts LEFT JOIN messages ON messages.id = message_id
            LEFT JOIN private_messages ON private_messages.id = private_id
        WHERE receipts.platform = $1 AND incoming_id = ANY($2) AND num_nonnulls(message_id, private_id) = 1
            AND (SELECT attached FROM accounts WHERE id = account_id) IS NOT FALSE
        """,
        incoming.platform,
        ids,
    )
    if not originals or codes.as_command(text) or not await inbox.is_new(db, incoming):
        return
    for message_id, private_id, person_id in originals:
        if private_id:
            await leases.revoke(db, person_id)
            await private.revise(db, person_id, private_id, text or None)
        elif text:
            await _edit(db, person_id, message_id, text, now)
        else:
            await forgetting.retract(db, person_id, message_id, erase=True)
        await inbox.wake(db, person_id)  # a reply that was being written has been called off


async def _edit(db: Connection, person_id: int, message_id: int, text: str, now: datetime) -> None:
    for message in await archive.fetch(db, person_id, [message_id]):
        text = media.recaptioned(message, text)
        if text != message.text and not await tombstones.was_cut(db, person_id, message):
            await forgetting.retract(db, person_id, message_id, erase=False)
            await archive.edit(db, person_id, message, text, now)
            await backlog.enqueue(db, person_id, [message_id])


async def _withdraw_files(db: Connection, platform: str, ids: list[str]) -> None:
    """Delete the files of deleted messages, whether they are waiting, or are uploads or documents by now."""
    theirs = "platform = $1 AND incoming_id = ANY($2)"
    for [person_id] in await db.fetch(
        f"SELECT person_id FROM inbox WHERE {theirs} AND file_kind IS NOT NULL", platform, ids
    ):
        await leases.revoke(db, person_id, "turn")
        await inbox.wake(db, person_id)
    await db.execute(f"DELETE FROM inbox WHERE {theirs} AND file_kind IS NOT NULL", platform, ids)
    await db.execute(f"DELETE FROM uploads WHERE {theirs}", platform, ids)
    await db.execute(
        f"DELETE FROM documents WHERE id IN (SELECT document_id FROM receipts WHERE {theirs})", platform, ids
    )
