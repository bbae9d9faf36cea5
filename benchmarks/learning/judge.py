"""Have the model that the settings name compare a result with the labels, and print the figures.

The verdicts are model-labelled. They are kept in PART.verdicts.jsonl beside the result, where all the results
in that folder share them, so the same stored memory is never judged twice.
"""

import argparse
import asyncio
import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from pydantic import StrictBool

from benchmarks import common
from benchmarks.learning import asking, files, scoring
from benchmarks.learning.files import Line
from bot.settings import Settings, sources
from memory import ChatModel, ChatTurn
from memory.models.answers import InvalidAnswer, Shape, json_object

_PROMPT = Path(__file__).with_name("judge.txt").read_text("utf-8")
_TRIES = 3


class _Answer(Shape):
    question: str
    why: str
    yes: StrictBool


class _Verdict(Shape):
    answers: list[_Answer]


def _case(history: Line, result: Line) -> str:
    def listed(texts: Sequence[str]) -> list[str]:
        return [f"- {each}" for each in texts] or ["(none)"]

    lines = ["TRANSCRIPT"]
    for sitting in history["sittings"]:
        lines.append(f"[{sitting['at']}]")
        lines += [f"{role}: {json.dumps(text, ensure_ascii=False)}" for role, text in sitting["turns"]]
    lines += ["STORED FACTS", *listed(result["facts"]), "STORED LESSONS", *listed(result["lessons"])]
    lines += ["QUESTIONS", *(f"{name}: {text}" for name, text in scoring.questions(history, result).items())]
    return "\n".join(lines)


def parse(text: str, asked: Collection[str]) -> Line | None:
    """None unless every question has exactly one well-formed answer."""
    try:
        answers = _Verdict.model_validate(json_object(text, _Verdict)).answers
    except (InvalidAnswer, ValueError):
        return None
    is_whole = sorted(each.question for each in answers) == sorted(asked)
    return {each.question: [each.yes, each.why] for each in answers} if is_whole else None


async def judge(
    histories: Mapping[str, Line], results: Sequence[Line], file: Path, settings: Settings, together: int
) -> None:
    """Add to the file the verdicts that it lacks. A history that gets none cannot be scored."""
    known = files.by_id(file)

    async def work(result: Line, model: ChatModel) -> None:
        history = histories[result["id"]]
        asked = scoring.questions(history, result)
        turns = [ChatTurn(role="system", text=_PROMPT), ChatTurn(role="user", text=_case(history, result))]
        for _ in range(_TRIES):
            got = await asking.patiently(model, turns, _Verdict.model_json_schema())
            if answers := parse(got.text, asked):
                files.append(file, {"id": scoring.key(history, result), "by": got.model, "answers": answers})
                return
            # The same request would get the same answer.
            again = f"That does not fit the schema. Give one answer to each of: {', '.join(asked)}."
            turns += [ChatTurn(role="assistant", text=got.text), ChatTurn(role="user", text=again)]

    def is_needed(history: Line, result: Line) -> bool:
        return bool(scoring.questions(history, result)) and scoring.key(history, result) not in known

    needed = [each for each in results if is_needed(histories[each["id"]], each)]
    await asking.for_each(needed, work, settings, together)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=files.PARTS)
    parser.add_argument("result", type=Path)
    parser.add_argument("--together", type=int, default=16, metavar="N", help="requests at once")
    parser.add_argument("--misses", action="store_true", help="list each miss")
    options = parser.parse_args()
    histories, by_id = files.histories(options.part), files.by_id(options.result)
    if not by_id or by_id.keys() - histories.keys():
        parser.error(f"{options.result} is not a result of this part")
    results = [by_id[each] for each in sorted(by_id)]
    file = options.result.with_name(f"{options.part}.verdicts.jsonl")
    asyncio.run(judge(histories, results, file, sources.load(), options.together))
    found = scoring.findings(histories, results, files.by_id(file))
    common.print_table([options.part, results[0]["model"]], scoring.table(histories, results, found).items())
    for each in found:
        if options.misses and each.yes != each.measure.is_yes_good:
            print(f"{each.history} | {each.measure.title} | {each.text} | {each.why}")


if __name__ == "__main__":
    main()
