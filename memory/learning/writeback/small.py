"""Write-back for a model whose profile says that it is small.

Such a model can sort sentences, but garbles what it retells, above all outside English. So it only says what
each of the user's sentences is, and picks out plain facts. The rest is kept in the user's own words.
"""

import copy
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from memory import prompts
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.known import Known
from memory.learning.writeback.proposal import Proposal, ProposedFact, ProposedLesson
from memory.learning.writeback.request import Request, instructions
from memory.models.answers import Phrase, Shape
from memory.models.chat import ChatTurn
from memory.state.channels import Feeling
from memory.text import clip, one_line

KNOWN_TOKENS = 120
_MOST_LINES = 20
_BOT_TOKENS = 50


class _Note(Shape):
    who: Phrase
    what: Phrase
    value: Phrase


class _Life(Shape):
    kind: Literal["life"] = Field(alias="is")
    notes: list[_Note] = Field(default=[], max_length=4)
    over: list[int] = Field(default=[], max_length=3)


class _Rule(Shape):
    kind: Literal["rule"] = Field(alias="is")
    over: list[int] = Field(default=[], max_length=1)


class _Other(Shape):
    kind: Literal["task", "unreal", "chat"] = Field(alias="is")


class _Sorting(Shape):
    why: str = Field(max_length=80)
    lines: list[_Life | _Rule | _Other]
    feelings: list[Feeling] = Field(max_length=2)


_SCHEMA = _Sorting.model_json_schema()


def build(exchanges: Sequence[Exchange], known: Known, _: ZoneInfo) -> Request:
    listed = [*(each.wording for each in known.facts), *(f"rule: {each.rule}" for each in known.rules)]
    text = ["KNOWN", *(f"{number}. {each}" for number, each in enumerate(listed, 1))] if listed else []
    lines = []
    for exchange in exchanges:
        if exchange.prompt:
            text.append(f"BOT: {one_line(clip(exchange.prompt.text, _BOT_TOKENS))}")
        for message in exchange.said:
            lines.append(one_line(message.text, 240))
            text.append(f"USER: {lines[-1]}")
    schema = copy.deepcopy(_SCHEMA)
    schema["properties"]["lines"] |= {"minItems": len(lines), "maxItems": len(lines)}
    turns = [*instructions("writeback_small"), ChatTurn(role="user", text=prompts.inert("\n".join(text)))]
    return Request(turns=turns, schema=schema, parse=partial(_parse, lines, known))


def _parse(lines, known, answer):
    got = _Sorting.model_validate_json(answer)
    facts, lessons = [], []
    for line, each in zip(lines, got.lines):
        if each.kind == "life":
            facts += [ProposedFact(quote=line, change="ended", number=n) for n in each.over]
            facts.append(ProposedFact(quote=line, attribute="said", value=line))
        if each.kind == "rule":
            lessons.append(
                ProposedLesson(
                    quote=line, change="changed", number=each.over[0] - len(known.facts) if each.over else 0
                )
            )
    return Proposal(facts=facts, lessons=lessons), Counter()
