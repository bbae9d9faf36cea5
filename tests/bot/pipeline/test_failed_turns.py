"""Model trouble gets the right response, and no trouble is silent."""

import shutil
from types import SimpleNamespace

import pytest
from aiohttp import web

from bot.server import monitoring
from memory import ChatTurn
from memory.models.chat import ModelRefused, ModelServerError, OutOfCredit, PromptTooLong
from memory.models.endpoint import Endpoint
from memory.models.openai_chat import OpenAIChat
from tests.fakes.chat import until
from tests.fakes.model import KEY, NAME, error
from tests.support.helpers import archived, emptied, eventually

HELLO = [ChatTurn(role="system", text="Be kind."), ChatTurn(role="user", text="Hello")]


async def retry_at_once(db, user, count):
    async def has_arrived():
        await db.execute("UPDATE inbox SET due_at = now() WHERE due_at > now()")
        return len(user.received) >= count

    await eventually(has_arrived, 40)


@pytest.mark.parametrize(
    ("field", "refusal"),
    [
        ("temperature", lambda: error(400, "Unsupported value: 'temperature' does not support 0")),
        (
            "stream_options",
            lambda: web.json_response([{"error": {"message": 'Unknown name "stream_options"'}}], status=400),
        ),
        ("stream", lambda: error(400, "Your organization must be verified to stream this model")),
        ("system", lambda: error(400, "Developer instruction is not enabled for this model")),
        ("system", lambda: error(500, "Jinja Exception: System role not supported")),
    ],
)
async def test_it_does_without_what_a_server_refuses(model, field, refusal):
    def reply(prompt):
        return refusal() if field in prompt.body or prompt.body["messages"][0]["role"] == field else "Hi"

    model.reply = reply
    client = OpenAIChat(Endpoint(model.url, KEY, NAME), max_tokens=50, temperature=0)
    assert (await client.reply(HELLO, draft=lambda _: None)).text == "Hi"
    attempts = len(model.replies)
    await client.reply(HELLO, draft=lambda _: None)
    await client.close()
    assert len(model.replies) == attempts + 1
    assert model.replies[-1].everything.startswith("Be kind.")


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (lambda: web.json_response({"error": {"code": 402, "message": "Insufficient credits"}}), OutOfCredit),
        (lambda: error(429, "quota", code="insufficient_quota"), OutOfCredit),
        (lambda: error(400, "the request exceeds the available context size"), PromptTooLong),
        (lambda: error(403, "Your input was flagged"), ModelRefused),
        (lambda: ("", "content_filter"), ModelRefused),
        (lambda: ("half a", "error"), ModelServerError),
        (lambda: (None, "stop"), ModelServerError),
    ],
)
async def test_each_kind_of_failure_is_told_apart(model, chat_model, answer, kind):
    model.reply = lambda _: answer()
    with pytest.raises(kind):
        await chat_model.reply(HELLO)


async def test_a_model_that_spends_its_tokens_on_reasoning_is_given_more(model, chat_model):
    parts = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Hi"}]
    model.reply = lambda prompt: (
        ("<think>hm", "length") if prompt.body["max_tokens"] == 500 else (parts, "stop")
    )
    assert (await chat_model.reply(HELLO)).text == "Hi"


async def test_a_cut_off_reply_says_so_outside_the_conversation(sari, model, db):
    model.reply = lambda _: ("Once upon a", "length")
    assert await sari.ask("a story") == "Once upon a\n\n(I ran out of room there. Ask me to go on.)"
    assert await db.fetchval("SELECT text FROM messages WHERE role = 'assistant'") == "Once upon a"


async def test_a_prompt_that_overflows_is_made_smaller(sari, model, memory, me):
    await archived(memory, me, *[f"note {number} on the garden " * 12 for number in range(40)])
    model.reply = lambda prompt: (
        error(400, "maximum context length") if len(prompt.everything) > 2500 else "Fine."
    )
    assert await sari.ask("how is the garden?") == "Fine."
    assert "on the garden" in model.replies[-1].everything


