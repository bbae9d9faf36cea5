"""What forgetting some words would erase."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import itemgetter

from asyncpg import Record

from memory.database.connection import Connection, Db
from memory.database.tables import Registry
from memory.lifecycle.forgetting import rows
from memory.lifecycle.forgetting.words import Words


@dataclass(frozen=True, kw_only=True)
class ForgetPlan:
    """What would be erased, by id."""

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


async def find(
    db: Connection, tables: Registry, person_id: int, words: Words, messages: Collection[int] = ()
) -> ForgetPlan:
    """Find all that has the words, and these messages of the person's whatever their words."""
    matching = list(messages)
    if words.words:
        matching += await _messages_matching(db, person_id, words)
    matching = list(dict.fromkeys(matching))
    replies = await _replies_to(db, person_id, matching)
    gone = {*matching, *replies}

    statements = await db.fetch(
        """
        SELECT id, message_id, accepted_id, claim_id, effect, subject, subject_key, attribute, value,
            value_key, quote, ARRAY(
                SELECT name FROM entities WHERE person_id = $1 AND key IN (subject_key, value_key)
            ) AS names
        FROM statements WHERE person_id = $1
        """,
        person_id,
    )
    erased = [
        row
        for row in statements
        if {row["message_id"], row["accepted_id"]} & gone
        or words.are_in(*row["names"], row["subject"], row["attribute"], row["value"], row["quote"])
    ]
    erased += orphaned(statements, erased)
    support = Counter(row["claim_id"] for row in statements)
    lost = Counter(row["claim_id"] for row in erased if row["claim_id"])
    lessons = await db.fetch(
        """
        SELECT id, rule, ARRAY(SELECT message_id FROM lesson_sources WHERE lesson_id = id) FROM lessons
        WHERE person_id = $1
        """,
        person_id,
    )
    private = await db.fetch("SELECT text FROM private_messages WHERE person_id = $1", person_id)
    return ForgetPlan(
        matching=matching,
        replies=replies,
        statements=[row["id"] for row in erased],
        claims=[claim_id for claim_id, count in lost.items() if count == support[claim_id]],
        lessons=[id_ for id_, rule, sources in lessons if gone.issuperset(sources) or words.are_in(rule)],
        private=sum(words.are_in(row["text"]) for row in private),
        others=await rows.preview(db, tables, person_id, words),
    )


def orphaned(statements: Sequence[Record], erased: Sequence[Record]) -> list[Record]:
    """Find the endings and rulings whose value no statement would hold any more. They repeat it."""
    value_of = itemgetter("subject_key", "attribute", "value_key")
    ids = {row["id"] for row in erased}
    left = [row for row in statements if row["id"] not in ids]
    gone = {value_of(row) for row in erased if row["claim_id"]} - {
        value_of(row) for row in left if row["claim_id"]
    }
    return [row for row in left if not row["claim_id"] and value_of(row) in gone]


async def _messages_matching(db: Connection, person_id: int, words: Words) -> list[int]:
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
    """Find the replies to these messages, which can repeat them in other words. One may answer several."""
    replies = await db.fetch(
        """
        SELECT DISTINCT reply.id FROM messages said, LATERAL (
            SELECT id FROM messages
            WHERE person_id = $1 AND thread_id = said.thread_id AND (at, id) > (said.at, said.id)
                AND role = 'assistant'
            ORDER BY at, id LIMIT 1
        ) reply
        WHERE said.person_id = $1 AND said.id = ANY($2) AND said.role = 'user' AND said.origin <> 'noted'
        """,
        person_id,
        ids,
    )
    return sorted({row["id"] for row in replies}.difference(ids))
