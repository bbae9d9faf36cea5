"""The photos and voice notes that messages stand for. They are in the database, and go with their message."""

from memory.database.connection import Db

LARGEST = 20 * 2**20  # bytes; Telegram gives a bot no more


async def keep(db: Db, person_id: int, message_id: int, extension: str, content: bytes) -> None:
    await db.execute(
        "INSERT INTO media VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        *(message_id, person_id, extension, content),
    )
