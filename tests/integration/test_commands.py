"""The chat commands that show the memory."""

from bot.commands import COMMANDS
from tests.support.fake_model import fact, lesson
from tests.support.helpers import emptied


async def test_help_and_both_menus_list_every_command(sari, telegram, discord):
    listed = await sari.ask("/help")
    assert all(f"/{name} " in listed for name in COMMANDS)
    assert sorted(telegram.menu) == sorted(discord.menu) == sorted(COMMANDS)
    assert "I don't know /dance" in await sari.ask("/dance")


async def test_an_empty_memory_says_so(sari):
    assert await sari.ask("/threads") == "We haven't talked yet."
    assert await sari.ask("/search cats") == "I found nothing about that."
    assert "don't know anything" in await sari.ask("/memory")
    assert "haven't had to correct me" in await sari.ask("/lessons")
    assert await sari.ask("/mood") == "Things seem steady."


async def test_search_shows_remembered_text_as_text_on_both_platforms(sari, discord):
    awkward = "the *launch* is <b>on</b> [3 March](x) `@everyone` _sure_"
    await sari.ask(awkward)
    expected = f"12 Nov 2026 09:30 · Telegram\nYou: {awkward}"
    assert await sari.ask("/search launch") == expected
    assert sari.received[-1].entities == []

    on_discord = discord.user(4)
    await on_discord.slash("search", "launch")
    assert (await on_discord.next_message()).text == expected


async def test_a_thread_crosses_platforms_and_ends_with_silence(sari, discord, clock):
    await sari.ask("morning")
    clock.advance(hours=2)
    await discord.user(4).ask("still here")
    clock.advance(hours=4)
    await sari.ask("afternoon")
    assert await sari.ask("/threads") == (
        "Our recent conversations:\n\n"
        "12 Nov 2026 15:30 · Telegram · Messages: 2\nafternoon\n\n"
        "12 Nov 2026 09:30 · Discord, Telegram · Messages: 4\nmorning"
    )


async def test_memory_and_mood_show_what_was_learned(sari, model, db, clock):
    model.notes = {
        "Bimo": {
            "facts": [fact("my dog is Bimo", "dog", "Bimo", kind="relationship")],
            "feelings": ["stressed"],
            "topic": "vet",
        }
    }
    await sari.ask("My dog is Bimo, and the vet is so expensive")
    await emptied(db, "unlearned")
    assert (
        "People and pets\n• dog: Bimo\n   “My dog is Bimo” (12 Nov 2026 09:30 · Telegram)"
        in await sari.ask("/memory")
    )
    assert await sari.ask("/mood") == "You seem to be under pressure.\nYou seem drained by: vet."
    clock.advance(days=14)
    assert await sari.ask("/mood") == "Things seem steady."


async def test_lessons_can_be_unpinned_pinned_and_dropped(sari, model, db):
    model.notes = {"shouting": {"lessons": [lesson("stop shouting", "Use lower case.")]}}
    await sari.ask("stop shouting")
    await emptied(db, "unlearned")
    assert "1. Use lower case. (pinned)" in await sari.ask("/lessons")

    for change, in_prompt in (("unpin", False), ("pin", True), ("drop", False)):
        assert "Use lower case." in await sari.ask(f"/lessons {change} 1")
        await sari.ask("nice weather")
        assert ("Use lower case." in model.replies[-1].system) is in_prompt


async def test_it_follows_the_language_that_the_person_writes_in(sari):
    await sari.ask("aku mau tanya soal itu")
    await sari.ask("ok thanks")
    assert "Obrolan terakhir" in await sari.ask("/threads")
    await sari.ask("what do you think of it?")
    assert "Our recent" in await sari.ask("/threads")
