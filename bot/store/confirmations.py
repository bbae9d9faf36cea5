"""Commands that are waiting for /confirm. Each chat has at most one."""

from datetime import datetime

from bot.store.inbox import InboxItem
from memory.database.connection import Db


async def put(
    db: Db, person_id: int, item: InboxItem, command: str, argument: str, expires_at: datetime
) -> None:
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
        person_id,
        command,
        argument,
        expires_at,
    )


async def take(db: Db, person_id: int, item: InboxItem, now: datetime) -> tuple[str, str] | None:
    """Remove and return the command and argument that wait in `item`'s chat, unless they have expired."""
    row = await db.fetchrow(
        """
        DELETE FROM confirmations WHERE (platform, address, person_id) = ($1, $2, $3) AND expires_at > $4
        RETURNING action, argument
        """,
        item.platform,
        item.address,
        person_id,
        now,
    )
    return (row["action"], row["argument"]) if row else None


async def clear(db: Db, person_id: int) -> None:
    await db.execute("DELETE FROM confirmations WHERE person_id = $1", person_id)
