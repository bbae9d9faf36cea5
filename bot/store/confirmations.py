"""Commands that are waiting for /confirm. Each chat has at most one."""

from datetime import datetime, timedelta

from bot.store.inbox import InboxItem
from memory.database.connection import Db

MINUTES = 10


async def put(db: Db, item: InboxItem, command: str, argument: str, now: datetime) -> None:
    """Store a command for the chat that `item` came from, in place of any that was waiting there."""
    await db.execute(
        """
        INSERT INTO confirmations (platform, address, person_id, action, argument, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (platform, address)
        DO UPDATE SET person_id = $3, action = $4, argument = $5, expires_at = $6
        """,
        item.platform,
        item.address,
        item.person_id,
        command,
        argument,
        now + timedelta(minutes=MINUTES),
    )


async def get(db: Db, item: InboxItem, now: datetime) -> tuple[str, str] | None:
    """The command and argument that wait in `item`'s chat, unless they have expired."""
    return await _waiting(db, "SELECT action, argument FROM confirmations WHERE {}", item, now)


async def take(db: Db, item: InboxItem, now: datetime) -> tuple[str, str] | None:
    """The same, and remove them."""
    return await _waiting(db, "DELETE FROM confirmations WHERE {} RETURNING action, argument", item, now)


async def _waiting(db: Db, query: str, item: InboxItem, now: datetime) -> tuple[str, str] | None:
    query = query.format("(platform, address, person_id) = ($1, $2, $3) AND expires_at > $4")
    row = await db.fetchrow(query, item.platform, item.address, item.person_id, now)
    return (row["action"], row["argument"]) if row else None


async def clear(db: Db, person_id: int) -> None:
    await db.execute("DELETE FROM confirmations WHERE person_id = $1", person_id)
