"""Opening the models that the settings ask for."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bot.models.in_use import Models
from bot.settings import Settings, profiles, reveal
from bot.settings.values import expand_path
from memory import ChatModel, ChatTurn, Embedder
from memory.context import persona
from memory.models import builtin, builtin_model
from memory.models.builtin_model import BuiltinModel
from memory.models.chat import ModelFailed
from memory.models.endpoint import Endpoint, is_ollama_cloud, is_own_server
from memory.models.limits import Limits
from memory.models.local_transcriber import LocalTranscriber
from memory.models.priority import RepliesFirst
from memory.models.profile import ModelProfile
from memory.models.speech import Speaker
from memory.models.transcribers import RemoteTranscriber, Transcriber


def name(settings: Settings) -> str:
    return settings.llm_model or builtin_model.chosen(settings.builtin_model).source


def keeps_older_builtin(settings: Settings) -> bool:
    """Whether SmolLM2 is in use only because it was already there, and the owner has yet to choose."""
    is_chosen = settings.llm_model or settings.builtin_model
    return not is_chosen and builtin_model.chosen(None) is builtin_model.SMOLLM2


def transcriber(settings: Settings) -> Transcriber | None:
    """Choose the endpoint that is named; or else this machine, if it can; or else the chat model's server."""
    if not settings.transcription_base_url and find_spec("faster_whisper"):
        return LocalTranscriber(settings.transcription_model or "small")
    if not (url := settings.transcription_base_url or settings.llm_base_url):
        return None
    key = settings.key_for(url, settings.transcription_api_key)
    return RemoteTranscriber(Endpoint(url, reveal(key), settings.transcription_model or ""))


def speaker(settings: Settings) -> Speaker | None:
    if not ((url := settings.speech_base_url) and settings.speech_model):
        return None
    key = settings.key_for(url, settings.speech_api_key)
    return Speaker(Endpoint(url, reveal(key), settings.speech_model), settings.speech_voice)


def check_room(settings: Settings) -> None:
    """Fail before anything is downloaded, if the built-in model is wanted and would not fit."""
    if not settings.llm_base_url:
        builtin.check_room(_local_model(settings))


@asynccontextmanager
async def open_embedder(settings: Settings) -> AsyncIterator[Embedder]:
    # Each is imported only if it is used, which saves its memory and its start-up time.
    if settings.embedding_base_url:
        from memory.models.remote_embedder import RemoteEmbedder

        key = reveal(settings.key_for(settings.embedding_base_url, settings.embedding_api_key))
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
    async with AsyncExitStack() as stack:
        opened = await (_on_server if settings.llm_base_url else _built_in)(settings, stack)
        other = settings.with_fallback_first
        fallback = await _on_server(other, stack) if other else None
        yield replace(opened, transcriber=transcriber(settings), speaker=speaker(settings), fallback=fallback)


async def _on_server(settings: Settings, stack: AsyncExitStack) -> Models:
    from memory.models.own_servers import Survey

    assert settings.llm_base_url
    endpoint = Endpoint(settings.llm_base_url, reveal(settings.llm_api_key), name(settings))
    learner = replace(endpoint, model=settings.writeback_model or endpoint.model)
    chat_profile, writeback_profile = profiles.chat(settings), profiles.writeback(settings)
    is_own = is_own_server(endpoint.base_url)
    is_local = is_own and not is_ollama_cloud(endpoint.model)

    def client(endpoint: Endpoint, profile: ModelProfile, **options: Any) -> tuple[ChatModel, Limits]:
        limits = Limits.of(profile)
        limits.runs_at = "ollama.com" if is_ollama_cloud(endpoint.model) else None
        survey = Survey(endpoint, profile, limits, is_own=is_own)
        cap = 1024 if is_local and not profile.thinks else 4096
        return _client(stack, endpoint, cap, limits=limits, survey=survey, **options), limits

    chat, chat_limits = client(endpoint, chat_profile)
    writeback, writeback_limits = client(
        learner,
        writeback_profile,
        setting="KENANG_WRITEBACK_MODEL" if settings.writeback_model else "KENANG_LLM_MODEL",
        temperature=0 if is_own else None,  # some hosted models refuse any but their own
    )
    if is_local:  # Ollama and llama.cpp take one request at a time unless they are told otherwise
        chat = writeback = RepliesFirst(chat, writeback)
    return Models(
        chat=chat,
        writeback=writeback,
        chat_profile=chat_profile,
        writeback_profile=writeback_profile,
        chat_limits=chat_limits,
        writeback_limits=writeback_limits,
    )


async def _built_in(settings: Settings, stack: AsyncExitStack) -> Models:
    chat_profile, writeback_profile = profiles.chat(settings), profiles.writeback(settings)
    budget = max(chat_profile.context_tokens, writeback_profile.context_tokens)
    server = builtin.builtin_server(_local_model(settings), context_tokens=max(4096, 2 * budget))
    endpoint = await stack.enter_async_context(server)
    chat_limits, writeback_limits = Limits.of(chat_profile), Limits.of(writeback_profile)
    chat_limits.is_slow = True
    both = RepliesFirst(
        _client(stack, endpoint, 400, temperature=0.3, limits=chat_limits),
        _client(stack, endpoint, 700, temperature=0, limits=writeback_limits),
    )
    await _warm_prompt_cache(_client(stack, endpoint, 1), chat_profile)
    return Models(
        chat=both,
        writeback=both,
        chat_profile=chat_profile,
        writeback_profile=writeback_profile,
        chat_limits=chat_limits,
        writeback_limits=writeback_limits,
    )


def _client(stack: AsyncExitStack, endpoint: Endpoint, max_tokens: int, **options: Any) -> ChatModel:
    from memory.models.openai_chat import OpenAIChat

    model = OpenAIChat(endpoint, max_tokens=max_tokens, **options)
    stack.push_async_callback(model.close)
    return model


async def _warm_prompt_cache(model: ChatModel, profile: ModelProfile) -> None:
    """Have the server cache the start of every prompt now, rather than while someone waits."""
    system = persona.text(None, profile.context_tokens, is_brief=profile.is_small)
    with suppress(ModelFailed):
        await model.reply([ChatTurn(role="system", text=system), ChatTurn(role="user", text=".")])


def _local_model(settings: Settings) -> BuiltinModel | Path:
    if settings.llm_model:
        return expand_path(settings.llm_model)
    return builtin_model.chosen(settings.builtin_model)
