"""The clock is set back an hour."""

from datetime import timedelta

from bot.store.rate_limits import RateLimit
from memory.database import leases
from tests.fakes.chat import until
from tests.fakes.model import error, fact
from tests.support.faults import set_clock_back
from tests.support.helpers import emptied, eventually, known, learned


async def test_the_talk_goes_on_in_order_and_the_later_fact_stands(bot, owner, model, db, me, clock):
    vars(bot.settings)["burst_seconds"] = 0.05
    model.notes = {
        city: {"facts": [fact(f"I live in {city}", "lives in", city)]} for city in ("Solo", "Bogor")
    }
    await owner.ask("I live in Solo")
    await learned(db)
    clock.advance(hours=-1)
    await set_clock_back(db)
    for text in ("I live in Bogor", "nice, isn't it?"):
        await owner.ask(text)
    said = [text.split("\n")[-1] for _, text in model.replies[-1].turns]
    assert said == ["I live in Solo", "Reply 1.", "I live in Bogor", "Reply 2.", "nice, isn't it?"]
    await learned(db)
    assert await known(db, me) == ["lives in: Bogor"]


async def test_a_new_reminder_fires(sari, clock, db):
    await sari.ask("hello")
    clock.advance(hours=-1)
    await set_clock_back(db)
    await sari.ask("/remind in 5 minutes tea")
    clock.advance(minutes=6)
    assert "tea" in (await sari.next_message()).text


async def test_what_was_waiting_does_not_wait_an_hour_more(bot, sari, budi, telegram, model, db):
    vars(bot.settings)["burst_seconds"] = 0.05
    telegram.fail_sends(429, retry_after=3)
    await budi.say("hello")
    await eventually(lambda: db.fetchval("SELECT wait > '0' FROM outbox"))
    model.failures.append(error(402, "No credit"))
    await sari.ask("I love jazz")
    await set_clock_back(db)
    await until(lambda: budi.received and len(sari.received) == 2, "both answers")
    await emptied(db, "unembedded")


async def test_the_lease_of_a_worker_that_was_killed_runs_out(db, me):
    await db.execute("INSERT INTO leases VALUES ($1, 'turn', 1, now() + $2)", me.id, leases.TERM)
    async with leases.hold(db, me.id, "turn") as lease:
        assert lease is None
    await set_clock_back(db)
    async with leases.hold(db, me.id, "turn") as lease:
        assert lease


async def test_a_minutes_allowance_does_not_last_an_hour(db, clock):
    limit = RateLimit(name="test", allowance=1, window=timedelta(minutes=1))
    assert [await limit.take(db, "a", "b", clock()) for _ in range(2)] == [True, False]
    clock.advance(hours=-1)
    assert [await limit.take(db, "a", "b", clock()) for _ in range(2)] == [True, False]


async def test_health_goes_by_who_is_listening_when_the_last_word_is_in_the_future(kenang, telegram, db):
    kenang.env |= telegram.env | {"KENANG_ALLOW": "telegram:1=me"}
    async with kenang.running(telegram):
        await telegram.user(1).ask("hello")
        await db.execute("UPDATE platforms SET heard_at = heard_at + interval '1 hour'")
        assert await kenang.ok("health") == "Healthy.\n"
    await db.execute("UPDATE platforms SET heard_at = now() + interval '1 hour'")
    outcome = await kenang("health")
    assert (outcome.status, "Nothing has been heard from Telegram" in outcome.err) == (1, True)
