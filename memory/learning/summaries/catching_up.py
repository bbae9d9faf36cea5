"""One night's summaries, and what those of an import would cost."""

import logging
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from memory import prompts
from memory.database.connection import Db
from memory.database.leases import Lease
from memory.learning.summaries import of_threads, overviews, writing
from memory.models.chat import ModelFailed
from memory.text import count_tokens
from memory.usage import BackgroundModel, TokenLimitReached

log = logging.getLogger(__name__)

_THREADS_A_NIGHT = 20
_OVERVIEWS_A_NIGHT = 6  # of months, and as many of people
_WRITTEN = 120  # tokens, roughly


@dataclass(kw_only=True)
class Done:
    threads: int = 0
    overviews: int = 0
    is_cut_short: bool = False  # the model failed, or the day's tokens are spent


@dataclass(frozen=True, kw_only=True)
class Cost:
    threads: int
    months: int
    tokens: int


async def catch_up(lease: Lease, background: BackgroundModel, zone: ZoneInfo, *, is_unlimited: bool) -> Done:
    """Write those that are due. `is_unlimited` lifts the nightly count, but not the limit on tokens."""
    done, pool, person_id = Done(), lease.pool, lease.person_id
    try:
        for thread_id in await of_threads.due(
            background, person_id, None if is_unlimited else _THREADS_A_NIGHT
        ):
            done.threads += await of_threads.summarise(lease, background, thread_id)
        for every in (overviews.months_due(pool, person_id, zone), overviews.people_due(pool, person_id)):
            tried = 0
            async for due in every:
                done.overviews += await overviews.summarise(lease, background, due, zone)
                if (tried := tried + 1) == _OVERVIEWS_A_NIGHT and not is_unlimited:
                    break
    except (ModelFailed, TokenLimitReached) as error:
        log.warning("Summaries wait for another night. %s", str(error) or "The day's tokens are spent.")
        done.is_cut_short = True
    return done


async def cost_of_imported(db: Db, person_id: int) -> Cost:
    """Of summarising the imports that the owner has not yet agreed to."""
    [[threads, thread_tokens, months, month_tokens]] = await db.fetch(
        f"""
        WITH waiting AS MATERIALIZED (
            SELECT thread_id, date_trunc('month', at) AS month, octet_length(text) / 3 AS tokens FROM messages
            WHERE person_id = $1 AND origin = 'imported'
                AND import_id IN (SELECT id FROM imports WHERE NOT may_summarise)
        )
        SELECT * FROM ({_grouped("thread_id", writing.THREAD_TOKENS)}) threads,
            ({_grouped("month", writing.OVERVIEW_TOKENS)}) months
        """,
        person_id,
    )
    each = count_tokens(prompts.text("summary")) + _WRITTEN
    return Cost(
        threads=threads, months=months, tokens=thread_tokens + month_tokens + (threads + months) * each
    )


def _grouped(column: str, most_tokens: int) -> str:
    return f"""
        SELECT count(*), coalesce(sum(least(tokens, {most_tokens})), 0)::bigint FROM (
            SELECT sum(tokens) AS tokens FROM waiting GROUP BY {column}
            HAVING count(*) >= {writing.FEWEST_MESSAGES}
        ) each
    """


async def allow_imported(db: Db, person_id: int) -> None:
    """Their threads fall due, even those that were summarised without them."""
    await db.execute(
        """
        WITH allowed AS (
            UPDATE imports SET may_summarise = true
            WHERE NOT may_summarise AND id IN (SELECT import_id FROM messages WHERE person_id = $1)
            RETURNING id
        )
        UPDATE threads SET summarised_until = NULL WHERE person_id = $1 AND id IN (
            SELECT thread_id FROM messages WHERE person_id = $1 AND import_id IN (TABLE allowed)
        )
        """,
        person_id,
    )
