"""Recall@10 and latency through `kenang import` and `kenang recall --batch`, beside two peers."""

import asyncio
import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks import common, question_sets
from benchmarks.common import DATASETS, Case
from benchmarks.peers import Answer
from benchmarks.peers.plain_hybrid import PlainHybrid
from memory import Memory
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.models.local_embedder import LocalEmbedder


def with_kenang(cases: Sequence[Case], home: Path) -> list[Answer]:
    questions = "".join(
        json.dumps({"person": case.person, "query": case.query, "at": case.at}) + "\n" for case in cases
    )
    results = map(json.loads, common.kenang(home, "recall", "--batch", stdin=questions).splitlines())
    return [([hit["id"] for hit in result["hits"]], result["ms"]) for result in results]


async def with_plain_hybrid(cases: Sequence[Case], home: Path) -> list[Answer]:
    async with Memory.open(home, LocalEmbedder(DEFAULT_EMBEDDING_MODEL)) as memory:
        peer = PlainHybrid(
            memory.pool, memory.embedder, "indonesian" if cases[0].dataset == "tydiqa-id" else "english"
        )
        await peer.load([case.person for case in cases], hnsw=False)
        return [await peer.search(case.person, case.query) for case in cases]


def with_mem0(data: Path, dataset: str, home: Path, python: Path) -> list[Answer]:
    command = [str(python), "-m", "benchmarks.peers.with_mem0", str(data), dataset, "--home", str(home)]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return [(ids, milliseconds) for ids, milliseconds in map(json.loads, lines)]


def table(cases: Sequence[Case], systems: Mapping[str, Sequence[Answer]]) -> Iterator[list[object]]:
    recalls = np.array(
        [[case.recall(ids) for case, (ids, _) in zip(cases, each, strict=True)] for each in systems.values()]
    )
    kinds = np.array([str(case.kind) for case in cases])
    yield [f"Recall@10, all {len(cases)}", *recalls.mean(axis=1).tolist()]
    for kind in sorted(set(kinds.tolist())):
        yield [f"{kind} ({(kinds == kind).sum()})", *recalls[:, kinds == kind].mean(axis=1).tolist()]
    if cases[0].dataset == "needles":
        for kind in sorted(set(kinds.tolist())):
            own = [
                [case.recall(ids, 5) for case, (ids, _) in zip(cases, each, strict=True) if case.kind == kind]
                for each in systems.values()
            ]
            yield [f"{kind}, in the top five", *np.mean(own, axis=1).tolist()]
    yield ["Hit@10", *(recalls > 0).mean(axis=1).tolist()]
    yield ["Latency, p50 / p95", *(common.percentiles([ms for _, ms in each]) for each in systems.values())]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--mem0", type=Path, metavar="PYTHON", help="an interpreter that has mem0")
    options = parser.parse_args()
    home = options.home
    for dataset, cases in question_sets.imported(options.data, home).items():
        systems = {
            "Kenang": with_kenang(cases, home),
            "Plain hybrid": asyncio.run(with_plain_hybrid(cases, home)),
        }
        if options.mem0 and dataset in DATASETS:
            systems["mem0"] = with_mem0(options.data, dataset, home, options.mem0)
        common.print_table([dataset, *systems], table(cases, systems))


if __name__ == "__main__":
    main()
