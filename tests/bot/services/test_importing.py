"""Sending an export to the bot. Everyone here is fictional."""

import json

from tests.fakes.model import fact
from tests.support import files
from tests.support.exports import WHATSAPP, zipped
from tests.support.helpers import emptied, eventually, known


async def test_a_file_sent_to_the_bot_is_imported_only_after_its_questions(owner, db):
    chat = WHATSAPP.replace("Sari", "Mama").replace("13/05", "03/05").replace("14/05", "04/05")
    assert "/import dmy" in await owner.upload("chat.zip", zipped({"_chat.txt": chat}))
    assert "nothing to confirm" in await owner.ask("/confirm")
    assert "Which of these are you: Budi, Mama?" in await owner.ask("/import dmy")
    assert "New messages: 4" in await owner.ask("/import mama")
    assert await db.fetchval("SELECT count(*) FROM messages") == 0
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


async def test_a_costly_file_is_refused_with_its_cause(budi):
    assert "expands far too much" in await budi.upload("a.zip", files.understated_zip(1))
    assert "more memory to open" in await budi.upload("a.png", files.png_header(6000, 6000))


def history(*texts):
    lines = [
        {"at": f"2024-01-0{day}T00:00:00Z", "role": "user", "text": text} for day, text in enumerate(texts, 1)
    ]
    return "\n".join(map(json.dumps, lines)).encode()


async def imported(user, name, content):
    await user.upload(name, content)
    await user.press("Confirm")
    return await user.next_message()


async def test_a_sent_import_is_learned_from_and_undone_after_its_cost_is_shown(owner, model, db, me):
    model.notes = {"Bimo": {"facts": [fact("My dog is Bimo", "dog", "Bimo")]}}
    done = await imported(owner, "old.jsonl", history("My dog is Bimo"))
    assert "tokens (model calls: 1)" in await owner.press("Learn from it")
    assert model.writebacks == []
    await owner.press("Confirm")
    assert "/memory now has facts: 1" in (await owner.next_message()).text
    assert await known(db, me) == ["dog: Bimo"]
    assert "Nothing that you imported is left" in await owner.ask("/import learn")

    await imported(owner, "newer.jsonl", history("It rained"))
    assert "(messages: 1)" in await owner.press("Undo the import", done)
    await owner.press("Confirm")
    assert "That import is gone" in (await owner.next_message()).text
    assert (await known(db, me), await db.fetchval("SELECT array_agg(text) FROM messages")) == (
        [],
        ["It rained"],
    )


async def test_a_guest_learns_within_their_allowance_and_undoes_only_their_own(bot, budi, load, model, db):
    line = {"at": "2024-01-01T00:00:00Z", "role": "user", "text": "I keep bees"}
    await budi.ask("/help")
    await load("\n".join(json.dumps(line | {"person": name}) for name in ("me", "Budi")))
    vars(bot.settings)["background_tokens"] = 0
    assert "it will take some days" in await budi.ask("/import learn")
    await budi.press("Confirm")
    await eventually(lambda: db.fetchval("SELECT due_at > now() FROM import_jobs"))
    assert model.writebacks == []
    await budi.ask("/import undo")
    await budi.press("Confirm")
    await budi.next_message()
    assert await db.fetchval("SELECT array_agg(name) FROM messages JOIN people ON people.id = person_id") == [
        "me"
    ]
