"""Facts found, and unsupported facts stored, in chats whose user plays a persona.

verdicts.json is model-labelled. For each chat it lists which of the persona's facts are said aloud; for each
claim, by a digest, whether the user's words support it and which of those facts it holds. Claims with no
verdict are written to unjudged.jsonl in the home folder. Until they have one, shared words say which facts
they hold, and they are left out of the share that is supported.
"""

import asyncio
import json
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks import common
from benchmarks.learning import harness
from benchmarks.learning.harness import Harness, digest
from memory import claims, terms

VERDICTS = json.loads(Path(__file__).with_name("verdicts.json").read_text("utf-8"))
DEVELOPMENT = 10  # the chats of each language that prompts and checks were worked on with


async def score(bench: Harness, name: str, chat: dict[str, Any], unjudged: list[object]) -> Counter[str]:
    person = await bench.newcomer()
    await bench.play(person, [(turn["role"], turn["text"]) for turn in chat["turns"]])
    said, found, tally = set(VERDICTS["said aloud"].get(name, ())), set(), Counter[str]()
    for claim in await claims.current(bench.memory.pool, person.id, 1000):
        key = digest(name, claim.wording)
        if key in VERDICTS["claims"]:
            is_supported, *facts = VERDICTS["claims"][key]
            tally.update(judged=1, supported=is_supported)
        else:
            facts = [
                n for n, fact in enumerate(chat["facts"]) if terms.share_present(claim.value, fact) >= 0.5
            ]
            unjudged.append({"key": key, "chat": name, "claim": claim.wording, "quote": claim.quote})
        found.update(facts)
        tally.update(stored=1)
    return tally + Counter(said=len(said), found=len(said & found))


def share(tally: Counter[str], part: str, whole: str) -> str:
    return f"{tally[part] / tally[whole]:.0%} ({tally[part]} of {tally[whole]})" if tally[whole] else "-"


async def measure(data: Path, home: Path, chats: int) -> None:
    rows: list[list[object]] = []
    unjudged: list[object] = []
    async with harness.opened(home) as bench:
        for language in ("en", "id"):
            lines = (data / f"personas-{language}.jsonl").read_text("utf-8").splitlines()[:chats]
            tallies = [
                await score(bench, f"{language} {n}", json.loads(line), unjudged)
                for n, line in enumerate(lines)
            ]
            for part, some in (("development", tallies[:DEVELOPMENT]), ("held out", tallies[DEVELOPMENT:])):
                total = sum(some, Counter[str]())
                shares = share(total, "supported", "judged"), share(total, "found", "said")
                rows.append([f"{language}, {part} ({len(some)} chats)", total["stored"], *shares])
        common.print_table(
            [bench.model.name, "Claims", "Supported", "Facts said aloud that were found"], rows
        )
    (home / "unjudged.jsonl").write_text("".join(json.dumps(each) + "\n" for each in unjudged))
    print(f"Claims with no verdict: {len(unjudged)}")


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--chats", type=int, default=40, help="of each language")
    options = parser.parse_args()
    asyncio.run(measure(options.data, options.home, options.chats))


if __name__ == "__main__":
    main()
