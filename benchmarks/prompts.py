"""What reaches the prompt: the evidence for questions, its tokens, and how much of it a server can cache."""

import asyncio
import itertools
import operator
import re
import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import common
from benchmarks.common import Case
from memory import ChatTurn, Memory, Message
from memory.learning import embeddings
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.models.local_embedder import LocalEmbedder
from memory.text import count_tokens, one_line

BUDGET = 8000
SMALL_TALK = ("hi", "good morning!", "haha", "thanks a lot", "ok sip", "halo", "makasih ya", "good night")


async def prompt(memory: Memory, person: str, text: str, at: str) -> list[ChatTurn]:
    """For a message that is not archived, so that each question meets the same memory."""
    now = datetime.fromisoformat(at)
    asked = Message(id=2**62, thread_id=0, at=now, role="user", text=text)
    return await replace(memory, clock=lambda: now).context(
        await memory.person(person), [asked], tokens=BUDGET
    )


def as_text(turns: Sequence[ChatTurn]) -> str:
    return "\n".join(f"{turn.role}: {turn.text}" for turn in turns)


async def questions(memory: Memory, cases: Sequence[Case], history: Sequence[dict[str, Any]]) -> list[object]:
    """The share of the evidence whose whole text is in the prompt, and the prompt's mean tokens."""
    texts, shares, tokens = {(each["person"], each["id"]): one_line(each["text"]) for each in history}, [], []
    for case in cases:
        whole = as_text(await prompt(memory, case.person, case.query, case.at))
        shown = one_line(whole)
        shares.append(np.mean([texts[case.person, each] in shown for each in case.evidence]))
        tokens.append(count_tokens(whole))
    return [float(np.mean(shares)), f"{np.mean(tokens):,.0f}"]


async def small_talk(memory: Memory, cases: Sequence[Case]) -> list[object]:
    askers = {case.person: case.at for case in cases}
    prompts = [await prompt(memory, person, text, at) for person, at in askers.items() for text in SMALL_TALK]
    return ["", f"{np.mean([count_tokens(as_text(each)) for each in prompts]):,.0f}"]


async def running(memory: Memory, history: Sequence[dict[str, Any]]) -> list[tuple[int, int]]:
    """Play a conversation. For each prompt: its tokens, and those of them that began the last one too."""
    person, sizes, last = await memory.person(uuid.uuid4().hex), [], ""
    for line in history:
        then = replace(memory, clock=lambda at=line["at"]: datetime.fromisoformat(at))  # type: ignore[misc]
        message = await then.add(person, line["role"], line["text"])
        if line["role"] == "user":
            text = as_text(await then.context(person, [message], tokens=BUDGET))
            same = sum(itertools.takewhile(bool, map(operator.eq, last, text)))
            sizes.append((count_tokens(text), count_tokens(text[:same])))
            last = text
            await embeddings.catch_up(memory.pool, memory.embedder)
    return sizes


def in_bubbles(
    history: Sequence[dict[str, Any]], cases: Sequence[Case]
) -> tuple[list[dict[str, Any]], list[Case]]:
    """Each sentence as a message of its own, as people text. All of a message's are its evidence."""
    bubbles = [
        line | {"person": f"{line['person']}-bubbles", "id": f"{line['id']}.{number}", "text": text}
        for line in history
        for number, text in enumerate(re.split(r"(?<=[.!?]) +", line["text"].strip()))
    ]
    parts = {
        key: [each["id"] for each in group]
        for key, group in itertools.groupby(
            bubbles, lambda each: (each["person"], each["id"].rpartition(".")[0])
        )
    }
    asked = [
        replace(
            case,
            person=(person := f"{case.person}-bubbles"),
            evidence=frozenset(part for each in case.evidence for part in parts[person, each]),
        )
        for case in cases
    ]
    return bubbles, asked


async def measure(data: Path, home: Path) -> None:
    history, cases = common.history(data, "locomo"), common.cases(data, "locomo")
    bubbles, in_parts = in_bubbles(history, cases)
    common.kenang(home, "import", common.history_file(data, "locomo"))
    common.import_lines(home, "bubbles", bubbles)
    async with Memory.open(home, LocalEmbedder(DEFAULT_EMBEDDING_MODEL)) as memory:
        rows = [
            ["LoCoMo", *await questions(memory, cases, history)],
            ["In Indonesian", *await questions(memory, common.cases(data, "locomo", "id"), history)],
            ["In bubbles", *await questions(memory, in_parts, bubbles)],
            ["Small talk", *await small_talk(memory, cases)],
        ]
        common.print_table(["", "Evidence in the prompt", "Mean tokens"], rows)
        first_two = list(dict.fromkeys(each["person"] for each in history))[:2]
        sizes = [
            pair
            for name in first_two
            for pair in await running(memory, [each for each in history if each["person"] == name])
        ]
    whole, shared = np.array(sizes).T
    rows = [
        ["Shared with the last prompt", *(f"{how(shared / whole):.0%}" for how in (np.median, np.mean))],
        ["New tokens", *(f"{how(whole - shared):,.0f}" for how in (np.median, np.mean))],
    ]
    common.print_table([f"{len(sizes)} turns of a running conversation", "Median", "Mean"], rows)


if __name__ == "__main__":
    options = common.parser(__doc__).parse_args()
    asyncio.run(measure(options.data, options.home))
