"""The sections of a prompt. To add one, write its function and put it in `SECTIONS`, here and in small.py."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

from memory import prompts
from memory.archive import Message
from memory.context import persona, recent, wording
from memory.context.budget import Budget
from memory.context.loading import Found
from memory.context.request import PromptRequest
from memory.context.traces import Trace
from memory.models.chat import ChatTurn
from memory.state import channels
from memory.text import clip

_PHRASES = prompts.table("context")


@dataclass(frozen=True)
class Part:
    """What one section puts in the prompt."""

    text: str = ""  # for the system message
    turns: Sequence[ChatTurn] = ()  # to follow it
    shown: Trace = field(default_factory=Trace)


Section = Callable[[PromptRequest, Found, Budget], Part]
"""Writes its part from what was found, and spends that from the budget. It reads nothing else."""


class Priority(IntEnum):
    """The order in which sections spend the budget. Equals spend in the order of the prompt."""

    FIXED = auto()
    ASKED = auto()
    RECENT = auto()
    MEMORY = auto()  # only these see what `load_memories` finds; their budget is what the others left


def identity(request: PromptRequest, found: Found, budget: Budget) -> Part:
    text = persona.text(request.person, request.tokens, request.character, is_brief=request.profile.is_small)
    return Part(budget.spend(text))


def project(request: PromptRequest, found: Found, budget: Budget) -> Part:
    if not found.project:
        return Part()
    return Part(budget.spend(clip(wording.project(found.project), request.tokens // 4)))


def lessons(request: PromptRequest, found: Found, budget: Budget) -> Part:
    fitted = budget.fit(
        _PHRASES["lessons"], found.lessons, lambda each: wording.lesson(each, found.corrections), share=0.35
    )
    return Part(fitted.text, shown=Trace(lesson_ids=[lesson.id for lesson in fitted.items]))


def claims(request: PromptRequest, found: Found, budget: Budget) -> Part:
    fitted = budget.fit(
        _PHRASES["claims"],
        found.claims,
        lambda claim: wording.claim(
            claim, request.zone, request.now, found.corrections, is_brief=request.profile.is_small
        ),
        share=0.4,
    )
    return Part(fitted.text, shown=Trace(claim_ids=[claim.id for claim in fitted.items]))


def state(request: PromptRequest, found: Found, budget: Budget) -> Part:
    fitted = budget.fit(
        _PHRASES["state"]["heading"], wording.state(found.state, request.zone), str, share=0.3
    )
    return Part(fitted.text, shown=Trace(channels=channels.notable(found.state.levels)[: len(fitted.items)]))


def documents(request: PromptRequest, found: Found, budget: Budget) -> Part:
    fitted = budget.fit(
        _PHRASES["documents"],
        found.passages,
        lambda passage: wording.passage(passage, found.keywords, tokens=budget.total // 3),
        _PHRASES["documents_end"],
        share=0.7 if found.excerpts else 1.0,
    )
    return Part(fitted.text, shown=Trace(passage_ids=[passage.id for passage in fitted.items]))


def excerpts(request: PromptRequest, found: Found, budget: Budget) -> Part:
    fitted = budget.fit(
        _PHRASES["excerpts"],
        found.excerpts,
        lambda each: wording.excerpt(
            each, request.zone, found.keywords, found.corrections, found.claims, tokens=budget.total // 3
        ),
        _PHRASES["excerpts_end"],
    )
    ids = [message.id for excerpt in fitted.items for message in excerpt.messages]
    return Part(fitted.text, shown=Trace(recalled_ids=ids))


def local_time(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return Part(budget.spend(wording.local_time(request.now, request.zone)))


def recent_turns(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return as_turns(recent.window(found.latest, found.corrections, int(budget.left * 0.35)), budget)


def as_turns(window: Sequence[Message], budget: Budget) -> Part:
    turns = wording.turns(window)
    for turn in turns:
        budget.spend(turn.text)
    return Part(turns=turns, shown=Trace(recent_ids=[message.id for message in window]))


def last_turn(request: PromptRequest, found: Found, budget: Budget) -> Part:
    text = budget.spend(clip(wording.asked(request.asked), budget.left // 2))
    return Part(turns=[ChatTurn(role="user", text=text, images=found.pictures)])


# In the order of the prompt. Most take a share of what is left, so what one leaves goes to the next.
SECTIONS: list[tuple[Section, Priority]] = [
    (identity, Priority.FIXED),
    (project, Priority.FIXED),
    (lessons, Priority.MEMORY),
    (claims, Priority.MEMORY),
    (state, Priority.MEMORY),
    (documents, Priority.MEMORY),
    (excerpts, Priority.MEMORY),
    (local_time, Priority.FIXED),
    (recent_turns, Priority.RECENT),
    (last_turn, Priority.ASKED),
]
