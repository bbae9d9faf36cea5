"""Voice notes, photos and other files, on both platforms. Everyone here is fictional."""

import pytest

from bot.pipeline import attachments
from tests.fakes.model import error, fact
from tests.support import files
from tests.support.exports import WHATSAPP
from tests.support.helpers import dump, emptied, known, learned


async def test_a_voice_note_is_answered_learned_from_and_recalled_like_text(owner, model, db, me):
    model.notes = {"Bimo": {"facts": [fact("my dog is Bimo", "dog", "Bimo")]}}
    assert await owner.upload("note.ogg", files.voice("my dog is Bimo")) == "Reply 1."
    assert (model.recordings, model.replies[0].last) == (["voice.ogg"], "my dog is Bimo")
    await learned(db)
    assert await known(db, me) == ["dog: Bimo"]
    assert "You: my dog is Bimo" in await owner.ask("/search dog")
    assert await db.fetchval("SELECT origin FROM messages JOIN media ON message_id = id") == "transcribed"


@pytest.mark.parametrize(("status", "answer"), [(404, "can't listen"), (400, "couldn't play")])
async def test_a_voice_note_that_cannot_be_heard_is_kept_and_said_so(sari, model, db, status, answer):
    model.transcript = lambda _: error(status, "No")
    assert answer in await sari.upload("note.ogg", files.voice("hello"))
    assert (model.replies, await db.fetchval("SELECT count(*) FROM media")) == ([], 1)


async def test_a_photo_is_seen_found_later_never_evidence_and_forgotten(owner, model, db, me):
    model.notes = {
        "": {"facts": [fact("A brown dog", "dog", "brown"), fact("I live in Bali", "lives in", "Bali")]}
    }
    assert await owner.upload("a.jpg", files.jpeg((3000, 2000)), "I live in Bali") == "Reply 1."
    assert model.replies[0].last == "[Photo: A brown dog running on a sandy beach.]\nI live in Bali"
    assert [url[:23] for url in model.replies[0].images] == ["data:image/jpeg;base64,"]
    await learned(db)
    assert await known(db, me) == ["lives in: Bali"]
    await emptied(db, "unembedded")
    assert "sandy beach" in await owner.ask("/search the photo of my puppy at the seaside")
    found = owner.received[-1]
    assert (found.picture or found.file[1]).startswith(b"\xff\xd8")
    await owner.ask("/forget beach")
    await owner.ask("/confirm")
    await emptied(db, "media")


@pytest.mark.parametrize(
    "answer",
    [lambda _: error(500, "image input is not supported"), lambda _: error(400, "Bad"), lambda _: "NO IMAGE"],
)
async def test_a_model_that_cannot_see_says_so_and_answers_the_caption(sari, model, answer):
    model.photo = answer
    assert "can't see" in await sari.upload("a.jpg", files.jpeg(), "look at Bimo")
    assert (await sari.next_message()).text == "Reply 1."
    assert (model.replies[0].last, model.replies[0].images) == ("[Photo]\nlook at Bimo", [])


async def test_a_corrupt_photo_keeps_its_caption_and_an_edit_keeps_the_description(owner, db):
    assert "couldn't open that picture" in await owner.upload("a.jpg", files.jpeg()[:200], "our trip")
    await owner.next_message()
    message = await owner.send_file("b.jpg", files.jpeg(), "Bima")
    await owner.next_message()
    await owner.edit(message, "Bimo")
    assert "sandy beach.] Bimo" in await owner.ask("/search Bimo")
    assert "our trip" in await dump(db)


async def test_off_the_record_no_file_is_kept(sari, db):
    await sari.ask("/private")
    assert await sari.upload("note.ogg", files.voice("about Zorro")) == "Reply 1."
    assert await sari.upload("a.jpg", files.jpeg()) == "Reply 2."
    assert "haven't kept" in await sari.upload("notes.md", b"Zorro")
    await sari.ask("/private")
    left = await dump(db)
    assert ("Zorro" in left, "beach" in left, await db.fetchval("SELECT count(*) FROM media")) == (
        False,
        False,
        0,
    )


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
