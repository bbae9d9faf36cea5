"""What still gives a value as true, once a change has made it untrue."""

from collections.abc import Collection

from memory import lessons
from memory.archive import summaries, threads
from memory.database.connection import Db
from memory.lessons import Lesson
from memory.text.words import Words


async def true_values(db: Db, person_id: int) -> set[str]:
    rows = await db.fetch(
        """
        SELECT value FROM claims WHERE person_id = $1 AND ending IS NULL
        UNION SELECT name FROM entities WHERE person_id = $1 AND key IN (
            SELECT subject_key FROM claims WHERE person_id = $1 AND ending IS NULL
        )
        """,
        person_id,
    )
    return {row[0] for row in rows}


async def in_lessons(db: Db, person_id: int, untrue: Collection[Words]) -> list[Lesson]:
    """Those that state a fact. A rule of behaviour still stands, and a prompt marks the old value in it."""
    return [
        each
        for each in await lessons.in_force(db, person_id)
        if not each.is_instruction and any(words.are_in(each.rule) for words in untrue)
    ]


async def clear_summaries(db: Db, person_id: int, untrue: Collection[Words]) -> None:
    """They are written again at night, by a model that is told of the correction."""
    query = "SELECT id, title, summary FROM threads WHERE person_id = $1 AND summary IS NOT NULL"
    rows = await db.fetch(query, person_id) if untrue else []
    stale = [row["id"] for row in rows if any(words.are_in(row["title"], row["summary"]) for words in untrue)]
    await threads.clear_summaries(db, person_id, stale)
    rows = await db.fetch("SELECT key, text FROM overviews WHERE person_id = $1", person_id) if untrue else []
    keys = [row["key"] for row in rows if any(words.are_in(row["text"]) for words in untrue)]
    await summaries.drop_overviews(db, person_id, stale, keys)
