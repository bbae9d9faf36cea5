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

# Added to the scores. A fact that is passed over is lost, while a needless one only takes up room.
_LEANING: Mapping[Purpose, float] = {"fact": 0.15, "change": 0.1, "rule": 0.05, "repeal": 0.1, "private": 0.1}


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
    leaning = [_LEANING.get(each, 0) for each in PURPOSES]
    return [PURPOSES[index] for index in (scores + leaning).argmax(axis=1)]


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
