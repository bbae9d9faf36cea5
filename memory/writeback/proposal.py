"""What a model proposes to remember, and reading that out of whatever it wrote."""

import json
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from memory.channels import Feeling
from memory.claims import ClaimType
from memory.text import one_line, storable

T = TypeVar("T")

_LONGEST_PHRASE = 300


class Garbled(Exception):
    """The model's answer is not a JSON object."""


def _phrase(text: str) -> str:
    if len(text) > _LONGEST_PHRASE:
        raise ValueError("too long to be one note")
    return one_line(storable(text))


Phrase = Annotated[str, AfterValidator(_phrase)]


class _Shape(BaseModel):
    # Strict servers want extra fields forbidden, but one from a lax server does no harm.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False}, coerce_numbers_to_str=True)


class ProposedFact(_Shape):
    quote: Phrase
    subject: Phrase
    type: ClaimType
    attribute: Phrase
    value: Phrase


class ProposedLesson(_Shape):
    quote: Phrase
    mistake: Phrase
    rule: Phrase
    importance: int


class Proposal(_Shape):
    facts: list[ProposedFact] = Field(max_length=12)
    lessons: list[ProposedLesson] = Field(max_length=4)
    feelings: list[Feeling] = Field(max_length=3)
    topic: Phrase
    casual: bool


SCHEMA = Proposal.model_json_schema()


def parse(answer: str) -> Proposal:
    """The well-formed parts of an answer. One bad item does not cost the others."""
    try:
        # Models wrap JSON in code fences and pleasantries.
        found, _ = json.JSONDecoder(strict=False).raw_decode(answer, answer.index("{"))
    except (ValueError, RecursionError):
        raise Garbled from None
    if not found.keys() & Proposal.model_fields.keys():
        raise Garbled
    return Proposal.model_construct(
        facts=_valid(_FACT, found.get("facts")),
        lessons=_valid(_LESSON, found.get("lessons")),
        feelings=_valid(_FEELING, found.get("feelings")),
        topic=next(iter(_valid(_PHRASE, [found.get("topic")])), ""),
        casual=found.get("casual") is True,
    )


_FACT = TypeAdapter(ProposedFact)
_LESSON = TypeAdapter(ProposedLesson)
_FEELING: TypeAdapter[Feeling] = TypeAdapter(Feeling)
_PHRASE: TypeAdapter[str] = TypeAdapter(Phrase)


def _valid(shape: TypeAdapter[T], items: Any) -> list[T]:
    valid = []
    for item in items if isinstance(items, list) else []:
        with suppress(ValidationError):
            valid.append(shape.validate_python(item))
    return valid
