"""What the model should know of a person's chat that is in no message."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.store.confirmations import ANSWER
from memory.database.connection import Db
from memory.database.query import Query, rows_as

_UNREAD_FOR = timedelta(minutes=30)


@dataclass(frozen=True, kw_only=True)
class Circumstance:
    kind: str  # "question", which awaits /confirm; "unread", for a file; or "attached", for a document
    detail: str  # the command, the notice, or the document's id
    address: str | None
    expires_at: datetime | None


async def note_unread_file(db: Db, person_id: int, notice: str, now: datetime) -> None:
    query = "INSERT INTO unread_files (person_id, notice, expires_at) VALUES ($1, $2, $3)"
    await db.execute(query, person_id, notice, now + _UNREAD_FOR)


def query(person_id: int) -> Query[list[Circumstance]]:
    return Query(
        f"""
        SELECT 'question' AS kind, action AS detail, address, expires_at
        FROM confirmations WHERE person_id = $1 AND action <> '{ANSWER}'
        UNION
        SELECT 'unread', notice, NULL, max(expires_at) FROM unread_files WHERE person_id = $1 GROUP BY notice
        UNION
        SELECT 'attached', document_id::text, address, NULL
        FROM inbox JOIN receipts USING (platform, incoming_id)
        WHERE person_id = $1 AND document_id IS NOT NULL
        """,
        person_id,
        read=rows_as(Circumstance),
    )
