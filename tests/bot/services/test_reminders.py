"""Reminders, tools and check-ins, on both platforms. It is Thursday 12 November 2026, 09:30 in Jakarta."""

import asyncio
import json

import pytest

from bot.pipeline import tools
from bot.services import checking_in, reminding
from memory.companion import reminders
from tests.fakes.model import Calls, error, fact
from tests.support.helpers import archived, emptied, learned, let_time_pass


def script(model, *answers):
    remaining = list(answers)
    model.reply = lambda _: remaining.pop(0)


async def test_a_repeating_reminder_fires_once_late_if_missed_and_is_known_afterwards(
    owner, bot, model, db, clock
):
    assert await owner.ask("/remind every Tuesday 9am call mum") == (
        "Reminder set for Tuesday 17 Nov 2026 09:00 (Asia/Jakarta), then every week (Tuesday): call mum"
    )
    clock.advance(days=4, hours=23, minutes=30)
    await asyncio.gather(*(reminding.send_due(bot.memory) for _ in range(3)))
    assert (await owner.next_message()).text == "Reminder: call mum"
    await owner.ask("done!")
    assert model.replies[-1].turns[-2:] == [("assistant", "Reminder: call mum"), ("user", "done!")]
    clock.advance(days=22)
    assert "late: it was due on 24 Nov 2026 09:00" in (await owner.next_message()).text
    await owner.ask("/timezone London")
    assert "#1 Tuesday 15 Dec 2026 09:00 (Europe/London)" in await owner.ask("/remind")
    assert "Cancelled" in await owner.ask("/remind cancel 1")
    assert len(owner.received) == 7


async def test_a_plain_request_needs_no_tools_and_fires_where_the_person_last_was(
    sari, discord, model, clock
):
    model.takes_tools, sari.language = False, "id"
    assert await sari.ask("Ingatkan aku besok jam 7") == (
        "Reply 1.\n\nPengingat dipasang untuk Jumat 13 Nov 2026 07:00 (Asia/Jakarta)"
    )
    clock.advance(hours=1)
    await discord.user(4).ask("halo")
    clock.advance(hours=20, minutes=30)
    assert (await discord.user(4).next_message()).text == "Ini pengingat yang kamu minta."


async def test_a_model_sets_lists_and_cancels_reminders(owner, budi, model, db, me):
    await budi.ask("/remind in 2 hours secret")
    script(model, Calls([("set_reminder", {"when": "2026-11-13T07:00:00", "what": "fly"})]), "Will do.")
    assert await owner.ask("remind me an hour before my flight tomorrow at 8") == (
        "Will do.\n\nReminder set for Friday 13 Nov 2026 07:00 (Asia/Jakarta): fly"
    )
    cancels = Calls([("cancel_reminder", {"number": number}) for number in (1, "#2")])
    script(model, Calls([("list_reminders", {}), ("erase_all", {})]), cancels, "Gone.")
    assert "Cancelled the reminder for Friday" in await owner.ask("drop them all")
    results = [text for role, text in model.replies[-1].turns if role == "tool"]
    assert [text[:12] for text in results] == ["#2 Friday 13", "No tool has ", "There is no ", "Cancelled th"]
    assert await db.fetchval("SELECT array_agg(text) FROM reminders WHERE due_at IS NOT NULL") == ["secret"]


async def test_a_model_searches_by_words_and_dates(owner, memory, me, model, clock):
    for dish in ("soto", "rendang"):
        await archived(memory, me, f"lunch was {dish}")
        await let_time_pass(memory, me)
    script(model, Calls([("search_memory", {"words": "lunch", "until": "2026-11-30"})]), "Soto.")
    assert await owner.ask("and back then?") == "Soto."
    assert ("soto" in model.replies[-1].last, "rendang" in model.replies[-1].last) == (True, False)
    assert "lunch was soto" in await owner.ask("/why")


async def test_the_steps_are_bounded_and_an_empty_promise_is_corrected(sari, model, db, me):
    model.reply = lambda prompt: (
        Calls([("list_reminders", {})]) if "tools" in prompt.body else "I'll remind you!"
    )
    assert "I haven't set or changed any reminder" in await sari.ask("nudge me some time")
    assert (len(model.replies), await reminders.pending(db, me.id)) == (tools.MOST_STEPS + 1, [])


async def test_a_forward_sets_no_reminder(sari, db, me):
    await sari.say("remind me tomorrow at 7 to pay", forwarded=True)
    await sari.next_message()
    assert await reminders.pending(db, me.id) == []


@pytest.fixture
def checks_in(bot, owner, me, db, clock):
    async def checks_in(**later):
        await emptied(db, "inbox", "outbox")
        clock.advance(**later)
        count = len(owner.received)
        await checking_in.check_in(bot.memory, bot.models, bot.settings, me.id)
        await emptied(db, "outbox")
        return len(owner.received) > count and bool(await owner.next_message())

    return checks_in


