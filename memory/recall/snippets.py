"""The part of a long message that a search matched."""

from collections.abc import Sequence

import regex

from memory import terms
from memory.text import count_tokens

# Up to a sentence end, a line end or a length, whichever comes first, and between words if there are any.
_PIECE = regex.compile(r".{1,100}?(?:[.!?]\s+|[。！？\n]\s*|\Z)|.{1,100}\s|.{1,30}", regex.DOTALL)
_ELLIPSIS = "…"


def around(text: str, keywords: Sequence[str], tokens: int) -> str:
    """The text if it fits, else the stretch of it that has the most of the keywords."""
    if count_tokens(text) <= tokens:
        return text
    pieces = _PIECE.findall(text)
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
    return _ELLIPSIS * (start > 0) + "".join(pieces[start:end]).strip() + _ELLIPSIS * (end < len(pieces))
