"""Loading the prompt files."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def text(name: str) -> str:
    return (files("memory.prompts") / f"{name}.md").read_text("utf-8").strip()


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((files("memory.prompts") / f"{name}.toml").read_text("utf-8"))
