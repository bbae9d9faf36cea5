"""What memory knows of each language. A language is one TOML file in this folder."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Language:
    code: str
    stemmer: str  # its name in Snowball
    function_words: frozenset[str]  # they tell the language, and say nothing of the subject
    time: Mapping[str, Any]  # how it names past periods


@cache
def known() -> tuple[Language, ...]:
    sources = sorted((file for file in files(__name__).iterdir() if file.name.endswith(".toml")), key=str)
    tables = {file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8")) for file in sources}
    return tuple(
        Language(
            code=code,
            stemmer=table["stemmer"],
            function_words=frozenset(table["function_words"].split()),
            time=table["time"],
        )
        for code, table in tables.items()
    )


def detect(text: str) -> str | None:
    """The language that a text is clearly in, if any. One borrowed word is not enough."""
    words = re.findall(r"\w+", text[:2000].casefold())
    (most, code), (runner_up, _), *_ = sorted(
        ((sum(word in language.function_words for word in words), language.code) for language in known()),
        reverse=True,
    )
    return code if most >= 2 and most > 2 * runner_up else None
