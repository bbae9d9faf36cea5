"""/forget and /private. Everyone here is fictional."""

import asyncio
import json

import pytest

from bot.services.private_talk import end_idle
from bot.store.tables import TABLES
from memory.database.connection import transaction
from memory.learning import consolidation
from memory.lifecycle import forgetting
from memory.lifecycle.forgetting import Selection
from memory.lifecycle.importers import Options, import_path
from tests.fakes.chat import until
from tests.fakes.model import fact, lesson
from tests.support.helpers import archived, dump, emptied, known, learned


async def settled_dump(db):
    await learned(db)
    await emptied(db, "outbox")
    return (await dump(db)).lower()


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
    await consolidation.consolidate(bot.background, memory.embedder, me.id)
    assert await db.fetchval("SELECT title FROM threads") == "Bimo"

    preview = await sari.ask("/forget bimo")
    assert "(messages: 8, facts: 3, lessons: 1)" in preview
    assert "You: bimonya tidur" in preview
    assert "nothing to confirm" in await budi.ask("/confirm")
    assert await db.fetchval("SELECT count(*) FROM messages") == 11

    assert (await sari.ask("/confirm")).startswith("Erased (messages: 8")
    left = await settled_dump(db)
    assert not [word for word in ("bimo", "bímo", "beagle", "bath") if word in left]
    assert await known(db, me) == ["lives in: Solo"]
    assert [row[0] for row in await db.fetch("SELECT text FROM messages ORDER BY id")] == [
        "my dog is limping", "I live in Solo", "Nice town.",
    ]  # fmt: skip


async def test_forgetting_a_move_brings_the_earlier_home_back_and_spares_other_words(sari, model, db, me):
    for text in ("I live in Solok", "I moved to Solo"):
        model.notes = {text: {"facts": [fact(text, "lives in", text.split()[-1])]}}
        await sari.ask(text)
        await learned(db)
    await sari.ask("/forget Solo")
    await sari.ask("/confirm")
    assert await known(db, me) == ["lives in: Solok"]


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
    assert ("tea" in left, "kayaks" in left) == (False, True)
    assert await sari.ask("/mood") == "Things seem steady."


async def test_private_talk_has_memory_and_leaves_none(sari, discord, model, db):
    model.notes = {"Solo": {"facts": [fact("I live in Solo", "lives in", "Solo")]}}
    await sari.ask("I live in Solo")
    await learned(db)
    await sari.say("/private")
    await sari.say("I owe Zorro money")  # before the command has had its turn
    assert "provider of my language model still see it" in (await sari.next_message()).text
    await sari.next_message()
    await discord.user(4).ask("what should I tell Zorro?")
    assert [text for _, text in model.replies[-1].turns] == [
        "I live in Solo", "Reply 1.", "I owe Zorro money", "Reply 2.", "what should I tell Zorro?",
    ]  # fmt: skip
    assert "lives in: Solo" in model.replies[-1].system
    assert "Zorro" not in await sari.ask("/search Zorro")
    assert "haven't kept" in await sari.ask("/remember Zorro is my banker")

    await sari.say("and Zorro is angry")
    await sari.say("/private")
    await sari.say("nice weather")
    assert "back on the record" in [(await sari.next_message()).text for _ in range(3)][1]
    assert "Zorro" not in model.replies[-1].everything
    assert "zorro" not in await settled_dump(db)
    assert "Zorro" not in str(model.writebacks)


async def test_private_talk_is_erased_after_a_days_silence_and_the_person_is_told(bot, sari, db, clock):
    await sari.ask("/private")
    await sari.ask("about Zorro")
    clock.advance(hours=23)
    await end_idle(bot.pool, bot.memory.clock())
    assert "zorro" in await settled_dump(db)
    clock.advance(hours=2)
    await end_idle(bot.pool, bot.memory.clock())
    assert "back on the record" in (await sari.next_message()).text
    assert "zorro" not in await settled_dump(db)


@pytest.mark.parametrize(
    ("phrase", "erased", "kept"),
    [
        ("zorro", "zorrooo!!", "zero"),
        ("selingkuh", "aku diselingkuhi", "aku selingan"),
        ("Will Smith", "I met Will Smith", "John Smith is my dentist"),
        ("Tim", "Tim's bike", "the race is timed"),
        ("everything about my Vespa", "a red vespa", "everything about my day"),
        ("北京", "我住在北京", "我住在南京"),
    ],
)
async def test_which_messages_have_the_words(memory, db, me, phrase, erased, kept):
    await archived(memory, me, erased, kept)
    async with transaction(db) as connection:
        await forgetting.forget(connection, TABLES, me.id, Selection.of(f"words:{phrase}"))
    assert [row[0] for row in await db.fetch("SELECT text FROM messages")] == [kept]
