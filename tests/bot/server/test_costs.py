"""Bad luck costs little money, and all that is spent is counted."""

import pytest

from bot.locales import Translator
from bot.services import health
from tests.fakes.chat import until
from tests.fakes.model import Calls, error, fact
from tests.support.faults import full_disk
from tests.support.helpers import emptied, eventually, known, learned


async def problems(bot):
    return [each.text for each in await health.problems(bot.pool, bot.settings, Translator("en"))]


async def is_well(bot):
    return not await problems(bot)


@pytest.mark.parametrize("tables", [["outbox"], ["token_use", "traces", "troubles", "outbox"]])
async def test_on_a_full_disk_a_paid_answer_is_kept_and_the_owner_is_told(bot, sari, budi, model, db, tables):
    await sari.ask("/help")
    async with full_disk(db, *tables):
        await budi.say("hello")
        assert "can't store anything" in (await sari.next_message()).text
        await eventually(lambda: problems(bot))
        assert "can't store anything" in (await problems(bot))[0]
    assert (await budi.next_message()).text == "Reply 1."
    assert (
        await db.fetchval("SELECT count(*) FROM token_use WHERE purpose = 'replies'")
        == len(model.replies)
        == 1
    )
    await eventually(lambda: is_well(bot))
    assert len(sari.received) == 2


async def test_the_owner_is_told_each_time_that_the_disk_fills(bot, sari, monkeypatch):
    await sari.ask("/help")
    for _ in range(2):
        with monkeypatch.context() as patch:
            patch.setattr("memory.machine.free_disk", lambda _: 0)
            assert "can't store anything" in (await sari.next_message()).text
            assert "can't store anything" in await sari.ask("/status")
        await eventually(lambda: is_well(bot))


@pytest.mark.parametrize("table", ["token_use", "statements"])
async def test_what_was_learned_on_a_full_disk_is_kept_too(sari, model, db, me, table):
    model.notes = {"Bimo": {"facts": [fact("My dog is Bimo", "dog", "Bimo")]}}
    await sari.ask("My dog is Bimo")
    async with full_disk(db, table):
        assert "can't store anything" in (await sari.next_message()).text
    await learned(db)
    assert (await known(db, me), len(model.writebacks)) == (["dog: Bimo"], 1)


async def test_a_queue_that_cannot_write_stops_nothing_and_is_reported(sari, db, caplog):
    await sari.ask("/help")
    async with full_disk(db, "pgqueuer_log"):
        await db.execute("INSERT INTO pgqueuer (priority, status, entrypoint) VALUES (0, 'queued', 'embed')")
        await until(lambda: "refused a write" in caplog.text, "the queue to be refused")
        assert "can't store anything" in (await sari.next_message()).text
    assert await sari.ask("hello") == "Reply 1."


async def test_work_that_fails_before_it_can_note_that_backs_off(sari, model, monkeypatch):
    attempts = []

    async def broken(*_):
        attempts.append(None)
        raise ConnectionResetError

    def pauses():
        yield from (0, 0, 3600)

    monkeypatch.setattr("bot.server.worker.backoff_delays", pauses)
    monkeypatch.setattr("bot.server.worker._GRACE_SECONDS", 0)
    monkeypatch.setattr("bot.pipeline.replying.reply", broken)
    await sari.say("hello")
    await until(lambda: len(attempts) == 3, "three attempts")
    with pytest.raises(AssertionError):  # several sweeps go by
        await until(lambda: len(attempts) > 3, "another", timeout=1)


async def test_calls_that_come_to_nothing_are_counted(sari, model, db):
    answers = iter([Calls([("list_reminders", {})]), error(402, "No credit"), "", "Fine."])
    model.reply = lambda _: next(answers)
    await sari.say("hello")

    async def is_answered():
        await db.execute("UPDATE inbox SET due_at = now()")
        return sari.received and sari.received[-1].text == "Fine."

    await eventually(is_answered)
    assert await db.fetchval("SELECT sum(read + written) FROM token_use WHERE purpose = 'replies'") == 330


async def test_the_daily_ceiling_stops_every_call_until_a_day_has_passed(bot, sari, budi, model, db, clock):
    vars(bot.settings)["daily_tokens"] = 100
    await sari.ask("I love jazz")
    assert "used up the tokens" in await budi.ask("hello")
    assert "KENANG_DAILY_TOKENS" in (await sari.next_message()).text
    assert "day's tokens are used up" in await sari.ask("/status")
    await eventually(lambda: db.fetchval("SELECT due_at > now() + interval '1 minute' FROM unlearned"))
    assert (len(model.replies), model.writebacks) == (1, [])

    clock.advance(days=1, minutes=1)
    await db.execute("UPDATE inbox SET due_at = now()")
    assert (await budi.next_message()).text == "Reply 2."
    await emptied(db, "troubles")


async def test_health_fails_while_somebody_is_not_being_answered(kenang, model, telegram, db):
    kenang.env |= telegram.env | {"KENANG_ALLOW": "telegram:1=me"}
    sari = telegram.user(1)
    async with kenang.running(telegram):
        await sari.ask("hello")
        assert await kenang.ok("health") == "Healthy.\n"
        async with full_disk(db, "messages"):
            await sari.say("again")
            await sari.next_message()
            await eventually(
                lambda: db.fetchval(
                    "SELECT true FROM pg_locks WHERE mode = 'ShareLock' AND locktype = 'advisory'"
                )
            )
            outcome = await kenang("health")
    assert (outcome.status, "can't store anything" in outcome.err) == (1, True)