@pytest.mark.parametrize("status", [400, 502])
async def test_a_message_that_the_model_chokes_on_costs_no_other_its_answer(sari, model, db, status):
    model.reply = lambda prompt: (
        error(status, "no") if "poison" in prompt.everything else f"Re: {prompt.last}"
    )
    await sari.say("poison")
    await sari.say("and hello")
    await retry_at_once(db, sari, 2 + (status == 502))
    assert "couldn't get an answer" in sari.received[-2].text
    assert sari.received[-1].text == "Re: and hello"
    await sari.ask("and again")
    assert ("user", "and hello") in model.replies[-1].turns


async def test_an_outage_that_comes_as_a_400_is_waited_out_and_reaches_the_owner(sari, budi, model, db):
    await sari.ask("/help")
    working, model.reply = model.reply, lambda _: error(400, "This organization is suspended")
    assert "I'll answer it" in await budi.ask("hello")
    await retry_at_once(db, sari, 2)
    assert sari.received[-1].text.startswith("The language model keeps failing")
    model.reply = working
    await retry_at_once(db, budi, 2)
    assert budi.received[-1].text.startswith("Reply")


async def test_a_stream_that_is_broken_off_is_fetched_whole(model, chat_model):
    model.reply = lambda prompt: (
        ("Take two of", None) if prompt.body.get("stream") else "Hm. </think>Take one."
    )
    assert (await chat_model.reply(HELLO, draft=lambda _: None)).text == "Take one."


async def test_the_owner_hears_once_of_spent_credit_and_status_shows_it_until_it_is_over(
    sari, budi, model, db
):
    await sari.ask("hello")
    working, model.reply = model.reply, lambda _: error(402, "No credit")
    assert "credit" not in await budi.ask("hello")
    assert "out of credit" in (await sari.next_message()).text
    await budi.say("anyone?")
    await until(lambda: model.replies[-1].last.endswith("anyone?"), "another attempt")
    assert "out of credit" in await sari.ask("/status")
    assert (
        await budi.ask("/status") == "Model: HuggingFaceTB/SmolLM2-1.7B-Instruct\nYour tokens this month: 0"
    )

    model.reply = working
    await retry_at_once(db, budi, 3)
    status = await sari.ask("/status")
    assert "Your tokens this month: 110\nEveryone's tokens this month: " in status
    assert "Nothing is wrong." in status


async def test_the_owner_hears_once_of_a_failed_backup_a_full_disk_and_stalled_learning(
    bot, sari, db, me, monkeypatch, clock
):
    await sari.ask("hello")
    clock.advance(days=1)
    shutil.rmtree(bot.settings.backups, ignore_errors=True)
    bot.settings.backups.write_text("not a folder")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    await db.execute(
        """
        INSERT INTO unlearned SELECT max(id), $1, now(), 'live', 5, 'infinity'
        FROM messages
        """,
        me.id,
    )
    for _ in range(2):
        await monitoring.back_up_overnight(bot.memory, bot.settings)
        await monitoring.check_disk(bot.memory, bot.settings)
        await monitoring.check_learning(bot.memory)
    await emptied(db, "outbox")
    told = [each.text for each in sari.received[1:]]
    assert [text[:20] for text in told] == [
        "The nightly backup f",
        "The server's disk is",
        "I keep failing to le",
    ]
    await sari.say("/status")
    await until(lambda: len(sari.received) == 5, "the status")
    assert all(text in sari.received[-1].text for text in told)


async def test_a_revoked_token_is_reported_on_the_other_platform_which_carries_on(sari, telegram, discord):
    on_discord = discord.user(4)
    await on_discord.ask("hello")
    await sari.ask("hello")
    telegram.token = "revoked"
    telegram.push(poll={})
    told = (await on_discord.next_message()).text
    assert told.startswith(
        "I am not getting messages from Telegram. Telegram no longer accepts the bot token"
    )
    assert (await on_discord.ask("still there?")).startswith("Reply")
