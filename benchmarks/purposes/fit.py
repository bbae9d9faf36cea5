"""Fit the classifier in `memory.learning.writeback.small.purposes`, and print how it does on held-out bursts.

Each row of examples.txt is a burst. They are fictional and model-labelled, and were written without sight of
the learning benchmark.
"""

import argparse
import asyncio
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memory.learning.writeback.small import purposes
from memory.learning.writeback.small.purposes import BUCKETS, PURPOSES
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL, Vectors
from memory.models.local_embedder import LocalEmbedder

EXAMPLES = Path(__file__).with_name("examples.txt")
_FOLDS = 5
_PENALTY = 0.7


def examples() -> list[list[list[str]]]:
    """Bursts of [purpose, line]."""
    rows = EXAMPLES.read_text(encoding="utf-8").splitlines()
    return [[each.split(": ", 1) for each in row.split(" | ")] for row in rows]


def _ridge(kernel: Vectors, targets: Vectors) -> Vectors:
    return np.linalg.solve(kernel + _PENALTY * np.eye(len(kernel), dtype=np.float32), targets)


def _fit(name: str, own: Vectors, sizes: Sequence[int], labels: Sequence[str]) -> Vectors:
    features = np.vstack([purposes.with_neighbours(each) for each in np.split(own, np.cumsum(sizes)[:-1])])
    kernel, truth = features @ features.T, np.array(labels)
    targets = (truth[:, None] == np.array(PURPOSES)).astype(np.float32)
    folds = np.repeat(np.arange(len(sizes)) % _FOLDS, sizes)
    scores = np.zeros_like(targets)
    for held_out in (folds == fold for fold in range(_FOLDS)):
        seen = kernel[:, ~held_out]
        scores[held_out] = seen[held_out] @ _ridge(seen[~held_out], targets[~held_out])
    found = np.array(purposes.best(scores))
    print(f"{name}: {np.mean(found == truth):.0%} of {len(truth):,} lines right")
    for each in PURPOSES:
        recall, precision = np.mean(found[truth == each] == each), np.mean(truth[found == each] == each)
        print(f"  {each:8} {recall:.0%} found, {precision:.0%} of those found right")
    return features.T @ _ridge(kernel, targets)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    bursts = examples()
    sizes = list(map(len, bursts))
    labels, lines = zip(*(each for burst in bursts for each in burst), strict=True)
    counts = np.bincount(np.concatenate(list(map(purposes.buckets, lines))), minlength=BUCKETS)
    rarity = np.log(len(lines) / (counts + 1) + 1).astype(np.float32)
    spelling = purposes.spelling(lines, rarity)
    vectors = asyncio.run(LocalEmbedder(DEFAULT_EMBEDDING_MODEL).embed(lines))
    np.savez_compressed(
        purposes.WEIGHTS,
        embedder=DEFAULT_EMBEDDING_MODEL,
        rarity=rarity,
        with_vectors=_rounded(_fit("With vectors", np.hstack([spelling, vectors]), sizes, labels)),
        without_vectors=_rounded(_fit("Without vectors", spelling, sizes, labels)),
    )


def _rounded(weights: Vectors) -> Vectors:
    """Coarser numbers make a much smaller file."""
    return np.round(weights * 256) / np.float32(256)


if __name__ == "__main__":
    main()
