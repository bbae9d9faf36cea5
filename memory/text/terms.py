"""Turning text into the terms that keyword search matches.

This is done here and not by Postgres, whose parser drops emoji and anything in angle brackets, cannot
split Chinese, Japanese or Thai, and folds case only in some locales.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import regex
import Stemmer

from memory.text import languages
from memory.text.languages import Language

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(
    rf"({_UNSPACED}+)|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+|\p{{Extended_Pictographic}}",
    regex.VERSION1,
)
WORD_EDGE = rf"(?:\b|(?<={_UNSPACED})|(?={_UNSPACED}))"  # a pattern for the `regex` module
# Accents, Arabic and Hebrew vowel points, and emoji variants. Other scripts spell with their marks.
_OPTIONAL_MARKS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]")
# Normalising sorts a run of marks in quadratic time. No script has this many on a letter.
_EXCESS_MARKS = regex.compile(r"(?<=[\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
# A long text is read a page at a time, so that other threads get a turn. Each ends between words if it can.
_PAGE = re.compile(r".{1,10000}(?:[\s。]|\Z)|.{1,10000}", re.DOTALL)

_ASCII_WORD = re.compile(r"[a-z0-9]+")
_CAPITALISED = re.compile(r"\b[A-Z][A-Za-z]+\b")
_REPEATED_LETTER = re.compile(r"([a-z])\1{2,}")  # "bangeeet"

_LAUGHTER = re.compile(r"(?:a?ha|he|hi|wk|kw|lo)+[hwkl]?|\W+")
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
    return "".join(map(_fold_page, pages(text)))


def _fold_page(page: str) -> str:
    apart = unicodedata.normalize("NFKD", _EXCESS_MARKS.sub("", page))
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", apart.casefold()))


def pages(text: str) -> Iterator[str]:
    return (each[0] for each in _PAGE.finditer(text))


def tokens(text: str) -> Iterator[regex.Match[str]]:
    """A text's words as they stand. A run of a script without spaces is one, and is also its group 1."""
    return _WORD.finditer(text)


@lru_cache(maxsize=256)
def is_unspaced(word: str) -> bool:
    return bool(regex.match(_UNSPACED, word))


def words(text: str) -> list[str]:
    """Split a text into folded words. Scripts written without spaces give each character and each pair."""
    return [word for page in pages(text) for word in _words(fold(page))]


def _words(folded: str) -> list[str]:
    if folded.isascii():
        return [word[:_LONGEST_WORD] for word in _ASCII_WORD.findall(folded)]
    found: list[str] = []
    for match in _WORD.finditer(folded):
        if run := match[1]:
            found += [*run, *(run[start : start + 2] for start in range(len(run) - 1))]
        else:
            found.append(match[0][:_LONGEST_WORD])
    return found


@cache
def _stemmer(name: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(name)


def stem(word: str, language: str) -> str:
    [own] = [each for each in languages.known() if each.code == language]
    return str(_stemmer(own.stemmer).stemWord(word))


def collapse_repeats(word: str) -> str:
    return _REPEATED_LETTER.sub(r"\1", word)


@lru_cache(maxsize=50_000)
def forms(word: str, language: str | None = None) -> tuple[str, ...]:
    """The terms that stand for a word. In a text of no clear language, those of every language."""
    word = collapse_repeats(word)
    found = set()
    for each in _languages_for(language):
        spelling = each.respellings.get(word, word)
        roots = {spelling, *(pattern.sub(replacement, spelling) for pattern, replacement in each.rewrites)}
        found.update(_stemmer(each.stemmer).stemWords(roots))
    return tuple(sorted(found))


def all_forms(some_words: Iterable[str]) -> set[str]:
    return {form for word in some_words for form in forms(word)}


@cache
def _languages_for(code: str | None) -> list[Language]:
    own = next((each for each in languages.known() if each.code == code), None)
    return [each for each in languages.known() if own is None or each.code in (own.code, own.borrows_from)]


def name_term(word: str) -> str:
    """The term for an ordinary word that is written as a name, such as Will. No other term has a capital."""
    return word.capitalize()


def written_as_names(text: str) -> list[str]:
    """The ordinary words that stand capitalised in a text."""
    ordinary = languages.all_of("function_words", "names")
    return [
        word
        for page in pages(text)
        for each in _CAPITALISED.findall(page)
        if (word := each.lower()) in ordinary
    ]


def speaker_label(word: str) -> str:
    return f"by:{word}"


def platform_label(word: str) -> str:
    return f"on:{word}"


def content_words(text: str) -> list[str]:
    """Its folded words, without stop words such as "the" and "yang"."""
    stop_words = languages.all_of("function_words")
    return [word for word in words(text) if word not in stop_words]


def keywords(text: str) -> list[str]:
    """The distinct terms that say what a text is about."""
    return list(dict.fromkeys(form for word in content_words(text) for form in forms(word)))


def is_chatter(word: str) -> bool:
    small_talk = languages.all_of("small_talk")
    return word in small_talk or not small_talk.isdisjoint(forms(word)) or bool(_LAUGHTER.fullmatch(word))


def highlight(text: str, keywords: Collection[str]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a form of one of these terms."""
    pieces = regex.split(
        rf"({_UNSPACED}|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+)", text, flags=regex.VERSION1
    )
    return [
        (piece, any(form in keywords for word in words(piece) for form in forms(word))) for piece in pieces
    ]


def phrase_key(text: str) -> tuple[str, ...]:
    """Normalise a short phrase, ignoring case, word endings, order and stop words."""
    return tuple(sorted(keywords(text) or words(text)))


def search_words(phrase: str) -> list[str]:
    """The words to look a phrase up by: its content words or, if it has none, all of them."""
    return content_words(phrase) or words(phrase)


def share_present(phrase: str, text: str) -> float:
    """How many of a phrase's search words a text has, in some form."""
    wanted = search_words(phrase)
    present = all_forms(words(text))
    return sum(not present.isdisjoint(forms(word)) for word in wanted) / max(len(wanted), 1)


def overlap(one: str, other: str) -> float:
    """How much of one phrase the other has, whichever way round that is more."""
    return max(share_present(one, other), share_present(other, one))


def index(text: str, labels: Iterable[str] = ()) -> Indexed:
    found = words(text)
    language = languages.of_words(found[:400])
    counts = Counter([*labels, *map(name_term, written_as_names(text))])
    counts.update(form for word in found for form in forms(word, language))
    entries = []
    room = _MOST_BYTES
    for term, count in counts.items():
        room -= len(term.encode()) + 2 * min(count, _MOST_REPEATS) + 8
        if room < 0:
            break
        entries.append(f"'{term}':{_positions(min(count, _MOST_REPEATS))}")
    return Indexed(tsvector=" ".join(entries), words=len(found))


@cache
def _positions(count: int) -> str:
    # Only their number is read, as the term's frequency.
    return ",".join(map(str, range(1, count + 1)))


def any_of(terms: Iterable[str]) -> str:
    """A tsquery for any of these terms. No term holds a quote or a backslash, so none can break out."""
    return " | ".join(f"'{term}'" for term in terms)


def all_in_any_form(words: Iterable[str]) -> str:
    """A tsquery for all of these words, each in any of its forms."""
    return " & ".join(f"({any_of(forms(word))})" for word in words)


def owned(person_id: int, *queries: str) -> str:
    """A tsquery for all of these queries, against the `owned_terms` of one person's rows."""
    return " & ".join([f"'@{person_id}'", *(f"({query})" for query in queries)])
