"""What a reply was given, as it read then. Everyone here is fictional."""

import html
from datetime import date, timedelta

import pytest

from memory import archive, claims, lessons
from memory.context import trace_lines, traces
from memory.database.connection import transaction
from memory.lifecycle import correcting
from memory.lifecycle.forgetting import erasing
from tests.fakes.model import fact, lesson
from tests.support.browsing import text_of
from tests.support.helpers import dump


@pytest.fixture
async def reply(tell, clock, memory, me, bot, telegram, model):
    """The id of a reply that was given a lesson, two facts and a topic, from days of their own."""
    await tell("my sister is Dewi", fact("my sister is Dewi", "sister", "Dewi"))
    clock.advance(days=1)
    await tell("no emoji please", after="🎉", lessons=[lesson("no emoji please", "No emoji.", importance=5)])
    clock.advance(days=1)
    await tell(
        "I have moved to Bandung, and I am unpacking",
        fact("moved to Bandung", "lives in", "Bandung"),
        feelings=["excited"],
        topic="unpacking",
    )
    clock.advance(days=1)
    model.notes = {}
    await telegram.user(1, "Sari").ask("what a day")
    [id_] = await traces.replies(memory.pool, me.id, 1, 0)
    return id_


async def test_it_is_shown_as_it_read_then_with_the_topics(client, token_for, reply, me, db, clock, telegram):
    [taught], sister = await lessons.in_force(db, me.id), (await claims.search(db, me.id, "sister", 1))[0]
    [asked] = await archive.fetch(db, me.id, (await traces.of_reply(db, me.id, reply)).asked_ids)
    clock.advance(minutes=1)
    async with transaction(db) as tx:
        await correcting.reword_lesson(tx, me.id, taught, "Plenty of emoji.")
        await correcting.correct(tx, me.id, sister, clock(), value="Dina")
        await archive.edit(tx, me.id, asked, "what a week", clock())
    await token_for(me)
    shown = html.unescape(await text_of(client, f"/messages/{reply}/why"))
    for words in ("No emoji.", "sister: Dewi", "light up about: unpacking", "It is now", "what a day"):
        assert words in shown
    assert shown.count("changed since") == 2
    assert "Plenty" not in shown
    assert "what a week" not in shown
    in_chat = await telegram.user(1, "Sari").ask("/why")
    assert ("No emoji." in in_chat, "Plenty" in in_chat, "unpacking" in in_chat) == (True, False, True)


@pytest.mark.parametrize("way", ["words", "fact", "message", "day", "deleted"])
async def test_nothing_that_is_erased_stays_in_the_record(way, client, token_for, reply, memory, me, db):
    [home] = await claims.search(db, me.id, "Bandung", 1)
    [message] = await archive.fetch(db, me.id, [(await claims.source_quotes(db, me.id, home))[0].message_id])
    assert await db.fetchval("SELECT count(*) FROM trace_lines WHERE text ~ 'Bandung|unpacking'") == 2
    if way == "deleted":
        async with transaction(db) as tx:
            await erasing.retract(tx, me.id, message.id, erase=True)
    else:
        what = {
            "words": "Bandung",
            "fact": home,
            "message": message,
            "day": date.fromisoformat(f"{message.at:%F}"),
        }
        await memory.forget(me, await memory.preview(me, what[way]))
    assert "Bandung" not in await dump(db)
    assert not await db.fetch("SELECT FROM trace_lines WHERE text ~ 'unpacking'")
    await token_for(me)
    shown = await text_of(client, f"/messages/{reply}/why")
    assert all(words in shown for words in ("No emoji.", "sister: Dewi", "no longer kept"))
    assert "as it reads now" not in shown


async def test_a_reply_from_before_lines_were_kept_says_that_it_shows_the_present(
    client, token_for, reply, me, db
):
    await db.execute("UPDATE traces SET line_keys = '{}', asked_ids = '{}'")
    await token_for(me)
    shown = await text_of(client, f"/messages/{reply}/why")
    assert ("what a day" in shown, shown.count("as it reads now")) == (True, 3)


async def test_a_line_that_many_replies_were_given_is_kept_once(reply, telegram, db):
    await telegram.user(1, "Sari").ask("and what a night")
    assert await db.fetchval("SELECT count(*) FROM trace_lines WHERE section IN ('persona', 'lessons')") == 2


@pytest.mark.parametrize("way", ["words", "day"])
async def test_what_only_the_record_still_has_can_be_forgotten(way, bot, telegram, db):
    sari = telegram.user(1, "Sari")
    for text in ("/persona character like my aunt Marguerite", "hello there", "/persona reset"):
        await sari.ask(text)
    assert await db.fetchval("SELECT count(*) FROM trace_lines WHERE text ~ 'Marguerite'") == 1
    await sari.ask("/forget Marguerite" if way == "words" else "/forget today")
    assert "Erased" in await sari.ask("/confirm")
    assert not await db.fetch("SELECT FROM trace_lines WHERE text ~ 'Marguerite'")


async def test_a_correction_is_recorded_as_a_note_and_goes_when_it_is_undone(reply, memory, me, telegram, db):
    [home] = await claims.search(db, me.id, "Bandung", 1)
    await memory.correct(me, home, value="Bogor")
    await telegram.user(1, "Sari").ask("where did I move to?")
    trace = await traces.latest(db, me.id)
    assert any("lives in: Bandung" in each.text for each in trace.of("notes"))
    assert any("Bogor" in each.text for each in trace.of("claims"))
    await memory.undo(me)
    assert "Bogor" not in await dump(db)


async def test_a_line_from_before_a_clock_went_back_does_not_stop_forgetting(memory, me, db):
    said = await memory.add(me, "user", "I have moved to Bandung")
    line = trace_lines.Line("notes", "about the move", None, said.at + timedelta(hours=1), said.at)
    await trace_lines.record_query(me.id, {1: line}).run(db)
    await trace_lines.erase(db, me.id, [said.id])
    assert not await db.fetch("SELECT FROM trace_lines")
