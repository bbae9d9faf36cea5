"""Whether a model answers LoCoMo's questions rightly from Kenang's prompts, as another model judges it.

`ask` has the model that the settings name answer 100 of them. `judge` has it mark the answers in results,
shuffled together and with no sign of which result each is from. The marks are model-labelled.
"""

import argparse
import asyncio
import random
from pathlib import Path

import numpy as np

from benchmarks import common, prompts
from benchmarks.learning import asking, files
from benchmarks.learning.files import Line
from bot.settings import sources
from memory import ChatModel, ChatTurn, Memory
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.models.local_embedder import LocalEmbedder

QUESTIONS = 100
_JUDGE = """You mark an answer to a question about some past conversations, against the right answer.
It is right if it gives what the right answer does, in any words, with the same date or period, and every
item of a list. More detail does no harm. "I don't know" is wrong. Reply with one word: right or wrong."""


async def ask(data: Path, home: Path, out: Path) -> None:
    common.kenang(home, "import", common.history_file(data, "locomo"))
    cases = random.Random(0).sample(common.cases(data, "locomo"), QUESTIONS)
    async with Memory.open(home, LocalEmbedder(DEFAULT_EMBEDDING_MODEL)) as memory:
        work = [
            {
                "id": str(number),
                "case": case,
                "turns": await prompts.prompt(memory, case.person, case.query, case.at),
            }
            for number, case in enumerate(cases)
            if str(number) not in files.by_id(out)
        ]

    async def answer(each: Line, model: ChatModel) -> None:
        got, case = await asking.patiently(model, each["turns"]), each["case"]
        line = {"id": each["id"], "asked": case.query, "right": case.answer, "answer": got.text}
        files.append(out, line | {"tokens": got.tokens_read})

    await asking.for_each(work, answer, sources.load(), QUESTIONS)


async def judge(results: list[Path]) -> None:
    work: list[Line] = [line | {"result": path} for path in results for line in files.by_id(path).values()]
    random.Random(0).shuffle(work)

    async def mark(each: Line, model: ChatModel) -> None:
        text = "QUESTION: {asked}\nRIGHT ANSWER: {right}\nANSWER TO MARK: {answer}".format_map(each)
        got = await asking.patiently(
            model, [ChatTurn(role="system", text=_JUDGE), ChatTurn(role="user", text=text)]
        )
        each["is_right"] = {"right": True, "wrong": False}[got.text.strip('". \n').lower()]

    await asking.for_each(work, mark, sources.load(), len(work))
    own = {path: [each for each in work if each["result"] == path] for path in results}
    rows = [
        [
            path.stem,
            f"{sum(each['is_right'] for each in lines)} of {len(lines)}",
            f"{np.mean([each['tokens'] for each in lines]):,.0f}",
        ]
        for path, lines in own.items()
    ]
    common.print_table(["", "Right", "Mean tokens in a prompt"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    asking_parser = commands.add_parser("ask", parents=[common.parser(None)], add_help=False)
    asking_parser.add_argument("--out", type=Path, required=True, metavar="RESULT")
    commands.add_parser("judge").add_argument("results", type=Path, nargs="+", metavar="RESULT")
    options = parser.parse_args()
    asyncio.run(
        ask(options.data, options.home, options.out) if options.command == "ask" else judge(options.results)
    )


if __name__ == "__main__":
    main()
