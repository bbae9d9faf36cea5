"""An OpenAI-compatible chat server on loopback. It is as strict as the strictest real ones."""

import asyncio
import inspect
import json
import re
import struct
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from memory import prompts
from tests.support.helpers import notes_in, without_notes

KEY = "sk-test-5f1c9e"
NAME = "test-model"
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


@dataclass(frozen=True)
class Prompt:
    body: dict

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def notes(self):
        return "\n".join(notes_in(words(message)) for message in self.body["messages"][1:]).strip()

    @property
    def briefing(self):
        """All that the app tells the model."""
        return f"{self.system}\n\n{self.notes}"

    @property
    def turns(self):
        return [(message["role"], without_notes(words(message))) for message in self.body["messages"][1:]]

    @property
    def last(self):
        return without_notes(words(self.body["messages"][-1]))

    @property
    def said(self):
        """The turns that write-back is to learn from."""
        return "\n".join(re.findall(r"^USER(?: \d+)?(?: \(.*?\))?: .*(?:\n  .*)*", self.last, re.MULTILINE))

    @property
    def images(self):
        parts = [
            part
            for each in self.body["messages"]
            if isinstance(each["content"], list)
            for part in each["content"]
        ]
        return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]

    @property
    def everything(self):
        return "\n".join(words(message) for message in self.body["messages"])


def words(message):
    content = message["content"] or ""
    return content if isinstance(content, str) else content[0]["text"]


