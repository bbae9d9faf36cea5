"""Facts found, and unsupported facts stored, in chats whose user plays a persona.

verdicts.json is model-labelled. For each chat it lists which of the persona's facts are said aloud; for each
claim, by a digest, whether the user's words support it and which of those facts it holds. Claims with no
verdict are written to unjudged.jsonl in the home folder. Until they have one, shared words say which facts
they hold, and they are left out of the share that is supported.
"""

import asyncio
import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks import common
from benchmarks.learning import harness
from benchmarks.learning.harness import Harness, digest
from memory import claims
from memory.text import terms

VERDICTS = json.loads(Path(__file__).with_name("verdicts.json").read_text("utf-8"))
DEVELOPMENT = (*range(4), *range(10, 20))  # the chats that the prompt and the checks were worked on with
HELD_OUT = (*range(20, 40), *range(4, 10))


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
    return tally + Counter(chats=1, said=len(said), found=len(said & found))


def share(tally: Counter[str], part: str, whole: str) -> str:
    return f"{tally[part] / tally[whole]:.0%} ({tally[part]} of {tally[whole]})" if tally[whole] else "-"


async def measure(data: Path, home: Path, parts: Mapping[str, Sequence[int]]) -> None:
    rows: list[list[object]] = []
    unjudged: list[object] = []
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    chats = {each: (data / f"personas-{each}.jsonl").read_text("utf-8").splitlines() for each in ("en", "id")}
    async with harness.opened(home) as bench:
        for part, numbers in parts.items():
            for number, language in itertools.product(numbers, chats):
                chat = json.loads(chats[language][number])
                totals[f"{language}, {part}"] += await score(bench, f"{language} {number}", chat, unjudged)
        for label, total in sorted(totals.items()):
            shares = share(total, "supported", "judged"), share(total, "found", "said")
            rows.append([label, total["chats"], total["stored"], *shares])
        common.print_table(
            [bench.model.name, "Chats", "Claims", "Supported", "Facts said aloud, found"], rows
        )
    (home / "unjudged.jsonl").write_text("".join(json.dumps(each) + "\n" for each in unjudged))
    print(f"Claims with no verdict: {len(unjudged)}")


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--held-out", type=int, metavar="CHATS", help="of each language; all by default")
    options = parser.parse_args()
    parts = {"development": DEVELOPMENT, "held out": HELD_OUT[: options.held_out]}
    asyncio.run(measure(options.data, options.home, parts))


if __name__ == "__main__":
    main()
