"""The chat commands that show the memory."""

import io
import re
from datetime import UTC, datetime

import pytest
from PIL import Image

from bot.commands import COMMANDS
from tests.fakes.model import USAGE, Calls, fact, lesson
from tests.support.helpers import archived, known, learned, let_time_pass


async def test_help_and_both_menus_list_every_command(sari, telegram, discord):
    listed = await sari.ask("/help")
    assert all(f"/{name} " in listed for name in COMMANDS)
    assert sorted(telegram.menu) == sorted(discord.menu) == sorted(COMMANDS)
    assert "I don't know /dance" in await sari.ask("/dance")
    assert "Did you mean /remind?" in await sari.ask("/reminders")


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
    await learned(db)
    assert (
        "People and pets\n#1 dog: Bimo\n   “My dog is Bimo” (12 Nov 2026 09:30 · Telegram)"
        in await sari.ask("/memory")
    )
    assert await sari.ask("/mood") == "You seem to be under pressure.\nYou seem drained by: vet."
    clock.advance(days=14)
    assert await sari.ask("/mood") == "Things seem steady."


async def test_lessons_can_be_unpinned_pinned_and_dropped(sari, model, db):
    model.notes = {"shouting": {"lessons": [lesson("stop shouting", "No shouting.")]}}
    await sari.ask("stop shouting")
    await learned(db)
    assert "#1 No shouting. (pinned)" in await sari.ask("/lessons")

    for change, in_prompt in (("unpin", False), ("pin", True), ("drop", False)):
        assert "No shouting." in await sari.ask(f"/lessons {change} 1")
        await sari.ask("nice weather")
        assert ("No shouting." in model.replies[-1].briefing) is in_prompt


async def test_it_follows_the_language_that_the_person_writes_in(sari):
    await sari.ask("aku mau tanya soal itu")
    await sari.ask("ok thanks")
    assert "Obrolan terakhir" in await sari.ask("/threads")
    await sari.ask("what do you think of it?")
    assert "Our recent" in await sari.ask("/threads")


async def test_mood_comes_with_a_chart_on_both_platforms_and_without_it_if_refused(
    sari, telegram, discord, model, db
):
    model.notes = {"deadline": {"feelings": ["stressed"]}}
    await sari.ask("another deadline")
    await learned(db)
    on_discord = discord.user(4)
    await sari.ask("/mood")
    await on_discord.ask("/mood")
    await on_discord.slash("mood")
    await on_discord.next_message()
    for answer in (sari.received[-1], *on_discord.received):
        assert answer.text == "You seem to be under pressure."
        assert Image.open(io.BytesIO(answer.picture)).format == "PNG"
    telegram.fail_sends(400)
    assert await sari.ask("/mood") == "You seem to be under pressure."
    assert sari.received[-1].picture is None


async def test_a_fact_can_be_traced_corrected_and_retired_by_its_owner_alone(sari, budi, model, db, me):
    model.notes = {city: {"facts": [fact(f"live in {city}", "lives in", city)]} for city in ("Solo", "Bogor")}
    for city in model.notes:
        await sari.ask(f"I live in {city}")
        await learned(db)
    assert (await sari.ask("/memory show 2")).startswith(
        "#2 lives in: Bogor\n   “live in Bogor” (12 Nov 2026 09:30 · Telegram)\n\nAt other times:\n"
        "#1 lives in: Solo (until 12 Nov 2026)\n   “live in Solo” (12 Nov 2026 09:30 · Telegram)"
    )
    for change in ("show 2", "fix 2 Mars", "retire 2"):
        assert "no fact #2" in await budi.ask(f"/memory {change}")
    assert "Corrected.\n#3 lives in: Bogor Barat" in await sari.ask("/memory fix #2 Bogor Barat")
    assert await known(db, me) == ["lives in: Bogor Barat"]
    assert (await sari.ask("/memory barat")).startswith("#3 lives in: Bogor Barat\n   your own edit (12 Nov")
    await sari.ask("/memory retire 3")
    assert await known(db, me) == []


