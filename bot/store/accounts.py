"""Accounts on the platforms, each attached to one person."""

from dataclasses import dataclass

from bot.messages import Incoming, chat_and_topic
from memory.database.connection import Connection, Db
from memory.text import one_line, storable

_COLUMNS = "id, person_id, platform, sender, name, address, is_blocking"


@dataclass(frozen=True, kw_only=True)
class Account:
    id: int
    person_id: int
    platform: str
    sender: str  # its id on the platform
    name: str
    address: str  # of its chat, outside any topic
    is_blocking: bool  # the platform refuses what we send it

    @property
    def handle(self) -> str:
        return f"{self.platform}:{self.sender}"


async def find(db: Db, platform: str, sender: str) -> Account | None:
    row = await db.fetchrow(
        f"SELECT {_COLUMNS} FROM accounts WHERE attached AND platform = $1 AND sender = $2", platform, sender
    )
    return Account(**row) if row else None


async def of_person(db: Db, person_id: int) -> list[Account]:
    rows = await db.fetch(
        f"SELECT {_COLUMNS} FROM accounts WHERE attached AND person_id = $1 ORDER BY id", person_id
    )
    return [Account(**row) for row in rows]


async def by_recency(
    db: Db, *, platform: str | None = None, owners: bool = False, person_id: int | None = None
) -> list[Account]:
    """Attached accounts, the last used first."""
    rows = await db.fetch(
        f"""
        SELECT {_COLUMNS} FROM accounts WHERE attached AND platform = coalesce($1, platform)
            AND (NOT $2 OR (SELECT is_owner FROM people WHERE id = person_id))
            AND person_id = coalesce($3, person_id)
        ORDER BY last_at DESC NULLS LAST
        """,
        platform,
        owners,
        person_id,
    )
    return [Account(**row) for row in rows]


async def note_activity(db: Db, incoming: Incoming) -> Account | None:
    """Record that a message came from an attached account, and return that account, if there is one."""
    # The person is locked before the account, as a merge does it, so that the two cannot deadlock.
    row = await db.fetchrow(
        f"""
        UPDATE accounts SET (last_incoming_id, last_at, is_blocking) = ($3, $4, false)
        WHERE attached AND platform = $1 AND sender = $2
            AND person_id = (SELECT id FROM people WHERE id = person_id FOR KEY SHARE)
        RETURNING {_COLUMNS}
        """,
        incoming.platform,
        incoming.sender,
        incoming.id,
        incoming.at,
    )
    return Account(**row) if row else None


async def note_blocking(db: Db, platform: str, address: str) -> None:
    chat, _ = chat_and_topic(address)
    await db.execute(
        "UPDATE accounts SET is_blocking = true WHERE (platform, address) = ($1, $2)", platform, chat
    )


async def was_ever_attached(db: Db, platform: str, sender: str) -> bool:
    return bool(
        await db.fetchval("SELECT true FROM accounts WHERE platform = $1 AND sender = $2", platform, sender)
    )


async def attach(db: Db, person_id: int, incoming: Incoming) -> Account:
    [row] = await db.fetch(
        f"""
        INSERT INTO accounts (person_id, platform, sender, name, address, last_at)
        VALUES ($1, $2, $3, $4, $5, $6)
        RETURNING {_COLUMNS}
        """,
        person_id,
        incoming.platform,
        incoming.sender,
        one_line(storable(incoming.sender_name), 64),
        chat_and_topic(incoming.address)[0],
        incoming.at,
    )
    return Account(**row)


async def move(db: Connection, account: Account, person_id: int) -> None:
    """Give an account that has no history to another person, with the commands that it has waiting."""
    await db.execute("UPDATE accounts SET person_id = $2 WHERE id = $1", account.id, person_id)
    await db.execute("UPDATE inbox SET person_id = $2 WHERE account_id = $1", account.id, person_id)


async def detach(db: Connection, account: Account) -> None:
    """Shut an account out. The memory stays with its person."""
    await db.execute("UPDATE accounts SET attached = false WHERE id = $1", account.id)
    # Whoever holds the account may have a code or a session, or be waiting for an answer from the memory.
    for table in ("link_codes", "web_keys"):
        await db.execute(f"DELETE FROM {table} WHERE person_id = $1", account.person_id)
    await db.execute("DELETE FROM inbox WHERE account_id = $1", account.id)
