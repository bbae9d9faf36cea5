"""Scoring candidates from their features, by a small network that `benchmarks.fit_weights` trains.

A weighted sum cannot trust keywords where they explain a question, and meaning where they do not.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from memory.recall.bm25 import Array

WEIGHTS = Path(__file__).with_name("weights.json")


@dataclass(frozen=True, kw_only=True)
class Ranker:
    """A weighted sum of the features, and of one layer of rectified units."""

    names: list[str]
    direct: Array  # by feature
    inner: Array  # features by units
    bias: Array
    outer: Array

    def scores(self, features: Mapping[str, Array]) -> Array:
        rows = np.column_stack([features[name] for name in self.names])
        return np.asarray(rows @ self.direct + np.maximum(rows @ self.inner + self.bias, 0) @ self.outer)


@cache
def fitted() -> Ranker:
    stored = json.loads(WEIGHTS.read_text("utf-8"))
    return Ranker(names=stored.pop("names"), **{name: np.array(each) for name, each in stored.items()})
