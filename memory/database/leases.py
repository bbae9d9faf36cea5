"""One worker at a time for each person and kind of work.

A lease carries a token that rises whenever it changes hands or is revoked, and every commit checks
the token. So a worker that stalled, or that began before a merge, cannot write.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, get_args

from memory.database import waits
from memory.database.connection import TRANSIENT_ERRORS, Connection, Db, Pool, transaction

Work = Literal["turn", "learn", "relearn", "consolidate", "import", "import job", "check in"]

TERM = timedelta(seconds=10)  # how long a killed worker holds a person up


class LeaseLost(Exception):
    """The lease has moved on, and whatever was done under it must be thrown away."""


# The person is locked before the lease, as a merge does it, so that the two cannot deadlock.
_IS_OURS = "person_id = (SELECT id FROM people WHERE id = $1 FOR KEY SHARE) AND work = $2 AND token = $3"
_CHECK = f"SELECT true FROM leases WHERE {_IS_OURS} FOR KEY SHARE"
# The token rises, or a renewal that is on its way would take the lease again.
_RELEASE = f"UPDATE leases SET token = token + 1, expires_at = '-infinity' WHERE {_IS_OURS} RETURNING true"


@dataclass(kw_only=True)
class Lease:
    pool: Pool
    person_id: int
    work: Work
    token: int
    is_released: bool = False

    @asynccontextmanager
    async def transaction(self, *, release: bool = False) -> AsyncIterator[Connection]:
        """A transaction during which the lease is certainly ours. With `release`, its commit lets go."""
        async with transaction(self.pool) as db:
            if not await db.fetchval(_RELEASE if release else _CHECK, self.person_id, self.work, self.token):
                raise LeaseLost
            yield db
        self.is_released |= release

    async def _expire_in(self, term: timedelta | None) -> None:
        with suppress(*TRANSIENT_ERRORS):  # then it simply runs out
            await self.pool.execute(
                """
                UPDATE leases SET expires_at = coalesce(now() + $4, '-infinity')
                WHERE person_id = $1 AND work = $2 AND token = $3
                """,
                self.person_id,
                self.work,
                self.token,
                term,
            )

    async def _renew_forever(self) -> None:
        while True:
            await asyncio.sleep(TERM.total_seconds() / 3)
            await self._expire_in(TERM)


@asynccontextmanager
async def hold(pool: Pool, person_id: int, work: Work) -> AsyncIterator[Lease | None]:
    """The lease, or None if another worker has it. Losing it ends the block quietly."""
    # One at a time, or two first inserts collide in the token's index, which ON CONFLICT does not cover.
    token = await pool.fetchval(
        f"""
        INSERT INTO leases AS lease (person_id, work, token, expires_at)
        SELECT id, $2, 1, now() + $3
        FROM people, pg_advisory_xact_lock(hashtext($2), ($1::bigint % 2147483647)::integer)
        WHERE id = $1 FOR KEY SHARE OF people
        ON CONFLICT (person_id, work) DO UPDATE
        SET token = lease.token + 1, expires_at = excluded.expires_at
        WHERE {waits.is_over("lease.expires_at", "$3")}
        RETURNING token
        """,
        person_id,
        work,
        TERM,
    )
    if token is None:
        yield None
        return
    lease = Lease(pool=pool, person_id=person_id, work=work, token=token)
    renewal = asyncio.create_task(lease._renew_forever())
    try:
        with suppress(LeaseLost):
            yield lease
    finally:
        renewal.cancel()
        if not lease.is_released:
            await lease._expire_in(None)


async def revoke(db: Db, person_id: int, *work: Work) -> None:
    """Void a person's work in flight: of these kinds, or else all."""
    # In the order of `Work`. A command that revokes already holds the turn's lease, so that must come first.
    await db.execute(
        """
        UPDATE leases SET token = token + 1, expires_at = '-infinity'
        WHERE person_id = $1 AND work = ANY(ARRAY(
            SELECT work FROM leases WHERE person_id = $1 AND work = ANY($2)
            ORDER BY array_position($2, work) FOR UPDATE
        ))
        """,
        person_id,
        [each for each in get_args(Work) if each in work or not work],
    )
