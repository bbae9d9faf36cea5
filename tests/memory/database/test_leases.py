import pytest

from memory.database import leases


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