async def test_check_ins_are_asked_for_timely_and_never_nag(owner, checks_in, model, db):
    model.notes = {
        "interview": {"facts": [fact("my interview is tomorrow", "date", "tomorrow", "interview", "event")]}
    }
    await owner.ask("my interview is tomorrow")
    await learned(db)
    await owner.ask("/checkins on")
    assert not await checks_in(days=1)  # the day itself
    assert not await checks_in(hours=22)  # 07:30, in the quiet hours
    assert await checks_in(hours=2)
    assert '"my interview is tomorrow". Write one short message in English' in model.replies[-1].last
    assert not await checks_in(days=30)  # unanswered
    await owner.ask("it went well")
    assert model.replies[-1].turns[-2][1].endswith("Reply 2.")
    assert not await checks_in(days=6)
    assert await checks_in(days=2)
    await owner.ask("hi")
    await owner.ask("/checkins off")
    assert not await checks_in(days=30)


async def test_a_request_that_set_nothing_says_so_and_a_question_sets_nothing(sari, model, db):
    assert "every 15 minutes at most" in await sari.ask("remind me every 5 minutes to blink")
    assert "haven't set or changed" in await sari.ask("cancel my reminder about the bins")
    assert await sari.ask("Remind me, what did I do on Monday?") == "Reply 3."
    assert "give its number" in await sari.ask("/remind cancel tomorrow 9am")
    script(model, "What time on Friday?", "Done, I've forgotten that.")
    assert "haven't set or changed" in await sari.ask("remind me on Friday to pay")
    assert "Only /forget" in await sari.ask("forget my address")
    assert await db.fetchval("SELECT count(*) FROM reminders") == 0


async def test_a_receipt_that_the_model_makes_up_is_neither_sent_nor_archived(sari, model, db):
    script(model, "Oke!\n\nPengingat dipasang untuk Sabtu 07:00: senam")
    reply = await sari.ask("I like the mornings")
    assert reply.startswith("Oke!\n\n(I haven't set or changed")
    assert await db.fetchval("SELECT text FROM messages WHERE role = 'assistant'") == "Oke!"


async def test_an_able_model_reads_the_command_and_its_question_can_be_answered(owner, model, db):
    def reading(prompt):
        if "7.15" not in prompt.last:
            return json.dumps({"question": "What time is the ferry?"})
        return json.dumps({"when": {"days": [{"weekdays": [6]}], "times": ["06:15"]}, "text": "pack"})

    model.reading = reading
    assert await owner.ask("/remind an hour before Saturday's ferry, pack") == "What time is the ferry?"
    assert await owner.ask("7.15") == "Reminder set for Saturday 14 Nov 2026 06:15 (Asia/Jakarta): pack"
    assert "Thursday 12 November 2026, 09:30 (Asia/Jakarta)" in model.readings[0].last
    assert await db.fetchval("SELECT count(*) FROM token_use WHERE purpose = 'reminders'") == 2


async def test_the_phrase_reader_stands_in_for_a_model_that_fails_and_asks_what_it_must(owner, model):
    model.reading = lambda _: error(402, "No credit")
    assert (await owner.ask("/remind call the bank")).startswith("When?")
    assert (await owner.ask("tomorrow 10am")).endswith("13 Nov 2026 10:00 (Asia/Jakarta): call the bank")
    assert await owner.ask("/remind 2/3 at 9am renew") == "Do you mean 2 March 2027 or 3 February 2027?"
    assert "Wednesday 3 Feb 2027 09:00" in await owner.press("3 February 2027")
    assert "haven't set anything" in await owner.ask("/remind tomorrow after lunch stretch")


async def test_a_reminder_is_edited_by_its_number(sari, db):
    await sari.ask("/remind every Monday and Friday 6pm yoga")
    assert await sari.ask("/remind edit 1 8am") == (
        "Reminder moved to Friday 13 Nov 2026 08:00 (Asia/Jakarta), then every week (Monday, Friday): yoga"
    )
    assert (await sari.ask("/remind edit 1 text pilates")).endswith("(Monday, Friday): pilates")
    assert "13 Nov 2026 07:00" in await sari.ask("/remind move 1 to 7am")
    assert (await sari.ask("/remind change 1 bulb at 5pm")).endswith(": change 1 bulb")
    await sari.press("Change")
    assert "moved to Friday 13 Nov 2026 17:00" in await sari.ask("tomorrow")
    assert (await sari.ask("/remind cancel 1 2")).count("Cancelled") == 2


async def test_a_reminder_is_snoozed_and_done_by_its_buttons(owner, clock):
    await owner.ask("/remind every day 10am pills")
    clock.advance(minutes=30)
    await owner.next_message()
    assert "moved to Thursday 12 Nov 2026 10:10 (Asia/Jakarta), then every day at 10:00" in await owner.press(
        "In 10 min"
    )
    clock.advance(minutes=11)
    again = await owner.next_message()
    assert again.text == "Reminder: pills"
    assert "next comes on Friday 13 Nov 2026 10:00" in await owner.press("Done")


async def test_a_late_press_brings_no_cancelled_rule_back(sari, clock):
    await sari.ask("/remind every day 10am pills")
    clock.advance(minutes=30)
    sent = await sari.next_message()
    await sari.ask("/remind cancel 1")
    assert (await sari.press("In an hour", sent)).endswith("11:00 (Asia/Jakarta): pills")
    assert await sari.ask("/remind done 1") == "Done."
    assert "no reminders" in await sari.ask("/remind")


