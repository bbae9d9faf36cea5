"""Learning again from the whole archive, a batch at a time, so that memory is whole at every moment."""

from collections.abc import Callable
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from memory import leases, writeback
from memory.database.connection import Db
from memory.errors import KenangError
from memory.models.answers import Garbled
from memory.models.chat import ModelRefused
from memory.text import count_tokens
from memory.usage import Background
from memory.writeback import backlog, proposal

_WRITTEN_PER_MESSAGE = 60  # tokens, roughly
_GARBLED_IN_A_ROW = 10


@dataclass(frozen=True, kw_only=True)
class Cost:
    is_resumed: bool
    messages: int
    calls: int
    tokens: int


async def left(db: Db, person_id: int) -> int:
    count: int = await db.fetchval(
        "SELECT count(*) FROM unlearned WHERE is_again AND person_id = $1", person_id
    )
    return count


async def cost(db: Db, person_id: int) -> Cost:
    """Of what an interrupted run left, or else of the whole archive."""
    is_resumed = bool(await left(db, person_id))
    sizes = await db.fetch(
        f"""
        SELECT {backlog.SIZES} FROM messages WHERE person_id = $1 AND {backlog.EVIDENCE}
            AND (SELECT is_again FROM unlearned WHERE message_id = id) IS NOT DISTINCT FROM nullif($2, false)
        ORDER BY id
        """,
        person_id,
        is_resumed,
    )
    calls = sum(1 for _ in backlog.batches(sizes))
    instructions = sum(
        count_tokens(turn.text) for turn in proposal.request([], [], is_model_small=False).turns
    )
    each = backlog.REPLY_TOKENS // 2 + _WRITTEN_PER_MESSAGE
    tokens = calls * instructions + sum(min(row["tokens"], backlog.BATCH_TOKENS) + each for row in sizes)
    return Cost(is_resumed=is_resumed, messages=len(sizes), calls=calls, tokens=tokens)


async def relearn(
    background: Background, person_id: int, default_zone: ZoneInfo, advance: Callable[[int], object]
) -> int:
    """Returns how many messages the model gave no usable answer for. They keep what they had."""
    pool, passed_over, in_a_row = background.pool, 0, 0
    async with leases.hold(pool, person_id, "relearn") as lease:
        if lease is None:
            raise KenangError("Another `kenang relearn` is at work on this memory: wait for it, or stop it.")
        if not await left(pool, person_id):
            await pool.execute(
                f"""
                INSERT INTO unlearned (message_id, person_id, is_again) SELECT id, person_id, true
                FROM messages
                WHERE person_id = $1 AND {backlog.EVIDENCE} ON CONFLICT DO NOTHING
                """,
                person_id,
            )
        while ids := await backlog.next_batch(pool, person_id, again=True):
            try:
                await writeback.learn(lease, background, ids, default_zone, again=True)
                in_a_row = 0
            except (Garbled, ModelRefused):
                if (in_a_row := in_a_row + 1) >= _GARBLED_IN_A_ROW:
                    raise KenangError(
                        "The model keeps giving no usable answer: choose another, and run this again."
                    ) from None
                await backlog.finish(pool, person_id, ids)
                passed_over += len(ids)
            advance(len(ids))
    return passed_over
