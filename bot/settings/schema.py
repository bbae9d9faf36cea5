"""Every setting. docs/settings.md is generated from this."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from bot.settings import values
from bot.settings.values import Credential, Folder, HttpUrl
from memory.context import SMALLEST_ABLE_BUDGET, SMALLEST_BUDGET
from memory.models.builtin_model import Name as BuiltinName
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL

PREFIX = "KENANG_"


@dataclass(frozen=True)
class About:
    meaning: str
    default: str | None = None  # in words, where the value alone would not say


def default_home() -> Path:
    return platformdirs.user_data_path("kenang")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    home: Annotated[
        Folder,
        About("Holds the embedded database, `settings.env` and `persona.md`", "`~/.local/share/kenang`"),
    ] = Field(default_factory=default_home)
    database_url: Annotated[SecretStr | None, About("Your own Postgres", "the embedded one")] = None
    backup_dir: Annotated[
        Folder | None, About("Where nightly backups go", "`backups` in the home folder")
    ] = None
    timezone: Annotated[
        ZoneInfo,
        BeforeValidator(values.zone_named),
        About("For people who have not told theirs, such as `Asia/Jakarta`", "the machine's"),
    ] = Field(default_factory=values.machine_zone)

    llm_base_url: Annotated[
        HttpUrl | None, About("Any OpenAI-compatible chat server", "the built-in model")
    ] = None
    llm_api_key: Annotated[Credential | None, About("That server's key, if it takes one")] = None
    llm_model: Annotated[
        str | None, About("A model on that server; with no server, the path of a `.gguf` file")
    ] = None
    builtin_model: Annotated[
        BuiltinName | None,
        About(
            "Which model is built in: `smollm3` or `smollm2`",
            "`smollm2` if it is already prepared, else `smollm3`",
        ),
    ] = None
    writeback_model: Annotated[
        str | None, About("Another model on that server, for learning", "the chat model")
    ] = None
    context_tokens: Annotated[
        Annotated[int, values.at_least(SMALLEST_BUDGET)] | None,
        About(
            f"The prompt's budget, {SMALLEST_BUDGET} or more. A token is counted as three bytes of UTF-8.",
            "900 built in, 3,000 on your own network, 8,000 hosted",
        ),
    ] = None
    llm_profile: Annotated[
        values.ProfileFlags,
        values.profile_flags("is_small", "has_tools", "has_vision", "has_structured_output", "thinks"),
        About(
            "What the chat model can do, such as `small,no-vision`",
            "[by its server](model-servers.md#profiles)",
        ),
    ] = {}
    writeback_context_tokens: Annotated[
        Annotated[int, values.at_least(SMALLEST_BUDGET)] | None,
        About(
            f"The budget for learning from imports and relearning, {SMALLEST_BUDGET} or more",
            "the chat model's; for another model, its server's default",
        ),
    ] = None
    writeback_profile: Annotated[
        values.ProfileFlags,
        values.profile_flags("is_small", "has_structured_output", "thinks"),
        About(
            "What the model for learning can do, such as `able,no-structured-output`",
            "the chat model's; for another model, its server's default",
        ),
    ] = {}
    fallback_model: Annotated[
        str | None,
        About("A [model](model-servers.md#a-fallback-model) for while the first is down or out of credit"),
    ] = None
    fallback_base_url: Annotated[HttpUrl | None, About("Its server", "the chat server")] = None
    fallback_api_key: Annotated[
        Credential | None, About("Its key", "the chat key, if it is the chat server")
    ] = None
    fallback_profile: Annotated[
        values.ProfileFlags,
        values.profile_flags("is_small", "has_tools", "has_vision", "has_structured_output", "thinks"),
        About("What it can do", "[by its server](model-servers.md#profiles)"),
    ] = {}
    background_tokens: Annotated[
        int,
        values.at_least(0),
        About("The most that learning and summaries, or routines, may use for one person in 24 hours"),
    ] = 300_000
    daily_tokens: Annotated[
        Annotated[int, values.at_least(0)] | None,
        About("The most that the chat models may use in 24 hours, for everyone and everything", "no ceiling"),
    ] = None

    embedding_model: Annotated[
        str, About("A sentence-transformers model by hub name or folder, or a model on the server below")
    ] = DEFAULT_EMBEDDING_MODEL
    embedding_base_url: Annotated[HttpUrl | None, About("An embeddings server", "this machine")] = None
    embedding_api_key: Annotated[
        Credential | None, About("Its key", "the chat key, if it is the chat server")
    ] = None
    transcription_model: Annotated[
        str | None,
        About("The model for voice notes", "`small` on this machine; on a server, one from its list"),
    ] = None
    transcription_base_url: Annotated[
        HttpUrl | None,
        About("A transcription server", "this machine with the `voice` extra, else the chat server"),
    ] = None
    transcription_api_key: Annotated[
        Credential | None, About("Its key", "the chat key, if it is the chat server")
    ] = None
    speech_base_url: Annotated[HttpUrl | None, About("A speech server, for spoken replies", "off")] = None
    speech_api_key: Annotated[
        Credential | None, About("Its key", "the chat key, if it is the chat server")
    ] = None
    speech_model: Annotated[str | None, About("A model on that server")] = None
    speech_voice: Annotated[str, About("One of that model's voices")] = "alloy"

    telegram_token: Annotated[Credential | None, About("The token from @BotFather", "off")] = None
    telegram_api_url: Annotated[
        HttpUrl | None, About("Root of a self-hosted Bot API server", "Telegram's")
    ] = None
    discord_token: Annotated[Credential | None, About("The token from the Developer Portal", "off")] = None
    discord_api_url: Annotated[HttpUrl | None, About("A REST proxy, ending in `/api/v10`", "Discord's")] = (
        None
    )
    discord_gateway_url: Annotated[
        Annotated[str, values.url_of("ws", "wss")] | None, About("A gateway proxy", "Discord's")
    ] = None
    allow: Annotated[
        values.AllowList,
        BeforeValidator(values.allow_list),
        About("Accounts let in without a code: `telegram:123=me,discord:456`", "nobody"),
    ] = {}
    burst_seconds: Annotated[
        float, Field(ge=0, le=5), About("How long to wait for another bubble before answering, from 0 to 5")
    ] = 0.8

    web_url: Annotated[
        Annotated[HttpUrl, AfterValidator(values.without_path)] | None,
        About("The memory page's address, as its users reach it", "loopback"),
    ] = None
    web_host: Annotated[str, About("The address that the page listens on")] = "127.0.0.1"
    web_port: Annotated[
        Annotated[int, Field(ge=1, le=65535)] | None,
        About("Its port", "that of an `http://` address above, else 8765"),
    ] = None

    @property
    def database(self) -> Path | str:
        return self.database_url.get_secret_value() if self.database_url else self.home

    @property
    def backups(self) -> Path:
        return self.backup_dir or self.home / "backups"

    @property
    def platforms(self) -> list[str]:
        """The platforms that have a token."""
        return [name for name in values.PLATFORMS if getattr(self, f"{name}_token")]

    def key_for(self, url: str | None, own_key: SecretStr | None) -> SecretStr | None:
        """A server's own key, or else the chat key, which must go to no server but the chat server."""
        return own_key or (self.llm_api_key if url == self.llm_base_url else None)

    @property
    def with_fallback_first(self) -> Self | None:
        """The settings as they would be if the fallback model were the only one."""
        if not self.fallback_model:
            return None
        url = self.fallback_base_url or self.llm_base_url
        changes = {
            "llm_base_url": url,
            "llm_api_key": self.key_for(url, self.fallback_api_key),
            "llm_model": self.fallback_model,
            "llm_profile": self.fallback_profile,
            "writeback_profile": {},
        }
        unset = ("fallback_model", "writeback_model", "context_tokens", "writeback_context_tokens")
        return self.model_copy(update=changes | dict.fromkeys(unset))

    @model_validator(mode="after")
    def _models_are_complete(self) -> Self:
        if self.llm_base_url and not self.llm_model:
            raise ValueError("KENANG_LLM_BASE_URL is set without KENANG_LLM_MODEL: name the model too")
        if self.embedding_base_url and "embedding_model" not in self.model_fields_set:
            raise ValueError(
                "KENANG_EMBEDDING_BASE_URL is set without KENANG_EMBEDDING_MODEL: name the model too"
            )
        if bool(self.speech_base_url) != bool(self.speech_model):
            raise ValueError(
                "KENANG_SPEECH_BASE_URL and KENANG_SPEECH_MODEL go together: set both, or neither"
            )
        for name in ("fallback_base_url", "fallback_api_key"):
            if getattr(self, name) and not self.fallback_model:
                raise ValueError(f"{variable(name)} is set without KENANG_FALLBACK_MODEL: name the model too")
        if self.fallback_model and not (self.fallback_base_url or self.llm_base_url):
            raise ValueError("KENANG_FALLBACK_MODEL is set without KENANG_FALLBACK_BASE_URL: give its server")
        needs_server = ["llm_api_key", "writeback_model"]
        if not (self.llm_model or "").lower().endswith(".gguf"):
            needs_server.append("llm_model")
        for name in needs_server:
            if getattr(self, name) and not self.llm_base_url:
                raise ValueError(
                    f"{variable(name)} is set without KENANG_LLM_BASE_URL: "
                    "give the server's address, such as https://api.openai.com/v1"
                )
        return self

    @model_validator(mode="after")
    def _persona_fits(self) -> Self:
        is_declared_able = self.llm_profile.get("is_small") is False
        if is_declared_able and self.context_tokens and self.context_tokens < SMALLEST_ABLE_BUDGET:
            raise ValueError(
                f"KENANG_LLM_PROFILE says able, which needs {SMALLEST_ABLE_BUDGET} tokens or more: "
                "raise KENANG_CONTEXT_TOKENS"
            )
        return self


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def variable(name: str) -> str:
    return f"{PREFIX}{name.upper()}"
