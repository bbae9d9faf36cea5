"""The models that the settings ask for."""

import ipaddress
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bot.settings import Settings, reveal
from bot.settings.values import expand_path
from memory import ChatModel, ChatTurn, Embedder
from memory.context import persona
from memory.models import builtin
from memory.models.builtin_model import BUILTIN_MODEL
from memory.models.chat import ModelFailed
from memory.models.endpoint import Endpoint
from memory.models.priority import RepliesFirst
from memory.models.profile import ModelProfile
from memory.models.transcribers import LocalTranscriber, RemoteTranscriber, Transcriber

_BUILT_IN_BUDGET = 650  # it reads slowly, and loses its way in more
_OWN_SERVER_BUDGET = 3000  # leaves room for a reply in Ollama's default context of 4,096
_HOSTED_BUDGET = 8000


@dataclass(frozen=True, kw_only=True)
class Models:
    chat: ChatModel
    writeback: ChatModel
    context_tokens: int
    transcriber: Transcriber | None = None

    @property
    def chat_profile(self) -> ModelProfile:
        return ModelProfile.for_budget(self.context_tokens)


def context_tokens(settings: Settings) -> int:
    if not settings.llm_base_url:
        return settings.context_tokens or _BUILT_IN_BUDGET
    return settings.context_tokens or (
        _OWN_SERVER_BUDGET if _is_own_server(settings.llm_base_url) else _HOSTED_BUDGET
    )


def name(settings: Settings) -> str:
    return settings.llm_model or BUILTIN_MODEL.source


def is_small(budget: int) -> bool:
    return ModelProfile.for_budget(budget).is_small


def transcriber(settings: Settings) -> Transcriber | None:
    """The endpoint that is named; or else this machine, if it can; or else the chat model's server."""
    if not settings.transcription_base_url and find_spec("faster_whisper"):
        return LocalTranscriber(settings.transcription_model or "small")
    if not (url := settings.transcription_base_url or settings.llm_base_url):
        return None
    key = settings.transcription_api_key or (settings.llm_api_key if url == settings.llm_base_url else None)
    return RemoteTranscriber(Endpoint(url, reveal(key), settings.transcription_model or "whisper-1"))


def check_room(settings: Settings) -> None:
    """Fail before anything is downloaded, if the built-in model is wanted and would not fit."""
    if not settings.llm_base_url:
        builtin.check_room(_gguf(settings))


@asynccontextmanager
async def open_embedder(settings: Settings) -> AsyncIterator[Embedder]:
    # Each is imported only if it is used, which saves its memory and its start-up time.
    if settings.embedding_base_url:
        from memory.models.remote_embedder import RemoteEmbedder

        key = reveal(settings.embedding_api_key)
        if settings.embedding_base_url == settings.llm_base_url:
            key = key or reveal(settings.llm_api_key)
        remote = RemoteEmbedder(settings.embedding_base_url, settings.embedding_model, key)
        try:
            yield remote
        finally:
            await remote.close()
    else:
        from memory.models.local_embedder import LocalEmbedder

        yield LocalEmbedder(settings.embedding_model)


@asynccontextmanager
async def open_models(settings: Settings) -> AsyncIterator[Models]:
    from memory.models.openai_chat import OpenAIChat

    budget = context_tokens(settings)
    async with AsyncExitStack() as stack:

        def client(endpoint: Endpoint, max_tokens: int, **options: Any) -> ChatModel:
            model = OpenAIChat(endpoint, max_tokens=max_tokens, **options)
            stack.push_async_callback(model.close)
            return model

        if settings.llm_base_url and settings.llm_model:
            endpoint = Endpoint(settings.llm_base_url, reveal(settings.llm_api_key), settings.llm_model)
            own = _is_own_server(settings.llm_base_url)
            cap = 1024 if own else 4096
            chat = client(endpoint, cap)
            writeback = client(
                replace(endpoint, model=settings.writeback_model or endpoint.model),
                cap,
                setting="KENANG_WRITEBACK_MODEL" if settings.writeback_model else "KENANG_LLM_MODEL",
                temperature=0 if own else None,  # some hosted models refuse any but their own
            )
            if own:  # Ollama and llama.cpp take one request at a time unless they are told otherwise
                chat = writeback = RepliesFirst(chat, writeback)
            yield Models(
                chat=chat, writeback=writeback, context_tokens=budget, transcriber=transcriber(settings)
            )
        else:
            server = builtin.builtin_server(_gguf(settings), context_tokens=max(4096, 2 * budget))
            endpoint = await stack.enter_async_context(server)
            model = RepliesFirst(client(endpoint, 400, temperature=0.3), client(endpoint, 700, temperature=0))
            await _read_persona(client(endpoint, 1), budget)
            yield Models(
                chat=model, writeback=model, context_tokens=budget, transcriber=transcriber(settings)
            )


async def _read_persona(model: ChatModel, budget: int) -> None:
    """Have the server cache the start of every prompt now, rather than while someone waits."""
    with suppress(ModelFailed):
        await model.reply(
            [
                ChatTurn(role="system", text=persona.text(None, budget, is_brief=is_small(budget))),
                ChatTurn(role="user", text="."),
            ]
        )


def _gguf(settings: Settings) -> Path | None:
    return expand_path(settings.llm_model) if settings.llm_model else None


def _is_own_server(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".lan", ".internal", ".ts.net"))
