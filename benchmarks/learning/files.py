"""The histories, and the files of JSON lines that hold them, the results and the verdicts.

The histories are fictional, model-written and model-labelled. Work on prompts and checks with `development`
in view; `unseen` is only for measuring, so do not read it or its misses.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

Line = dict[str, Any]

PARTS = ("development", "unseen")


def histories(part: str) -> dict[str, Line]:
    return by_id(Path(__file__).with_name("cases") / f"{part}.jsonl")


def by_id(file: Path) -> dict[str, Line]:
    lines = file.read_bytes().splitlines() if file.exists() else []
    return {line["id"]: line for line in map(json.loads, lines)}


def append(file: Path, line: Line) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as out:
        out.write(json.dumps(line, ensure_ascii=False) + "\n")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]
