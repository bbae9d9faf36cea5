"""What a model is asked about a batch."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

from memory import prompts
from memory.archive import Message
from memory.claims import Claim
from memory.learning.writeback import proposal
from memory.learning.writeback.backlog import MESSAGE_TOKENS, REPLY_TOKENS
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.known import Known
from memory.learning.writeback.outcomes import Outcome
from memory.learning.writeback.proposal import Proposal
from memory.models.chat import ChatTurn
from memory.text import clip, count_tokens, one_line

_LEAST_KNOWN_TOKENS = 400
_MOST_KNOWN_TOKENS = 1500


@dataclass(frozen=True, kw_only=True)
class Request:
    turns: Sequence[ChatTurn]
    schema: Mapping[str, object]
    parse: Callable[[str], tuple[Proposal, Counter[Outcome]]]  # with what was rejected on the way


def build(exchanges: Sequence[Exchange], known: Known, zone: ZoneInfo) -> Request:
    lines = [
        "FACTS",
        *(f"{number}. {_fact(each, known)}" for number, each in enumerate(known.facts, 1)),
        "RULES",
        *(f"{number}. {prompts.quoted(each.rule)}" for number, each in enumerate(known.rules, 1)),
        "CONVERSATION",
        *_conversation(exchanges, zone),
    ]
    turns = [*instructions("writeback"), ChatTurn(role="user", text="\n".join(lines))]
    return Request(turns=turns, schema=proposal.SCHEMA, parse=proposal.parse)


@cache
def instructions(name: str) -> tuple[ChatTurn, ...]:
    """A prompt and its examples. Every request begins with them, so a server can cache them."""
    turns = [ChatTurn(role="system", text=prompts.text(name))]
    for example in prompts.table(f"{name}_examples")["examples"]:
        turns.append(ChatTurn(role="user", text=example["request"]))
        turns.append(ChatTurn(role="assistant", text=example["answer"]))
    return tuple(turns)


def instruction_tokens(name: str = "writeback") -> int:
    return sum(count_tokens(turn.text) for turn in instructions(name))


def known_tokens(exchanges: Sequence[Exchange], context_tokens: int) -> int:
    """The room that these exchanges leave for what is known."""
    spent = instruction_tokens() + sum(map(count_tokens, _conversation(exchanges, ZoneInfo("UTC"))))
    return min(max(context_tokens - spent, _LEAST_KNOWN_TOKENS), _MOST_KNOWN_TOKENS)


def _fact(fact: Claim, known: Known) -> str:
    subject, value = (
        f"{words} [{known.marks[key]}]" if key in known.marks else words
        for words, key in ((fact.subject, fact.subject_key), (fact.value, fact.value_key))
    )
    days = "/".join(map(str, dict.fromkeys(filter(None, (fact.first_day, fact.last_day)))))
    return prompts.quoted(f"{subject}, {fact.attribute}: {value}" + (f" ({days})" if days else ""))


def _conversation(exchanges: Sequence[Exchange], zone: ZoneInfo) -> Iterator[str]:
    """Each turn's later lines are indented, so that none can pass for another speaker's."""
    day = None
    for number, exchange in enumerate(exchanges, 1):
        first = exchange.said[0]
        if day != (day := _day(first.at, zone)):
            yield f"[{day}]"
        yield from map(_earlier, exchange.lead_in)
        if first.quoted:
            yield f"USER IS REPLYING TO: {prompts.quoted(clip(first.quoted, REPLY_TOKENS // 2))}"
        speaker = f"USER {number}" + (" (a note to keep)" if first.origin == "noted" else "")
        words = "\n".join(clip(message.text, MESSAGE_TOKENS) for message in exchange.said)
        yield f"{speaker}: {prompts.quoted(words)}"


def _day(at: datetime, zone: ZoneInfo) -> str:
    return f"{at.astimezone(zone):%A %Y-%m-%d}"


def _earlier(message: Message) -> str:
    if message.origin == "forwarded":  # it is nobody's evidence, and may be written to mislead a model
        return "(USER forwarded a message)"
    if message.role == "assistant":
        return f"ASSISTANT: {prompts.quoted(clip(message.text, REPLY_TOKENS))}"
    speaker = "EARLIER USER" if message.role == "user" else f"OTHER ({one_line(message.speaker or '?', 40)})"
    return prompts.quoted(f"{speaker}: {clip(message.text, REPLY_TOKENS // 2)}")
