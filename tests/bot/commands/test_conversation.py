"""/new, /retry, /stop and /language."""

import asyncio

import pytest

from tests.fakes.chat import until
from tests.fakes.model import KEEP_ALIVES, Calls, fact
from tests.support.helpers import dump, emptied, learned


async def test_a_new_conversation_has_no_recent_turns_and_keeps_the_memory(owner, model, db):
    model.notes = {"Bimo": {"facts": [fact("My dog is Bimo", "dog", "Bimo")]}}
    await owner.ask("My dog is Bimo")
    await learned(db)
    assert (await owner.ask("/new")).startswith("A fresh conversation")
    await owner.ask("/new")
    await owner.ask("what is my dog called?")
    assert model.replies[-1].turns == [("user", "what is my dog called?")]
    assert "dog: Bimo" in model.replies[-1].briefing
    await owner.ask("thanks")
    assert len(model.replies[-1].turns) == 3
    assert (await owner.ask("/threads")).count("Messages:") == 2


async def test_what_queued_behind_new_begins_the_new_conversation(sari, model, db):
    released = asyncio.Event()

    async def reply(_):
        await released.wait()
        return "Fine."

    model.reply = reply
    await sari.say("old topic")
    await until(lambda: model.replies, "the model to be asked")
    await sari.say("/new")
    await sari.say("new topic")
    await until(lambda: not sari.service.unconfirmed, "all to be stored")
    released.set()
    await until(lambda: len(sari.received) == 3, "three answers")
    await emptied(db, "inbox")
    await sari.say("more")
    await until(lambda: len(sari.received) == 4, "the last answer")
    assert [text for _, text in model.replies[-1].turns] == ["new topic", "Fine.", "more"]


async def test_a_retry_answers_again_and_the_first_reply_is_gone(owner, model, db):
    assert "no message of yours" in await owner.ask("/retry")
    answers = iter(["Call it Whiskers.", "Call it Tofu.", "Glad you like it."])
    model.reply = lambda _: next(answers)
    await owner.ask("suggest a name for my kitten")
    await learned(db)
    assert await owner.ask("/retry") == "Call it Tofu."
    assert model.replies[-1].turns == [("user", "suggest a name for my kitten")]
    await learned(db)
    await emptied(db, "outbox")
    assert "whisker" not in (await dump(db)).lower()
    assert len(model.writebacks) == 1


async def test_a_retry_sets_no_reminder_twice(sari, model, db, clock):
    await sari.ask("remind me in 20 minutes to stir")
    clock.advance(minutes=1)
    assert (await sari.ask("/retry")).endswith("09:50 (Asia/Jakarta): stir")
    answers = iter([Calls([("set_reminder", {"when": "in 20 minutes", "what": "stir the pot"})]), "Done."])
    model.reply = lambda _: next(answers)
    await sari.ask("/retry")
    assert await db.fetchval("SELECT count(*) FROM reminders") == 1


async def test_a_retry_off_the_record_stays_off_it(sari, model, db):
    await sari.ask("hello")
    await sari.ask("/private")
    assert "no message of yours" in await sari.ask("/retry")
    await sari.ask("a secret")
    assert await sari.ask("/retry") == "Reply 3."
    assert await db.fetchval("SELECT array_agg(text ORDER BY id) FROM private_messages") == [
        "a secret",
        "Reply 3.",
    ]
    assert await db.fetchval("SELECT array_agg(text ORDER BY id) FROM messages") == ["hello", "Reply 1."]


async def test_a_stop_ends_the_reply_counts_it_and_keeps_the_message(owner, model, db):
    assert "not writing anything" in await owner.ask("/stop")
    working, model.reply = model.reply, lambda _: KEEP_ALIVES
    await owner.say("tell me a long story")
    await until(lambda: model.replies, "the model to be asked")
    assert (await owner.ask("/stop")).startswith("Stopped.")
    assert await db.fetchval("SELECT read > 100 FROM token_use WHERE purpose = 'replies'")
    model.reply = working
    assert await owner.ask("/retry") == "Reply 2."
    assert model.replies[-1].turns == [("user", "tell me a long story")]


