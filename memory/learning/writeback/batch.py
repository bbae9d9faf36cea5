"""Write-back: one model call turns finished exchanges into claims, lessons and state.

The model reads, and says what the words mean. Code finds its evidence, and keeps the order of time.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from memory import people
from memory.claims import statements
from memory.database import leases
from memory.database.connection import TRANSIENT_ERRORS, persistently
from memory.database.leases import Lease, LeaseLost
from memory.database.query import together
from memory.learning.writeback import (
    applying,
    backlog,
    conversation,
    feelings,
    known,
    outcomes,
    request,
    small,
)
from memory.learning.writeback.backlog import Batching
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.known import Known
from memory.learning.writeback.outcomes import Outcome
from memory.learning.writeback.proposal import Proposal
from memory.models.answers import InvalidAnswer
from memory.models.chat import ChatTurn, ModelFailed
from memory.models.embedder import EmbedderUnavailable
from memory.usage import BackgroundModel, Purpose, TokenLimitReached

log = logging.getLogger(__name__)

_SUSPECT_AFTER = 3  # failures
_ATTEMPTS = 8  # which take an hour
_TRIVIAL = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


class BatchTooLarge(InvalidAnswer):
    """Nothing was stored, and its messages should be learned from a few at a time."""


async def catch_up(background: BackgroundModel, person_id: int, default_zone: ZoneInfo) -> bool:
    """Learn from all that is due, and say whether it did. A failure is put off, and changes nothing."""
    pool, batching = background.pool, Batching.live(background.profile)
    async with leases.hold(pool, person_id, "learn") as lease:
        while lease and (ids := await backlog.next_batch(pool, person_id, "live", batching)):
            try:
                await learn(lease, background, ids, default_zone)
            except TokenLimitReached as limit:
                log.warning("Learning waits. %s", limit)
                await backlog.postpone(pool, person_id)
                return False
            except (LeaseLost, *TRANSIENT_ERRORS):
                raise  # no fault of the batch
            except Exception as error:  # even our own bug must not call the model again every few seconds
                _report(error)
                failures = await backlog.retry_later(pool, person_id, ids)
                if failures >= _SUSPECT_AFTER and await _is_the_messages_fault(background, person_id, error):
                    await _without_lead_in(
                        lease, background, ids, default_zone, is_last=failures >= _ATTEMPTS
                    )
                return False
        return lease is not None
    return False  # the lease was lost, as to a /forget


async def _without_lead_in(
    lease: Lease, background: BackgroundModel, ids: Sequence[int], default_zone: ZoneInfo, *, is_last: bool
) -> None:
    """The server may object to what was said before them. If not, the last attempt gives them up."""
    try:
        await learn(lease, background, ids, default_zone, has_lead_in=False)
    except (InvalidAnswer, EmbedderUnavailable, TokenLimitReached):
        pass  # they have been put off already
    except ModelFailed:
        if is_last:
            log.warning("The model's server answers others, but not one message, which is not learned from.")
            counted = outcomes.record_query(lease.person_id, {"refused": len(ids)}, background.clock())
            await together(background.pool, backlog.finish_query(lease.person_id, ids), counted)


async def _is_the_messages_fault(background: BackgroundModel, person_id: int, error: Exception) -> bool:
    """Whether the server takes a trivial request. A limit on credit or rate can stop all but those."""
    if not isinstance(error, ModelFailed) or error.cause in ("busy", "credit"):
        return False
    try:
        await background.extract(
            person_id, "learning", [ChatTurn(role="user", text='Answer in JSON: {"ok": true}')], _TRIVIAL
        )
    except (ModelFailed, TokenLimitReached):
        return False
    return True


def _report(error: Exception) -> None:
    if isinstance(error, ModelFailed | InvalidAnswer | EmbedderUnavailable):
        log.warning("Learning is put off. %s", str(error) or "The model did not answer in JSON.")
    else:
        log.error("Learning failed, and is put off.", exc_info=error)


async def learn(
    lease: Lease,
    background: BackgroundModel,
    ids: Sequence[int],
    default_zone: ZoneInfo,
    *,
    again: bool = False,
    has_lead_in: bool = True,
) -> None:
    """One batch, applied in one transaction that also marks it as learned, and so exactly once."""
    pool, person_id = lease.pool, lease.person_id
    person, exchanges = await together(pool, people.get_query(person_id), conversation.query(person_id, ids))
    if not person:
        raise LeaseLost
    zone = person.zone(default_zone)
    if not has_lead_in:
        exchanges = [Exchange(said=each.said) for each in exchanges]

    if all(each.is_chatter for each in exchanges):
        proposed, offered, counts = feelings.of_chatter(exchanges), Known(), Counter[Outcome]()
    else:
        proposed, offered, counts = await _ask(background, person_id, exchanges, zone, again=again)

    async def commit() -> None:
        async with lease.transaction() as db:
            _, finished, _ = await together(
                db,
                statements.lock_query(person_id),
                backlog.finish_query(person_id, ids),
                outcomes.record_query(person_id, counts, background.clock()),
            )
            if finished < len(ids):  # some were erased by a /forget that began before our lease did
                raise LeaseLost
            applied = await applying.apply(
                db, person_id, proposed, exchanges, offered, zone, is_live=not again
            )
            if again and applied["endings"] and len(exchanges) > Batching().messages:
                raise BatchTooLarge  # months of talk can well end that much
            await outcomes.record_query(person_id, applied, background.clock()).run(db)
            if not again:
                await feelings.record(db, person_id, proposed, exchanges)

    await persistently(pool, commit)


async def _ask(
    background: BackgroundModel, person_id: int, exchanges: list[Exchange], zone: ZoneInfo, *, again: bool
) -> tuple[Proposal, Known, Counter[Outcome]]:
    """The model's proposal, what it was offered, and the counts so far."""
    profile = background.profile
    room = small.KNOWN_TOKENS if profile.is_small else request.known_tokens(exchanges, profile.context_tokens)
    offered = await known.load(background.pool, person_id, exchanges, room)
    if profile.is_small:
        asked = await small.build(exchanges, offered, background.embedder)
    else:
        asked = request.build(exchanges, offered, zone)
    purpose: Purpose = "relearning" if again else "learning"
    answer = await background.extract(person_id, purpose, asked.turns, asked.schema)
    try:
        proposed, counts = asked.parse(answer)
    except InvalidAnswer:
        await outcomes.record_query(person_id, {"unreadable": 1}, background.clock()).run(background.pool)
        raise
    counts["read"] = sum(len(each.said) for each in exchanges)
    return proposed, offered, counts
