"""What the server has recorded of each platform, for processes that are not connected to it."""

from datetime import datetime

from memory.database.connection import Db


async def note_connected(db: Db, platform: str, username: str, largest_file: int) -> None:
    await db.execute(
        """
        INSERT INTO platforms (platform, username, largest_file) VALUES ($1, $2, $3)
        ON CONFLICT (platform) DO UPDATE SET username = $2, largest_file = $3
        """,
        platform,
        username,
        largest_file,
    )


async def note_heard(db: Db, platform: str, now: datetime) -> None:
    await db.execute("UPDATE platforms SET heard_at = $2 WHERE platform = $1", platform, now)


async def username(db: Db, platform: str) -> str | None:
    """The bot's username, if it has ever connected there."""
    name: str | None = await db.fetchval("SELECT username FROM platforms WHERE platform = $1", platform)
    return name


async def largest_file(db: Db, platform: str) -> int | None:
    """The most bytes that the bot can send as a file, or None for the terminal."""
    size: int | None = await db.fetchval("SELECT largest_file FROM platforms WHERE platform = $1", platform)
    return size


async def last_heard(db: Db) -> dict[str, datetime | None]:
    """When each platform last answered a poll or a heartbeat."""
    rows = await db.fetch("SELECT platform, heard_at FROM platforms ORDER BY platform")
    return {row["platform"]: row["heard_at"] for row in rows}
