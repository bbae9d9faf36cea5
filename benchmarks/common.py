"""What the benchmarks share: their arguments, the data, and running `kenang`."""

import argparse
import json
import lzma
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

DATASETS = ("locomo", "longmemeval", "tydiqa-id")
KENANG = Path(sys.executable).with_name("kenang")


@dataclass(frozen=True, kw_only=True)
class Case:
    """A question and its labels. Only `person`, `at` and `query` reach what is measured."""

    dataset: str
    person: str
    at: str
    query: str
    evidence: frozenset[str]
    kind: str
    answer: str = ""

    def recall(self, ids: Sequence[str | None], top: int = 10) -> float:
        return len(self.evidence.intersection(ids[:top])) / len(self.evidence)


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder of the data")
    arguments.add_argument("--home", type=Path, required=True, help="a scratch KENANG_HOME; kept, and reused")
    return arguments


def cases(data: Path, dataset: str, language: str = "") -> list[Case]:
    """A set's questions, or their translations."""
    suffix = language and f"-{language}"
    lines = map(json.loads, (data / dataset / f"questions{suffix}.jsonl").read_text("utf-8").splitlines())
    return [
        Case(
            dataset=dataset + suffix,
            answer=str(line["answer"]),
            evidence=frozenset(line["evidence"]),
            **{name: line[name] for name in ("person", "at", "query", "kind")},
        )
        for line in lines
    ]


def history_file(data: Path, dataset: str) -> Path:
    return data / dataset / "history.jsonl.xz"


def history(data: Path, dataset: str) -> list[dict[str, Any]]:
    with lzma.open(history_file(data, dataset), "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def environment(home: Path) -> dict[str, str]:
    """Default settings, whatever the caller's are."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("KENANG_")}
    return inherited | {"KENANG_HOME": str(home.absolute()), "KENANG_TIMEZONE": "UTC"}


def kenang(home: Path, *arguments: str | Path, stdin: str = "") -> str:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    command = [KENANG, *(each.absolute() if isinstance(each, Path) else each for each in arguments)]
    return subprocess.run(
        command, cwd=home, env=environment(home), input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def import_lines(home: Path, name: str, lines: Iterable[dict[str, Any]]) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (path := home / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
    kenang(home, "import", path)


def percentiles(milliseconds: Sequence[float]) -> str:
    return "{:.0f} / {:.0f} ms".format(*np.percentile(milliseconds, [50, 95]))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)
