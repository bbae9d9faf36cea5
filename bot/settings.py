"""Settings, from the environment, then `.env`, then `settings.env` in the home folder."""

import difflib
import logging
import os
import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import platformdirs
import tzlocal
from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from bot import zones
from memory import people
from memory.context import SMALLEST_BUDGET
from memory.errors import KenangError
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.text_files import open_text

log = logging.getLogger(__name__)

PREFIX = "KENANG_"

_ALLOWED = re.compile(r"(telegram|discord)\s*:\s*(\d+)(?:\s*=(.*))?", re.IGNORECASE | re.ASCII)


def expand_path(path: Path | str) -> Path:
    try:
        return Path(path).expanduser().absolute()
    except RuntimeError:
        raise KenangError(
            f"The setting {path} names an unknown user's home: write the path in full."
        ) from None


def _url(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        try:
            parts = urlsplit(url)
            if parts.scheme in schemes and parts.hostname and parts.port != 0 and url.isprintable():
                return url.rstrip("/")
        except ValueError:
            pass
        raise ValueError(f"must be a URL that starts with {' or '.join(f'{name}://' for name in schemes)}")

    return AfterValidator(check)


def _bare(url: str) -> str:
    if url.count("/") > 2 or "?" in url:
        raise ValueError("must have no path: give the page a host name or a port of its own")
    return url


def _credential(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("has a space or a character that no key or token has: copy it again")
    return secret


def _zone(name: str | ZoneInfo) -> ZoneInfo:
    if (zone := zones.find(str(name))) is None:
        raise ValueError("is not a time zone: give a name like Asia/Jakarta")
    return zone


def _machine_zone() -> ZoneInfo:
    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC")
    except (LookupError, ValueError):
        log.warning("This machine's time zone has no known name, so UTC is used: set KENANG_TIMEZONE.")
        return ZoneInfo("UTC")


def _at_least(least: int) -> BeforeValidator:
    def check(tokens: str) -> int:
        if not str(tokens).isdecimal() or int(tokens) < least:
            raise ValueError(f"must be a whole number, {least} or more")
        return int(tokens)

    return BeforeValidator(check)


def _allow_list(text: str) -> dict[tuple[str, str], str | None]:
    allowed = {}
    for entry in filter(None, map(str.strip, text.split(","))):
        if not (match := _ALLOWED.fullmatch(entry)):
            raise ValueError(f"cannot be read at “{entry}”: write it like telegram:123=me,discord:456")
        try:
            allowed[match[1].lower(), match[2]] = None if match[3] is None else people.checked_name(match[3])
        except KenangError:
            raise ValueError(f"needs {people.NAME_RULE} after the = in “{entry}”") from None
    return allowed


HttpUrl = Annotated[str, _url("http", "https")]
Credential = Annotated[SecretStr, AfterValidator(_credential)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    home: Annotated[Path, AfterValidator(expand_path)] = Field(
        default_factory=lambda: platformdirs.user_data_path("kenang")
    )
    database_url: SecretStr | None = None
    llm_base_url: HttpUrl | None = None
    llm_api_key: Credential | None = None
    llm_model: str | None = None
    writeback_model: str | None = None
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    embedding_base_url: HttpUrl | None = None
    embedding_api_key: Credential | None = None
    transcription_base_url: HttpUrl | None = None
    transcription_api_key: Credential | None = None
    transcription_model: str | None = None
    telegram_token: Credential | None = None
    telegram_api_url: HttpUrl | None = None
    discord_token: Credential | None = None
    discord_api_url: HttpUrl | None = None
    discord_gateway_url: Annotated[str, _url("ws", "wss")] | None = None
    allow: Annotated[dict[tuple[str, str], str | None], BeforeValidator(_allow_list)] = {}
    context_tokens: Annotated[int, _at_least(SMALLEST_BUDGET)] | None = None
    background_tokens: Annotated[int, _at_least(0)] = 300_000
    burst_seconds: Annotated[float, Field(ge=0, le=5)] = 0.8
    backup_dir: Annotated[Path, AfterValidator(expand_path)] | None = None
    web_url: Annotated[HttpUrl, AfterValidator(_bare)] | None = None
    web_host: str = "127.0.0.1"
    web_port: Annotated[int, Field(ge=1, le=65535)] | None = None
    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)] = Field(default_factory=_machine_zone)

    @property
    def database(self) -> Path | str:
        return self.database_url.get_secret_value() if self.database_url else self.home

    @property
    def backups(self) -> Path:
        return self.backup_dir or self.home / "backups"

    @property
    def has_platform(self) -> bool:
        return bool(self.telegram_token or self.discord_token)

    @model_validator(mode="after")
    def _models_are_complete(self) -> Self:
        if self.llm_base_url and not self.llm_model:
            raise ValueError("KENANG_LLM_BASE_URL is set without KENANG_LLM_MODEL: name the model too")
        if self.embedding_base_url and "embedding_model" not in self.model_fields_set:
            raise ValueError(
                "KENANG_EMBEDDING_BASE_URL is set without KENANG_EMBEDDING_MODEL: name the model too"
            )
        names_file = self.llm_model and self.llm_model.lower().endswith(".gguf")
        for name in ("llm_api_key", "writeback_model", *([] if names_file else ["llm_model"])):
            if getattr(self, name) and not self.llm_base_url:
                raise ValueError(
                    f"{PREFIX}{name.upper()} is set without KENANG_LLM_BASE_URL: "
                    "give the server's address, such as https://api.openai.com/v1"
                )
        return self


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def load() -> Settings:
    values = _read(Path(".env")) | _ours(dict(os.environ))
    home = expand_path(values.get("home") or platformdirs.user_data_path("kenang"))
    values = _read(home / "settings.env") | values
    for name in values.keys() - Settings.model_fields.keys():
        nearest = difflib.get_close_matches(name, Settings.model_fields, n=1)
        hint = f" Did you mean {PREFIX}{nearest[0].upper()}?" if nearest else ""
        log.warning("%s%s is not a setting, and is ignored.%s", PREFIX, name.upper(), hint)
    try:
        # An empty value still overrides a file, and so switches the setting off.
        return Settings.model_validate({name: value for name, value in values.items() if value})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        setting = f"{PREFIX}{str(error['loc'][0]).upper()} " if error["loc"] else ""
        raise KenangError(
            f"{setting}{error['msg'].removeprefix('Value error, ').removeprefix('Input ')}."
        ) from None


def _read(path: Path) -> dict[str, str]:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises in a folder that is closed to us)
        return {}
    with open_text(path) as file:
        return _ours(dotenv_values(stream=file, interpolate=False))


def _ours(variables: dict[str, str | None]) -> dict[str, str]:
    return {
        name[len(PREFIX) :].lower(): (value or "").strip()
        for name, value in variables.items()
        if name.upper().startswith(PREFIX)
    }
