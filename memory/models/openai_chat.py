"""Any chat model behind an OpenAI-compatible server, the built-in one included."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from typing import Any

import openai

from memory.models import failures
from memory.models.chat import ChatTurn, Completion, Draft, ModelFailed
from memory.models.endpoint import Endpoint
from memory.text import count_tokens, storable

_DEADLINE_SECONDS = 300
# A leading block, which may be cut off; or the end of one that the chat template opened.
_REASONING = re.compile(
    r"\A\s*<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)|\A(?:(?!<think).)*?(?<![` ])</think(?:ing)?>", re.DOTALL
)


class OpenAIChat:
    def __init__(
        self,
        endpoint: Endpoint,
        *,
        max_tokens: int,
        temperature: float | None = None,
        setting: str = "KENANG_LLM_MODEL",
    ) -> None:
        self.name = endpoint.model
        self._setting = setting  # the one that names this model
        self._client = endpoint.client()
        self._headers = endpoint.headers()
        self._max_tokens = max_tokens
        self._temperature = temperature
        self._refused: set[str] = set()  # what this server turned out not to support

    async def close(self) -> None:
        await self._client.close()

    async def reply(self, turns: Sequence[ChatTurn], *, draft: Draft | None = None) -> Completion:
        return await self._complete(turns, schema=None, draft=draft)

    async def extract(self, turns: Sequence[ChatTurn], schema: Mapping[str, object]) -> Completion:
        return await self._complete(turns, schema=schema, draft=None)

    async def _complete(
        self, turns: Sequence[ChatTurn], *, schema: Mapping[str, object] | None, draft: Draft | None
    ) -> Completion:
        while True:
            request = self._request(turns, schema)
            try:
                async with asyncio.timeout(_DEADLINE_SECONDS):
                    written, usage = await (self._stream(request, draft) if draft else self._fetch(request))
            except Exception as error:  # a server's reply is unchecked, so any error can come of it
                if feature := failures.refused_feature(error, request):
                    self._refused.add(feature)
                    continue
                raise failures.explain(error, self.name, self._setting) from None
            if text := _visible(written):
                return Completion(
                    text=text,
                    model=self.name,
                    tokens_read=_counted(usage, "prompt_tokens") or sum(count_tokens(t.text) for t in turns),
                    tokens_written=_counted(usage, "completion_tokens") or count_tokens(written),
                )
            raise ModelFailed(f"{self.name} gave an empty reply: try again, or change {self._setting}.")

    def _request(self, turns: Sequence[ChatTurn], schema: Mapping[str, object] | None) -> dict[str, Any]:
        """As few fields as will do, since some servers refuse any that they don't know."""
        # The older name goes first: a server that dislikes it says so, but Ollama ignores the newer.
        cap = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        request: dict[str, Any] = {
            "model": self.name,
            "messages": [{"role": turn.role, "content": turn.text} for turn in turns],
            cap: self._max_tokens,
            "extra_headers": self._headers,
            "timeout": openai.Timeout(_DEADLINE_SECONDS, connect=5),
        }
        if self._temperature is not None:
            request["temperature"] = self._temperature
        if schema and "json_schema" not in self._refused:
            shape = {"name": "answer", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": shape}
        elif schema and "json_object" not in self._refused:
            request["response_format"] = {"type": "json_object"}
        return request

    async def _fetch(self, request: dict[str, Any]) -> tuple[str, object]:
        completion = await self._client.chat.completions.create(**request)
        if not completion.choices:
            raise failures.ErrorInReply
        return completion.choices[0].message.content or "", completion.usage

    async def _stream(self, request: dict[str, Any], draft: Draft) -> tuple[str, object]:
        written, usage = "", None
        async with await self._client.chat.completions.create(**request, stream=True) as chunks:
            async for chunk in chunks:
                usage = chunk.usage or usage
                if chunk.choices and (more := chunk.choices[0].delta.content):
                    written += more
                    draft(_visible(written))
        return written, usage


def _counted(usage: object, field: str) -> int | None:
    """Not every server counts tokens."""
    count = getattr(usage, field, None)
    return count if isinstance(count, int) and 0 < count < 2**31 else None


def _visible(written: str) -> str:
    return storable(_REASONING.sub("", written)).strip()
