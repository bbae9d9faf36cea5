"""The messages that are still to be learned from, and when and in what batches."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, Self

from asyncpg import Record

from memory.database import waits
from memory.database.connection import Db
from memory.database.query import Query
from memory.models.profile import ModelProfile

MESSAGE_TOKENS = 1200  # of a longer message, a model reads the two ends
REPLY_TOKENS = 160  # of the reply before a message: enough to make sense of a correction or a choice
BURST_GAP = timedelta(minutes=2)  # between messages that are one utterance

_LARGEST_BATCH = 30  # messages
_USUAL_BATCH = 6
_SMALL_MODELS_TOKENS = 300
_OTHER_TOKENS = 3000  # the instructions, and what is known
_SOON = timedelta(seconds=1)  # by when the reply is out
_PAUSE = timedelta(seconds=20)  # in a back-and-forth, the silence after which its messages go in one call
_BACK_AND_FORTH = timedelta(minutes=1)
_FIRST_RETRY = timedelta(seconds=30)
_LONGEST_RETRY = timedelta(days=1)
_WHEN_SPENT = timedelta(minutes=5)
_IS_DUE = waits.is_over(
    "due_at", f"greatest('{_WHEN_SPENT}', interval '{_FIRST_RETRY}' * 2 ^ least(failures, 12))"
)

EVIDENCE = "role = 'user' AND origin <> 'forwarded'"  # only the user's own words are ever learned from
SIZES = f"""
    id, thread_id, origin = 'noted' AS is_note,
    least(octet_length(text) / 3, {MESSAGE_TOKENS}) AS tokens, (
        SELECT role = 'user' AND messages.at - at <= interval '{BURST_GAP}' FROM messages previous
        WHERE thread_id = messages.thread_id AND (at, id) < (messages.at, messages.id)
        ORDER BY at DESC, id DESC LIMIT 1
    ) IS TRUE AS is_in_burst
"""

Lane = Literal["live", "imported", "again"]


@dataclass(frozen=True, kw_only=True)
class Batching:
    messages: int = _USUAL_BATCH  # more, to finish a burst
    tokens: int = MESSAGE_TOKENS
    lead_tokens: int = 0  # counted for the turns before each message
    is_one_thread: bool = True  # as a reading of the mood needs
    is_small: bool = False  # it is for a small model

    @classmethod
    def live(cls, profile: ModelProfile) -> Self:
        if profile.is_small:  # it loses its way in a large batch, however much would fit
            return cls(tokens=_SMALL_MODELS_TOKENS, is_small=True)
        return cls(tokens=max(profile.context_tokens - _OTHER_TOKENS, MESSAGE_TOKENS))

    @classmethod
    def in_bulk(cls, profile: ModelProfile) -> Self:
        """For the past, where there is much to read and nobody's mood to follow."""
        if profile.is_small:
            return cls.live(profile)
        if (room := profile.context_tokens - _OTHER_TOKENS) <= MESSAGE_TOKENS:
            return cls(is_one_thread=False)
        return cls(messages=_LARGEST_BATCH, tokens=room, lead_tokens=REPLY_TOKENS, is_one_thread=False)

    def of(self, sizes: Iterable[Record]) -> Iterator[list[Record]]:
        batch: list[Record] = []
        for row in sizes:
            tokens = sum(each["tokens"] + self.lead_tokens for each in (*batch, row))
            most = _LARGEST_BATCH if row["is_in_burst"] else self.messages
            is_full = len(batch) >= most or tokens > self.tokens
            is_elsewhere = self.is_one_thread and batch and row["thread_id"] != batch[0]["thread_id"]
            # A note ends its batch, so that it has a number by the time that anything could change it.
            if batch and (is_full or is_elsewhere or batch[-1]["is_note"]):
                yield batch
                batch = []
            batch.append(row)
        if batch:
            yield batch


async def enqueue(db: Db, person_id: int, message_ids: Collection[int]) -> None:
    await enqueue_query(person_id, message_ids).run(db)


