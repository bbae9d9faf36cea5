"""What each of the user's lines is for, by a linear classifier that `benchmarks.purposes.fit` trains.

A small chat model tells a rule from gossip hardly better than chance, and the embedding model does it well.
"""

import itertools
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from memory.models.embedder import Vectors
from memory.text import terms

Purpose = Literal["fact", "change", "rule", "repeal", "private", "other"]
"""A `change` ends something that was true, a `repeal` takes back a rule, and `private` asks for no note."""

PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
WEIGHTS = Path(__file__).with_suffix(".npz")
BUCKETS = 2**15

# A line is first put in one of these, by the sum of its scores, and a leaning: a fact that is passed over
# is lost, while a needless one only takes up room.
_GROUPS: Mapping[tuple[Purpose, ...], float] = {
    ("fact", "change"): 0.1, ("rule", "repeal"): -0.05, ("private",): 0.15, ("other",): 0,
}  # fmt: skip


def of(burst: Sequence[str], vectors: Vectors, embedder_name: str) -> list[Purpose]:
    """Only the default embedding model's vectors have weights. With another, the spelling alone decides."""
    fitted = _fitted()
    own = spelling(burst, fitted["rarity"])
    if embedder_name == fitted["embedder"]:
        scores = with_neighbours(np.hstack([own, vectors])) @ fitted["with_vectors"]
    else:
        scores = with_neighbours(own) @ fitted["without_vectors"]
    return best(scores)


def best(scores: Vectors) -> list[Purpose]:
    return [_best(dict(zip(PURPOSES, row, strict=True))) for row in scores]


def _best(scores: Mapping[Purpose, float]) -> Purpose:
    group = max(_GROUPS, key=lambda group: _GROUPS[group] + sum(scores[each] for each in group))
    return max(group, key=scores.__getitem__)


def buckets(line: str) -> list[int]:
    """A line's runs of letters, its words and its pairs of words, hashed."""
    letters = f" {terms.collapse_repeats(line.lower())} "
    runs = {
        letters[start : start + size] for size in (2, 3, 4, 5) for start in range(len(letters) - size + 1)
    }
    words = ["^", *terms.words(line), "$"]
    phrases = {f"<{each}>" for each in (*words, *map(" ".join, itertools.pairwise(words)))}
    return sorted({zlib.crc32(each.encode()) % BUCKETS for each in runs | phrases})


def spelling(lines: Sequence[str], rarity: Vectors) -> Vectors:
    """A row of unit length for each line."""
    rows = np.zeros((len(lines), BUCKETS), np.float32)
    for row, line in zip(rows, lines, strict=True):
        found = buckets(line)
        row[found] = rarity[found] / np.linalg.norm(rarity[found])
    return rows


def with_neighbours(own: Vectors) -> Vectors:
    """Each line's features, then its neighbours', which can show that it is a quotation; then a constant."""
    places = np.arange(len(own))
    near = np.isin(abs(places[:, None] - places), (1, 2)).astype(np.float32)
    near /= 2 * np.sqrt(np.maximum(near.sum(axis=1, keepdims=True), 1))
    return np.hstack([own, near @ own, np.ones((len(own), 1), np.float32)])


@cache
def _fitted() -> dict[str, Vectors]:
    with np.load(WEIGHTS) as file:
        return dict(file)
