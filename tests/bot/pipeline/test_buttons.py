"""Buttons, through both platforms' client libraries and in the terminal."""

from tests.fakes.chat import until
from tests.fakes.model import fact, lesson
from tests.support.helpers import dump, emptied, known, rules
from tests.support.serving import serving

LAPSED = "That button has been used, or is too old. Nothing has changed."


async def test_a_question_is_confirmed_once_and_its_buttons_go(owner, db, clock):
    await owner.ask("the code word is zebra")
    await owner.ask("/forget zebra")
    question, keys = owner.received[-1], dict(owner.received[-1].buttons)
    await owner.tap(question, keys["Confirm"])
    await owner.tap(question, keys["Confirm"])
    assert (await owner.next_message()).text.startswith("Erased")
    await until(lambda: not question.buttons, "the buttons to go")
    assert await owner.ask("hello") == "Reply 2."  # the second tap got no answer
    clock.advance(minutes=1)
    for key in keys.values():
        await owner.tap(question, key)
        assert (await owner.next_message()).text == LAPSED
    await emptied(db, "outbox")
    assert "zebra" not in await dump(db)


async def test_a_late_press_confirms_no_later_question(owner, db):
    await owner.ask("the code word is zebra")
    await owner.ask("/forget zebra")
    earlier = owner.received[-1]
    await owner.ask("/forget everything")
    later = owner.received[-1]
    assert "nothing to confirm" in await owner.press("Confirm", earlier)
    assert await owner.press("Cancel", later) == "Cancelled. Nothing was changed."
    assert await db.fetchval("SELECT count(*) FROM messages") == 2


async def test_a_button_is_one_persons(sari, budi, telegram, db):
    await sari.ask("/remind in 2 hours tea")
    receipt = sari.received[-1]
    assert await budi.press("Cancel", receipt) == LAPSED
    assert "private companion" in await telegram.user(9).press("Cancel", receipt)
    assert "Cancelled the reminder" in await sari.press("Cancel", receipt)
    await until(lambda: not telegram.open_queries, "every spinner to stop")


async def test_a_button_outlives_a_restart(memory, chat_model, telegram, discord, tmp_path):
    users = telegram.user(1), discord.user(4)
    async with serving(memory, chat_model, telegram, discord, tmp_path):
        for user in users:
            await user.ask("/voice")
    async with serving(memory, chat_model, telegram, discord, tmp_path):
        for user in users:
            assert (await user.press("Never")).startswith("I answer in text only.")


async def test_a_slash_commands_answer_has_buttons(bot, discord):
    user = discord.user(4)
    await until(lambda: discord.commands, "the menu")
    await user.slash("language")
    await user.next_message()
    assert "Aku akan memakai bahasa Indonesia" in await user.press("Indonesia")


async def test_a_fact_is_fixed_retired_brought_back_and_forgotten(owner, tell, db, me):
    await tell("I live in Solo", fact("I live in Solo", "lives in", "Solo"))
    await owner.ask("/memory")
    assert "just the right value" in await owner.press("Fix #1")
    assert (await owner.ask("Bogor")).startswith("Corrected.")
    await owner.ask("/memory")
    [number] = {label.split()[-1] for label in owner.received[-1].buttons}
    await owner.press(f"Retire {number}")
    assert await known(db, me) == []
    await owner.ask("/memory past")
    await owner.press(f"Bring back {number}")
    assert await known(db, me) == ["lives in: Bogor"]
    await owner.ask(f"/memory {number}")
    await owner.press("Forget")
    await owner.press("Confirm")
    assert "lives in: Bogor" not in await known(db, me)


async def test_only_a_plain_next_message_is_taken_for_the_value(sari, tell, db, me):
    await tell("I live in Solo", fact("I live in Solo", "lives in", "Solo"))
    for instead, answer in [
        ("wait, why?", "Reply"),
        ("ga jadi deh", "Cancelled"),
        ("thanks!", "Reply"),
        ("/mood", "Things"),
    ]:
        await sari.ask("/memory fix 1")
        assert (await sari.ask(instead)).startswith(answer)
        assert (await sari.ask("Bogor")).startswith("Reply")
    await sari.ask("/memory fix 1")
    assert (await sari.press("Cancel")).startswith("Cancelled")
    assert await known(db, me) == ["lives in: Solo"]


async def test_a_long_list_has_pages_and_numbers(owner, tell, clock):
    things = [f"thing{letter}" for letter in "abcdefghijklmn"]
    await tell(f"I like {' '.join(things)}", *(fact(each, "likes", each) for each in things))
    await owner.ask("/memory")
    first = owner.received[-1]
    assert len(first.buttons) == 13
    assert "Page 2 of 2" in await owner.press("Next ›")
    assert "Page 1 of 2" in await owner.press("‹ Previous")
    clock.advance(minutes=1)
    assert "Page 2 of 2" in await owner.press("Next ›", first)
    await owner.press(next(iter(first.buttons)), first)
    assert list(owner.received[-1].buttons) == ["Fix", "Retire", "Forget"]


async def test_a_lesson_is_pinned_reworded_and_dropped(owner, tell, db, me):
    await tell("No emoji please", lessons=[lesson("No emoji", "No emoji.")])
    await owner.ask("/lessons")
    listed = owner.received[-1]
    assert await owner.press("Unpin #1") == "Unpinned: No emoji."
    await owner.ask("/lessons show 1")
    assert await owner.press("Pin") == "Pinned: No emoji."
    await owner.press("Fix #1", listed)
    assert await owner.ask("No emoji, ever.") == "Reworded: No emoji, ever."
    await owner.press("Drop #1", listed)
    assert await rules(db, me) == []


async def test_the_welcome_asks_the_language_zone_and_name_and_offers_an_import(owner, model, db, memory):
    await owner.ask("/start")
    assert "zona waktu mana" in await owner.press("Indonesia")
    assert "hasil ekspornya" in await owner.press("WITA")
    last = owner.received[-1]
    assert "Kirim hasil ekspor" in await owner.press("Cara mengimpor obrolan")
    await owner.ask("Ririn aja")
    assert model.replies[-1].turns[-2:] == [
        ("assistant", "Terus, kamu mau dipanggil apa?"),
        ("user", "Ririn aja"),
    ]
    assert "Panggil aku Sari" in await owner.press("Panggil aku Sari", last)
    me = await memory.person()
    assert (me.language, me.timezone) == ("id", "Asia/Makassar")


async def test_the_welcome_takes_a_typed_zone_and_can_be_ignored(sari):
    for typed, answer in [("New York", "America/New_York"), ("I had a rough day", "Reply 1.")]:
        await sari.ask("/start")
        await sari.press("English")
        assert answer in await sari.ask(typed)


async def test_the_terminal_offers_the_same_choices_by_number(kenang, model):
    out = await kenang.ok("chat", stdin="zebra crossing\n/forget zebra\n1\n1\n")
    assert "\n[1] Confirm  [2] Cancel\nErased" in out
    assert model.replies[-1].turns == [("user", "1")]
