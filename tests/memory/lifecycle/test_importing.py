"""Resuming, undoing, learning from and citing an import, and sending one to the bot. All are fictional."""

import asyncio
import json

import pytest

from bot.pipeline import attachments
from memory import archive, lessons
from memory.learning.writeback import relearning
from memory.learning.writeback.backlog import Batching
from memory.lifecycle import importers
from memory.lifecycle.importers import ledger
from tests.fakes.model import fact, lesson
from tests.support import exports
from tests.support.exports import TELEGRAM, WHATSAPP, chatgpt, zipped
from tests.support.helpers import archived, dump, emptied, known, prompt_for


async def size(db):
    return await db.fetchval("SELECT count(*) FROM messages")


async def test_a_dry_run_counts_the_same_and_stores_nothing(load, db):
    before = await dump(db)
    dry = await load([chatgpt(), chatgpt()], person="Ani", is_dry_run=True)
    assert await dump(db) == before
    assert dry == await load([chatgpt(), chatgpt()], person="Ani")
    assert (dry.added, dry.already_there) == ({"Ani": 3}, 3)


async def test_an_interrupted_import_resumes_and_is_undone_as_one(load, db, me, monkeypatch):
    await load(TELEGRAM, "earlier.json")
    whole, append = [chatgpt(key) for key in "abc"], archive.append

    async def append_once(*arguments):
        monkeypatch.setattr(archive, "append", None)
        return await append(*arguments)

    monkeypatch.setattr("memory.lifecycle.importers.batching.MAX_ITEMS", 6)
    monkeypatch.setattr(archive, "append", append_once)
    with pytest.raises(TypeError):
        await load(whole)
    monkeypatch.undo()
    assert 3 < await size(db) < 12
    await load(whole)
    last = await ledger.latest(db, me.id, None)
    assert (last.formats, last.messages) == ("ChatGPT", {"me": 9})
    await ledger.undo(db, last.id)
    assert (await size(db), await db.fetchval("SELECT count(*) FROM threads")) == (3, 1)
    assert (await load(whole)).added["me"] == 9


async def test_recall_cites_the_source_and_the_recent_window_leaves_it_out(load, memory, me):
    await load([chatgpt()])
    await load(TELEGRAM)
    system, asked = await prompt_for(memory, me, "what is my cat called, and who is a pilot?")
    assert "[Friday 3 May 2024, 17:00, on ChatGPT]\nUser: My cat is Mochi" in system.text
    assert "Budi (not the user): I am a pilot" in system.text
    assert asked.text.startswith("what is my cat")


async def test_what_was_said_to_this_bot_is_not_imported_again(load, memory, me):
    await archived(memory, me, "I am a nurse", platform="telegram", at=exports.datetime_of(3 + 20))
    assert (await load(TELEGRAM)).already_there == 1


async def test_learning_takes_only_the_users_words_and_moves_no_mood(load, memory, db, me, model, background):
    def scolding(key, second):
        mapping = {"a": exports.node(None, "assistant", "Hi!", second=second)}
        return chatgpt(
            key, current_node="b", mapping=mapping | {"b": exports.node("a", "user", "stop using emoji")}
        )

    await load([scolding("later", 900), scolding("sooner", 800), chatgpt()])
    await load(TELEGRAM)
    facts = [fact(f"I am a {job}", "job", job) for job in ("nurse", "pilot")]
    facts += [fact("I live in Oslo", "lives in", "Oslo"), fact("My cat is Mochi", "cat", "Mochi")]
    model.notes = {
        "": {"facts": facts, "lessons": [lesson("stop using emoji", "No emoji.", 5)], "feelings": ["sad"]}
    }
    batching = Batching(messages=4, is_one_thread=False)
    assert (await relearning.cost(db, me.id, "imported", batching)).calls == 2
    await relearning.learn(background, me.id, "imported", batching, memory.default_zone, lambda _: None)
    assert [prompt.last.split("\n")[0] for prompt in model.writebacks[:1]] == ["USER: I am a nurse"]
    assert (len(model.writebacks), await known(db, me)) == (2, ["cat: Mochi", "job: nurse"])
    assert [(each.rule, each.pinned) for each in await lessons.in_force(db, me.id)] == [("No emoji.", False)]
    assert await db.fetchval("SELECT count(*) FROM readings") == 0
    await ledger.undo(db, (await ledger.latest(db, me.id, None)).id)
    assert await known(db, me) == ["cat: Mochi"]


