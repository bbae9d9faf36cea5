"""Where settings come from: the environment, then `.env`, then `settings.env` in the home folder."""

import difflib
import logging
import os
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import ValidationError

from bot.settings.schema import PREFIX, Settings, default_home, variable
from bot.settings.values import expand_path
from memory.errors import KenangError
from memory.text.files import open_text

log = logging.getLogger(__name__)


def load() -> Settings:
    values = written()
    for name in values.keys() - Settings.model_fields.keys():
        nearest = difflib.get_close_matches(name, Settings.model_fields, n=1)
        hint = f" Did you mean {variable(nearest[0])}?" if nearest else ""
        log.warning("%s is not a setting, and is ignored.%s", variable(name), hint)
    return parse(values)


def parse(values: Mapping[str, str]) -> Settings:
    try:
        # An empty value still overrides a file, and so switches the setting off.
        return Settings.model_validate({name: value for name, value in values.items() if value})
    except ValidationError as invalid:
        raise _explain(invalid, values) from None


def check(name: str, value: str) -> None:
    """Validate one value by itself, without the rules about which settings go together."""
    try:
        Settings.model_validate({name: value})
    except ValidationError as invalid:
        if invalid.errors()[0]["loc"]:
            raise _explain(invalid, {name: value}) from None


def _explain(invalid: ValidationError, values: Mapping[str, str]) -> KenangError:
    error = invalid.errors()[0]
    message = f"{error['msg'].removeprefix('Value error, ').removeprefix('Input ')}."
    if error["loc"]:
        name = str(error["loc"][0])
        message = f"{variable(name)} {message}{_source_hint(name, values.get(name))}"
    return KenangError(message)


def _source_hint(name: str, value: str | None) -> str:
    """Say which file has this value, if it came from one."""
    files = () if name in in_environment() or not value else (Path(".env"), home_file())
    return next((f" It is in {path}." for path in files if _read(path).get(name) == value), "")


def written() -> dict[str, str]:
    """Every value that is given anywhere, unchecked."""
    return _read(home_file()) | overriding()


def overriding() -> dict[str, str]:
    """The values that override the home folder's."""
    return _read(Path(".env")) | in_environment()


def in_environment() -> dict[str, str]:
    return _prefixed(os.environ)


def home_file() -> Path:
    return expand_path(overriding().get("home") or default_home()) / "settings.env"


def save(changes: Mapping[str, str]) -> None:
    """Change these in the home folder's file, and keep its other lines. An empty value is taken out."""
    path, changed, kept = home_file(), set(map(variable, changes)), ""
    if _is_file(path):
        with open_text(path) as file:
            entries = [each for each in parse_stream(file) if (each.key or "").upper() not in changed]
        kept = "".join(each.original.string for each in entries).strip()
    added = [f"{variable(name)}={_quoted(value)}" for name, value in changes.items() if value]
    draft = path.with_suffix(".partial")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.touch(mode=0o600)
        draft.write_text("".join(f"{line}\n" for line in (kept, *added) if line), "utf-8", "surrogateescape")
        draft.replace(path)
    except OSError as error:
        raise KenangError(f"{path} cannot be written ({error.strerror}): check KENANG_HOME.") from None


def _quoted(value: str) -> str:
    return "'{}'".format(value.replace("\\", "\\\\").replace("'", "\\'"))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises in a folder that is closed to us)


def _read(path: Path) -> dict[str, str]:
    if not _is_file(path):
        return {}
    with open_text(path) as file:
        return _prefixed(dotenv_values(stream=file, interpolate=False))


def _prefixed(variables: Mapping[str, str | None]) -> dict[str, str]:
    return {
        name[len(PREFIX) :].lower(): (value or "").strip()
        for name, value in variables.items()
        if name.upper().startswith(PREFIX)
    }
