"""What a model is asked about some exchanges, and what it proposes to remember."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, TypeAdapter

from memory import prompts
from memory.archive.traits import is_question
from memory.claims.timeline import ClaimType
from memory.learning.writeback import evidence
from memory.learning.writeback.backlog import BATCH_TOKENS, LARGEST_BATCH, REPLY_TOKENS
from memory.learning.writeback.exchanges import Exchange
from memory.lessons import Lesson
from memory.models import answers
from memory.models.answers import Phrase, Shape
from memory.models.chat import ChatTurn
from memory.state.channels import Feeling
from memory.text import clip, lowered, sentences
from memory.text.languages import cue

_MOST_FACTS = 12
_WORDS_PER_FACT = 9
_BARE_ANSWER = 2  # words
_MOST_LESSONS = 4
_MOST_FEELINGS = 3


class ProposedFact(Shape):
    quote: Phrase
    subject: Phrase
    attribute: Phrase
    value: Phrase
    type: ClaimType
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


@dataclass(frozen=True, kw_only=True)
class Request:
    turns: list[ChatTurn]
    schema: dict[str, Any]
    is_empty: bool  # there is nothing to ask about


def request(exchanges: Sequence[Exchange], rules: Sequence[Lesson], *, is_model_small: bool) -> Request:
    """Rules go by their place in the list, so a model never sees an id, and cannot name anyone else's."""
    lines = [f"RULE {number}: {prompts.quoted(each.rule)}" for number, each in enumerate(rules, 1)]
    said = [line for each in exchanges for line in (_essence(each) if is_model_small else _whole(each))]
    lines += [f"{speaker}: {prompts.quoted(text)}" for speaker, text in said]
    turns = [ChatTurn(role="system", text=prompts.text("writeback"))]
    for example in prompts.table("writeback_examples")["examples"]:
        turns.append(ChatTurn(role="user", text=example["conversation"]))
        turns.append(ChatTurn(role="assistant", text=example["answer"]))

    schema = copy.deepcopy(_SCHEMA)
    schema["properties"]["facts"]["maxItems"] = max(_MOST_FACTS, len(exchanges))
    if is_model_small:  # it fills whatever room it has with repeats
        facts = sum(1 + len(text.split()) // _WORDS_PER_FACT for speaker, text in said if speaker == "USER")
        schema["properties"]["facts"]["maxItems"] = min(facts, _MOST_FACTS)
        schema["properties"]["lessons"]["maxItems"] = min(
            sum(each.may_teach for each in exchanges), _MOST_LESSONS
        )
    return Request(
        turns=[*turns, ChatTurn(role="user", text="\n".join(lines))], schema=schema, is_empty=not said
    )


def _whole(exchange: Exchange) -> list[tuple[str, str]]:
    lead = [("ASSISTANT", clip(exchange.prompt.text, REPLY_TOKENS))] if exchange.prompt else []
    return [*lead, ("USER", clip(exchange.said.text, BATCH_TOKENS))]


def _essence(exchange: Exchange) -> list[tuple[str, str]]:
    """Only what may state a fact. A small model notes every line that it sees, the bot's too."""
    if exchange.may_accept:
        return _whole(exchange)
    if exchange.may_teach:
        return _whole(exchange)[-1:]
    asked = [each.strip() for each in sentences(exchange.prompt_words) if is_question(each)][-1:]
    stated = list(evidence.statements(clip(exchange.said.text, BATCH_TOKENS), is_answer=bool(asked)))
    needs_question = (
        stated and len(stated[0].split()) <= _BARE_ANSWER and not cue("own").search(lowered(stated[0]))
    )
    return [*(("ASSISTANT", each) for each in asked if needs_question), *(("USER", each) for each in stated)]


def parse(answer: str) -> Proposal:
    found = answers.json_object(answer, Proposal)
    return Proposal.model_construct(
        facts=answers.valid(_FACT, found.get("facts"), LARGEST_BATCH),
        lessons=answers.valid(_LESSON, found.get("lessons"), _MOST_LESSONS),
        feelings=answers.valid(_FEELING, found.get("feelings"), _MOST_FEELINGS),
        topic="".join(answers.valid(_PHRASE, [found.get("topic")], 1)),
        casual=found.get("casual") is True,
    )


_SCHEMA = Proposal.model_json_schema()
_FACT = TypeAdapter(ProposedFact)
_LESSON = TypeAdapter(ProposedLesson)
_FEELING: TypeAdapter[Feeling] = TypeAdapter(Feeling)
_PHRASE: TypeAdapter[str] = TypeAdapter(Phrase)
