import asyncio

import pytest

from memory.database import leases
from tests.support.helpers import eventually


async def test_one_holder_at_a_time_for_each_person_and_work(memory, db, me):
    other = await memory.person("Budi")
    async with (
        leases.hold(db, me.id, "turn") as first,
        leases.hold(db, me.id, "turn") as second,
        leases.hold(db, me.id, "learn") as learning,
        leases.hold(db, other.id, "turn") as others,
    ):
        assert (bool(first), bool(second), bool(learning), bool(others)) == (True, False, True, True)
    async with leases.hold(db, me.id, "turn") as later:
        assert later.token == first.token + 1


async def test_a_worker_that_stalled_past_its_lease_cannot_commit(db, me):
    async with leases.hold(db, me.id, "turn") as stalled:
        await db.execute("UPDATE leases SET expires_at = now()")
        async with leases.hold(db, me.id, "turn") as successor:
            with pytest.raises(leases.LeaseLost):
                async with stalled.transaction():
                    pass
            async with successor.transaction() as connection:
                assert connection.is_in_transaction()


async def test_revoking_beside_a_command_that_revokes_cannot_deadlock(db, me):
    async with leases.hold(db, me.id, "learn"), leases.hold(db, me.id, "turn") as turn:
        async with turn.transaction() as command:
            edit = asyncio.create_task(leases.revoke(db, me.id))
            await eventually(lambda: db.fetchval("SELECT true FROM pg_locks WHERE NOT granted"))
            await leases.revoke(command, me.id)
        await edit
    assert await db.fetchval("SELECT array_agg(token) FROM leases") == [3, 3]


async def test_a_commit_that_releases_lets_the_next_worker_in_and_a_rollback_does_not(db, me):
    async with leases.hold(db, me.id, "turn") as lease:
        with pytest.raises(ZeroDivisionError):
            async with lease.transaction(release=True):
                raise ZeroDivisionError
        async with leases.hold(db, me.id, "turn") as too_early:
            assert too_early is None
        async with lease.transaction(release=True):
            pass
        async with leases.hold(db, me.id, "turn") as next_one:
            assert next_one
        with pytest.raises(leases.LeaseLost):
            async with lease.transaction():
                pass
    assert lease.is_released


async def test_workers_that_race_for_a_first_lease_get_no_error(db, me):
    async def take():
        async with leases.hold(db, me.id, "import") as lease:
            return lease is not None

    for _ in range(300):
        await db.execute("DELETE FROM leases")
        assert any(await asyncio.gather(take(), take(), take()))