async def test_remember_keeps_notes_which_memory_pages_through(sari, model, db, me):
    model.notes = {"Solo": {"facts": [fact("I live in Solo", "lives in", "Solo")]}}
    for text in ("I live in Solo", *(f"locker {number} is blue" for number in range(13))):
        assert await sari.ask(f"/remember {text}") == f"I'll remember: {text}"
    await sari.ask("/remember I live in Solo and the key is with Tini")
    assert "password" in await sari.ask("/remember my password is hunter2")
    await learned(db)
    facts = await known(db, me)
    assert (len(facts), facts[0]) == (15, "lives in: Solo")
    first, second = await sari.ask("/memory"), await sari.ask("/memory 2")
    assert "Page 1 of 2" in first
    assert [(each in first) + (each in second) for each in (f"{each}\n" for each in facts)] == [1] * 15


async def test_why_lists_what_the_last_reply_was_given(sari, model, memory, db, me):
    assert "no record" in await sari.ask("/why")
    said = "my dog Bimo ate the invoice. stop using emoji"
    model.notes = {
        said: {
            "facts": [fact("my dog Bimo", "dog", "Bimo")],
            "lessons": [lesson("stop using emoji", "No emoji.")],
        }
    }
    await sari.ask(said)
    await learned(db)
    await let_time_pass(memory, me)
    await sari.ask("who ate the invoice?")
    when = "12 Nov 2026 09:30 · Telegram"
    assert await sari.ask("/why") == (
        "For my last reply, I was given:\n\n"
        f"What you have taught me\n#1 No emoji. (pinned)\n   “stop using emoji” ({when})\n\n"
        f"Facts\n#1 dog: Bimo\n   “my dog Bimo” ({when})\n\n"
        f"Earlier messages\n{when}\nYou: {said}\n{when}\nKenang: Reply 1.\n\n"
        f"Recent messages that I could also see: {len(model.replies[-1].turns) - 1}."
    )


@pytest.mark.parametrize(
    ("name", "zone", "time"),
    [
        ("new york", "America/New_York", "21:30"),
        ("WITA", "Asia/Makassar", "10:30"),
        ("UTC+9", "Etc/GMT-9", "11:30"),
    ],
)
async def test_timezone_changes_the_time_in_the_prompt(sari, model, name, zone, time):
    assert "don't know that time zone" in await sari.ask("/timezone ../etc/passwd")
    assert f"is {zone.replace('Etc/GMT-', 'UTC+')}," in await sari.ask(f"/timezone {name}")
    await sari.ask("hello")
    assert model.replies[-1].briefing.endswith(f"{time} ({zone}).")


async def test_search_and_its_tool_take_a_holiday(sari, model, memory, me):
    for year, month, dish in ((2024, 12, "goose"), (2025, 12, "rendang"), (2026, 6, "soto")):
        await archived(memory, me, f"I cooked {dish}", at=datetime(year, month, 25, 5, tzinfo=UTC))
    await let_time_pass(memory, me, days=0)
    for words in ("cooked last Christmas", "Natal tahun lalu"):
        assert (await sari.ask(f"/search {words}")).startswith("25 Dec 2025 12:00\nYou: I cooked rendang")
    searches = iter([
        Calls([("search_memory", {"words": "cooked", "since": "last Christmas", "until": "last Christmas"})]),
        "Rendang.",
        Calls([("search_memory", {"words": "last Christmas"})]),
        "Rendang.",
        Calls([("search_memory", {"words": "cooked last Christmas"})]),
        "Rendang.",
        Calls([("search_memory", {"words": "cooked", "since": "November", "until": "February"})]),
        "Rendang.",
    ])  # fmt: skip
    model.reply = lambda _: next(searches)
    for _ in range(4):
        await sari.ask("go on")
        assert re.findall(r"I cooked (\w+)", model.replies[-1].last) == ["rendang"]


@pytest.mark.parametrize(
    "reported", [{"prompt_tokens_details": {"cached_tokens": 66}}, {"prompt_cache_hit_tokens": 66}]
)
async def test_status_shows_cached_tokens_where_the_server_reports_them(sari, monkeypatch, reported):
    await sari.ask("haha")
    assert "cache" not in await sari.ask("/status")
    monkeypatch.setattr("tests.fakes.model.USAGE", USAGE | reported)
    await sari.ask("haha")
    assert "220\nOf those, read from the provider's cache: 66 (30%)" in await sari.ask("/status")
