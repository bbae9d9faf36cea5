"""Commands that are waiting for /confirm, or for an answer in words. Each chat has at most one."""

from datetime import datetime, timedelta

from bot.store.outbox import Recipient
from memory.database.connection import Db
from memory.database.query import Query, first

MINUTES = 10
ANSWER = "answer"  # stored in place of a command's name; the argument is then the unfinished command


_IS_OPEN = "(platform, address, person_id) = ($1, $2, $3) AND expires_at > $4"


async def put(db: Db, chat: Recipient, command: str, argument: str, now: datetime) -> str:
    """Store a command for a chat, in place of any that was waiting there, and return its key."""
    key: str = await db.fetchval(
        """
        INSERT INTO confirmations (platform, address, person_id, action, argument, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (platform, address)
        DO UPDATE SET person_id = $3, action = $4, argument = $5, expires_at = $6, key = DEFAULT
        RETURNING key
        """,
        chat.platform,
        chat.address,
        chat.person_id,
        command,
        argument,
        now + timedelta(minutes=MINUTES),
    )
    return key


async def get(db: Db, chat: Recipient, now: datetime) -> tuple[str, str] | None:
    """The command and argument that wait in a chat, unless they have expired."""
    query = f"SELECT action, argument FROM confirmations WHERE {_IS_OPEN}"
    row = await db.fetchrow(query, chat.platform, chat.address, chat.person_id, now)
    return (row["action"], row["argument"]) if row else None


async def take(db: Db, chat: Recipient, now: datetime, key: str | None = None) -> tuple[str, str] | None:
    """The same, and remove them. With a key, only if they are that question and not a later one."""
    query = (
        f"DELETE FROM confirmations WHERE {_IS_OPEN} AND key = coalesce($5, key) RETURNING action, argument"
    )
    row = await db.fetchrow(query, chat.platform, chat.address, chat.person_id, now, key)
    return (row["action"], row["argument"]) if row else None


def unfinished_query(chat: Recipient, now: datetime) -> Query[str | None]:
    """The command that the chat's next message may complete."""
    return Query(
        f"SELECT argument FROM confirmations WHERE {_IS_OPEN} AND action = '{ANSWER}'",
        chat.platform,
        chat.address,
        chat.person_id,
        now,
        read=first("argument"),
    )


async def clear(db: Db, person_id: int) -> None:
    await db.execute("DELETE FROM confirmations WHERE person_id = $1", person_id)
