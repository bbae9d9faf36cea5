"""Accounts on the platforms, each attached to one person."""

from dataclasses import dataclass

from bot.platforms.base import Incoming
from memory.database.connection import Connection, Db
from memory.text import one_line, storable

_COLUMNS = "id, person_id, platform, sender, name, address"


@dataclass(frozen=True, kw_only=True)
class Account:
    id: int
    person_id: int
    platform: str
    sender: str  # its id on the platform
    name: str
    address: str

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


async def was_ever_attached(db: Db, platform: str, sender: str) -> bool:
    return bool(
        await db.fetchval("SELECT true FROM accounts WHERE platform = $1 AND sender = $2", platform, sender)
    )


async def attach(db: Db, person_id: int, incoming: Incoming) -> Account:
    [row] = await db.fetch(
        f"""
        INSERT INTO accounts (person_id, platform, sender, name, address) VALUES ($1, $2, $3, $4, $5)
        RETURNING {_COLUMNS}
        """,
        person_id,
        incoming.platform,
        incoming.sender,
        one_line(storable(incoming.sender_name), 64),
        incoming.address,
    )
    return Account(**row)


async def move(db: Connection, account: Account, person_id: int) -> None:
    """Give an account that has no history to another person, with the commands that it has waiting."""
    await db.execute("UPDATE accounts SET person_id = $2 WHERE id = $1", account.id, person_id)
    await db.execute("UPDATE inbox SET person_id = $2 WHERE account_id = $1", account.id, person_id)


async def detach(db: Connection, account: Account) -> None:
    """Shut an account out. The memory stays with its person."""
    await db.execute("UPDATE accounts SET attached = false WHERE id = $1", account.id)
    # Whoever holds the account may have asked for a code, or be waiting for an answer from the memory.
    await db.execute("DELETE FROM link_codes WHERE person_id = $1", account.person_id)
    await db.execute("DELETE FROM inbox WHERE account_id = $1", account.id)
