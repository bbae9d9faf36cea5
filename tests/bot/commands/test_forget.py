"""/forget. Everyone here is fictional."""

import asyncio
import json
import re

import pytest

from memory.learning import consolidation
from memory.lifecycle.importers import Options, import_path
from memory.text import terms
from tests.fakes.chat import until
from tests.fakes.model import fact, lesson
from tests.support.helpers import archived, known, learned, settled_dump, user_texts


def number_of(text, preview, *, exactly=False):
    return re.search(rf"^(\d+)\. {re.escape(text)}{'$' * exactly}", preview, re.MULTILINE)[1]


async def test_forget_previews_asks_and_leaves_no_trace(bot, sari, budi, model, memory, db, me, clock):
    model.notes = {
        "called Bímo": {
            "facts": [fact("my dog is called Bímo", "dog", "Bímo")],
            "topic": "Bímo",
            "feelings": ["happy"],
        },
        "limping": {"facts": [fact("my dog is limping", "health", "limping", subject="my dog")]},
        "never": {
            "lessons": [lesson("never joke about BIMO", "Never joke about BIMO.", mistake="Joked about Bimo")]
        },
        "Solo": {"facts": [fact("I live in Solo", "lives in", "Solo")]},
    }
    model.summary = lambda _: json.dumps({"title": "Bimo", "summary": "The dog is limping."})
    for text, reply in [
        ("my dog is called Bímo", "A fine name for a beagle."),
        ("my dog is limping", "Poor Bimo's paw!"),
        ("never joke about BIMO", "Sorry."),
        ("I live in Solo", "Nice town."),
        ("bimonya tidur", "Sst."),
    ]:
        model.reply = lambda _, reply=reply: reply
        await sari.ask(text)
    await sari.ask("/remember Bimo hates baths")
    await learned(db)
    clock.advance(days=1)
    await consolidation.consolidate(bot.background, me.id, memory.default_zone)
    assert await db.fetchval("SELECT title FROM threads") == "Bimo"

    preview = await sari.ask("/forget bimo")
    assert "(messages: 9, facts: 3, lessons: 1)" in preview
    assert "bimonya tidur (you, 12 Nov 2026 09:30)" in preview
    assert "nothing to confirm" in await budi.ask("/confirm")
    assert await db.fetchval("SELECT count(*) FROM messages") == 11

    assert (await sari.ask("/confirm")).startswith("Erased (messages: 9")
    left = await settled_dump(db)
    assert not [word for word in ("bimo", "bímo", "beagle", "bath") if word in left]
    assert await known(db, me) == ["lives in: Solo"]
    assert [row[0] for row in await db.fetch("SELECT text FROM messages ORDER BY id")] == [
        "I live in Solo",
        "Nice town.",
    ]


async def test_an_earlier_home_comes_back_only_if_that_is_asked_for(sari, model, db, me):
    for text in ("I live in Solok", "I moved to Solo"):
        model.notes = {text: {"facts": [fact(text, "lives in", text.split()[-1])]}}
        await sari.ask(text)
        await learned(db)
    preview = await sari.ask("/forget Solo")
    assert "True again:" in await sari.ask(f"/forget also {number_of('lives in: Solok', preview)}")
    await sari.ask("/confirm")
    assert await known(db, me) == ["lives in: Solok"]


async def test_a_preview_can_be_narrowed_and_widened_and_its_numbers_stay(sari, memory, db, me):
    said = [f"Angga came on day {n}" for n in range(30)]
    await archived(memory, me, *said, "beli mangga", "ketemu tetangga")
    preview = await sari.ask("/forget Angga")
    assert "(messages: 30," in preview
    assert "and 25 more" in preview
    listed = await sari.ask("/forget list") + await sari.ask("/forget list 2")
    numbers = [number_of(f"{each} (", listed) for each in said]
    assert "up to" in await sari.ask("/forget keep 999")
    assert "(messages: 28," in await sari.ask(f"/forget keep {numbers[0]}, {numbers[1]}")
    assert "(messages: 29," in await sari.ask(f"/forget also {numbers[1]}")
    await sari.ask(f"/forget also {number_of('mangga', preview, exactly=True)}")
    await sari.ask("/confirm")
    assert await user_texts(db) == [said[0], "ketemu tetangga"]


