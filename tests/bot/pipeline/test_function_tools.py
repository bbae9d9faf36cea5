"""A tool's schema and arguments, from its function."""

from typing import Annotated

import pytest
from pydantic import Field

from bot.pipeline.tools.function import FunctionTool, Text
from memory import Tool


async def greet(
    context,
    name: Annotated[Text, Field(description="Whom")],
    title: Annotated[Text, Field(description="Such as Dr")] = "",
):
    """Greet someone."""


async def wave(context):
    """Wave."""


def test_the_schema_comes_from_the_signature_and_the_docstring():
    properties = {
        "name": {"type": "string", "description": "Whom"},
        "title": {"type": "string", "description": "Such as Dr"},
    }
    assert FunctionTool(greet).definition == Tool(
        name="greet",
        description="Greet someone.",
        parameters={"type": "object", "properties": properties, "required": ["name"]},
    )
    assert FunctionTool(wave).definition.parameters == {"type": "object", "properties": {}, "required": []}


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ('{"name": "Sari", "mood": "glad"}', "Sari"),
        ('{"name": 7, "title": null}', "7"),
        ('{"name": null}', ""),
    ],
)
def test_arguments_are_read_leniently(arguments, name):
    assert FunctionTool(greet).parse(arguments) == {"name": name, "title": ""}


def test_a_tool_without_parameters_takes_any_json():
    assert FunctionTool(wave).parse("null") == {}


@pytest.mark.parametrize("arguments", ['{"name": ', '{"title": "Dr"}', '["Sari"]'])
def test_arguments_that_do_not_fit_are_refused(arguments):
    with pytest.raises(ValueError, match=r"Expecting value|Field required"):
        FunctionTool(greet).parse(arguments)