async def test_a_file_sent_to_the_bot_is_imported_only_after_its_questions(owner, db):
    chat = WHATSAPP.replace("Sari", "Mama").replace("13/05", "03/05").replace("14/05", "04/05")
    assert "/import dmy" in await owner.upload("chat.zip", zipped({"_chat.txt": chat}))
    assert "nothing to confirm" in await owner.ask("/confirm")
    assert "Which of these are you: Budi, Mama?" in await owner.ask("/import dmy")
    assert "New messages: 4" in await owner.ask("/import mama")
    assert await size(db) == 0
    await owner.ask("/confirm")
    assert "I've imported your export from WhatsApp. New messages: 4" in (await owner.next_message()).text
    assert "3 May 2024 21:41 · WhatsApp\nBudi: I am a pilot" in await owner.ask("/search pilot")
    await emptied(db, "uploads")


async def test_a_sent_file_fills_only_its_senders_memory(budi, db):
    line = {"person": "me", "at": "2024-01-01T00:00:00Z", "role": "user", "text": "I owe Budi money"}
    await budi.upload("history.jsonl", json.dumps(line).encode())
    await budi.ask("/confirm")
    await budi.next_message()
    assert await db.fetchval("SELECT name FROM messages JOIN people ON people.id = person_id") == "Budi"


async def test_files_that_cannot_be_had_get_an_answer_and_a_strangers_are_not_fetched(owner, monkeypatch, db):
    monkeypatch.setattr("bot.pipeline.downloads.RETRY_SECONDS", 0)
    assert "private companion" in await owner.service.user(99).upload("a.zip", b"PK")
    assert "over 20 MB" in await owner.upload("a.zip", b"PK", size=21 * 2**20)
    assert owner.service.downloads == 0
    assert "couldn't download" in await owner.upload("a.zip", None)
    assert "damaged" in await owner.upload("a.zip", zipped({"a": "b"})[:-9])
    assert "can't open that kind" in await owner.upload("a.exe", b"MZ\x00\xff\x00", "my installer")
    assert (await owner.next_message()).text == "Reply 1."
    assert await db.fetchval("SELECT min(text) FROM messages WHERE role = 'user'") == "my installer"


async def test_undo_by_path_keeps_to_the_person_who_is_named(load, db, memory, tmp_path):
    for name in ("Ani", "Budi"):
        await load(TELEGRAM, person=name)
    origin = importers.origin_of(tmp_path / "export")
    assert (await ledger.latest(db, (await memory.person("Ani")).id, origin)).messages == {"Ani": 3}


async def test_a_slow_file_holds_up_only_its_sender_and_an_album_waits_for_it(
    sari, budi, bot, model, monkeypatch
):
    telegram, released = bot.outlets["telegram"], asyncio.Event()

    async def download(_):
        await released.wait()
        return b"Some notes."

    monkeypatch.setattr(telegram, "download", download)
    await budi.send_file("a.txt", b"x", "first")
    await budi.send_file("b.txt", b"x", "second")
    assert await sari.ask("hello") == "Reply 1."
    released.set()
    assert [(await budi.next_message()).text for _ in range(3)][-1] == "Reply 2."
    assert model.replies[-1].last == "first\n\nsecond"


async def test_a_reader_that_breaks_costs_no_message_its_answer(sari, monkeypatch):
    monkeypatch.setitem(attachments.READERS, "document", [None])
    assert "went wrong" in await sari.upload("a.txt", b"x", "how are you?")
    assert (await sari.next_message()).text == "Reply 1."


async def test_deleting_a_file_on_discord_takes_it_back(bot, discord, db):
    user = discord.user(4, "Sari")
    for name, content, table in (("chat.txt", WHATSAPP, "uploads"), ("notes.md", "My notes.", "documents")):
        message = await user.send_file(name, content.encode())
        await user.next_message()
        assert await db.fetchval(f"SELECT count(*) FROM {table}") == 1
        await user.delete(message)
        await emptied(db, table)
