"""`kenang recall`: the archive as a turn ranks it."""

import json
import sys
import time
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from bot.cli.launch import CliContext
from bot.locales import Translator
from bot.platforms.terminal import printable, stdin_lines
from memory import Hit, KenangError, Memory, Person
from memory.lifecycle.importers.entries import parse_time
from memory.lifecycle.importers.storing import DERIVED_KEY
from memory.text import one_line, storable

_SNIPPET_TOKENS = 120


async def recall(cli: CliContext, query: str, name: str, limit: int, at: str | None, as_json: bool) -> None:
    person = await cli.person(name)
    zone = person.zone(cli.settings.timezone)
    asked_at = _asked_at(cli, at, zone)
    async with cli.memory() as memory:
        hits, milliseconds = await _search(memory, person, query, limit, asked_at)
    if as_json:
        _print_json(_result_json(hits, milliseconds))
        return
    if not hits:
        print(f"Nothing was found in the memory of {person.name}.", file=sys.stderr)
    for hit in hits:
        message = hit.message
        stamp = Translator("en").stamp(message.at.astimezone(zone), message.platform)
        snippet = one_line(hit.excerpt(_SNIPPET_TOKENS))
        print(printable(f"{stamp} · {message.speaker or message.role}\n  {snippet}"))


async def recall_batch(cli: CliContext, name: str, limit: int, at: str | None) -> None:
    async with cli.memory() as memory:
        async for line in stdin_lines():
            try:
                question = _parse_question(line)
                person = await cli.person(str(question.get("person") or name))
                asked_at = _asked_at(cli, question.get("at") or at, person.zone(cli.settings.timezone))
                hits, milliseconds = await _search(memory, person, question["query"], limit, asked_at)
                _print_json(_result_json(hits, milliseconds))
            except KenangError as error:
                _print_json({"error": storable(str(error)), "hits": []})


def _parse_question(line: str) -> dict[str, Any]:
    try:
        question = json.loads(line)
    except (ValueError, RecursionError):
        question = None
    if not isinstance(question, dict) or not isinstance(question.get("query"), str):
        raise KenangError('Each line must be a JSON object with a string "query".')
    return question


def _asked_at(cli: CliContext, at: object, zone: ZoneInfo) -> datetime:
    if at is None:
        return cli.clock()
    try:
        moment = parse_time(at)
    except ValueError:
        raise KenangError("The time cannot be read: write it like 2026-11-12T09:30:00+07:00.") from None
    return moment.replace(tzinfo=moment.tzinfo or zone)


async def _search(
    memory: Memory, person: Person, query: str, limit: int, at: datetime
) -> tuple[list[Hit], float]:
    """Return the hits, and how many milliseconds it took to find them."""
    if not query.strip():
        raise KenangError("The query is empty: say what to look for.")
    started = time.perf_counter()
    hits = await memory.recall(person, storable(query), limit=limit, at=at)
    return hits, (time.perf_counter() - started) * 1000


def _result_json(hits: list[Hit], milliseconds: float) -> dict[str, object]:
    return {"hits": [_hit_json(hit) for hit in hits], "ms": round(milliseconds, 1)}


def _hit_json(hit: Hit) -> dict[str, object]:
    message = hit.message
    key = message.import_key
    return {
        "id": key if key and not key.startswith(DERIVED_KEY) else f"kenang:{message.id}",
        "at": message.at.isoformat(),
        "role": message.role,
        "platform": message.platform,
        "text": message.text,
        "score": round(hit.score, 4),
    }


def _print_json(value: object) -> None:
    print(json.dumps(value), flush=True)
