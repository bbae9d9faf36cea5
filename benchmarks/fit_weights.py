"""Fit recall's ranker, and cross-validate it by conversation, with an ablation.

The paraphrases in DATA are only measured, and never fitted to.
"""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks import common, question_sets, training
from benchmarks.common import Case
from memory import Memory, recall
from memory.recall import features, question, ranker
from memory.recall.bm25 import Array
from memory.recall.candidates import Candidates
from memory.recall.question import Question
from memory.recall.ranker import Ranker
from memory.recall.rarity import WeightedQuery

FOLDS = 5
# The smallest set still has a say, and the one that is not a conversation has less.
QUESTION_WEIGHT = {"locomo": 1.0, "longmemeval": 4.0, "tydiqa-id": 0.5, "locomo-id": 1.0, "needles": 1.5}
ONE_ARCHIVE = ("tydiqa-id", "needles", "paraphrase")  # of unrelated messages, so split by question
ABLATION = {
    "Keywords (BM25)": ["keywords"],
    "+ meaning": ["meaning", "whole_meaning"],
    "+ the conversation around it": [
        "window_keywords", "lead_up_keywords", "nearby_meaning", "answers_by_keywords", "answers_by_meaning",
        "thread_keywords", "opens_thread",
    ],
    "+ who, when and where": ["speaker", "implied_speaker", "time_and_place"],
    "+ what kind of message it is": ["kind_of_answer", "own_news", "asks", "length", "excess_length"],
    "+ how far keywords explain the question": [
        "coverage", "nearby_coverage", "best_coverage", "best_nearby_coverage", "question_rarity",
    ],
}  # fmt: skip
_RIVALS = 160  # of a question's candidates that are trained on
_WITHOUT_VECTORS = 8  # one question in so many is also learned as if nothing had been embedded yet


@dataclass(frozen=True, kw_only=True)
class Example:
    case: Case
    fold: int
    question: Question
    weighted: WeightedQuery
    found: Candidates
    keys: list[str]  # each candidate's imported id

    @cached_property
    def values(self) -> dict[str, Array]:
        return features.compute(self.question, self.weighted, self.found)

    @cached_property
    def shares(self) -> Array:
        return np.isin(self.keys, list(self.case.evidence)) / len(self.case.evidence)

    def recall(self, by: Ranker) -> float:
        return float(
            self.shares[np.argsort(-recall.rank(self.question, self.weighted, self.found, by))[:10]].sum()
        )

    def without_vectors(self) -> "Example":
        none = np.full(len(self.keys), np.nan)
        return replace(self, found=replace(self.found, best_cosine=none, whole_cosine=none))


async def collect(home: Path, cases: Sequence[Case]) -> list[Example]:
    examples = []
    async with Memory.open(home) as memory:
        key_of = {row[0]: row[1] for row in await memory.pool.fetch("SELECT id, import_key FROM messages")}
        for number, case in enumerate(cases):
            person = await memory.person(case.person)
            asked = question.read(case.query, datetime.fromisoformat(case.at))
            weighted, found = await recall.gather(memory.pool, memory.embedder, person.id, asked, limit=10)
            assert found
            fold = (number if case.dataset in ONE_ARCHIVE else person.id) % FOLDS
            keys = [key_of[id_] for id_ in found.ids]
            examples.append(
                Example(case=case, fold=fold, question=asked, weighted=weighted, found=found, keys=keys)
            )
    return examples


def fit(examples: Sequence[Example], names: list[str]) -> Ranker:
    usable = [each for each in examples if each.case.dataset in QUESTION_WEIGHT and each.shares.any()]
    rows, targets = [], []
    for each in [*usable, *(each.without_vectors() for each in usable[::_WITHOUT_VECTORS])]:
        values = each.values
        promise = 2 * (values["keywords"] + values["window_keywords"] + values["speaker"]) + values["meaning"]
        promise += values["nearby_meaning"] / 2 + 4 * values["time_and_place"] + 1000 * each.shares
        chosen = np.resize(np.argsort(-promise), _RIVALS)
        rows.append(np.column_stack([values[name] for name in names])[chosen])
        weight = QUESTION_WEIGHT[each.case.dataset] * each.shares.sum()
        targets.append(each.shares[chosen] / each.shares[chosen].sum() * weight)
    return training.train(np.array(rows), np.array(targets), names)


def cross_validate(examples: Sequence[Example], names: list[str]) -> list[float]:
    rankers = [fit([each for each in examples if each.fold != fold], names) for fold in range(FOLDS)]
    return by_dataset(examples, [each.recall(rankers[each.fold]) for each in examples])


def by_dataset(examples: Sequence[Example], scores: Sequence[float]) -> list[float]:
    datasets = np.array([each.case.dataset for each in examples])
    return [float(np.array(scores)[datasets == name].mean()) for name in dict.fromkeys(datasets)]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    sets = question_sets.imported(options.data, options.home)
    examples = asyncio.run(collect(options.home, [case for cases in sets.values() for case in cases]))

    if options.write:
        fitted = asdict(fit(examples, [name for added in ABLATION.values() for name in added]))
        names = fitted.pop("names")
        lines = [f'"{key}": {json.dumps(np.round(each, 4).tolist())}' for key, each in fitted.items()]
        ranker.WEIGHTS.write_text(",\n".join([f'{{"names": {json.dumps(names)}', *lines]) + "}\n")
    names, rows = [], []
    for label, added in ABLATION.items():
        names += added
        rows.append([label, *cross_validate(examples, names)])
    rows.append(
        ["Evidence among the candidates", *by_dataset(examples, [each.shares.sum() for each in examples])]
    )
    common.print_table(["Recall@10, held out", *sets], rows)


if __name__ == "__main__":
    main()
