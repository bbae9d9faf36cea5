"""What forgetting some words would erase."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import itemgetter

from asyncpg import Record

from memory.database.connection import Connection, Db
from memory.lifecycle.forgetting import tombstones
from memory.lifecycle.forgetting.words import Words

_PERSONA = "(SELECT id AS person_id, unnest(ARRAY[companion_name, manner]) AS text FROM people) persona"
_OTHERS = (
    *((table, "text") for table in (*tombstones.UNDATED, _PERSONA)),
    ("projects", "name"),
    ("documents", "name"),
)


@dataclass(frozen=True, kw_only=True)
class ForgetPlan:
    """What would go."""

    matching: list[int]  # messages, newest first
    replies: list[int]  # to those, that don't have the words themselves
    statements: list[int]
    claims: list[int]
    lessons: list[int]
    private: int  # messages that are off the record
    others: list[str]  # passages, pins, reminders, names and manners

    @property
    def messages(self) -> list[int]:
        return self.matching + self.replies

    @property
    def is_empty(self) -> bool:
        return not (self.matching or self.private or self.statements or self.lessons or self.others)


async def find(db: Connection, person_id: int, words: Words, messages: Collection[int] = ()) -> ForgetPlan:
    """All that has the words, and these messages of the person's whatever their words."""
    matching = list(
        dict.fromkeys([*messages, *(await _messages_having(db, person_id, words) if words.words else ())])
    )
    replies = await _replies_to(db, person_id, matching)
    gone = {*matching, *replies}

    said = await db.fetch("SELECT * FROM statements WHERE person_id = $1", person_id)
    erased = [
        row
        for row in said
        if {row["message_id"], row["accepted_id"]} & gone
        or words.are_in(
            *(row[column] for column in ("subject", "subject_key", "attribute", "value", "quote"))
        )
    ]
    erased += _left_dangling(said, erased)
    support = Counter(row["claim_id"] for row in said)
    lost = Counter(row["claim_id"] for row in erased if row["claim_id"])
    taught = await db.fetch(
        """
        SELECT id, rule, ARRAY(SELECT message_id FROM lesson_sources WHERE lesson_id = id) FROM lessons
        WHERE person_id = $1
        """,
        person_id,
    )
    off_record = await db.fetch("SELECT text FROM private_messages WHERE person_id = $1", person_id)
    return ForgetPlan(
        matching=matching,
        replies=replies,
        statements=[row["id"] for row in erased],
        claims=[claim_id for claim_id, count in lost.items() if count == support[claim_id]],
        lessons=[id_ for id_, rule, sources in taught if gone.issuperset(sources) or words.are_in(rule)],
        private=sum(words.are_in(row["text"]) for row in off_record),
        others=[
            text for table, column in _OTHERS for text in await having(db, person_id, words, table, column)
        ],
    )


def _left_dangling(said: Sequence[Record], erased: Sequence[Record]) -> list[Record]:
    """A denial or a retirement repeats its value, so it goes with the last statement of that value."""
    value_of = itemgetter("subject_key", "attribute", "value_key")
    ids = {row["id"] for row in erased}
    left = [row for row in said if row["id"] not in ids]
    gone = set(map(value_of, erased)) - {value_of(row) for row in left if row["claim_id"]}
    return [row for row in left if row["effect"] in ("denies", "retires") and value_of(row) in gone]


async def _messages_having(db: Connection, person_id: int, words: Words) -> list[int]:
    candidates = db.cursor(
        """
        SELECT id, text FROM messages
        WHERE owned_terms(person_id, terms) @@ $2::text::tsquery AND person_id = $1 ORDER BY at DESC, id DESC
        """,
        person_id,
        await words.query(db, person_id),
    )
    earlier = await db.fetch("SELECT message_id, text FROM earlier_texts WHERE person_id = $1", person_id)
    found = [row["id"] async for row in candidates if words.are_in(row["text"])]
    return found + [row["message_id"] for row in earlier if words.are_in(row["text"])]


async def _replies_to(db: Db, person_id: int, ids: Collection[int]) -> list[int]:
    """A reply can repeat a message in other words. One reply answers several that came in a row."""
    rows = await db.fetch(
        """
        SELECT DISTINCT reply.id FROM messages said, LATERAL (
            SELECT id FROM messages
            WHERE thread_id = said.thread_id AND (at, id) > (said.at, said.id) AND role = 'assistant'
            ORDER BY at, id LIMIT 1
        ) reply
        WHERE said.person_id = $1 AND said.id = ANY($2) AND said.role = 'user' AND said.origin <> 'noted'
        """,
        person_id,
        ids,
    )
    return sorted({row["id"] for row in rows}.difference(ids))


async def having(db: Db, person_id: int, words: Words, table: str, text: str) -> list[str]:
    rows = await db.fetch(f"SELECT DISTINCT {text} FROM {table} WHERE person_id = $1", person_id)
    return [row[0] for row in rows if words.are_in(row[0])]
