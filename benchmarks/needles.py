"""Archives in which a few messages must be found among thousands: paraphrases, and other small things.

needles.jsonl is fictional and model-written. `DATA/paraphrase.jsonl` is a second set, of paraphrases alone.
"""

import itertools
import json
import random
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks import common
from benchmarks.common import Case
from benchmarks.purposes import fit

ASKED_AT = datetime(2024, 3, 20, 12, tzinfo=UTC)
_FIRST = datetime(2022, 1, 1, 9, tzinfo=UTC)
_TO_AN_ARCHIVE = 70
_LONG = 9000  # characters before the sentence that ends a long message

Line = dict[str, Any]


def own(data: Path) -> tuple[list[Line], list[Case]]:
    """Each archive has LoCoMo's messages, and 1,000 lines of small talk in Indonesian and other languages."""
    needles, shuffled = _read(Path(__file__).with_name("needles.jsonl")), random.Random(0)
    talk = [line for burst in fit.examples() for purpose, line in burst if purpose == "other"]
    pastes = [each["text"] for each in common.history(data, "longmemeval") if len(each["text"]) > 1500]
    for each in needles:
        if each["kind"] == "long":
            each["said"] = f"{' '.join(shuffled.sample(pastes, 6))[:_LONG]}.\n{each['said']}"
    history, cases, count = [], [], -(-len(needles) // _TO_AN_ARCHIVE)
    for number in range(count):
        person = f"needles-{number}"
        lines, asked = _archive(data, "needles", person, needles[number::count])
        chatter = iter(shuffled.sample(talk, 1000 + 3 * len(asked)))
        for needle in lines[-len(asked) :: 2]:  # or being alone in its thread would give a needle away
            for minutes in (-20, -10, 10):
                at = datetime.fromisoformat(needle["at"]) + timedelta(minutes=minutes)
                lines.append(_line(person, f"{needle['id']} {minutes}", needle["thread"], at, next(chatter)))
        for place, text in enumerate(itertools.islice(chatter, 1000)):
            at = ASKED_AT - timedelta(days=1 + place // 5 * 4, hours=5, minutes=50 - place % 5 * 10)
            thread = f"talk-{place // 5}" if place % 5 > 1 else f"alone-{place}"
            lines.append(_line(person, f"talk-{place}", thread, at, text))
        history += lines
        cases += asked
    return history, cases


def paraphrases(data: Path) -> tuple[list[Line], list[Case]]:
    return _archive(data, "paraphrase", "paraphrase", _read(data / "paraphrase.jsonl"))


def _archive(data: Path, dataset: str, person: str, needles: Sequence[Line]) -> tuple[list[Line], list[Case]]:
    """Each needle has a thread of its own, days from the next."""
    lines = [
        each | {"person": person, **{name: f"{each['person']} {each[name]}" for name in ("id", "thread")}}
        for each in common.history(data, "locomo")
    ]
    cases = []
    for number, needle in enumerate(needles):
        at = _FIRST + timedelta(days=6 * number)
        at = datetime.fromisoformat(f"{needle['on']}T09:00Z") if "on" in needle else at
        lines.append(_line(person, key := f"needle-{number}", key, at, needle["said"]))
        cases.append(
            Case(
                dataset=dataset,
                person=person,
                at=ASKED_AT.isoformat(),
                query=needle["asked"],
                evidence=frozenset([key]),
                kind=needle["kind"],
            )
        )
    return lines, cases


def _line(person: str, key: str, thread: str, at: datetime, text: str) -> Line:
    return {"person": person, "id": key, "thread": thread, "at": at.isoformat(), "role": "user", "text": text}


def _read(path: Path) -> list[Line]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
