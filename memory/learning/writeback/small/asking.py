"""A small model's request.

It loses count of numbered things, and judges a line well only if it has just written that line out. So the
schema has it write out each line before its label, and the fact that it means.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, get_args
from zoneinfo import ZoneInfo

from memory import prompts
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.known import Known
from memory.learning.writeback.request import Request, instructions
from memory.learning.writeback.small import lines, reading
from memory.learning.writeback.small.lines import Line
from memory.models.chat import ChatTurn
from memory.state.channels import Feeling
from memory.text import clip, one_line

KNOWN_TOKENS = 150

_MOST_LINES = 20  # as many as its answer has room for
_MOST_NOTES = 4
_BOT_TOKENS = 50


def build(exchanges: Sequence[Exchange], known: Known, _: ZoneInfo) -> Request:
    found = list(lines.of(exchanges))
    said = found[:_MOST_LINES]
    before = reading.before(known) if any(line.may_end for line in said) else []
    text = [f"BEFORE: {each}" for each in before]
    for line in said:
        if line.after:
            text.append(f"BOT: {one_line(clip(line.after, _BOT_TOKENS))}")
        text.append(f"USER: {line.text}")
    turns = [*instructions("writeback_small"), ChatTurn(role="user", text=prompts.inert("\n".join(text)))]
    parse = partial(reading.parse, said=said, known=known, unread=len(found) - len(said))
    return Request(turns=turns, schema=_schema(said, before), parse=parse)


def _schema(said: Sequence[Line], before: Sequence[str]) -> dict[str, Any]:
    labels = _one_of(("fact", "instruction", "neither"))
    fields = {"messages": _object({lines.opening(line.text): labels for line in said})}
    if before:
        fields["ended"] = _one_of(("nothing", *before))
    if attributes := [name for line in said for name in line.attributes]:
        note = _object({"who": {"type": "string"}, "what": _one_of(attributes), "value": {"type": "string"}})
        fields["notes"] = _array(note, min(len(attributes), _MOST_NOTES))
    return _object(fields | {"feelings": _array(_one_of(get_args(Feeling)), 2)})


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _array(items: object, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}


def _one_of(words: Iterable[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(dict.fromkeys(words))}
