"""Making text safe to store, and fitting it to a size."""

import math
import re
from itertools import accumulate

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Up to a sentence end, a line end or a length, whichever comes first, and between words if there are any.
_SENTENCE = re.compile(r".{1,240}?(?:[.!?]\s+|[。！？\n]\s*|\Z)|.{1,240}\s|.{1,60}", re.DOTALL)
_BYTES_PER_TOKEN = 3  # English runs nearer 4, so the estimate errs on the safe side


def storable(text: str) -> str:
    """The text with U+FFFD for the characters that Postgres refuses: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split(maxsplit=limit or -1))  # so many words are longer than the limit
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def lowered(text: str) -> str:
    """Lower-case a text for matching cues, with every character still in its place."""
    return text.replace("İ", "i").lower().replace("’", "'")  # the one letter that would become two


def sentences(text: str) -> list[str]:
    """Split a text into sentences, dropping nothing."""
    return [each[0] for each in _SENTENCE.finditer(text)]  # `findall` would hold every thread


def count_tokens(text: str) -> int:
    """Estimate a text's tokens without a tokenizer, since every model has its own."""
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def clip(text: str, tokens: int) -> str:
    """At most this many tokens of the text, from its two ends."""
    if count_tokens(text) <= tokens:
        return text
    gap = " […] "
    end = (tokens * _BYTES_PER_TOKEN - len(gap.encode())) // 2
    if end <= 0:
        return ""
    encoded = text.encode()
    return encoded[:end].decode(errors="ignore") + gap + encoded[-end:].decode(errors="ignore")


def abridge(text: str, tokens: int) -> str:
    """As `clip`, but in whole sentences where any fits, and then with no sign of the gap."""
    if count_tokens(text) <= tokens:
        return text
    pieces = sentences(text)
    costs = [count_tokens(piece) for piece in pieces]
    last = sum(cost <= tokens // 2 for cost in accumulate(reversed(costs)))
    room = tokens - sum(costs[len(costs) - last :])
    first = sum(cost <= room for cost in accumulate(costs))
    return "".join(pieces[:first] + pieces[len(pieces) - last :]).strip() or clip(text, tokens)
