"""What has been accepted and is not yet answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot.messages import File, Incoming
from bot.store.outbox import Recipient
from memory import Message
from memory.archive import media, messages
from memory.database import waits
from memory.database.connection import Db
from memory.database.query import Query, rows_as
from memory.text import one_line, storable

TURNS = "turn"  # the channel on which workers hear of a person who is waiting

_LONGEST_FETCH = timedelta(minutes=10)  # since no process may be receiving from its platform
_FIRST_RETRY = timedelta(seconds=2)
_LONGEST_RETRY = timedelta(minutes=1)
_IS_DUE = waits.is_over("due_at", f"CASE failures WHEN 0 THEN interval '0' ELSE '{_LONGEST_RETRY}' END")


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
    command: str | None  # or a command,
    routine_id: int | None  # or else a routine whose time has come
    is_again: bool  # it has had its turn before
    is_private: bool  # it arrived while the person was off the record, whatever they are by now
    file_kind: str | None  # of what came with it, until that has been read
    is_fetching: bool
    failures: int
    is_due: bool
    waited: float  # seconds

    @property
    def is_message(self) -> bool:
        return bool(self.message_id or self.private_id)

    @property
    def is_alone(self) -> bool:
        """Whether it shares its turn with no other."""
        return bool(self.command or self.routine_id)

    @property
    def sender(self) -> Recipient:
        return Recipient(
            person_id=self.person_id, platform=self.platform, address=self.address, answers=self.incoming_id
        )


async def is_new(db: Db, incoming: Incoming) -> bool:
    return await is_new_query(incoming).run(db)


def is_new_query(incoming: Incoming) -> Query[bool]:
    """Write a receipt for a message, and say whether it had none."""
    return Query(
        "INSERT INTO receipts (platform, incoming_id) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true",
        incoming.platform,
        incoming.id,
        read=bool,
    )


async def replied_to(db: Db, person_id: int, incoming: Incoming) -> int | None:
    """The person's own archived message that this one replies to."""
    found: int | None = await db.fetchval(
        """
        SELECT message_id FROM receipts JOIN messages ON id = message_id
        WHERE (receipts.platform, incoming_id, person_id) = ($2, $3, $1)
        """,
        person_id,
        incoming.platform,
        incoming.replies_to,
    )
    return found


async def add(
    db: Db,
    incoming: Incoming,
    person_id: int,
    account_id: int | None,
    *,
    is_private: bool,
    message_id: int | None = None,
    private_id: int | None = None,
    command: str | None = None,
) -> None:
    """Queue a message or a command, and wake whoever must fetch its file or answer it.

    No worker is woken for the terminal, which has no account and runs its own turns.
    """
    await db.execute(
        """
        WITH receipt AS (
            UPDATE receipts SET message_id = $6, private_id = $7 WHERE (platform, incoming_id) = ($3, $5)
        )
        INSERT INTO inbox (
            person_id, account_id, platform, address, incoming_id, message_id, private_id, command,
            file_kind, file_name, file_reference, is_private
        )
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $14)
        RETURNING CASE WHEN file_reference IS NOT NULL THEN pg_notify($12, person_id::text) END,
            CASE WHEN account_id IS NOT NULL THEN pg_notify($13, person_id::text) END
        """,
        person_id,
        account_id,
        incoming.platform,
        incoming.address,
        incoming.id,
        message_id,
        private_id,
        command,
        *_file(incoming),
        channel(incoming.platform),
        TURNS,
        is_private,
    )


async def add_again(db: Db, asking: InboxItem, ids: Sequence[int]) -> None:
    """Queue messages once more, to be answered where `asking` came from, and as privately."""
    await db.execute(
        f"""
        INSERT INTO inbox (
            person_id, account_id, platform, address, incoming_id, is_private, is_again,
            {"private_id" if asking.is_private else "message_id"}
        )
        SELECT $1, $2, $3, $4, $5, $6, true, unnest($7::bigint[])
        """,
        asking.person_id,
        asking.account_id,
        asking.platform,
        asking.address,
        asking.incoming_id,
        asking.is_private,
        ids,
    )


async def add_routine(db: Db, to: Recipient, routine_id: int) -> None:
    """Queue a routine's turn, unless its last one is still waiting. The sweep finds it."""
    await db.execute(
        """
        INSERT INTO inbox (person_id, platform, address, incoming_id, routine_id)
        SELECT $1, $2, $3, 'routine', $4
        WHERE NOT EXISTS (SELECT FROM inbox WHERE person_id = $1 AND routine_id = $4)
        """,
        to.person_id,
        to.platform,
        to.address,
        routine_id,
    )


async def wake(db: Db, person_id: int) -> None:
    """Have the workers look at a person's inbox, once the transaction commits."""
    await db.execute("SELECT pg_notify($1, $2)", TURNS, str(person_id))


def channel(platform: str) -> str:
    """Where the process that receives from a platform hears of a person with files to fetch."""
    return f"inbox {platform}"


def _file(incoming: Incoming) -> tuple[str | None, str | None, str | None]:
    for file in incoming.attachments:
        if file.size > media.LARGEST:
            return "too_large", "", None
        return file.kind, one_line(storable(file.name), 200), file.reference or None
    return None, None, None