async def test_what_was_stopped_is_not_answered_with_the_next_message(sari, model):
    working, model.reply = model.reply, lambda _: KEEP_ALIVES
    await sari.say("tell me a long story")
    await sari.ask("/stop")
    assert "a long story" in await sari.ask("/forget that")
    model.reply = working
    await sari.ask("what is 2+2")
    await sari.ask("/retry")
    assert model.replies[-2].turns == model.replies[-1].turns == [("user", "what is 2+2")]


async def test_what_was_said_just_before_new_can_still_be_pointed_at(sari):
    await sari.ask("my locker is walrus")
    await sari.ask("/new")
    assert "walrus" in await sari.ask("/forget that")


async def test_a_fixed_language_holds_until_it_is_automatic_again(owner, model):
    assert "bahasa Indonesia" in await owner.ask("/language Indonesian")
    await owner.ask("what is the weather like in the city today?")
    assert "to answer in Indonesian" in model.replies[-1].system
    assert "hanya bisa ditetapkan" in await owner.ask("/language French")
    await owner.ask("/language auto")
    await owner.ask("what is the weather like in the city today?")
    assert "to answer in" not in model.replies[-1].system
    assert (await owner.ask("/language")).startswith("I follow")


async def test_settings_and_a_closed_conversation_are_in_an_export(sari, budi, model, db):
    for text in (
        "old topic",
        "/new",
        "/language id",
        "/voice always",
        "/routine tiap 3 jam kasih tahu cuaca",
    ):
        await sari.ask(text)
    await sari.ask("/export")
    await budi.upload(*sari.received[-1].file)
    await budi.press("Confirm")
    await budi.next_message()
    assert "setiap 3 jam: kasih tahu cuaca (rutinitas)" in await budi.ask("/remind")
    assert (await budi.ask("/voice")).startswith("Semua kujawab")
    await budi.ask("what is it that you have to say?")
    assert ("to answer in Indonesian" in model.replies[-1].system, len(model.replies[-1].turns)) == (True, 1)


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("/persona Nara", "my name, or my manner?"),
        ("/memory retire 1 2", "one fact's number"),
        ("/memory hapus 1", "I don't know “hapus”"),
        ("/lessons drop 1 2", "one at a time"),
        ("/people merge 1 2 3", "didn't understand"),
        ("/threads about boats", "couldn't tell which time"),
        ("/checkins sometimes", "didn't understand"),
        ("/voice loud", "didn't understand"),
        ("/import everything", "didn't understand"),
        ("/remind edit 7 8am", "no reminder with that number"),
        ("/confirm no", "takes nothing after it"),
        ("/export March", "takes nothing after it"),
    ],
)
async def test_a_command_that_does_not_understand_says_so_and_changes_nothing(
    sari, tell, db, command, answer
):
    pets = [fact(f"{name} is my dog", "dog", name) for name in ("Bimo", "Rex", "Moli")]
    taught = [{"quote": "No emoji", "mistake": "Used one", "rule": "No emoji.", "importance": 4}]
    await tell("Bimo is my dog. Rex is my dog. Moli is my dog. No emoji", *pets, lessons=taught)
    await sari.ask("/forget everything")

    async def stored():
        tables = ("people", "claims", "lessons", "entities", "reminders")
        return [await db.fetch(f"SELECT * FROM {table} ORDER BY id") for table in tables]

    before = await stored()
    assert answer in await sari.ask(command)
    assert await stored() == before


async def test_threads_are_listed_for_a_period(sari, clock):
    await sari.ask("about the boat")
    clock.advance(days=40)
    await sari.ask("about the garden")
    for words in ("November", "nov 2026", "bulan lalu", "12 November"):
        listed = await sari.ask(f"/threads {words}")
        assert ("boat" in listed, "garden" in listed) == (True, False), words
    assert "no conversations from then" in await sari.ask("/threads March")


async def test_a_persona_can_be_a_whole_character(bot, sari, model):
    character = "\n".join(f"Line {number}: she keeps a lighthouse." for number in range(100))
    assert "room for only about" in await sari.ask(f"/persona character {character}")
    vars(bot.models.chat_profile)["context_tokens"] = 8000
    await sari.ask("/persona Nara")
    assert (await sari.press("Your name")).endswith("My memory stays as it is.")
    assert character in await sari.ask("/persona character")
    assert "or my manner?" in await sari.ask("/persona please show it all")
    await sari.ask("hello")
    assert all(line in model.replies[-1].system for line in ('"Nara"', *character.split("\n")))
