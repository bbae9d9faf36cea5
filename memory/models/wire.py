"""Turns, pictures and tool calls, in the OpenAI protocol's JSON."""

import base64
import json
import secrets
from dataclasses import replace
from typing import Any

from memory.models.chat import ChatTurn, Tool, ToolCall
from memory.text import storable


def message(turn: ChatTurn) -> dict[str, Any]:
    body: dict[str, Any] = {"role": turn.role, "content": turn.text}
    if turn.images:
        urls = [f"data:image/jpeg;base64,{base64.b64encode(image).decode()}" for image in turn.images]
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        body["content"] = [{"type": "text", "text": turn.text}, *pictures]
    if turn.role == "tool":
        body["tool_call_id"] = turn.calls[0].id
    elif turn.calls:
        body |= {"content": turn.text or None, "tool_calls": list(map(_call, turn.calls))}
    return body


def _call(call: ToolCall) -> dict[str, Any]:
    body = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
    return body | ({"extra_content": call.extra} if call.extra else {})


def tool(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


class Calls:
    """Gathers tool calls, which a stream sends in pieces."""

    def __init__(self) -> None:
        self._calls: list[ToolCall] = []
        self._positions: dict[object, int] = {}

    def add(self, pieces: Any) -> None:
        for piece in pieces or ():
            function, index = piece.function, getattr(piece, "index", None)
            # Some servers give every call one index, or none. A name always begins a new one.
            known = self._calls[self._positions[index]] if index in self._positions else None
            if function and function.name and not (known and piece.id and piece.id == known.id):
                self._positions[index] = len(self._calls)
                call_id, extra = piece.id or secrets.token_hex(5)[:9], getattr(piece, "extra_content", None)
                self._calls.append(
                    ToolCall(id=call_id, name=storable(function.name), arguments="", extra=extra)
                )
            if function and function.arguments and (position := self._positions.get(index)) is not None:
                more = (
                    function.arguments
                    if isinstance(function.arguments, str)
                    else json.dumps(function.arguments)
                )
                self._calls[position] = replace(
                    self._calls[position], arguments=self._calls[position].arguments + more
                )

    def whole(self) -> tuple[ToolCall, ...]:
        return tuple(replace(call, arguments=storable(call.arguments) or "{}") for call in self._calls)
