"""Every pattern and parser, on awkward text of a usual size and of ten times that, by CPU time."""

import argparse
import io
import json
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from benchmarks import awkward, common, patterns
from benchmarks.awkward import Run
from bot.commands.base import parse_command
from bot.platforms import formatting
from bot.platforms.discord import text as discord_text
from bot.platforms.telegram import content
from bot.platforms.telegram import text as telegram_text
from bot.store import codes
from memory import prompts
from memory.archive import TEXT_LIMIT, Message, passages
from memory.archive.traits import Traits
from memory.companion import reminders
from memory.companion.reminders import phrases
from memory.companion.reminders.when import UnclearTime
from memory.learning.writeback import evidence, proposal
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.outcomes import Rejected
from memory.lifecycle.forgetting import cutting
from memory.lifecycle.forgetting.selection import LONGEST_PHRASE
from memory.lifecycle.importers import chatgpt_references, formats, whatsapp
from memory.lifecycle.importers.json_stream import JsonStream
from memory.lifecycle.importers.sources import Source
from memory.models import thoughts, written_calls
from memory.models.answers import InvalidAnswer
from memory.recall import question, snippets
from memory.text import abridge, periods, sensitive, terms, zones
from memory.text.files import Expansion, Unreadable
from memory.text.words import Words

_USUAL = 500  # characters
_REPLY = 100_000
_QUESTION = 1500  # as it is clipped
_LINEAR = 30  # times as long for ten times the text. Quadratic is 100.
_TOO_SHORT_TO_TELL = 0.00002  # seconds
_GIVE_UP = 3
_NOW = datetime(2026, 11, 12, 9, 30, tzinfo=UTC)

# The most characters that reach a pattern, by how its name begins. One that is not here gets a whole message.
_REACH = {
    "bot.platforms.telegram.adapter._LINK": telegram_text.MAX_LENGTH // 2,  # the end of a draft
    "memory.models.written_calls._(TAGGED|NAMED)": 10_000,  # of calls
    "bot.platforms.formatting|bot.platforms.discord.text|memory.models|cue promises": _REPLY,
    "memory.lifecycle.importers.formats": 2**16,  # the start of a file
    "memory.lifecycle.importers.(whatsapp_(headers|senders|dates)|calendars|date_words)": 600,  # of a line
    "memory.lifecycle.importers.whatsapp_placeholders._(pattern|DOCUMENT)": 400,  # of a line
    "memory.text.periods|memory.recall.question": _QUESTION,
    "cue (bots|recalls|asks_|refers_back|\\w+_platform|range_|before|since|after$|span|page)": _QUESTION,
    "cue (\\w*a_document|works_on_text|requests)": _QUESTION,
    "cue (own|asks|tells_time|remind_me|changes_reminder|snoozes)": 2000,
    "cue (crisis|past|future|negates|sign of|\\w+_record|names_the_bot|thanks|laughs)": 4000,
    "cue (forget_|after_request|backs_out)": 2 * LONGEST_PHRASE,
    "memory.companion.reminders|cue ((opens|joins)_reminder|measure|numbered)": reminders.LONGEST,
    "cue (leads_to_time|\\w+_times|sets_time_apart|time_word|beside_time|stands_for_)": reminders.LONGEST,
}


@dataclass(frozen=True)
class Parser:
    name: str
    read: Callable[[str], object]
    reach: int = TEXT_LIMIT
    literals: Sequence[str] = ()


def _split(text: str, limit: int, length: Callable[[formatting.Styled], int]) -> object:
    return formatting.split(formatting.parse(text), limit, length)


def _source(text: str) -> Source:
    name, size = "chat.txt", len(text)
    return Source(
        name=name, size=size, open=lambda: io.BytesIO(text.encode()), expansion=Expansion(name, size)
    )


def _whatsapp(text: str) -> object:
    return list(whatsapp.read(_source(f"13/01/2026, 09:30 - Sari: hi\n13/01/2026, 09:31 - {text}"), None))


def _quote(text: str) -> object:
    said = Message(id=1, thread_id=1, at=_NOW, role="user", text=text)
    return evidence.find("a a 1 Sinta moved", 1, [Exchange(said=(said,))], "")


def _cut(text: str) -> object:
    sinta, staying = [Words.of("Sinta")], [cutting.Saying(quote="Sinta", value="a")]
    return cutting.cut(f"Sinta {text}", words=sinta, values=sinta, staying=staying).text


def _telegram(text: str) -> object:
    link = {"type": "text_link", "length": 1, "url": "https://example.org"}
    return content.text_of({"text": text, "entities": [link | {"offset": each} for each in range(100)]})


