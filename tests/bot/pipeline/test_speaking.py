"""Spoken replies, through both platforms' client libraries."""

import asyncio

import pytest
from aiohttp import web

from tests.fakes.chat import until
from tests.fakes.model import error, ogg
from tests.support.helpers import emptied
from tests.support.serving import serving


@pytest.fixture
async def bot(memory, chat_model, model, telegram, discord, tmp_path):
    speech = {"speech_base_url": model.url, "speech_model": "speaker", "speech_voice": "nova"}
    async with serving(memory, chat_model, telegram, discord, tmp_path, **speech) as app:
        yield app


async def test_a_voice_note_is_answered_with_its_text_and_a_voice_note(owner, model, db):
    model.reply = lambda _: "It is **sunny**."
    await owner.ask("typed words")
    assert "sunny" in await owner.upload("a.ogg", b"OggShow is the weather")
    assert (await owner.next_message()).voice == ogg("It is sunny.")
    assert model.spoken == [
        {"input": "It is sunny.", "model": "speaker", "voice": "nova", "response_format": "opus"}
    ]


async def test_voice_can_be_off_or_always(owner, model, db):
    await owner.ask("/voice off")
    await owner.upload("a.ogg", b"OggShello")
    assert await owner.ask("/voice always") == "I answer everything with a voice note, and its text."
    assert await owner.ask("typed words") == "Reply 2."
    assert (await owner.next_message()).voice == ogg("Reply 2.")
    assert len(model.spoken) == 1


@pytest.mark.parametrize("failure", [lambda _: error(500, "Down"), lambda _: web.Response(text="<html>")])
async def test_if_speech_fails_the_text_still_arrives_and_that_is_said_once(owner, model, db, failure):
    model.speech = failure
    assert await owner.upload("a.ogg", b"OggShello") == "Reply 1."
    assert "couldn't send that as a voice note" in (await owner.next_message()).text
    assert await owner.upload("a.ogg", b"OggSagain") == "Reply 2."
    assert await owner.ask("and now") == "Reply 3."
    await emptied(db, "outbox")
    assert len(model.spoken) == 2


@pytest.mark.parametrize(("status", "is_sent"), [(429, True), (400, False)])
async def test_a_voice_note_that_is_turned_away_is_not_paid_for_again(
    sari, telegram, model, db, status, is_sent
):
    async def speech(text):
        await until(lambda: sari.received, "the text to arrive")
        telegram.fail_sends(status)
        return web.Response(body=ogg(text))

    model.speech = speech
    await sari.upload("a.ogg", b"OggShello")
    assert bool((await sari.next_message()).voice) == is_sent
    await emptied(db, "outbox")
    assert len(model.spoken) == 1


async def test_a_long_reply_is_spoken_within_the_servers_limit(sari, model, db):
    model.reply = lambda _: "This is one more sentence. " * 160
    await sari.upload("a.ogg", b"OggShello")
    await emptied(db, "inbox", "outbox")
    assert sari.received[-1].voice
    assert 3000 < len(model.spoken[0]["input"]) <= 4096


async def test_slow_speech_holds_up_nothing_and_a_discarded_reply_is_not_spoken(sari, model, db):
    released = asyncio.Event()

    async def speech(text):
        await released.wait()
        return web.Response(body=ogg(text))

    model.speech = speech
    await sari.upload("a.ogg", b"OggShello")
    await until(lambda: model.spoken, "speech to be asked for")
    assert await sari.ask("/retry") == "Reply 2."
    released.set()
    assert (await sari.next_message()).voice == ogg("Reply 2.")


async def test_a_forgotten_reply_is_not_spoken(sari, model, db):
    model.speech = lambda _: asyncio.Event().wait()
    await sari.upload("a.ogg", b"OggShello")
    await sari.ask("/forget that")
    await sari.press("Confirm")
    assert await db.fetchval("SELECT count(*) FROM outbox WHERE is_spoken") == 0
