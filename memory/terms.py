"""Turning text into the terms that keyword search matches.

This is done here and not by Postgres, whose parser drops emoji and anything in angle brackets, cannot
split Chinese, Japanese or Thai, and folds case only in some locales.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import regex
import Stemmer

from memory import languages

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(
    rf"({_UNSPACED}+)|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+|\p{{Extended_Pictographic}}",
    regex.VERSION1,
)
WORD_EDGE = rf"(?:\b|(?<={_UNSPACED})|(?={_UNSPACED}))"  # a pattern for the `regex` module
# Accents, Arabic and Hebrew vowel points, and emoji variants. Other scripts spell with their marks.
_OPTIONAL_MARKS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]")

_LONGEST_WORD = 48
# What one tsvector can hold.
_MOST_REPEATS = 255
_MOST_BYTES = 900_000


@dataclass(frozen=True, kw_only=True)
class Indexed:
    tsvector: str
    words: int


def fold(text: str) -> str:
    """The text without case, accents or compatibility forms."""
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def words(text: str) -> Iterator[str]:
    """Folded words. Scripts written without spaces give each character and each pair."""
    for match in _WORD.finditer(fold(text)):
        if run := match[1]:
            yield from run
            yield from (run[start : start + 2] for start in range(len(run) - 1))
        else:
            yield match[0][:_LONGEST_WORD]


@cache
def _stemmers() -> list[Stemmer.Stemmer]:
    return [Stemmer.Stemmer(language.stemmer) for language in languages.known()]


@cache
def _function_words() -> frozenset[str]:
    return frozenset().union(*(language.function_words for language in languages.known()))


@lru_cache(maxsize=50_000)
def stems(word: str) -> tuple[str, ...]:
    """A word's stem in each language, since people mix languages within a sentence."""
    return tuple({stemmer.stemWord(word) for stemmer in _stemmers()} - {word}) or (word,)


def keywords(text: str) -> list[str]:
    """The distinct terms that say what a text is about."""
    telling = [word for word in words(text) if word not in _function_words()]
    return list(dict.fromkeys(stem for word in telling for stem in stems(word)))


def index(text: str) -> Indexed:
    counts: defaultdict[str, int] = defaultdict(int)
    length = 0
    for word in words(text):
        length += 1
        for stem in stems(word):
            counts[stem] += 1
    entries = []
    room = _MOST_BYTES
    for term, count in counts.items():
        count = min(count, _MOST_REPEATS)
        room -= len(term.encode()) + 2 * count + 8
        if room < 0:
            break
        entries.append(f"'{term}':{_positions(count)}")
    return Indexed(tsvector=" ".join(entries), words=length)


@cache
def _positions(count: int) -> str:
    # Only their number is read, as the term's frequency.
    return ",".join(map(str, range(1, count + 1)))


def any_of(terms: Iterable[str]) -> str:
    """A tsquery for any of these terms. No term holds a quote or a backslash, so none can break out."""
    return " | ".join(f"'{term}'" for term in terms)


def gist(text: str) -> tuple[str, ...]:
    """Equal for two short phrases that differ only in case, word endings, order or small words."""
    return tuple(sorted(keywords(text) or words(text)))
