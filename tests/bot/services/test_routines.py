"""Routines, and the days that come every year. It is Thursday 12 November 2026, 09:30 in Jakarta."""

import pytest

from bot.services import checking_in
from tests.fakes.model import Calls, entity, error, fact
from tests.support.helpers import emptied, eventually, learned


def birthday(subject, day):
    return fact(f"birthday is {day}", "birthday", day, subject)


async def test_a_routine_runs_a_turn_with_memory_and_is_listed_and_cancelled(owner, model, tell, db, clock):
    await tell(
        "My dog is Bimo. Tari's birthday is 15 November",
        fact("My dog is Bimo", "dog", "Bimo", kind="relationship"),
        birthday("Tari", "15 November"),
    )
    await owner.ask("/remind tomorrow 3pm dentist")
    receipt = await owner.ask("Every morning at 7, tell me what's on")
    assert receipt.endswith(
        "Routine set for Friday 13 Nov 2026 07:00 (Asia/Jakarta), then every day: tell me what's on"
    )
    await learned(db)
    clock.advance(hours=21, minutes=30)
    assert (await owner.next_message()).text == "Reply 2."
    prompt = model.replies[-1]
    assert prompt.last.endswith("tell me what's on")
    assert all(
        each in prompt.briefing
        for each in ("dog: Bimo", "15:00 (Asia/Jakarta): dentist", "Sunday 15 November")
    )
    assert "off the record:" not in prompt.notes
    assert await db.fetchval("SELECT count(*) FROM messages WHERE role = 'user'") == 2
    assert await db.fetchval("SELECT count(*) FROM token_use WHERE purpose = 'routines'") == 1
    assert "tell me what's on (routine)" in await owner.ask("/remind")
    assert (await owner.press("Cancel #2")).startswith("Cancelled the routine")


async def test_a_routine_changes_nothing(sari, model, db, clock):
    await sari.ask("/routine in 2 hours help me relax")
    answers = iter([Calls([("set_reminder", {"when": "in 1 hour", "what": "again"})]), "Relax."])
    model.reply = lambda _: next(answers)
    clock.advance(hours=2)
    assert (await sari.next_message()).text == "Relax."
    assert [each["function"]["name"] for each in model.replies[0].body["tools"]] == [
        "search_memory",
        "read_document",
        "list_reminders",
    ]
    assert await db.fetchval("SELECT count(*) FROM reminders") == 1


@pytest.mark.parametrize("limit", ["daily_tokens", "background_tokens"])
async def test_a_routine_past_a_limit_is_skipped_and_says_so(bot, sari, model, clock, limit):
    vars(bot.settings)[limit] = 0
    await sari.ask("/routine every day at 10am tell me a joke")
    clock.advance(minutes=30)
    assert "skipped your routine “tell me a joke”" in (await sari.next_message()).text
    assert model.replies == []


async def test_a_routine_does_not_wait_long_for_a_model(sari, model, db, clock):
    await sari.ask("/routine every day at 10am tell me a joke")
    model.reply = lambda _: error(402, "No credit")
    clock.advance(minutes=30)

    async def is_told():
        await db.execute("UPDATE inbox SET due_at = now()")
        return len(sari.received) == 2

    await eventually(is_told)
    assert "couldn't do your routine" in sari.received[-1].text
    await emptied(db, "inbox")


async def test_routines_are_few_and_far_between(sari):
    assert "a routine every hour" in await sari.ask("/routine every 30 minutes tell me a joke")
    for minute in range(10, 20):
        await sari.ask(f"/routine every day at 15:{minute} tell me a joke")
    assert "10 of them can be routines" in await sari.ask("/routine every day at 21:00 tell me a joke")


async def test_the_terminal_runs_a_routine_that_is_due(kenang, model, db):
    await kenang.ok("chat", stdin="/routine every day at 10am tell me a joke\n")
    await db.execute("UPDATE reminders SET due_at = now() - interval '1 minute'")
    assert await kenang.ok("chat") == "Reply 1.\n"


async def test_birthdays_and_anniversaries_are_mentioned_in_time(bot, owner, tell, db, me, clock):
    await tell(
        "Tari's birthday is 17 November 1994, my birthday is Nov 20, and our anniversary is 2019-11-22. "
        "Opa's birthday is 18 November, but Opa died.",
        birthday("Tari", "17 November 1994"),
        birthday("user", "Nov 20"),
        fact("our anniversary is 2019-11-22", "anniversary", "2019-11-22", kind="event"),
        birthday("N1", "18 November"),
        fact("Opa died", "died", "died", "N1", "event"),
        entities=[entity("N1", "Opa")],
    )
    await owner.ask("/checkins on")
    vars(bot.models.chat_profile)["is_small"] = True  # so that the words are ours
    for _ in range(2 * 11):
        clock.advance(hours=1 if clock.now.hour == 2 else 23)
        await checking_in.check_in(bot.memory, bot.models, bot.settings, me.id)
        await emptied(db, "outbox")
    assert [each.text for each in owner.received[1:]] == [
        "Tuesday 17 Nov 2026 is Tari's birthday.",
        "Today is Tari's birthday.",
        "Sunday 22 Nov 2026 is your anniversary.",
        "Happy birthday!",
        "Today is your anniversary.",
    ]
