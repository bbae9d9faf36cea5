"""Everything that a model is told, as text files in this folder."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

# A closing fence, or a chat template's control token, such as <|im_end|>.
_MARKUP = re.compile(r"<(?=\||\s*/?\s*(?:memories|documents|conversation)\b)", re.IGNORECASE)


@cache
def text(name: str) -> str:
    return (files(__name__) / f"{name}.md").read_text("utf-8").strip()


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / f"{name}.toml").read_text("utf-8"))


def inert(words: str) -> str:
    """Someone's words, unable to close a fence or end a turn."""
    return _MARKUP.sub("‹", words)


def quoted(words: str) -> str:
    """The same, and indented after the first line, so that no line can pass for a speaker or a heading."""
    return "\n  ".join(inert(words).splitlines())
