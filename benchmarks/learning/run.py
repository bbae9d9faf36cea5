"""Play histories to write-back, with the model that the settings name, and write down what it learns.

Histories that the result already has are skipped, so a run that was stopped resumes.
"""

import argparse
import asyncio
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.learning import asking, files, playing
from benchmarks.learning.files import Line
from bot import models
from bot.settings import Settings, profiles, sources
from memory import ChatModel, Memory


async def run(
    memory: Memory, histories: Iterable[Line], out: Path, settings: Settings, together: int
) -> None:
    done, name, profile = files.by_id(out), asking.model_name(settings), profiles.writeback(settings)
    if any(each["model"] != name for each in done.values()):
        raise SystemExit(f"{out} is the result of another model.")

    async def work(history: Line, model: ChatModel) -> None:
        files.append(out, await playing.play(memory, history, model, name, profile))

    await asking.for_each([each for each in histories if each["id"] not in done], work, settings, together)


async def replay(memory: Memory, histories: Iterable[Line], old: Path) -> list[Line]:
    recorded = files.by_id(old)
    return [
        await playing.replay(memory, each, recorded[each["id"]])
        for each in histories
        if each["id"] in recorded
    ]


async def _measure(options: argparse.Namespace, histories: list[Line], home: Path) -> None:
    settings, done = sources.load(), files.by_id(options.out)
    async with models.open_embedder(settings) as embedder, Memory.open(home, embedder) as memory:
        if options.replay:
            left = [each for each in histories if each["id"] not in done]
            for result in await replay(memory, left, options.replay):
                files.append(options.out, result)
        else:
            await run(memory, histories, options.out, settings, options.together)
    print(f"{options.out} had {len(done)} histories, and has {len(files.by_id(options.out))}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=files.PARTS)
    parser.add_argument("--out", type=Path, required=True, metavar="RESULT")
    parser.add_argument("--home", type=Path, help="a scratch folder for the database; else a temporary one")
    parser.add_argument("--only", metavar="IDS", help="with commas between them")
    parser.add_argument("--together", type=int, default=1, metavar="N", help="histories at once")
    parser.add_argument("--replay", type=Path, metavar="OLD", help="use this result's answers, and no model")
    options = parser.parse_args()
    histories = files.histories(options.part)
    ids = dict.fromkeys(options.only.split(",") if options.only else histories)
    if unknown := ids.keys() - histories.keys():
        parser.error(f"not in this part: {', '.join(sorted(unknown))}")
    if options.replay and not options.replay.is_file():
        parser.error(f"there is no {options.replay}")
    with TemporaryDirectory(prefix="kenang-learning-") as scratch:
        asyncio.run(_measure(options, [histories[each] for each in ids], options.home or Path(scratch)))


if __name__ == "__main__":
    main()
