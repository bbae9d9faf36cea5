"""Training recall's network, to give each question's evidence the largest softmax share of its candidates."""

from typing import Any

import numpy as np

from memory.recall.bm25 import Array
from memory.recall.ranker import Ranker

_NETWORKS = 3  # whose scores are averaged, which is steadier than one as large
_UNITS = 16
_EPOCHS = 25
_BATCH = 32  # questions
_RATE = 0.02
_DECAY = (0.002, 0.015, 0, 0.015)  # of direct, inner, bias and outer


def train(rows: Array, targets: Array, names: list[str]) -> Ranker:
    """`rows` are questions by candidates by features, and `targets` questions by candidates."""
    mean, spread = rows.mean(axis=(0, 1)), rows.std(axis=(0, 1)) + 1e-6
    standard = ((rows - mean) / spread).astype(np.float32)
    direct, inner, bias, outer = zip(
        *(_one(standard, targets, seed) for seed in range(_NETWORKS)), strict=True
    )
    scaled = np.hstack(inner) / spread[:, None]
    return Ranker(
        names=list(names),
        direct=np.mean(direct, axis=0) / spread,
        inner=scaled,
        bias=np.concatenate(bias) - mean @ scaled,
        outer=np.concatenate(outer) / _NETWORKS,
    )


def _one(rows: Array, targets: Array, seed: int) -> list[Array]:
    """By Adam, at a rate that falls to nothing."""
    random, size = np.random.default_rng(seed), rows.shape[-1]
    starts = np.zeros(size), random.normal(0, 0.5 / size**0.5, (size, _UNITS)), np.zeros(_UNITS)
    weights: list[Any] = [each.astype(np.float32) for each in (*starts, random.normal(0, 0.1, _UNITS))]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
    batches = [
        batch
        for _ in range(_EPOCHS)
        for batch in np.array_split(random.permutation(len(rows)), len(rows) // _BATCH)
    ]
    for step, batch in enumerate(batches, 1):
        for place, slope in enumerate(_slopes(weights, rows[batch], targets[batch].astype(np.float32))):
            slope += _DECAY[place] * weights[place]
            means[place] = 0.9 * means[place] + 0.1 * slope
            squares[place] = 0.99 * squares[place] + 0.01 * slope**2
            move = means[place] / (1 - 0.9**step) / (np.sqrt(squares[place] / (1 - 0.99**step)) + 1e-8)
            weights[place] -= _RATE * (1 - step / len(batches)) * move
    return weights


def _slopes(weights: list[Array], rows: Array, targets: Array) -> list[Array]:
    direct, inner, bias, outer = weights
    flat = rows.reshape(-1, rows.shape[-1])
    units = np.maximum(flat @ inner + bias, 0)
    scores = (flat @ direct + units @ outer).reshape(targets.shape)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    wanted = odds / odds.sum(axis=1, keepdims=True) * targets.sum(axis=1, keepdims=True) - targets
    errors = wanted.ravel() / len(rows)
    of_units = np.outer(errors, outer) * (units > 0)
    return [flat.T @ errors, flat.T @ of_units, of_units.sum(axis=0), units.T @ errors]
