"""Loading the languages' files, and detecting a text's language."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal, get_args

WordList = Literal[
    "function_words", "framing_words", "small_talk", "names", "endings", "plurals", "prefixes", "suffixes"
]
Glossary = Literal["attributes", "roles"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Language:
    code: str
    stemmer: str  # its name in Snowball
    borrows_from: str | None
    lists: Mapping[WordList, frozenset[str]]
    respellings: Mapping[str, str]
    rewrites: tuple[tuple[re.Pattern[str], str], ...]
    cues: Mapping[str, str]
    glossaries: Mapping[Glossary, Mapping[str, str]]
    time: Mapping[str, Any]  # how it names periods


@cache
def known() -> tuple[Language, ...]:
    sources = sorted(
        (file for file in files("memory.text.languages").iterdir() if file.name.endswith(".toml")), key=str
    )
    return tuple(
        _read(file.name.removesuffix(".toml"), tomllib.loads(file.read_text("utf-8"))) for file in sources
    )


def _read(code: str, table: dict[str, Any]) -> Language:
    return Language(
        code=code,
        stemmer=table["stemmer"],
        borrows_from=table.get("borrows_from"),
        lists={name: frozenset(table[name].split()) for name in get_args(WordList)},
        respellings=dict(pair.split(":") for pair in table["respellings"].split()),
        rewrites=tuple((re.compile(pattern), replacement) for pattern, replacement in table["rewrites"]),
        cues=table["cues"],
        glossaries={name: table[name] for name in get_args(Glossary)},
        time=table["time"],
    )


@cache
def all_of(*lists: WordList) -> frozenset[str]:
    """The words on these lists, in any language."""
    return frozenset(word for language in known() for name in lists for word in language.lists[name])


@cache
def cue(name: str) -> re.Pattern[str]:
    """A pattern that finds a cue, in any language, in lower-case text."""
    return re.compile(rf"\b(?:{'|'.join(language.cues[name] for language in known())})\b")


@cache
def glossary(name: Glossary) -> dict[str, str]:
    """The one English name for each word of any language."""
    return {
        word: meaning
        for language in known()
        for meaning, words in language.glossaries[name].items()
        for word in (meaning, *words.split("|"))
    }


def spellings(entries: Iterable[tuple[Any, str]]) -> dict[str, Any]:
    """What each word stands for, from pairs such as (1, "january|jan")."""
    return {word: meaning for meaning, words in entries for word in words.split("|")}


def detect(text: str) -> str | None:
    """The language that a text is clearly in, if any. One borrowed word is not enough."""
    return of_words(re.findall(r"\w+", text[:2000].casefold()))


def of_words(words: Iterable[str]) -> str | None:
    """The language that clearly has the most function words among these, if any."""
    sample = list(words)
    counts = []
    for language in known():
        function_words = language.lists["function_words"]
        counts.append((len([word for word in sample if word in function_words]), language.code))
    (most, code), (runner_up, _), *_ = sorted(counts, reverse=True)
    return code if most >= 2 and most > 2 * runner_up else None
