"""Making a tool of a typed function.

The function takes a `ToolContext` and then the tool's parameters, and returns what the model is told.
Its name and docstring are the tool's name and description. A parameter with a default is optional.
"""

import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Concatenate

from pydantic import BeforeValidator, create_model

from bot.pipeline.tools.context import ToolContext
from memory.models.chat import Tool
from memory.text import storable

Text = Annotated[str, BeforeValidator(lambda value: storable(str(value or "")))]
"""A string parameter. Models also send numbers, and null for nothing."""

Flag = Annotated[bool, BeforeValidator(lambda value: value or False)]


class FunctionTool:
    def __init__(self, function: Callable[Concatenate[ToolContext, ...], Awaitable[str]]) -> None:
        _context, *parameters = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        self.function = function
        self._arguments = create_model(function.__name__, **fields)
        self.definition = Tool(
            name=function.__name__,
            description=inspect.getdoc(function) or "",
            parameters=_plain(self._arguments.model_json_schema()),
        )

    def parse(self, arguments: str) -> dict[str, Any]:
        """Check a call's JSON, and return the function's arguments. Raises ValueError if they do not fit."""
        given = json.loads(arguments)
        return dict(self._arguments.model_validate(given if isinstance(given, dict) else {}))


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema without pydantic's titles and defaults, which cost tokens and tell a model nothing."""
    properties = {
        name: {"type": each["type"], "description": each["description"]}
        for name, each in schema["properties"].items()
    }
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}