@pytest.mark.parametrize(
    "refusal", ["batal", "actually no", "/cancel", "eh ga jadi deh, nanti aja aku pikir dulu"]
)
async def test_a_refusal_ends_the_preview(sari, model, db, refusal):
    await sari.ask("I love Zorro")
    await sari.ask("/forget Zorro")
    assert re.match("Cancelled|Dibatalkan", await sari.ask(refusal))
    if len(refusal) > 20:  # it says more, so it is answered too
        assert (await sari.next_message()).text == "Reply 2."
    assert re.search("nothing to confirm|Tidak ada yang perlu", await sari.ask("/confirm"))
    assert ("I love Zorro" in await user_texts(db), len(model.replies)) == (True, 1 + (len(refusal) > 20))


async def test_a_lessons_change_is_the_last_change(sari, model, db, me):
    model.notes = {"emoji": {"lessons": [lesson("no emoji", "No emoji.")]}}
    await sari.ask("no emoji")
    await learned(db)
    await sari.ask("/lessons fix 1 Many emoji.")
    assert (await sari.ask("/memory undo")).endswith("\nNo emoji.")


async def test_a_reply_a_number_and_a_day_each_point(owner, model, db, me, clock):
    model.notes = {"tea": {"facts": [fact("I love tea", "likes", "tea")]}}
    await owner.ask("a day to forget")
    clock.advance(days=1)
    first = await owner.say("same words")
    await owner.next_message()
    for text in ("I love tea. It is raining here.", "same words"):
        await owner.ask(text)
    await learned(db)

    await owner.reply(first, "/forget")
    await owner.next_message()
    await owner.ask("/confirm")
    for target in ("#1", "yesterday"):
        await owner.ask(f"/forget {target}")
        await owner.ask("/confirm")
    assert (await user_texts(db), await known(db, me)) == (["[…] It is raining here.", "same words"], [])


async def test_editing_a_message_does_not_bring_back_its_forgotten_part(owner, db):
    sent = await owner.say("Zorro called. The roof leaks.")
    await owner.next_message()
    await owner.ask("/forget Zorro")
    await owner.ask("/confirm")
    await owner.edit(sent, "Zorro called. The roof leaks again.")
    await owner.ask("/help")
    assert await user_texts(db) == ["[…] The roof leaks."]


async def test_neither_a_write_back_in_flight_nor_an_import_brings_it_back(
    sari, model, memory, db, clock, tmp_path
):
    model.notes = {"Zorro": {"facts": [fact("I love Zorro", "likes", "Zorro")], "topic": "Zorro"}}
    noted, release = model.writeback, asyncio.Event()

    async def slow(prompt):
        await release.wait()
        return noted(prompt)

    model.writeback = slow
    await sari.ask("I love Zorro")
    await until(lambda: model.writebacks, "write-back to begin")
    await sari.ask("/forget zorro")
    await sari.ask("/confirm")
    release.set()
    await asyncio.sleep(0.3)

    lines = [
        {"at": clock().isoformat(), "role": "user", "text": text} for text in ("I love Zorro\n", "I love tea")
    ]
    (tmp_path / "export.jsonl").write_text("\n".join(map(json.dumps, lines)))
    report = await import_path(
        db, tmp_path / "export.jsonl", Options(person="me", default_zone=memory.default_zone)
    )
    assert (report.added.total(), report.forgotten) == (1, 1)
    assert "zorro" not in await settled_dump(db)


async def test_forget_everything_spares_the_account_and_other_people(sari, budi, model, db):
    model.notes = {
        "tea": {"facts": [fact("I love tea", "likes", "tea")], "topic": "tea", "feelings": ["happy"]}
    }
    await sari.ask("I love tea")
    await budi.ask("I love kayaks")
    await learned(db)
    assert "every message (2), fact (1)" in await sari.ask("/forget everything")
    assert "I remember nothing" in await sari.ask("/confirm")
    left = await settled_dump(db)
    assert ("tea" in terms.words(left), "kayaks" in left) == (False, True)
    assert await sari.ask("/mood") == "Things seem steady."


