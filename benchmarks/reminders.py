"""How often a request for a reminder is set rightly, asked about, or set wrongly in silence.

The requests are fictional and model-labelled. `due` has the first times on the person's clock, `ends` says
that there are no more, and `slack` is the minutes allowed for a vague time. One with no `due` must be asked
about.
"""

import argparse
import asyncio
import heapq
import itertools
import json
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from benchmarks import common
from bot.locales import Translator
from bot.models import Models
from bot.services import reminder_requests
from bot.services.reminder_requests import Reader, Refused
from bot.settings import reveal, sources
from memory.companion.reminders import NewReminder
from memory.companion.reminders.when import UnclearTime
from memory.models.endpoint import Endpoint
from memory.models.openai_chat import OpenAIChat
from memory.models.profile import ModelProfile

Case = dict[str, Any]


def times_of(set_: Sequence[NewReminder], zone: ZoneInfo, count: int) -> list[datetime]:
    each_ones = (itertools.chain([each.due_at], each.schedule.coming(each.due_at, zone)) for each in set_)
    merged = itertools.islice(heapq.merge(*each_ones), count)
    return [at.astimezone(zone).replace(tzinfo=None) for at in merged]


async def outcome(case: Case, models: Models | None) -> tuple[str, bool]:
    """Also says whether a model answered."""
    zone, wanted = ZoneInfo(case["zone"]), list(map(datetime.fromisoformat, case["due"]))
    now = datetime.fromisoformat(case["at"]).replace(tzinfo=zone)
    reader = Reader(models=models, say=Translator("en"), zone=zone, now=now)
    try:
        set_ = await reader.new(case["request"])
    except (UnclearTime, Refused) as question:
        result, detail = "Asked, and need not have" if wanted else "Asked, as it should", repr(vars(question))
    else:
        found, slack = (
            times_of(set_, zone, len(wanted) + case["ends"]),
            timedelta(minutes=case.get("slack", 0)),
        )
        is_on_time = len(found) == len(wanted) and all(
            abs(a - b) <= slack for a, b in zip(found, wanted, strict=True)
        )
        has_text = all(word in set_[0].text.lower() for word in case["about"].lower().split())
        result = "Set rightly" if is_on_time and has_text else "Lost a word" if is_on_time else "Set wrongly"
        detail = f"{set_[0].text!r} {[f'{each:%a %Y-%m-%d %H:%M}' for each in found]}"
    if result not in ("Set rightly", "Asked, as it should"):
        print(f"{result}: {json.dumps(case, ensure_ascii=False)}\n  {detail}")
    return result, bool(reader.spent)


async def measure(cases: Sequence[Case], *, with_model: bool) -> list[tuple[str, bool]]:
    if not with_model:
        return [await outcome(each, None) for each in cases]
    settings, profile = sources.load(), ModelProfile(context_tokens=8000)
    endpoint = Endpoint(str(settings.llm_base_url), reveal(settings.llm_api_key), str(settings.llm_model))
    model = OpenAIChat(endpoint, max_tokens=4096)
    models = Models(chat=model, writeback=model, chat_profile=profile, writeback_profile=profile)
    reminder_requests.SECONDS = 3600  # a relay is slow
    try:
        return await asyncio.gather(*(outcome(each, models) for each in cases))
    finally:
        await model.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_suffix(".jsonl"))
    parser.add_argument(
        "--model", action="store_true", help="have the model that the settings name read them"
    )
    options = parser.parse_args()
    cases = list(map(json.loads, options.cases.read_text("utf-8").splitlines()))
    outcomes = asyncio.run(measure(cases, with_model=options.model))
    counts = [*Counter(result for result, _ in outcomes).most_common()]
    counts.append(("Answered by a model", sum(is_answered for _, is_answered in outcomes)))
    common.print_table(["Outcome", f"Of {len(cases)}"], [[name, str(count)] for name, count in counts])


if __name__ == "__main__":
    main()