class Calls(list):
    """An answer that calls tools: pairs of a name and its arguments."""

    reasoning = ()  # fields of the message, in the pieces that a stream would send

    def after(self, *reasoning):
        self.reasoning = reasoning
        return self

    def spelt(self):
        return [
            {
                "id": f"call{n}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for n, (name, arguments) in enumerate(self)
        ]


@dataclass(frozen=True)
class Endless:
    """A stream that sends the same thing for ever."""

    data: bytes
    seconds: float = 0

    @classmethod
    def of(cls, delta):
        return cls(f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta}]})}\n\n".encode() * 20)

    async def stream(self, request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        with suppress(ConnectionError):
            while True:
                await response.write(self.data)
                await asyncio.sleep(self.seconds)
        return response


KEEP_ALIVES = Endless(b': still here\n\ndata: {"choices": [{"index": 0, "delta": {}}]}\n\n', 0.05)


def error(status, message, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status)


def ogg(text):
    """Two seconds of Ogg, with the start of the text where the sound would be."""
    packets = [b"OpusHead", b"OpusTags", text.encode()[:200]]
    header = struct.pack("<4sBBQIIIB", b"OggS", 0, 0, 96_000, 1, 0, 0, len(packets))
    return header + bytes(map(len, packets)) + b"".join(packets)


class FakeModel:
    def __init__(self):
        self.replies = []  # the prompts that asked for a reply
        self.writebacks = []
        self.reply = lambda prompt: f"Reply {len(self.replies)}."  # text, (text, finish), or a response
        self.notes = {}  # for a phrase of the user's, what write-back proposes when it sees it
        self.writeback = self._noted
        self.chunk_seconds = 0
        self.summaries = []
        self.summary = lambda prompt: json.dumps({"title": "A chat", "summary": prompt.last[6:60]})
        self.photos = []
        self.photo = lambda prompt: "A brown dog running on a sandy beach."
        self.readings = []  # the prompts that asked what a request for a reminder means
        self.reading = lambda prompt: "I cannot say."  # which leaves that to the phrase reader
        self.spoken = []  # the requests for speech
        self.speech = lambda text: web.Response(body=ogg(text))
        self.takes_tools = True
        self.recordings = []  # file names
        self.transcript = lambda sound: web.json_response(
            {"text": sound.decode(errors="replace").removeprefix("OggS")}
        )
        self.transcribers = []  # the model that each recording was sent to
        self.listed = [{"id": NAME}]
        self.own_routes = {}  # what it answers outside /v1, by path
        self.keys_seen = set()
        self.failures = deque()  # responses that come before anything else

    async def __aenter__(self):
        app = web.Application(client_max_size=2**24)
        app.add_routes(
            [
                web.post("/v1/chat/completions", self._complete),
                web.get("/v1/models", self._list),
                web.post("/v1/audio/transcriptions", self._transcribe),
                web.post("/v1/audio/speech", self._speak),
                web.route("*", "/{path:api/.*|props}", self._own_route),
            ]
        )
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.05, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self.env = {"KENANG_LLM_BASE_URL": self.url, "KENANG_LLM_API_KEY": KEY, "KENANG_LLM_MODEL": NAME}
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def _noted(self, prompt):
        proposal = {"facts": [], "lessons": [], "feelings": [], "topic": "", "casual": False}
        for phrase, note in self.notes.items():
            if phrase in prompt.said:
                proposal |= {
                    k: proposal.get(k, []) + v if isinstance(v, list) else v for k, v in note.items()
                }
        return json.dumps(_numbered(proposal, prompt.last))

    async def _list(self, request):
        self.keys_seen.add(request.headers.get("Authorization"))
        return web.json_response({"object": "list", "data": self.listed})

    async def _own_route(self, request):
        answer = self.own_routes.get(request.path)
        return web.Response(status=404) if answer is None else web.json_response(answer)

    async def _transcribe(self, request):
        upload = (form := await request.post())["file"]
        self.transcribers.append(form["model"])
        self.recordings.append(upload.filename)
        with upload.file as file:
            return self.transcript(file.read())

    async def _speak(self, request):
        self.spoken.append(body := await request.json())
        answer = error(400, "Too long") if len(body["input"]) > 4096 else self.speech(body["input"])
        return await answer if inspect.isawaitable(answer) else answer

    async def _complete(self, request):
        body = await request.json()
        self.keys_seen.add(request.headers.get("Authorization"))
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return error(401, f"Incorrect API key provided: {request.headers.get('Authorization')}")
        if body["model"] not in [each["id"] for each in self.listed]:
            return error(404, "The model does not exist", code="model_not_found")
        if body.get("tools") and not self.takes_tools:
            return error(400, f"{NAME} does not support tools")
        called = [call["id"] for message in body["messages"] for call in message.get("tool_calls", ())]
        if called != [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]:
            return error(400, "Each call must have one result")
        spoken = [each for each in body["messages"] if each["role"] != "tool" and "tool_calls" not in each]
        roles = [message["role"] for message in spoken]
        turns = roles[roles[0] == "system" :]
        if turns != [*["user", "assistant"] * (len(turns) // 2), "user"]:
            return error(400, "Conversation roles must alternate user/assistant/user")
        if not all(words(message).strip() for message in spoken):
            return error(400, "Message content must not be empty")
        if self.failures:
            return self.failures.popleft()

        prompt = Prompt(body)
        seen, respond = {
            prompts.text("writeback"): (self.writebacks, self.writeback),
            prompts.text("writeback_small"): (self.writebacks, self.writeback),
            prompts.text("reminder"): (self.readings, self.reading),
            prompts.text("summary"): (self.summaries, self.summary),
        }.get(prompt.system, (self.replies, self.reply))
        if prompt.system.startswith(prompts.text("photo")[:40]):
            seen, respond = self.photos, self.photo
        seen.append(prompt)
        answer = respond(prompt)
        answer = await answer if inspect.isawaitable(answer) else answer
        if isinstance(answer, web.StreamResponse):
            return answer
        if isinstance(answer, Endless):
            return await answer.stream(request)
        if isinstance(answer, Calls):
            return await _call(request, answer.spelt(), answer.reasoning, is_streamed=body.get("stream"))
        text, finish = answer if isinstance(answer, tuple) else (answer, "stop")
        if body.get("stream"):
            deltas = [{"content": text[at : at + 5]} for at in range(0, len(text), 5)]
            return await _stream(request, deltas, finish, self.chunk_seconds)
        choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
        return web.json_response(
            {"object": "chat.completion", "model": NAME, "choices": [choice], "usage": USAGE}
        )


async def _call(request, calls, reasoning, is_streamed):
    if not is_streamed:
        message = {"role": "assistant", "content": None, "tool_calls": calls}
        for name, piece in [each for fields in reasoning for each in fields.items()]:
            message[name] = message.get(name, piece[:0]) + piece
        return web.json_response(
            {"choices": [{"finish_reason": "tool_calls", "message": message}], "usage": USAGE}
        )
    deltas = list(reasoning)
    for index, call in enumerate(calls):
        name, arguments = call["function"].values()
        pieces = [
            call | {"function": {"name": name}},
            *({"function": {"arguments": each}} for each in (arguments[:4], arguments[4:])),
        ]
        deltas += [{"tool_calls": [piece | {"index": index}]} for piece in pieces]
    return await _stream(request, deltas, "tool_calls", 0)


async def _stream(request, deltas, finish, seconds):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    if "stream_options" in await request.json():
        chunks.append({"choices": [], "usage": USAGE})
    for chunk in chunks:
        await response.write(f"data: {json.dumps(chunk)}\n\n".encode())
        await asyncio.sleep(seconds)
    await response.write(b"data: [DONE]\n\n")
    return response


def _numbered(answer, request):
    """Look up, as a model would, what a test names in words: a `number`, and an entity in <brackets>."""
    if isinstance(answer, list):
        return [_numbered(each, request) for each in answer]
    if isinstance(answer, str) and (entity := re.fullmatch("<(.+)>", answer)):
        return re.search(rf"{re.escape(entity[1])} \[(E\d+)\]", request)[1]
    if not isinstance(answer, dict):
        return answer
    if isinstance(words := answer.get("number"), str):
        line = re.search(rf"^(\d+)\. .*{re.escape(words)}", re.sub(r" \[E\d+\]", "", request), re.MULTILINE)
        answer = answer | {"number": int(line[1])}
    return {name: _numbered(value, request) for name, value in answer.items()}


def fact(quote, attribute, value, subject="user", kind="identity", **fields):
    return {"quote": quote, "subject": subject, "type": kind, "attribute": attribute, "value": value} | fields


def verdict(quote, change, number):
    """That an offered fact is restated, has ended or was never so."""
    return {"quote": quote, "change": change, "number": number}


def entity(mark, name, kind="person", quote=""):
    return {"id": mark, "name": name, "kind": kind, "quote": quote}


def lesson(quote, rule, importance=4, mistake="Did otherwise", **fields):
    return {"quote": quote, "mistake": mistake, "rule": rule, "importance": importance} | fields
