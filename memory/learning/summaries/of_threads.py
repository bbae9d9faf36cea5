"""A title and a summary for each finished thread."""

from memory.archive import threads
from memory.archive.threads import SILENCE
from memory.database.leases import Lease
from memory.learning.summaries import writing
from memory.learning.summaries.writing import FEWEST_MESSAGES, LINE, MOST_MESSAGES, SUMMARISED, Line
from memory.models.answers import InvalidAnswer
from memory.usage import BackgroundModel

_ATTEMPTS = 3


async def due(background: BackgroundModel, person_id: int, limit: int | None) -> list[int]:
    """The newest first."""
    rows = await background.pool.fetch(
        f"""
        SELECT id FROM threads thread
        WHERE person_id = $1 AND ended_at < $2 AND summarised_until IS DISTINCT FROM ended_at
            AND summary_failures < {_ATTEMPTS} AND EXISTS (
                SELECT FROM messages WHERE thread_id = thread.id AND {SUMMARISED} OFFSET {FEWEST_MESSAGES - 1}
            )
        ORDER BY ended_at DESC LIMIT $3
        """,
        person_id,
        background.clock() - SILENCE,
        limit,
    )
    return [row["id"] for row in rows]


async def summarise(lease: Lease, background: BackgroundModel, thread_id: int) -> bool:
    """An imported thread keeps the title that it came with."""
    which = lease.person_id, thread_id
    thread = await lease.pool.fetchrow(
        """
        SELECT ended_at, CASE WHEN import_key IS NOT NULL THEN title END AS title FROM threads
        WHERE (person_id, id) = ($1, $2)
        """,
        *which,
    )
    rows = await lease.pool.fetch(
        f"""
        SELECT {LINE} FROM messages WHERE (person_id, thread_id) = ($1, $2) AND {SUMMARISED}
        ORDER BY role DESC, words DESC LIMIT {MOST_MESSAGES}
        """,
        *which,
    )
    try:
        lines = [Line(**row) for row in sorted(rows, key=lambda row: row["message_id"])]
        written = await writing.summary(background, lease.person_id, lines, writing.THREAD_TOKENS)
    except InvalidAnswer:
        query = "UPDATE threads SET summary_failures = summary_failures + 1 WHERE (person_id, id) = ($1, $2)"
        await lease.pool.execute(query, *which)
        return False
    assert thread  # it had messages
    title = thread["title"] or written.title
    async with lease.transaction() as db:
        await threads.summarise(db, *which, title, written.summary, thread["ended_at"])
    return True
