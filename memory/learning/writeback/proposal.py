"""What a model proposes to remember, and reading that from its answer."""

from collections import Counter
from typing import Any, Literal

from pydantic import Field, TypeAdapter

from memory.claims.entities import Kind
from memory.claims.timeline import ClaimType
from memory.learning.writeback.outcomes import Outcome
from memory.models import answers
from memory.models.answers import Phrase, Shape
from memory.state.channels import Feeling

_MOST_FACTS = 40
_MOST_LESSONS = 6
_MOST_FEELINGS = 3

Change = Literal["new", "restated", "changed", "corrected", "ended", "never"]


class ProposedEntity(Shape):
    id: Phrase
    name: Phrase
    kind: Kind = "thing"
    quote: Phrase = ""  # for a new name of one that was offered


class ProposedFact(Shape):
    quote: Phrase
    change: Change = "new"
    number: int = 0
    subject: Phrase = ""
    attribute: Phrase = ""
    value: Phrase = ""
    type: ClaimType = "identity"
    when: Phrase = ""


class ProposedLesson(Shape):
    quote: Phrase
    change: Literal["new", "restated", "changed"] = "new"
    number: int = 0
    about: Literal["behaviour", "fact"] = "behaviour"
    topic: Phrase = ""
    mistake: Phrase = ""
    rule: Phrase = ""
    importance: int = 3


class ProposedName(Shape):
    quote: Phrase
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
    """The proposal, and how many facts and lessons were left out of it as malformed."""
    found = answers.json_object(answer, Proposal)
    lists: dict[str, Any] = {
        name: answers.valid(item, found.get(name), SCHEMA["properties"][name]["maxItems"])
        for name, item in _LISTS.items()
    }
    malformed = sum(
        len(found[name]) - len(lists[name])
        for name in ("facts", "lessons")
        if isinstance(found.get(name), list)
    )
    topic = "".join(answers.valid(_PHRASE, [found.get("topic")], 1))
    return Proposal(**lists, topic=topic, casual=found.get("casual") is True), Counter(
        {"malformed": malformed}
    )
