"""A small model's request. It loses count of numbered things, so it writes out the fact that it means."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, get_args

from memory import prompts
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.known import Known
from memory.learning.writeback.request import Request, instructions
from memory.learning.writeback.small import earlier, lines, reading
from memory.learning.writeback.small.lines import Line
from memory.models.chat import ChatTurn
from memory.models.embedder import Embedder
from memory.state.channels import Feeling
from memory.text import clip, one_line

KNOWN_TOKENS = 1500  # to choose from: it is shown only the nearest few

_MOST_NOTES = 4
_BOT_TOKENS = 50


async def build(exchanges: Sequence[Exchange], known: Known, embedder: Embedder) -> Request:
    said, unread = await lines.of(exchanges, embedder)
    before = await earlier.of(said, known, embedder)
    text = [f"BEFORE: {each}" for each in before.may_have_ended]
    for line in said:
        if line.after:
            text.append(f"BOT: {one_line(clip(line.after, _BOT_TOKENS))}")
        text.append(f"USER: {line.text}")
    turns = [*instructions("writeback_small"), ChatTurn(role="user", text=prompts.inert("\n".join(text)))]
    parse = partial(reading.parse, said=said, known=known, before=before, unread=unread)
    return Request(turns=turns, schema=_schema(said, list(before.may_have_ended)), parse=parse)


def _schema(said: Sequence[Line], before: Sequence[str]) -> dict[str, Any]:
    fields = {"ended": _one_of(("nothing", *before))} if before else {}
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