def enqueue_query(person_id: int, message_ids: Collection[int]) -> Query[None]:
    """Mark messages to be learned from, with any that wait, when a batch is full or the person pauses."""
    return Query(
        f"""
        WITH waiting AS (
            SELECT message_id, at FROM unlearned WHERE lane = 'live' AND person_id = $1 AND failures = 0
            FOR UPDATE SKIP LOCKED
        ), batch AS (
            TABLE waiting
            UNION ALL
            SELECT id, at FROM messages WHERE person_id + 0 = $1::bigint AND id = ANY($2) AND {EVIDENCE}
                AND NOT EXISTS (SELECT FROM unlearned WHERE message_id = id)
        ), latest AS (
            SELECT at FROM messages WHERE person_id = $1 AND role = 'user' ORDER BY at DESC LIMIT 2
        )
        INSERT INTO unlearned (message_id, person_id, at, lane, due_at)
        SELECT message_id, $1, at, 'live', now() + CASE
            WHEN (SELECT count(*) FROM batch) >= $3 THEN interval '0'
            WHEN (SELECT count(*) = 2 AND max(at) - min(at) < $4 FROM latest) THEN $5::interval
            ELSE $6::interval
        END
        FROM batch
        ON CONFLICT (message_id) DO UPDATE SET due_at = excluded.due_at
        """,
        person_id,
        message_ids,
        _USUAL_BATCH,
        _BACK_AND_FORTH,
        _PAUSE,
        _SOON,
    )


async def make_due(db: Db, person_id: int, *, failures: int = 0) -> int:
    """End the wait of those that have failed at most so often. Returns how many are still to be learned."""
    left: int = await db.fetchval(
        """
        WITH made_due AS (
            UPDATE unlearned SET due_at = now() WHERE message_id IN (
                SELECT message_id FROM unlearned WHERE lane = 'live' AND person_id = $1 AND failures <= $2
                FOR UPDATE SKIP LOCKED
            )
        )
        SELECT count(*) FROM unlearned WHERE lane = 'live' AND person_id = $1
        """,
        person_id,
        failures,
    )
    return left


async def people_due(db: Db) -> list[int]:
    rows = await db.fetch(f"SELECT DISTINCT person_id FROM unlearned WHERE lane = 'live' AND {_IS_DUE}")
    return [row[0] for row in rows]


async def next_batch(db: Db, person_id: int, lane: Lane, batching: Batching) -> list[int]:
    """The ids of the next messages that are due, oldest first."""
    rows = await db.fetch(
        f"""
        SELECT {SIZES}, failures FROM (
            SELECT message_id, failures FROM unlearned WHERE (lane, person_id) = ($2, $1) AND {_IS_DUE}
            ORDER BY at, message_id LIMIT $3
        ) due JOIN messages ON id = message_id
        ORDER BY at, id
        """,
        person_id,
        lane,
        _LARGEST_BATCH,
    )
    if rows and rows[0]["failures"]:
        rows = rows[:1]  # alone, so that a message which the model chokes on holds no others back
    return [row["id"] for row in next(batching.of(rows), [])]


async def enqueue_imported(db: Db, person_id: int, message_ids: Collection[int]) -> None:
    """Mark imported messages as not yet learned from. Nothing comes of that until the owner asks."""
    await db.execute(
        f"""
        INSERT INTO unlearned (message_id, person_id, at, lane)
        SELECT id, person_id, at, 'imported' FROM messages
        WHERE person_id + 0 = $1::bigint AND id = ANY($2) AND {EVIDENCE}
        """,
        person_id,
        message_ids,
    )


def finish_query(person_id: int, message_ids: Collection[int]) -> Query[int]:
    """Mark messages as learned, and count those that were still waiting."""
    return Query(
        "DELETE FROM unlearned WHERE person_id = $1 AND message_id = ANY($2) RETURNING message_id",
        person_id,
        message_ids,
        read=len,
    )


async def retry_later(db: Db, person_id: int, message_ids: Collection[int]) -> int:
    """Try a batch's messages again one by one, after a wait that doubles. Returns their failures."""
    failures: int | None = await db.fetchval(
        """
        UPDATE unlearned
        SET failures = failures + 1, due_at = now() + least($3::interval * 2 ^ least(failures, 20), $4)
        WHERE person_id = $1 AND message_id = ANY($2) RETURNING failures
        """,
        person_id,
        message_ids,
        _FIRST_RETRY,
        _LONGEST_RETRY,
    )
    return failures or 0


async def postpone(db: Db, person_id: int) -> None:
    """Wait for tokens to be allowed again."""
    await db.execute(
        "UPDATE unlearned SET due_at = greatest(due_at, now() + $2) WHERE lane = 'live' AND person_id = $1",
        person_id,
        _WHEN_SPENT,
    )
