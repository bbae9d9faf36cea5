"""Changed facts and corrections, on the fictional, model-labelled cases in changes.toml."""

import argparse
import asyncio
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks import common
from benchmarks.learning import harness
from benchmarks.learning.harness import Harness
from memory import claims, lessons
from memory.archive import Role
from memory.text import terms

CASES = tomllib.loads(Path(__file__).with_name("changes.toml").read_text("utf-8"))


def has(texts: list[str], word: str) -> bool:
    return any(terms.share_present(word, text) == 1 for text in texts)


async def outcome(bench: Harness, case: dict[str, Any]) -> tuple[bool, str]:
    person, pool = await bench.newcomer(), bench.memory.pool
    was_learned = True
    for sitting in (case.get("before"), case["says"]):
        if sitting:
            bot: list[tuple[Role, str]] = (
                [("assistant", case["bot"])] if sitting is case["says"] and "bot" in case else []
            )
            await bench.play(person, [*bot, ("user", sitting)])
        facts = [claim.wording for claim in await claims.current(pool, person.id, 100)]
        rules = [lesson.rule for lesson in await lessons.in_force(pool, person.id)]
        if sitting and sitting is not case["says"]:  # or there would be nothing to change
            was_learned = all(has(facts + rules, word) for word in case.get("gone", ()))
    checks = [
        was_learned,
        *(has(facts, word) for word in case.get("holds", ())),
        *(not has(facts, word) for word in case.get("gone", ())),
        "lesson" not in case
        or (len(rules) == 1 and has(rules, case["lesson"]) if case["lesson"] else not rules),
        "lifted" not in case or not any(each.forbids for each in await lessons.in_force(pool, person.id)),
    ]
    return all(checks), f"{facts} {rules}"


async def measure(home: Path) -> None:
    passed: defaultdict[str, defaultdict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    async with harness.opened(home) as bench:
        for kind, by_language in CASES.items():
            for language, cases in by_language.items():
                for case in cases:
                    is_right, learned = await outcome(bench, case)
                    passed[kind][language].append(is_right)
                    if not is_right:
                        print(f"Missed: {case['says']} -> {learned}")
        rows = [
            [kind, *(f"{sum(each)} of {len(each)}" for each in results.values())]
            for kind, results in passed.items()
        ]
        common.print_table([bench.model.name, "English", "Indonesian"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True, help="a scratch KENANG_HOME; kept, and reused")
    asyncio.run(measure(parser.parse_args().home))
