"""Learning from the past: from what was imported, or from the whole archive again.

It goes a batch at a time, so that memory is whole at every moment and an interrupted run resumes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from memory.claims import attributes
from memory.database import leases
from memory.database.connection import Db
from memory.errors import KenangError
from memory.learning.writeback import backlog, batch, request
from memory.learning.writeback.backlog import Batching, Lane
from memory.models.answers import InvalidAnswer
from memory.models.chat import ModelRefused
from memory.usage import BackgroundModel

_WRITTEN_PER_MESSAGE = 80  # tokens, roughly
_KNOWN_PER_CALL = 600
_GARBLED_IN_A_ROW = 10
_BURST = 3 * backlog.BURST_GAP

# Person $1's messages that ended or changed something after the imported ones that wait, with the rest of
# their bursts. When they were read, not all that they bear on was known, so they are read again.
_LATER_ENDINGS = f"""
    SELECT beside.id AS message_id
    FROM statements JOIN messages said ON said.id = message_id JOIN messages beside USING (thread_id)
    WHERE statements.person_id = $1
        AND said.at > (SELECT min(at) FROM unlearned WHERE (lane, person_id) = ('imported', $1))
        AND (effect IN ('ends', 'outdates', 'denies')
            OR attribute IN {(*attributes.MILESTONES, *attributes.CIRCUMSTANCES)})
        AND beside.at BETWEEN said.at - interval '{_BURST}' AND said.at + interval '{_BURST}'
        AND NOT EXISTS (SELECT FROM unlearned WHERE message_id = beside.id)
"""


@dataclass(frozen=True, kw_only=True)
class Cost:
    is_resumed: bool
    messages: int
    calls: int
    tokens: int


async def take_people_due(db: Db) -> set[int]:
    """Those whose facts an earlier release drew, and who have not relearned. Each is returned only once."""
    rows = await db.fetch("UPDATE people SET should_relearn = false WHERE should_relearn RETURNING id")
    return {row["id"] for row in rows}


async def left(db: Db, person_id: int, lane: Lane) -> int:
    count: int = await db.fetchval(
        "SELECT count(*) FROM unlearned WHERE (lane, person_id) = ($2, $1)", person_id, lane
    )
    return count


async def cost(db: Db, person_id: int, lane: Lane, batching: Batching) -> Cost:
    """Of what is left in a lane. With nothing left to learn again, of the whole archive."""
    is_resumed = lane == "again" and bool(await left(db, person_id, lane))
    wanted = "= $2" if is_resumed or lane == "imported" else "IS DISTINCT FROM 'live' AND $2 = 'again'"
    sizes = await db.fetch(
        f"""
        SELECT {backlog.SIZES} FROM messages WHERE person_id = $1 AND {backlog.EVIDENCE} AND (
            (SELECT lane FROM unlearned WHERE message_id = id) {wanted}
            OR $2 = 'imported' AND id IN ({_LATER_ENDINGS})
        )
        ORDER BY at, id
        """,
        person_id,
        lane,
    )
    calls = sum(1 for _ in batching.of(sizes))
    instructions = (
        request.instruction_tokens("writeback_small")
        if batching.is_small
        else request.instruction_tokens() + _KNOWN_PER_CALL
    )
    each = backlog.REPLY_TOKENS // 2 + _WRITTEN_PER_MESSAGE
    tokens = calls * instructions + sum(row["tokens"] + each for row in sizes)
    return Cost(is_resumed=is_resumed, messages=len(sizes), calls=calls, tokens=tokens)


async def learn(
    background: BackgroundModel,
    person_id: int,
    lane: Lane,
    batching: Batching,
    default_zone: ZoneInfo,
    advance: Callable[[int], object],
) -> int:
    """Returns how many messages the model gave no usable answer for. They keep what they had."""
    pool, passed_over, in_a_row = background.pool, 0, 0
    async with leases.hold(pool, person_id, "relearn") as lease:
        if lease is None:
            raise KenangError("Another process is learning from this memory's past: wait for it, or stop it.")
        if lane == "again" and not await left(pool, person_id, lane):
            await _enqueue_everything(pool, person_id)
        if lane == "imported":
            later = await pool.fetch(_LATER_ENDINGS, person_id)
            await backlog.enqueue_imported(pool, person_id, {row["message_id"] for row in later})
        size = batching
        while ids := await backlog.next_batch(pool, person_id, lane, size):
            try:
                await batch.learn(lease, background, ids, default_zone, again=True)
                in_a_row, size = 0, batching
            except (InvalidAnswer, ModelRefused):
                # Its size may be to blame, and it is too much to pass over.
                if min(size.messages, len(ids)) > Batching().messages:
                    size = Batching()
                    continue
                if (in_a_row := in_a_row + 1) >= _GARBLED_IN_A_ROW:
                    raise KenangError(
                        "The model keeps giving no usable answer: choose another, and run this again."
                    ) from None
                await backlog.finish_query(person_id, ids).run(pool)
                passed_over += len(ids)
            advance(len(ids))
    return passed_over


async def _enqueue_everything(db: Db, person_id: int) -> None:
    await db.execute(
        f"""
        INSERT INTO unlearned (message_id, person_id, at, lane)
        SELECT id, person_id, at, 'again' FROM messages
        WHERE person_id = $1 AND {backlog.EVIDENCE}
        ON CONFLICT (message_id) DO UPDATE SET lane = 'again' WHERE unlearned.lane = 'imported'
        """,
        person_id,
    )
    await db.execute("UPDATE people SET should_relearn = false WHERE id = $1", person_id)
