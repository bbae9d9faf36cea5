"""Reading a structured answer out of whatever a model wrote."""

import json
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from memory.text import one_line, storable

T = TypeVar("T")
S = TypeVar("S", bound="Shape")

_LONGEST_PHRASE = 300


class InvalidAnswer(Exception):
    """The model's answer is not the JSON object that was asked for."""


def _phrase(text: str) -> str:
    if len(text) > _LONGEST_PHRASE:
        raise ValueError("too long to be one note")
    return one_line(storable(text))


Phrase = Annotated[str, AfterValidator(_phrase)]


def _strict(schema: dict[str, Any]) -> None:
    # Strict servers want every field required and no other allowed. From a lax one, we take what comes.
    schema.update(additionalProperties=False, required=list(schema["properties"]))
    for field in schema["properties"].values():
        field.pop("default", None)


class Shape(BaseModel):
    model_config = ConfigDict(json_schema_extra=_strict, coerce_numbers_to_str=True)


class SparseShape(Shape):
    """A shape in which a null is taken as not given."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given


def parse(answer: str, shape: type[S]) -> S:
    """Read an answer that is of use only if all of it is well formed."""
    try:
        return shape.model_validate(json_object(answer, shape))
    except ValidationError:
        raise InvalidAnswer from None


def json_object(answer: str, shape: type[Shape]) -> dict[str, Any]:
    try:
        # Models wrap JSON in code fences and pleasantries.
        found, _ = json.JSONDecoder(strict=False).raw_decode(answer, answer.index("{"))
    except (ValueError, RecursionError):
        raise InvalidAnswer from None
    if not found.keys() & shape.model_fields.keys():
        raise InvalidAnswer
    return dict(found)


def valid(shape: TypeAdapter[T], items: Any, limit: int) -> list[T]:
    """The well-formed items of a list. One bad item does not cost the others."""
    found = []
    for item in items[:limit] if isinstance(items, list) else []:
        with suppress(ValidationError):
            found.append(shape.validate_python(item))
    return found
