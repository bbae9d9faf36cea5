"""What the models have cost, for each person and purpose, and the limit on background work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from memory.clock import Clock
from memory.database.connection import Db, Pool, persistently
from memory.database.query import Query
from memory.models.chat import ChatModel, ChatTurn, Completion, ModelFailed
from memory.models.embedder import Embedder
from memory.models.profile import ModelProfile

Purpose = Literal[
    "replies", "photos", "check-ins", "reminders", "routines", "learning", "summaries", "relearning"
]

_LEARNING: tuple[Purpose, ...] = ("learning", "summaries")
_UNKNOWN = ModelProfile(context_tokens=3000)  # a prompt that any server has room for


class TokenLimitReached(Exception):
    """No more tokens may be used for now."""


class CeilingReached(TokenLimitReached, ModelFailed):
    def __init__(self) -> None:
        super().__init__("Everyone's KENANG_DAILY_TOKENS are spent for now: wait, or raise that.", "ceiling")


async def check_ceiling(db: Db, ceiling: int | None, now: datetime) -> None:
    """Call this before any call of a chat model."""
    if ceiling is not None and await everyones(db, since=now - timedelta(days=1)) >= ceiling:
        raise CeilingReached


async def check_allowance(db: Db, person_id: int, purpose: Purpose, allowance: int, now: datetime) -> None:
    """Learning and summaries share a person's daily allowance. Any other work has one of its own."""
    used = await tokens(db, person_id, since=now - timedelta(days=1))
    if sum(used.get(each, 0) for each in (_LEARNING if purpose in _LEARNING else [purpose])) >= allowance:
        raise TokenLimitReached("A person's KENANG_BACKGROUND_TOKENS are spent for the day.")


async def record(db: Db, person_id: int, purpose: Purpose, completion: Completion, at: datetime) -> None:
    await record_query(person_id, purpose, completion, at).run(db)


async def record_paid(
    pool: Pool, person_id: int, purpose: Purpose, completion: Completion, at: datetime
) -> None:
    """The same, however long the database is away or full."""
    await persistently(pool, lambda: record(pool, person_id, purpose, completion, at))


def record_query(person_id: int, purpose: Purpose, completion: Completion, at: datetime) -> Query[None]:
    """Record what a call cost, unless the person has been removed meanwhile."""
    return Query(
        """
        INSERT INTO token_use (person_id, at, purpose, model, read, written, cached)
        SELECT id, $2, $3, $4, $5, $6, $7 FROM people WHERE id = $1 FOR KEY SHARE
        """,
        person_id,
        at,
        purpose,
        completion.model,
        completion.tokens_read,
        completion.tokens_written,
        completion.tokens_cached,
    )


async def tokens(db: Db, person_id: int, since: datetime) -> dict[Purpose, int]:
    rows = await db.fetch(
        """
        SELECT purpose, sum(read + written) FROM token_use WHERE person_id = $1 AND at > $2 GROUP BY 1
        ORDER BY 2 DESC
        """,
        person_id,
        since,
    )
    return {row[0]: row[1] for row in rows}


async def cached(db: Db, person_id: int, since: datetime) -> int:
    query = "SELECT sum(cached) FROM token_use WHERE person_id = $1 AND at > $2"
    return await db.fetchval(query, person_id, since) or 0


async def everyones(db: Db, since: datetime) -> int:
    return await db.fetchval("SELECT sum(read + written) FROM token_use WHERE at > $1", since) or 0


@dataclass(frozen=True, kw_only=True)
class BackgroundModel:
    """A model for the work that nobody is waiting for."""

    pool: Pool
    model: ChatModel
    embedder: Embedder  # which does part of a small model's reading
    clock: Clock
    profile: ModelProfile = _UNKNOWN
    daily_tokens: int | None = None  # for each person, in any 24 hours
    ceiling: int | None = None  # for everyone and everything, in any 24 hours
    limits_relearning: bool = False  # it need not, once the owner has seen the cost and agreed

    async def extract(
        self, person_id: int, purpose: Purpose, turns: Sequence[ChatTurn], schema: Mapping[str, object]
    ) -> str:
        if self.daily_tokens is not None and (purpose != "relearning" or self.limits_relearning):
            await check_allowance(self.pool, person_id, purpose, self.daily_tokens, self.clock())
        await check_ceiling(self.pool, self.ceiling, self.clock())

        try:
            completion = await self.model.extract(turns, schema)
        except ModelFailed as error:
            if error.spent:
                await record_paid(self.pool, person_id, purpose, error.spent, self.clock())
            raise
        await record_paid(self.pool, person_id, purpose, completion, self.clock())
        return completion.text