async def test_a_preview_from_which_everything_is_kept_can_still_be_listed(sari):
    await sari.ask("my dog is Bimo")
    await sari.ask("/forget Bimo")
    await sari.ask("/forget keep 1-2")
    assert "I found nothing to erase" in await sari.ask("/forget list")


async def test_kenangs_own_wording_is_never_offered_for_forgetting(sari):
    await sari.ask("good morning")
    assert "No preview is open" in await sari.ask("/forget list")
    assert "I found nothing to erase" in await sari.ask("/forget headings")


async def test_a_message_that_has_lost_its_reply_does_not_take_the_next(sari, db):
    for text in ("I saw Bagas. I baked a layer cake", "the order is 120 boxes", "/forget Bagas", "/confirm"):
        await sari.ask(text)
    preview = await sari.ask("/forget layer cake")
    assert ("layer cake" in preview, "My replies" in preview) == (True, False)


async def test_a_day_with_no_messages_is_said_to_be_taken_as_words(sari):
    await sari.ask("yesterday was awful")
    preview = await sari.ask("/forget yesterday")
    assert preview.startswith("I have no messages from that day")
    assert "yesterday was awful" in preview
    for phrase in ('"yesterday"', "today", "awful"):
        assert (await sari.ask(f"/forget {phrase}")).startswith("Nothing is erased yet")


async def test_a_preview_labels_facts_in_the_persons_language(sari, model, db):
    model.notes = {"Depok": {"facts": [fact("aku tinggal di Depok", "lives in", "Depok")]}}
    await sari.ask("aku tinggal di Depok")
    await learned(db)
    await sari.ask("/language id")
    assert "tinggal di: Depok" in await sari.ask("/forget Depok")


async def test_a_preview_names_whoever_else_said_a_message(owner, memory, me):
    await archived(memory, me, "durian is ripe", role="other", speaker="Pak Budi")
    assert "durian is ripe (Pak Budi, " in await owner.ask("/forget durian")


async def test_a_command_says_when_it_closes_the_preview_before_it(sari):
    await sari.ask("Sinta called")
    assert "earlier request" not in await sari.ask("/forget Sinta")
    assert "place of your earlier request" in await sari.ask("/forget Lombok")


async def test_a_preview_of_everything_says_that_it_cannot_be_narrowed(sari):
    await sari.ask("/forget everything")
    assert "everything is still open" in await sari.ask("/forget keep 1")


async def test_a_preview_of_everything_replaces_and_is_replaced_aloud(sari):
    await sari.ask("Sinta called")
    assert "earlier request" not in await sari.ask("/forget everything")
    for text in ("/forget Sinta", "/forget everything"):
        assert "place of your earlier request" in await sari.ask(text)
    await sari.ask("forget about Sinta")
    assert "place of your earlier request" in (await sari.next_message()).text


async def test_each_chat_has_its_own_preview(sari, discord, db):
    await sari.ask("Sinta called")
    await sari.ask("/forget Sinta")
    elsewhere = discord.user(4)
    assert "No preview is open in this chat" in await elsewhere.ask("/forget list")
    assert "I found nothing to erase" in await elsewhere.ask("/forget Lombok")
    await sari.ask("/confirm")
    assert await user_texts(db) == []


@pytest.mark.parametrize("verb", ["keep", "Also"])
async def test_a_name_in_place_of_a_number_leaves_the_preview_as_it_is(sari, db, verb):
    for text in ("Sinta called", "I also keep bees", "/forget Sinta"):
        await sari.ask(text)
    assert "Give numbers from the preview" in await sari.ask(f"/forget {verb} bees")
    await sari.ask("/confirm")
    assert await user_texts(db) == ["I also keep bees"]
    await sari.ask("/forget everything")
    assert "everything is still open" in await sari.ask(f"/forget {verb} bees")
    assert "I also keep bees" in await sari.ask(f'/forget "{verb} bees"')
