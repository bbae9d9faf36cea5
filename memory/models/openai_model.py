"""The model that the library offers ready-made."""

import re
from collections.abc import Awaitable, Mapping, Sequence
from typing import Self

from memory.errors import KenangError
from memory.models.chat import ChatTurn, Completion, Draft, ModelFailed, Tool
from memory.models.endpoint import Endpoint, is_own_server
from memory.models.limits import Limits
from memory.models.profile import ModelProfile

_MOST_TOKENS = 4096  # of an answer
_USUAL_PROMPT = 8000
# Errors name the bot's settings, where a library's user has arguments.
_ARGUMENTS = {
    "LLM_BASE_URL": "base_url",
    "LLM_MODEL": "model",
    "LLM_API_KEY": "api_key",
    "CONTEXT_TOKENS": "tokens",
}
_SETTING = re.compile(f"KENANG_({'|'.join(_ARGUMENTS)})")


class OpenAIModel:
    """A `ChatModel` for any OpenAI-compatible server. `async with` closes its connections."""

    def __init__(self, base_url: str, model: str, *, api_key: str | None = None) -> None:
        from memory.models.openai_chat import OpenAIChat  # slow to import
        from memory.models.own_servers import Survey

        if not base_url.lower().startswith(("http://", "https://")):
            raise KenangError("base_url must be an address like http://localhost:11434/v1.")
        endpoint, profile = Endpoint(base_url, api_key, model), ModelProfile.for_budget(_USUAL_PROMPT)
        limits = Limits.of(profile)
        survey = Survey(endpoint, profile, limits, is_own=is_own_server(base_url))
        self._chat = OpenAIChat(endpoint, max_tokens=_MOST_TOKENS, limits=limits, survey=survey)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._chat.close()

    async def reply(
        self, turns: Sequence[ChatTurn], *, draft: Draft | None = None, tools: Sequence[Tool] = ()
    ) -> Completion:
        return await _naming_arguments(self._chat.reply(turns, draft=draft, tools=tools))

    async def extract(self, turns: Sequence[ChatTurn], schema: Mapping[str, object]) -> Completion:
        return await _naming_arguments(self._chat.extract(turns, schema))


async def _naming_arguments(answer: Awaitable[Completion]) -> Completion:
    try:
        return await answer
    except ModelFailed as error:
        error.args = (_SETTING.sub(lambda found: f"`{_ARGUMENTS[found[1]]}`", str(error)),)
        raise
