"""The model proposes, and this decides: a proposal counts only if the user really wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from memory import claims, lessons, terms
from memory.archive import Message
from memory.claims import Fact
from memory.lessons import Correction
from memory.writeback.proposal import ProposedFact, ProposedLesson

_SELF = frozenset({"", "user", "the user", "i", "me", "aku", "saya"})
_REST_OF_CLAUSE = regex.compile(r"[^.,;!?\n]*(.?)")


@dataclass(frozen=True, kw_only=True)
class Quote:
    message: Message
    text: str  # as the user wrote it, not as the model copied it
    is_question: bool


def locate(quote: str, said: Sequence[Message]) -> Quote | None:
    """The latest place where these words stand, allowing for case and punctuation."""
    words = regex.findall(r"\w+", quote)
    if not words:
        return None
    pattern = regex.compile(
        terms.WORD_EDGE + r"\W+".join(map(regex.escape, words)) + terms.WORD_EDGE, regex.IGNORECASE
    )
    for message in reversed(said):
        if found := pattern.search(message.text):
            ending = _REST_OF_CLAUSE.match(message.text, found.end())
            return Quote(message=message, text=found[0], is_question=bool(ending and ending[1] == "?"))
    return None


def fact(proposed: ProposedFact, quote: Quote) -> Fact | None:
    attribute = proposed.attribute.lower().replace("_", " ").strip()
    if quote.is_question or not attribute or not mentions(quote.text, proposed.value):
        return None
    return Fact(
        type=proposed.type,
        subject=claims.USER if proposed.subject.lower() in _SELF else proposed.subject,
        attribute=attribute,
        value=proposed.value,
        quote=quote.text,
    )


def correction(proposed: ProposedLesson, quote: Quote) -> Correction | None:
    if not proposed.rule:
        return None
    return Correction(
        mistake=proposed.mistake,
        rule=proposed.rule,
        importance=min(max(proposed.importance, 1), lessons.MOST_IMPORTANT),
        quote=quote.text,
    )


def mentions(text: str, phrase: str) -> bool:
    """Whether the text has a word of the phrase, in some form."""
    present = {form for word in terms.words(text) for form in (word, *terms.forms(word))}
    return not present.isdisjoint(terms.gist(phrase))