async def file_of(db: Db, item: InboxItem) -> File | None:
    row = await db.fetchrow(
        "SELECT file_name, file FROM inbox WHERE person_id = $1 AND id = $2 AND file IS NOT NULL",
        item.person_id,
        item.id,
    )
    return File(*row) if row else None


async def note_document(db: Db, item: InboxItem, document_id: int) -> None:
    await db.execute(
        "UPDATE receipts SET document_id = $3 WHERE (platform, incoming_id) = ($1, $2)",
        item.platform,
        item.incoming_id,
        document_id,
    )


async def mark_read(db: Db, item: InboxItem) -> None:
    await db.execute(
        """
        UPDATE inbox SET (file_kind, file_name, file_reference, file) = (NULL, NULL, NULL, NULL)
        WHERE person_id = $1 AND id = $2
        """,
        item.person_id,
        item.id,
    )


async def waiting(db: Db, person_id: int) -> list[InboxItem]:
    return await waiting_query(person_id).run(db)


def waiting_query(person_id: int) -> Query[list[InboxItem]]:
    """Everything in a person's inbox, oldest first."""
    return Query(
        f"""
        SELECT id, person_id, account_id, platform, address, incoming_id, message_id, private_id, command,
            routine_id, is_again, file_kind,
            file_reference IS NOT NULL AND arrived_at > now() - $2::interval AS is_fetching,
            failures, {_IS_DUE} AS is_due, is_private,
            abs(date_part('epoch', now() - arrived_at)) AS waited  -- the clock may have gone back
        FROM inbox WHERE person_id = $1 ORDER BY id
        """,
        person_id,
        _LONGEST_FETCH,
        read=rows_as(InboxItem),
    )


def messages_query(person_id: int) -> Query[list[Message]]:
    """The archived messages that are in a person's inbox, oldest first."""
    # The "+ 0" has Postgres look them up by id, rather than read all of the person's messages.
    return Query(
        f"""
        SELECT {messages.COLUMNS} FROM messages
        WHERE person_id + 0 = $1::bigint
            AND id = ANY(ARRAY(SELECT message_id FROM inbox WHERE person_id = $1))
        ORDER BY at, id
        """,
        person_id,
        read=rows_as(Message),
    )


async def finish(db: Db, items: Sequence[InboxItem]) -> None:
    await finish_query(items).run(db)


def finish_query(items: Sequence[InboxItem]) -> Query[int]:
    """Take some of one person's items out of the inbox, and count those that were still there."""
    return Query(
        "DELETE FROM inbox WHERE person_id = $1 AND id = ANY($2) RETURNING id",
        items[0].person_id,
        [item.id for item in items],
        read=len,
    )


async def retry_later(db: Db, person_id: int, items: Sequence[InboxItem]) -> None:
    """Count a failure, and put the items off by a wait that doubles."""
    await db.execute(
        """
        UPDATE inbox
        SET failures = failures + 1, due_at = now() + least($3::interval * 2 ^ least(failures, 20), $4)
        WHERE person_id = $1 AND id = ANY($2)
        """,
        person_id,
        [item.id for item in items],
        _FIRST_RETRY,
        _LONGEST_RETRY,
    )


async def discard(db: Db, platform: str, address: str) -> list[tuple[int, int | None]]:
    """Drop everything that is unanswered at an address. Returns each item's person and archived message."""
    rows = await db.fetch(
        "DELETE FROM inbox WHERE platform = $1 AND address = $2 RETURNING person_id, message_id",
        platform,
        address,
    )
    return [(row["person_id"], row["message_id"]) for row in rows]


async def has_failures(db: Db) -> bool:
    """Whether anybody's message is waiting for another try."""
    return bool(await db.fetchval("SELECT true FROM inbox WHERE failures > 0 LIMIT 1"))


async def count_stuck(db: Db, overdue: timedelta) -> int:
    """How many messages from a platform have failed to get their answer, or have waited too long for it."""
    query = """
        SELECT count(*) FROM inbox
        WHERE platform <> 'terminal' AND (failures > 0 OR arrived_at < now() - $1::interval)
    """
    return await db.fetchval(query, overdue) or 0


async def people_due(db: Db) -> list[int]:
    return [row[0] for row in await db.fetch(f"SELECT DISTINCT person_id FROM inbox WHERE {_IS_DUE}")]


def message_ids(items: Sequence[InboxItem]) -> list[int]:
    return [item.message_id for item in items if item.message_id]


def unlearned_ids(items: Sequence[InboxItem]) -> list[int]:
    return message_ids([item for item in items if not item.is_again])


async def addresses(db: Db, platform: str) -> set[str]:
    """Every address on a platform that is waiting for an answer, whoever it belongs to."""
    rows = await db.fetch("SELECT DISTINCT address FROM inbox WHERE platform = $1", platform)
    return {row["address"] for row in rows}


async def people_with_private_messages(db: Db) -> list[int]:
    """Everyone who has an off-the-record message that is not yet answered."""
    rows = await db.fetch("SELECT person_id FROM inbox WHERE is_private")
    return [row["person_id"] for row in rows]