async def test_a_reminder_is_moved_and_snoozed_by_talking(sari, model, clock):
    await sari.ask("/remind in 1 hour oven")
    script(model, Calls([("move_reminder", {"number": 1, "when": "at 11:45am"})]), "Sure.", "OK.")
    assert await sari.ask("make that quarter to twelve") == (
        "Sure.\n\nReminder moved to Thursday 12 Nov 2026 11:45 (Asia/Jakarta): oven"
    )
    clock.advance(hours=2, minutes=15)
    await sari.next_message()
    assert await sari.ask("snooze 20 minutes") == (
        "OK.\n\nReminder moved to Thursday 12 Nov 2026 12:05 (Asia/Jakarta): oven"
    )


async def test_a_rule_that_names_a_zone_stays_in_it(sari):
    await sari.ask("/remind every day 9am WITA stand-up")
    assert "Asia/Kolkata" in await sari.ask("/timezone UTC+5:30")
    assert "06:30 (Asia/Kolkata), then every day at 09:00 (Asia/Makassar)" in await sari.ask("/remind")


async def test_a_plain_request_takes_its_day_from_the_sentence_before(sari):
    assert "Saturday 14 Nov 2026 05:00" in await sari.ask("We sail Saturday!\nremind me at 5am")
    assert "I haven't set" in await sari.ask("I swim every day. Remind me at 6pm to buy goggles")
    assert (await sari.ask("Pagi! Ingetin aku jam 8 malam minum teh")).endswith(
        "20:00 (Asia/Jakarta): minum teh"
    )
    assert "Pengingat dipasang" in await sari.ask("bisa ga ingetin aku besok jam 7 malam futsal")
    assert (await sari.ask("Long day today. Remind me tomorrow at 8am to run")).endswith(
        "08:00 (Asia/Jakarta): run"
    )


@pytest.mark.parametrize(
    "said",
    [
        "please don't remind me tomorrow at 7am",
        "nggak usah ingetin aku besok jam 8 pagi",
        "gausah kamu ingetin aku besok jam 8 pagi",
        "Tell me why the baby cries every night at 2am",
        "Kasih aku ide sarapan tiap pagi",
    ],
)
async def test_what_only_looks_like_a_request_sets_nothing(sari, said):
    assert await sari.ask(said) == "Reply 1."


async def test_a_question_under_a_reply_can_be_answered(owner, db):
    assert "Do you mean at 05:00 or at 17:00?" in await owner.ask("remind me tomorrow at 5 to call mum")
    assert "13 Nov 2026 17:00" in await owner.press("at 17:00")
    assert "When?" in await owner.ask("remind me to water the fern")
    assert (await owner.ask("at 5pm")).endswith("12 Nov 2026 17:00 (Asia/Jakarta): water the fern")
    await owner.ask("/remind telepon ayah")
    assert "13 Nov 2026 07:00" in await owner.ask("besok jam 7 pagi aja")
    await owner.ask("/remind call dad")
    assert await owner.ask("I am off work tomorrow") == "Reply 3."


async def test_a_choice_of_times_is_not_taken_once_its_words_have_aged(sari, db):
    await sari.ask("/remind tomorrow at 5 call Sam")
    await db.execute("UPDATE buttons SET expires_at = expires_at - interval '11 minutes'")
    assert "too old" in await sari.press("at 17:00")


async def test_a_change_with_no_number_sets_nothing_unless_that_was_meant(sari):
    assert "give its number" in await sari.ask("/remind edit photos at 8pm")
    assert (await sari.press("Set it as a new one")).endswith("20:00 (Asia/Jakarta): edit photos")
    assert (await sari.ask("/remind edit 1 sesuk")).startswith("When?")


async def test_snoozing_what_is_not_yet_due_puts_it_off(sari, clock):
    await sari.ask("/remind 20 December 3pm passport")
    assert "21 Dec 2026 15:00" in await sari.ask("/remind snooze 1 1 day")
    assert "21 Dec 2026 15:10" in await sari.ask("/remind snooze 1")
    assert "21 Dec 2026 17:00" in await sari.ask("/remind snooze 1 5pm")


async def test_a_question_that_the_model_puts_for_a_tool_is_not_also_answered_by_guessing(sari, model, db):
    script(
        model, Calls([("set_reminder", {"when": "tomorrow at 5", "what": "call mum"})]), "Morning or evening?"
    )
    answer = await sari.ask("remind me tomorrow at 5pm to call mum")
    assert answer.count("?") == 1
    assert not await db.fetch("SELECT FROM reminders")


async def test_the_reader_of_a_tools_time_is_told_the_task(sari, model):
    script(model, Calls([("set_reminder", {"when": "tomorrow at 7", "what": "dinner with Dewi"})]), "Done.")
    await sari.ask("dinner with Dewi is tomorrow at 7, don't let me miss it")
    [read] = model.readings
    assert "dinner with Dewi" in read.last
