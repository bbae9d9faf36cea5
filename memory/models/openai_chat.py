"""Any chat model behind an OpenAI-compatible server, the built-in one included."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import openai

from memory.models import failures, wire
from memory.models.chat import ChatTurn, Completion, Draft, ModelRefused, ModelServerError, Tool, alternating
from memory.models.endpoint import Endpoint
from memory.text import count_tokens, storable

_DEADLINE_SECONDS = 300
_ROOM_TO_REASON = 4
_MOST_BROKEN_STREAMS = 3
# A leading block, which may be cut off; or the end of one that the chat template opened.
_TAG = "(?:think|thinking|thought)"
_UNOPENED = rf"\A(?:(?!<{_TAG}>).)*?(?:(?<![` ])|(?<=[.!?] ))</{_TAG}>"
_REASONING = re.compile(rf"\A\s*<{_TAG}>.*?(?:</{_TAG}>|\Z)|{_UNOPENED}", re.DOTALL)


@dataclass
class _Output:
    text: str = ""
    finish: str | None = None
    usage: object = None
    calls: wire.Calls = field(default_factory=wire.Calls)


class OpenAIChat:
    def __init__(
        self,
        endpoint: Endpoint,
        *,
        max_tokens: int,
        temperature: float | None = None,
        setting: str = "KENANG_LLM_MODEL",
        has_structured_output: bool = True,
    ) -> None:
        self.endpoint = endpoint
        self.name = endpoint.model
        self._setting = setting  # the one that names this model
        self._client = endpoint.client()
        self._headers = endpoint.headers()
        self._max_tokens = max_tokens
        self._max_tokens_with_reasoning = max_tokens * _ROOM_TO_REASON
        self._temperature = temperature
        self._refused: set[str] = set()  # what this server is known not to support
        if not has_structured_output:
            self._refused |= {"json_schema", "json_object"}
        self._broken_streams = 0  # in a row
        self._reasons_unmarked = False  # its chat template opens the block, so a draft cannot tell

    async def close(self) -> None:
        await self._client.close()

    async def reply(
        self, turns: Sequence[ChatTurn], *, draft: Draft | None = None, tools: Sequence[Tool] = ()
    ) -> Completion:
        return await self._complete(turns, schema=None, draft=draft, tools=tools)

    async def extract(self, turns: Sequence[ChatTurn], schema: Mapping[str, object]) -> Completion:
        return await self._complete(turns, schema=schema, draft=None)

    async def _complete(
        self,
        turns: Sequence[ChatTurn],
        *,
        schema: Mapping[str, object] | None,
        draft: Draft | None,
        tools: Sequence[Tool] = (),
    ) -> Completion:
        while True:
            request = self._request(turns, schema, streamed=bool(draft))
            if tools and "tools" not in self._refused:
                request["tools"] = [wire.tool(each) for each in tools]
            try:
                async with asyncio.timeout(_DEADLINE_SECONDS):
                    output = await (
                        self._stream(request, draft)
                        if draft and "stream" in request
                        else self._fetch(request)
                    )
            except Exception as error:  # a server's reply is unchecked, so any error can come of it
                if feature := failures.refused_feature(error, request):
                    self._refused.add(feature)
                    continue
                raise failures.explain(error, self.name, self._setting) from None
            self._reasons_unmarked = bool(re.match(_UNOPENED, output.text, re.DOTALL))
            calls = output.calls.whole() if "tools" in request else ()
            if (text := _without_reasoning(output.text)) or calls:
                return Completion(
                    text=text,
                    model=self.name,
                    tokens_read=_token_count(output.usage, "prompt_tokens")
                    or sum(count_tokens(t.text) for t in turns),
                    tokens_written=_token_count(output.usage, "completion_tokens")
                    or count_tokens(output.text),
                    tokens_cached=_cached_tokens(output.usage),
                    is_cut_off=output.finish == "length",
                    calls=calls,
                )
            if output.finish == "content_filter":
                raise ModelRefused(
                    "The model's provider refused the conversation under its content rules.", "rules"
                )
            if output.finish != "length" or self._max_tokens >= self._max_tokens_with_reasoning:
                raise ModelServerError(
                    f"{self.name} gave an empty reply: try again, or change {self._setting}."
                )
            self._max_tokens = self._max_tokens_with_reasoning  # it spent them all on reasoning

    def _request(
        self, turns: Sequence[ChatTurn], schema: Mapping[str, object] | None, *, streamed: bool
    ) -> dict[str, Any]:
        """Build a request with as few fields as will do, since some servers refuse any they don't know."""
        if "system" in self._refused:
            turns = alternating(
                replace(turn, role="user") if turn.role == "system" else turn for turn in turns
            )
        # The older name goes first: a server that dislikes it says so, but Ollama ignores the newer.
        cap = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        request: dict[str, Any] = {
            "model": self.name,
            "messages": [wire.message(turn) for turn in turns],
            cap: self._max_tokens,
            "extra_headers": self._headers,
            "timeout": openai.Timeout(_DEADLINE_SECONDS, connect=5),
        }
        optional: dict[str, object] = {} if self._temperature is None else {"temperature": self._temperature}
        if streamed and "stream" not in self._refused:
            optional |= {"stream": True, "stream_options": {"include_usage": True}}
        request |= {name: value for name, value in optional.items() if name not in self._refused}
        if schema and "json_schema" not in self._refused:
            shape = {"name": "answer", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": shape}
        elif schema and "json_object" not in self._refused:
            request["response_format"] = {"type": "json_object"}
        return request

    async def _create(self, request: dict[str, Any]) -> Any:
        # These are plain JSON already, and the SDK takes longer to check them than to send them.
        bulk = {name: request[name] for name in ("messages", "tools") if name in request}
        request = request | dict.fromkeys(bulk, ()) | {"extra_body": bulk}
        return await self._client.chat.completions.create(**request)

    async def _fetch(self, request: dict[str, Any]) -> _Output:
        completion = await self._create(request)
        if not completion.choices or completion.choices[0].finish_reason == "error":
            raise failures.ErrorInReply(getattr((completion.choices or [completion])[0], "error", None))
        choice = completion.choices[0]
        output = _Output(_content_text(choice.message.content), choice.finish_reason, completion.usage)
        output.calls.add(choice.message.tool_calls)
        return output

    async def _stream(self, request: dict[str, Any], draft: Draft) -> _Output:
        output = _Output()
        async with await self._create(request) as chunks:
            async for chunk in chunks:
                output.usage = chunk.usage or output.usage
                for choice in (chunk.choices or [])[:1]:
                    output.finish = choice.finish_reason or output.finish
                    output.calls.add(choice.delta and choice.delta.tool_calls)
                    if choice.delta and (more := _content_text(choice.delta.content)):
                        output.text += more
                        is_reasoning = self._reasons_unmarked and not _REASONING.match(output.text)
                        draft("" if is_reasoning else _without_reasoning(output.text))
        if output.finish == "error":
            raise failures.ErrorInReply(None)
        if output.finish is None:  # it was broken off, or was no stream at all
            self._broken_streams += 1
            if self._broken_streams >= _MOST_BROKEN_STREAMS:
                self._refused.add("stream")
            return await self._fetch({name: value for name, value in request.items() if "stream" not in name})
        self._broken_streams = 0
        return output


def _content_text(content: Any) -> str:
    """The text of a message. Some servers give a list of parts, reasoning among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _token_count(usage: object, name: str) -> int | None:
    """One of the server's counts, if it gave a usable one."""
    count = getattr(usage, name, None)
    return count if isinstance(count, int) and 0 < count < 2**31 else None


def _cached_tokens(usage: object) -> int:
    """DeepSeek has a name of its own for them."""
    details = getattr(usage, "prompt_tokens_details", None)
    return _token_count(details, "cached_tokens") or _token_count(usage, "prompt_cache_hit_tokens") or 0


def _without_reasoning(written: str) -> str:
    return storable(_REASONING.sub("", written)).strip()
