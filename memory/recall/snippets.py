"""The part of a long message that a search matched."""

from collections.abc import Sequence

import regex

from memory.text import count_tokens, sentences, terms

_ELLIPSIS = "…"
_PAGE = 2000  # characters
_MOST_KEYWORDS = 30
_FEW_WORDS = regex.compile(r".{1,40}(?:\s|\Z)|.{1,12}", regex.DOTALL)


def around(text: str, keywords: Sequence[str], tokens: int) -> str:
    """The text if it fits, else the stretch of it that has the most of the keywords."""
    if count_tokens(text) <= tokens:
        return text
    text = _region(text, keywords)
    pieces = [piece for sentence in sentences(text) for piece in _cut(sentence, tokens)]
    wanted = set(keywords)
    found = [wanted.intersection(terms.keywords(piece)) for piece in pieces]
    best = max(
        range(len(pieces)), key=lambda i: len(found[i]) + len(set().union(*found[max(i - 1, 0) : i + 2]))
    )

    start, end = best, best + 1
    room = tokens - count_tokens(pieces[best])
    while True:
        before = start, end
        if end < len(pieces) and (cost := count_tokens(pieces[end])) <= room:
            end, room = end + 1, room - cost
        if start > 0 and (cost := count_tokens(pieces[start - 1])) <= room:
            start, room = start - 1, room - cost
        if (start, end) == before:
            break
    return _marked("".join(pieces[start:end]).strip(), cut_before=start > 0, cut_after=end < len(pieces))


def _region(text: str, keywords: Sequence[str]) -> str:
    """Of a very long text, the page that looks most promising, found without splitting it into words."""
    if len(text) <= 2 * _PAGE:
        return text

    def keywords_on_page(start: int) -> int:
        page = terms.fold(text[start : start + _PAGE])
        return sum(keyword in page for keyword in keywords[:_MOST_KEYWORDS])

    start = max(range(0, len(text), _PAGE // 2), key=keywords_on_page)
    return _marked(text[start : start + _PAGE], cut_before=start > 0, cut_after=start + _PAGE < len(text))


def _marked(text: str, *, cut_before: bool, cut_after: bool) -> str:
    """The text, with an ellipsis on each side where something was left out."""
    return f"{_ELLIPSIS if cut_before else ''}{text}{_ELLIPSIS if cut_after else ''}"


def _cut(sentence: str, tokens: int) -> list[str]:
    """The sentence, or its words if it would take most of the room."""
    return [sentence] if count_tokens(sentence) <= tokens // 2 else _FEW_WORDS.findall(sentence)
