"""What a model proposes to remember, and reading that from its answer."""

from collections import Counter
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import PydanticUseDefault

from memory.claims.entities import Kind
from memory.claims.timeline import ClaimType
from memory.learning.writeback.outcomes import Outcome
from memory.models import answers
from memory.models.answers import Phrase, Shape, SparseShape
from memory.state.channels import Feeling

T = TypeVar("T")

_MOST_FACTS = 40
_MOST_LESSONS = 6
_MOST_FEELINGS = 3

Change = Literal["new", "restated", "changed", "corrected", "ended", "never"]


def _or_default(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


# For a detail that is not worth an item: a server that enforces no schema lets a model get it wrong.
_Detail = Annotated[T, WrapValidator(_or_default)]
_ANY_CASE = BeforeValidator(lambda given: str(given).lower())


class _Quoting(SparseShape):
    turn: _Detail[int] = 0
    quote: Phrase = ""


class ProposedEntity(_Quoting):
    # It has a quote only to give a new name to one that was offered.
    id: Phrase
    name: Phrase
    kind: _Detail[Kind] = "thing"


class ProposedFact(_Quoting):
    change: Annotated[Change, _ANY_CASE] = "new"
    number: _Detail[int] = 0
    subject: Phrase = ""
    attribute: Phrase = ""
    value: Phrase = ""
    type: _Detail[ClaimType] = "identity"
    when: _Detail[Phrase] = ""


class ProposedLesson(_Quoting):
    change: Annotated[Literal["new", "restated", "changed"], _ANY_CASE] = "new"
    number: _Detail[int] = 0
    about: _Detail[Literal["behaviour", "fact"]] = "behaviour"
    topic: _Detail[Phrase] = ""
    mistake: _Detail[Phrase] = ""
    rule: Phrase = ""
    importance: _Detail[int] = 3


class ProposedName(_Quoting):
    name: Phrase


class Proposal(Shape):
    reason: str = ""  # first, so that the model thinks before it answers. It is not kept.
    entities: list[ProposedEntity] = Field(default=[], max_length=_MOST_FACTS)
    facts: list[ProposedFact] = Field(default=[], max_length=_MOST_FACTS)
    lessons: list[ProposedLesson] = Field(default=[], max_length=_MOST_LESSONS)
    your_name: list[ProposedName] = Field(default=[], max_length=1)
    feelings: list[Feeling] = Field(default=[], max_length=_MOST_FEELINGS)
    topic: Phrase = ""
    casual: bool = False


SCHEMA = Proposal.model_json_schema()
_LISTS: dict[str, TypeAdapter[Any]] = {
    "entities": TypeAdapter(ProposedEntity),
    "facts": TypeAdapter(ProposedFact),
    "lessons": TypeAdapter(ProposedLesson),
    "your_name": TypeAdapter(ProposedName),
    "feelings": TypeAdapter(Feeling),
}
_PHRASE: TypeAdapter[str] = TypeAdapter(Phrase)


def parse(answer: str) -> tuple[Proposal, Counter[Outcome]]:
    """The proposal, and how many items were left out of it."""
    found = answers.json_object(answer, Proposal)
    lists: dict[str, Any] = {
        name: answers.valid(item, found.get(name), SCHEMA["properties"][name]["maxItems"])
        for name, item in _LISTS.items()
    }
    counts = Counter[Outcome]()
    for name in ("entities", "facts", "lessons"):
        given = len(found[name]) if isinstance(found.get(name), list) else 0
        read = min(given, SCHEMA["properties"][name]["maxItems"])
        counts.update({"size": given - read, "malformed": read - len(lists[name])})
    topic = "".join(answers.valid(_PHRASE, [found.get("topic")], 1))
    return Proposal(**lists, topic=topic, casual=found.get("casual") is True), counts
