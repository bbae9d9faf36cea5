"""BM25, from the matched terms that Postgres returns."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memory.recall.rarity import WeightedQuery

Array = NDArray[np.float64]

_K1 = 1.2
_B = 0.75
_ENTRY = re.compile(r"'([^']+)':(\S+)")


def matched(column: str, parameter: str) -> str:
    """SQL for the part of a tsvector that is among some terms, as text."""
    return f"ts_filter(setweight({column}, 'A', {parameter}::text[]), '{{a}}')::text"


def frequencies(weighted: WeightedQuery, matches: Sequence[str]) -> Array:
    """How often each of `weighted.terms` occurs in each message: terms by messages."""
    rows = {term: [i for i, each in enumerate(weighted.terms) if each == term] for term in weighted.terms}
    distinct = {text: column for column, text in enumerate(dict.fromkeys(matches))}
    table = np.zeros((len(weighted.terms), len(distinct)))
    for text, column in distinct.items():
        for term, positions in _ENTRY.findall(text):
            for row in rows.get(term, ()):
                table[row, column] = positions.count(",") + 1
    return table[:, [distinct[text] for text in matches]]


def score(weighted: WeightedQuery, counts: Array, relative_length: Array) -> Array:
    return _summed(weighted, counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * relative_length)))


def coverage(weighted: WeightedQuery, counts: Array) -> Array:
    """The share of the question's rarity that is present at all."""
    return _summed(weighted, np.sign(counts)) / (sum(word.weight for word in weighted.words) or 1.0)


def _summed(weighted: WeightedQuery, strengths: Array) -> Array:
    """Each word counts once, by the best of its forms."""
    total = np.zeros(strengths.shape[1])
    start = 0
    for word in weighted.words:
        rarity = np.array(list(word.rarity.values()))[:, None]
        total += (rarity * strengths[start : start + len(rarity)]).max(axis=0)
        start += len(rarity)
    return total
