"""Fit recall's weights, and cross-validate them by conversation, with an ablation."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from benchmarks import common
from benchmarks.common import DATASETS, Case
from memory import Memory, recall
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.models.local_embedder import LocalEmbedder
from memory.recall import features, question
from memory.recall.bm25 import Array
from memory.recall.candidates import Candidates
from memory.recall.question import Question
from memory.recall.rarity import WeightedQuery

FOLDS = 5
SHRINKAGE = 3.0
# The smallest set still has a say, and the one that is not a conversation has less.
QUESTION_WEIGHT = {"locomo": 1.0, "longmemeval": 4.0, "tydiqa-id": 0.5}
ABLATION = {
    "Keywords (BM25)": ["keywords"],
    "+ meaning": ["meaning", "whole_meaning"],
    "+ the turns around it": ["window_keywords", "lead_up_keywords", "nearby_meaning"],
    "+ the question that it answers": ["answers_by_keywords", "answers_by_meaning"],
    "+ its thread": ["thread_keywords", "opens_thread"],
    "+ who said it": ["speaker"],
    "+ when and where": ["time_and_place"],
    "+ what kind of message it is": ["kind_of_answer", "own_news", "asks", "length", "excess_length"],
}


@dataclass(frozen=True, kw_only=True)
class Example:
    case: Case
    fold: int
    question: Question
    weighted: WeightedQuery
    found: Candidates
    values: dict[str, Array]
    keys: list[str]  # each candidate's imported id

    def recall(self, weights: dict[str, float]) -> float:
        scores = recall.rank(self.question, self.weighted, self.found, weights)
        return self.case.recall([self.keys[index] for index in np.argsort(-scores)[:10]])


async def collect(home: Path, cases: Sequence[Case]) -> list[Example]:
    examples = []
    async with Memory.open(home, LocalEmbedder(DEFAULT_EMBEDDING_MODEL)) as memory:
        key_of = {row[0]: row[1] for row in await memory.pool.fetch("SELECT id, import_key FROM messages")}
        for number, case in enumerate(cases):
            person = await memory.person(case.person)
            asked = question.read(case.query, datetime.fromisoformat(case.at))
            weighted, found = await recall.gather(memory.pool, memory.embedder, person.id, asked, limit=10)
            assert found
            examples.append(
                Example(
                    case=case,
                    # TyDi is one archive of unrelated passages, so it is split by question.
                    fold=(number if case.dataset == "tydiqa-id" else person.id) % FOLDS,
                    question=asked,
                    weighted=weighted,
                    found=found,
                    values=features.compute(asked, weighted, found),
                    keys=[key_of[id_] for id_ in found.ids],
                )
            )
    return examples


def fit(examples: Sequence[Example], names: Collection[str]) -> dict[str, float]:
    """Maximise the softmax share of each question's evidence among its candidates, by Newton's method."""
    rows = np.concatenate([np.array([each.values[name] for name in names]).T for each in examples])
    scale = rows.std(axis=0)
    rows /= scale
    group = np.repeat(np.arange(len(examples)), [len(each.keys) for each in examples])
    starts = np.searchsorted(group, np.arange(len(examples)))
    target = np.concatenate(
        [
            np.isin(each.keys, list(each.case.evidence))
            * (QUESTION_WEIGHT[each.case.dataset] / len(each.case.evidence))
            for each in examples
        ]
    )
    mass = np.add.reduceat(target, starts)

    def shares(weights: Array) -> Array:
        scores = rows @ weights
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[group])
        return np.asarray(odds / np.add.reduceat(odds, starts)[group])

    def loss(weights: Array) -> float:
        return float(-target @ np.log(shares(weights) + 1e-300) + SHRINKAGE * weights @ weights / 2)

    weights, step = np.zeros(len(names)), np.ones(len(names))
    while np.abs(step).max() > 1e-2:
        share = shares(weights)
        expected = np.add.reduceat(rows * share[:, None], starts)
        gradient = mass @ expected - target @ rows + SHRINKAGE * weights
        curvature = (rows.T * (share * mass[group])) @ rows - (expected.T * mass) @ expected
        step = np.linalg.solve(curvature + SHRINKAGE * np.eye(len(names)), gradient)
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights -= step
    return dict(zip(names, (weights / scale).tolist(), strict=True))


def cross_validate(examples: Sequence[Example], names: Collection[str]) -> list[float]:
    weights = [fit([each for each in examples if each.fold != fold], names) for fold in range(FOLDS)]
    return by_dataset(examples, [each.recall(weights[each.fold]) for each in examples])


def by_dataset(examples: Sequence[Example], scores: Sequence[float]) -> list[float]:
    datasets = np.array([each.case.dataset for each in examples])
    return [float(np.array(scores)[datasets == name].mean()) for name in DATASETS]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    for dataset in DATASETS:
        common.kenang(options.home, "import", common.history_file(options.data, dataset))
    cases = [case for dataset in DATASETS for case in common.cases(options.data, dataset)]
    examples = asyncio.run(collect(options.home, cases))

    names: list[str] = []
    rows = []
    for label, added in ABLATION.items():
        names += added
        rows.append([label, *cross_validate(examples, names)])
    reachable = [
        len(each.case.evidence.intersection(each.keys)) / len(each.case.evidence) for each in examples
    ]
    rows.append(["Evidence among the candidates", *by_dataset(examples, reachable)])
    common.print_table(["Recall@10, held out", *DATASETS], rows)

    lines = [f"{name} = {weight:.3f}" for name, weight in fit(examples, names).items()]
    print(*lines, sep="\n")
    if options.write:
        header = "# Written by benchmarks/fit_weights.py. features.py says what each one weighs."
        Path(recall.__file__).with_name("weights.toml").write_text("\n".join([header, *lines, ""]))


if __name__ == "__main__":
    main()
