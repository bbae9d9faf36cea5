"""What a model is asked about some exchanges, and what it proposes to remember."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field, TypeAdapter

from memory import prompts
from memory.channels import Feeling
from memory.claims.timeline import ClaimType
from memory.lessons import Lesson
from memory.models import answers
from memory.models.answers import Phrase, Shape
from memory.models.chat import ChatTurn
from memory.text import clip
from memory.writeback.backlog import BATCH_TOKENS, REPLY_TOKENS
from memory.writeback.exchanges import Exchange

_MOST_FACTS = 12
_MOST_LESSONS = 4
_MOST_FEELINGS = 3


class ProposedFact(Shape):
    quote: Phrase
    subject: Phrase
    type: ClaimType
    attribute: Phrase
    value: Phrase
    status: Literal["true", "changed", "ended"] = "true"


class ProposedLesson(Shape):
    quote: Phrase
    mistake: Phrase
    rule: Phrase
    importance: int
    replaces: int = 0


class Proposal(Shape):
    facts: list[ProposedFact] = Field(max_length=_MOST_FACTS)
    lessons: list[ProposedLesson] = Field(max_length=_MOST_LESSONS)
    feelings: list[Feeling] = Field(max_length=_MOST_FEELINGS)
    topic: Phrase
    casual: bool


SCHEMA = Proposal.model_json_schema()


def request(exchanges: Sequence[Exchange], rules: Sequence[Lesson]) -> list[ChatTurn]:
    """Rules go by their place in the list, so a model never sees an id, and cannot name anyone else's."""
    lines = [f"RULE {number}: {prompts.quoted(each.rule)}" for number, each in enumerate(rules, 1)]
    for exchange in exchanges:
        if exchange.prompt:
            lines.append(f"ASSISTANT: {prompts.quoted(clip(exchange.prompt.text, REPLY_TOKENS))}")
        lines.append(f"USER: {prompts.quoted(clip(exchange.said.text, BATCH_TOKENS))}")
    turns = [ChatTurn(role="system", text=prompts.text("writeback"))]
    for example in prompts.table("writeback_examples")["examples"]:
        turns.append(ChatTurn(role="user", text=example["conversation"]))
        turns.append(ChatTurn(role="assistant", text=example["answer"]))
    return [*turns, ChatTurn(role="user", text="\n".join(lines))]


def parse(answer: str) -> Proposal:
    found = answers.json_object(answer, Proposal)
    return Proposal.model_construct(
        facts=answers.valid(_FACT, found.get("facts"), _MOST_FACTS),
        lessons=answers.valid(_LESSON, found.get("lessons"), _MOST_LESSONS),
        feelings=answers.valid(_FEELING, found.get("feelings"), _MOST_FEELINGS),
        topic="".join(answers.valid(_PHRASE, [found.get("topic")], 1)),
        casual=found.get("casual") is True,
    )


_FACT = TypeAdapter(ProposedFact)
_LESSON = TypeAdapter(ProposedLesson)
_FEELING: TypeAdapter[Feeling] = TypeAdapter(Feeling)
_PHRASE: TypeAdapter[str] = TypeAdapter(Phrase)
