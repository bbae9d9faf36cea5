"""Write-back: one model call turns finished exchanges into claims, lessons and state.

The model proposes and code decides. `facts` and `corrections` hold each proposal against the `evidence`.
"""

import logging
from collections.abc import Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from memory import lessons, people
from memory.claims import statements
from memory.database import leases
from memory.database.connection import TRANSIENT_ERRORS
from memory.database.leases import Lease, LeaseLost
from memory.database.query import together
from memory.learning.writeback import applying, backlog, exchanges, proposal
from memory.models.answers import InvalidAnswer
from memory.models.chat import ModelFailed
from memory.usage import BackgroundModel, Purpose, TokenLimitReached

log = logging.getLogger(__name__)

_RULES_SHOWN = 8
_WHEN_SPENT = timedelta(minutes=30)


async def catch_up(background: BackgroundModel, person_id: int, default_zone: ZoneInfo) -> bool:
    """Learn from all that is due, and say whether it did. A failure is put off, and changes nothing."""
    pool = background.pool
    async with leases.hold(pool, person_id, "learn") as lease:
        while lease and (ids := await backlog.next_batch(pool, person_id, "live", backlog.Batching())):
            try:
                await learn(lease, background, ids, default_zone)
            except TokenLimitReached:
                log.warning(
                    "Learning waits, since a person's KENANG_BACKGROUND_TOKENS are spent for the day."
                )
                await backlog.postpone(pool, person_id, _WHEN_SPENT)
                return False
            except (LeaseLost, *TRANSIENT_ERRORS):
                raise  # no fault of the batch
            except Exception as error:  # even our own bug must not call the model again every few seconds
                _report(error)
                await backlog.retry_later(pool, person_id, ids)
                return False
        return lease is not None


def _report(error: Exception) -> None:
    if isinstance(error, ModelFailed | InvalidAnswer):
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
) -> None:
    """One batch, applied in one transaction that also marks it as learned, and so exactly once."""
    pool, person_id = lease.pool, lease.person_id
    batch = await exchanges.load(pool, person_id, ids)
    telling = [each for each in batch if not each.is_bare]
    rules = []
    if any(each.may_teach for each in telling):
        earlier = [
            each for each in await lessons.in_force(pool, person_id) if each.learned_at < batch[0].said.at
        ]
        rules = sorted(earlier, key=lambda each: (each.is_instruction, each.learned_at))[-_RULES_SHOWN:]

    proposed = applying.of_chatter(batch)
    request = proposal.request(telling, rules, is_model_small=background.is_small)
    if not request.is_empty:
        purpose: Purpose = "relearning" if again else "learning"
        proposed = proposal.parse(await background.extract(person_id, purpose, request.turns, request.schema))

    async with lease.transaction() as db:
        person, _, _ = await together(
            db,
            people.get_query(person_id),
            statements.lock_query(person_id),
            backlog.finish_query(person_id, ids),
        )
        assert person  # the lease holds them
        if again:
            await applying.unlearn(db, person_id, ids)
        await applying.take_back_jokes(db, person_id, batch)
        await applying.claims(
            db, person_id, proposed, telling, person.zone(default_zone), is_model_small=background.is_small
        )
        await applying.lessons_taught(db, person_id, proposed, telling, rules)
        if not again:
            await applying.reading(db, person_id, proposed, batch)
