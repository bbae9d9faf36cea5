"""BM25, from the matched terms that Postgres returns."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memory.recall.rarity import Weighed

Array = NDArray[np.float64]

_K1 = 1.2
_B = 0.75
_ENTRY = re.compile(r"'([^']+)':(\S+)")


def matched(column: str, parameter: str) -> str:
    """SQL for the part of a tsvector that is among some terms, as text."""
    return f"ts_filter(setweight({column}, 'A', {parameter}::text[]), '{{a}}')::text"


def frequencies(weighed: Weighed, matches: Sequence[str]) -> Array:
    """How often each of `weighed.terms` occurs in each message: terms by messages."""
    rows = {term: [i for i, each in enumerate(weighed.terms) if each == term] for term in weighed.terms}
    distinct = {text: column for column, text in enumerate(dict.fromkeys(matches))}
    table = np.zeros((len(weighed.terms), len(distinct)))
    for text, column in distinct.items():
        for term, positions in _ENTRY.findall(text):
            for row in rows.get(term, ()):
                table[row, column] = positions.count(",") + 1
    return table[:, [distinct[text] for text in matches]]


def score(weighed: Weighed, counts: Array, relative_length: Array) -> Array:
    return _summed(weighed, counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * relative_length)))


def coverage(weighed: Weighed, counts: Array) -> Array:
    """The share of the question's rarity that is present at all."""
    return _summed(weighed, np.sign(counts)) / (sum(word.weight for word in weighed.words) or 1.0)


def _summed(weighed: Weighed, strengths: Array) -> Array:
    """Each word counts once, by the best of its forms."""
    total = np.zeros(strengths.shape[1])
    start = 0
    for word in weighed.words:
        rarity = np.array(list(word.rarity.values()))[:, None]
        total += (rarity * strengths[start : start + len(rarity)]).max(axis=0)
        start += len(rarity)
    return total
