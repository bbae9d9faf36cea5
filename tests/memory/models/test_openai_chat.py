"""The chat client, through the real SDK."""

import asyncio

import pytest
from aiohttp import web

from memory import ChatTurn, prompts
from memory.models.chat import ModelFailed, ModelRefused, ModelServerError, OutOfCredit, PromptTooLong
from memory.models.endpoint import Endpoint
from memory.models.openai_chat import OpenAIChat
from memory.models.priority import RepliesFirst
from tests.fakes.chat import until
from tests.fakes.model import KEY, NAME, error

HELLO = [ChatTurn(role="system", text="Be kind."), ChatTurn(role="user", text="hello")]
NOTES = [ChatTurn(role="system", text=prompts.text("writeback")), ChatTurn(role="user", text="hello")]
SCHEMA = {"type": "object"}


@pytest.mark.parametrize(
    "written",
    ["<think>hm</think>\nHi \x00", "hm, a greeting</think>Hi \x00", " <thinking>a\nb</thinking> Hi \ud800"],
)
async def test_reasoning_and_unstorable_characters_are_taken_out(model, chat_model, written):
    model.reply = lambda _: written
    assert (await chat_model.reply(HELLO)).text == "Hi \ufffd"


async def test_a_reply_about_think_tags_is_left_whole(model, chat_model):
    for text in ("Models wrap thoughts in <think> and </think> tags.", "Strip `</think>` first."):
        model.reply = lambda _, text=text: text
        assert (await chat_model.reply(HELLO)).text == text


async def test_a_draft_grows_as_the_reply_is_written(model, chat_model):
    model.reply = lambda _: "Hello there!"
    drafts = []
    assert (await chat_model.reply(HELLO, draft=drafts.append)).text == "Hello there!"
    assert drafts == ["Hello", "Hello ther", "Hello there!"]


@pytest.mark.parametrize(
    ("response", "kind", "advice"),
    [
        (lambda: error(401, f"Bad key {KEY}"), ModelFailed, "KENANG_LLM_API_KEY"),
        (lambda: error(404, "No such model"), ModelFailed, "KENANG_LLM_MODEL"),
        (lambda: error(429, "Pay up", code="insufficient_quota"), OutOfCredit, "out of credit"),
        (lambda: error(200, "Upstream died"), ModelServerError, "failed while answering"),
        (lambda: web.Response(text="<html>Welcome</html>"), ModelFailed, "KENANG_LLM_BASE_URL"),
        (lambda: None, ModelServerError, "empty reply"),
        (lambda: "<think>never finished", ModelServerError, "empty reply"),
        (lambda: error(400, "Exceeds the context length"), PromptTooLong, "KENANG_CONTEXT_TOKENS"),
    ],
)
async def test_each_failure_is_one_sentence_with_the_fix(model, chat_model, response, kind, advice):
    model.reply = lambda _: response()
    with pytest.raises(ModelFailed, match=advice) as raised:
        await chat_model.reply(HELLO)
    assert type(raised.value) is kind
    assert KEY not in str(raised.value)


async def test_it_drops_what_a_server_refuses_and_remembers_that(model, chat_model):
    model.failures.extend(
        [
            error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
            error(400, "response_format json_schema is not supported"),
        ]
    )
    for _ in range(2):
        await chat_model.extract(NOTES, SCHEMA)
        sent = model.writebacks[-1].body
        assert sent.keys() == {"model", "messages", "max_completion_tokens", "response_format"}
        assert sent["response_format"] == {"type": "json_object"}


async def test_a_reply_breaks_off_background_work_which_then_starts_again(model, chat_model):
    model.writeback = lambda _: asyncio.Event().wait() if len(model.writebacks) == 1 else "{}"
    serial = RepliesFirst(chat_model, chat_model)
    background = asyncio.create_task(serial.extract(NOTES, SCHEMA))
    await until(lambda: model.writebacks, "background work")
    assert (await serial.reply(HELLO)).text == "Reply 1."
    assert (await background).text == "{}"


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


async def test_a_stream_that_is_broken_off_is_fetched_whole(model, chat_model):
    model.reply = lambda prompt: (
        ("Take two of", None) if prompt.body.get("stream") else "Hm. </think>Take one."
    )
    assert (await chat_model.reply(HELLO, draft=lambda _: None)).text == "Take one."
