"""Other words for a word: in the other language, and in its own.

Each line of id-en.txt is one sense, with its Indonesian and then its English words. A model wrote it.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_LANGUAGES = ("id", "en")


@dataclass(frozen=True)
class Sense:
    """As seen from one language."""

    language: str
    synonyms: tuple[str, ...]
    other_language: str
    translations: tuple[str, ...]


@cache
def senses() -> dict[str, list[Sense]]:
    """By each of their words, or pairs of words."""
    found = defaultdict[str, list[Sense]](list)
    for line in (files("memory.text.languages") / "id-en.txt").read_text("utf-8").splitlines():
        sides = list(zip(_LANGUAGES, (tuple(side.split(", ")) for side in line.split(" = ")), strict=True))
        for own, other in (sides, sides[::-1]):
            sense = Sense(*own, *other)
            for word in sense.synonyms:
                found[word].append(sense)
    return dict(found)


def of(text: str) -> list[str]:
    """Every translation of each of its words."""
    return [
        each
        for word in text.lower().split()
        for sense in senses().get(word, ())
        for each in sense.translations
    ]
