"""What has been accepted and is not yet answered."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot.messages import File, Incoming
from bot.store.outbox import Recipient
from memory.archive import media
from memory.database.connection import Db
from memory.text import one_line, storable

TURNS = "turn"  # the channel on which workers hear of a person who is waiting

_LONGEST_BURST = 8  # pauses, after which messages are answered even if more keep coming
_ALBUM = 3  # times the pause, since files are slower to send
_LONGEST_FETCH = timedelta(minutes=10)  # since no process may be receiving from its platform
_FIRST_RETRY = timedelta(seconds=2)
_LONGEST_RETRY = timedelta(minutes=1)


@dataclass(frozen=True, kw_only=True)
class InboxItem:
    id: int
    person_id: int
    account_id: int | None  # the terminal has none
    platform: str
    address: str
    incoming_id: str
    message_id: int | None  # a message in the archive,
    private_id: int | None  # or one that is off the record,
    command: str | None  # or else a command
    file_kind: str | None  # of what came with it, until that has been read
    is_fetching: bool
    failures: int
    is_due: bool
    waited: float  # seconds

    @property
    def is_said(self) -> bool:
        return bool(self.message_id or self.private_id)

    @property
    def sender(self) -> Recipient:
        return Recipient(
            person_id=self.person_id, platform=self.platform, address=self.address, answers=self.incoming_id
        )


async def is_new(db: Db, incoming: Incoming) -> bool:
    """Write a receipt for a message, unless it has been here before."""
    return bool(
        await db.fetchval(
            "INSERT INTO receipts VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true",
            incoming.platform,
            incoming.id,
        )
    )


async def add(
    db: Db,
    incoming: Incoming,
    person_id: int,
    account_id: int | None,
    *,
    message_id: int | None = None,
    private_id: int | None = None,
    command: str | None = None,
) -> None:
    await db.execute(
        """
        WITH noted AS (
            UPDATE receipts SET message_id = $6, private_id = $7 WHERE (platform, incoming_id) = ($3, $5)
        )
        INSERT INTO inbox (
            person_id, account_id, platform, address, incoming_id, message_id, private_id, command,
            file_kind, file_name, file_reference
        )
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
        RETURNING CASE WHEN file_reference IS NOT NULL THEN pg_notify($12, id::text) END
        """,
        *(person_id, account_id, incoming.platform, incoming.address, incoming.id),
        *(message_id, private_id, command),
        *_file(incoming),
        channel(incoming.platform),
    )


async def wake(db: Db, person_id: int) -> None:
    """Have the workers look at a person's inbox, once the transaction commits."""
    await db.execute("SELECT pg_notify($1, $2)", TURNS, str(person_id))


def channel(platform: str) -> str:
    """Where the process that receives from a platform hears of files to fetch."""
    return f"inbox {platform}"


def _file(incoming: Incoming) -> tuple[str | None, str | None, str | None]:
    for file in incoming.attachments:
        if file.size > media.LARGEST:
            return "too_large", "", None
        return file.kind, one_line(storable(file.name), 200), file.reference or None
    return None, None, None


async def file_of(db: Db, item: InboxItem) -> File | None:
    row = await db.fetchrow("SELECT file_name, file FROM inbox WHERE id = $1 AND file IS NOT NULL", item.id)
    return File(*row) if row else None


async def note_document(db: Db, item: InboxItem, document_id: int) -> None:
    await db.execute(
        "UPDATE receipts SET document_id = $3 WHERE (platform, incoming_id) = ($1, $2)",
        *(item.platform, item.incoming_id, document_id),
    )


async def mark_read(db: Db, item: InboxItem) -> None:
    await db.execute(
        """
        UPDATE inbox SET (file_kind, file_name, file_reference, file) = (NULL, NULL, NULL, NULL)
        WHERE id = $1
        """,
        item.id,
    )


async def waiting(db: Db, person_id: int) -> list[InboxItem]:
    rows = await db.fetch(
        """
        SELECT id, person_id, account_id, platform, address, incoming_id, message_id, private_id, command,
            file_kind, file_reference IS NOT NULL AND arrived_at > now() - $2::interval AS is_fetching,
            failures, due_at <= now() AS is_due,
            date_part('epoch', now() - arrived_at) AS waited
        FROM inbox WHERE person_id = $1 ORDER BY id
        """,
        person_id,
        _LONGEST_FETCH,
    )
    return [InboxItem(**row) for row in rows]


def next_turn(queue: Sequence[InboxItem]) -> list[InboxItem]:
    """One command, or the messages that came in a row from one place and get one reply.

    Messages that were put off keep their order: a new one brings them all back, and only commands pass them.
    """
    messages_due = any(item.is_due for item in queue if not item.command)
    ready = [item for item in queue if (item.is_due if item.command else messages_due)]
    if not ready or ready[0].command:
        return [item for item in ready[:1] if not item.is_fetching]
    turn: list[InboxItem] = []
    for item in ready:
        is_elsewhere = (item.platform, item.address) != (ready[0].platform, ready[0].address)
        changes_record = item.is_said and any(
            bool(item.private_id) != bool(each.private_id) for each in turn if each.is_said
        )
        if item.command or is_elsewhere or changes_record:
            break
        turn.append(item)
    return [] if any(item.is_fetching for item in turn) else turn


async def after_burst(db: Db, person_id: int, pause: float) -> list[InboxItem]:
    """What is waiting, once the person has paused."""
    while (wait := _burst_left(queue := await waiting(db, person_id), pause)) > 0:  # noqa: ASYNC110
        await asyncio.sleep(wait)
    return queue


def _burst_left(queue: Sequence[InboxItem], pause: float) -> float:
    """Seconds to wait for more of the same thought. Whatever else comes after it ends the wait."""
    turn = next_turn(queue)
    if not turn or turn[0].command or turn[-1] != queue[-1] or turn[0].account_id is None:
        return 0
    pause *= _ALBUM if turn[-1].file_kind else 1
    return min(pause - turn[-1].waited, pause * _LONGEST_BURST - turn[0].waited)


async def finish(db: Db, turn: Sequence[InboxItem]) -> None:
    await db.execute("DELETE FROM inbox WHERE id = ANY($1)", [item.id for item in turn])


async def retry_later(db: Db, items: Sequence[InboxItem]) -> None:
    await db.execute(
        """
        UPDATE inbox
        SET failures = failures + 1, due_at = now() + least($2::interval * 2 ^ least(failures, 20), $3)
        WHERE id = ANY($1)
        """,
        [item.id for item in items],
        _FIRST_RETRY,
        _LONGEST_RETRY,
    )


async def people_due(db: Db) -> list[int]:
    return [row[0] for row in await db.fetch("SELECT DISTINCT person_id FROM inbox WHERE due_at <= now()")]


def message_ids(items: Sequence[InboxItem]) -> list[int]:
    return [item.message_id for item in items if item.message_id]


async def addresses(db: Db, platform: str) -> set[str]:
    """Every address on a platform that is waiting for an answer, whoever it belongs to."""
    rows = await db.fetch("SELECT DISTINCT address FROM inbox WHERE platform = $1", platform)
    return {row["address"] for row in rows}


async def people_with_private_messages(db: Db) -> list[int]:
    """Everyone who has an off-the-record message that is not yet answered."""
    rows = await db.fetch("SELECT person_id FROM inbox WHERE private_id IS NOT NULL")
    return [row["person_id"] for row in rows]