_MARKDOWN = (
    "**",
    "~~",
    "||",
    "```",
    "$$",
    "\\(",
    "![",
    "](",
    "<a ",
    "&a",
    "|a|\n|-|\n",
    "1. ",
    "http://a",
    "[a]: ",
)
_TIMES = (
    "between",
    "from",
    "before",
    "since",
    "and",
    "to",
    "on",
    "at 7",
    "every",
    "3 May",
    "remind me",
    "pagi",
)
_CALLS = ("<tool_call>", "search_memory(", '{"a":', "<parameter=a>", "a='", "```")
_PARSERS = [
    Parser("terms", terms.index),
    Parser("secrets", sensitive.is_secret, literals=("sk-", "pin", "http://")),
    Parser("traits", Traits.of),
    Parser("passages", passages.of_text),
    Parser("abridging", partial(abridge, tokens=100)),
    Parser("snippets", partial(snippets.around, keywords=["sinta"], tokens=90)),
    Parser("escaping", prompts.quoted, literals=("<", "</")),
    Parser("finding words", lambda text: Words.of("Sinta").are_in("inta", text)),
    Parser("cutting words out", _cut, literals=("Sinta,", cutting.GAP)),
    Parser("finding a quote", _quote),
    Parser("questions", partial(question.read, now=_NOW), literals=_TIMES),
    Parser("periods", partial(periods.find, now=_NOW), _QUESTION, _TIMES),
    Parser("reminder phrases", partial(phrases.read, now=_NOW), reminders.LONGEST, _TIMES),
    Parser("a reminder's text", lambda text: phrases.read(f"{text} at 7", _NOW), reminders.LONGEST, _TIMES),
    Parser("time zones", zones.find),
    Parser("commands", parse_command, literals=("/a",)),
    Parser("link codes", codes.as_command, literals=("/link",)),
    Parser("Telegram's content", _telegram),
    Parser(
        "Markdown for Telegram",
        partial(_split, limit=telegram_text.MAX_LENGTH, length=telegram_text.sent_length),
        _REPLY,
        _MARKDOWN,
    ),
    Parser(
        "Markdown for Discord",
        partial(_split, limit=discord_text.MAX_LENGTH, length=discord_text.sent_length),
        _REPLY,
        _MARKDOWN,
    ),
    Parser("thoughts", thoughts.removed_so_far, _REPLY, ("<think>", "</think>", "<|channel>", "```")),
    Parser("written calls", partial(written_calls.before_any, names=["search_memory"]), _REPLY, _CALLS),
    Parser("model answers", proposal.parse, _REPLY, ('{"facts":[', '{"facts":[{"quote":"')),
    Parser("kinds of export", lambda text: formats.detect(_source(text))),
    Parser("WhatsApp", _whatsapp, literals=("Sari: ", "Sari: \u200e", "\n13/01/2026, 09:31 - a: <", "“")),
    Parser("ChatGPT's references", partial(chatgpt_references.resolved, metadata={}), literals="\ue200【"),
    Parser("the JSON walker", lambda text: JsonStream("a", io.StringIO(text)).skip(), literals='["'),
    Parser(
        "the JSON walker, on items", lambda text: JsonStream("a", io.StringIO(json.dumps([*text]))).skip()
    ),
]


def _seconds(parser: Parser, text: str) -> float:
    """A run is stopped after `_GIVE_UP` seconds."""
    start = time.thread_time()
    signal.setitimer(signal.ITIMER_PROF, _GIVE_UP)
    with suppress(TimeoutError, Unreadable, InvalidAnswer, Rejected, UnclearTime):
        parser.read(text)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return time.thread_time() - start


def _give_up(*_: object) -> None:
    raise TimeoutError


@dataclass(frozen=True)
class Worst:
    parser: Parser
    growth: float
    seconds: float  # at its reach
    run: Run


def _worst(parser: Parser) -> Worst:
    """The texts that are slowest at ten times the usual size are timed again, and at the parser's reach."""
    usual = min(_USUAL, parser.reach)
    timed: dict[Run, float] = {}
    for run in (*awkward.RUNS, *awkward.around(list(parser.literals))):
        timed[run] = _seconds(parser, run.of(10 * usual))
        if timed[run] > _GIVE_UP / 10:  # bad enough, and there may be many like it
            break
    found = []
    for run in sorted(timed, key=timed.__getitem__, reverse=True)[:2]:
        small = min(_seconds(parser, run.of(usual)) for _ in range(3))
        large = min(timed[run], _seconds(parser, run.of(10 * usual)))
        growth = large / max(small, _TOO_SHORT_TO_TELL)
        # `re` can take minutes to notice the signal, so a hopeless run is not begun.
        is_hopeless = growth > 2 * _LINEAR and large * (parser.reach / (10 * usual)) ** 2 > 100 * _GIVE_UP
        seconds = _GIVE_UP if is_hopeless else _seconds(parser, run.of(parser.reach))
        found.append(Worst(parser, growth, seconds, run))
        if found[-1].seconds >= _GIVE_UP:
            break
    worst = max(found, key=lambda each: (each.growth > _LINEAR, each.seconds))
    print(
        f"{parser.name}: {worst.growth:.0f} times, {1000 * worst.seconds:.0f} ms, {worst.run}",
        file=sys.stderr,
    )
    return worst


def _patterns() -> Iterator[Parser]:
    def exercise() -> None:
        for parser in _PARSERS:
            _seconds(parser, "Sari: \u200e<a> search_memory(a=1) since 3 May")

    for each in patterns.find(exercise):
        reach = next((most for name, most in _REACH.items() if re.match(name, each.name)), TEXT_LIMIT)
        yield Parser(each.name, each.use, reach, each.literals)


def _print(title: str, results: Sequence[Worst]) -> None:
    common.print_table(
        [title, "Growth", "Reads at most", "Milliseconds for that", "Worst text"],
        [
            (
                each.parser.name,
                f"{each.growth:.0f}",
                f"{each.parser.reach:,}",
                f"{'over ' * (each.seconds >= _GIVE_UP)}{1000 * each.seconds:,.0f}",
                each.run,
            )
            for each in sorted(results, key=lambda each: -each.seconds)
        ],
    )


def main(only: str) -> None:
    signal.signal(signal.SIGPROF, _give_up)
    found = [_worst(each) for each in _patterns() if re.search(only, each.name)]
    print(f"{len(found)} patterns\n")
    _print("Worse than linear", [each for each in found if each.growth > _LINEAR])
    linear = sorted((each for each in found if each.growth <= _LINEAR), key=lambda each: each.seconds)
    _print("The slowest of the rest", linear[-12:])
    _print("Parser", [_worst(each) for each in _PARSERS if re.search(only, each.name)])


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--only", default="", help="a pattern for the names of those to measure")
    main(arguments.parse_args().only)
