"""The sections of a prompt. To add one, write its function and put it in `SECTIONS`, here and in small.py.

A server charges less for what repeats the start of the last prompt. So the system message has only what
seldom changes, the recent turns follow, and all that is for this turn alone goes in notes before the message.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

from memory import prompts
from memory.archive import Message
from memory.claims import Claim
from memory.context import extracts, loading, persona, recent, trace_lines, wording
from memory.context.budget import Budget
from memory.context.excerpts import Writer
from memory.context.loading import Found
from memory.context.request import PromptRequest
from memory.context.trace_lines import EVER, Line
from memory.context.traces import Trace
from memory.lessons import Lesson
from memory.models.chat import ChatTurn
from memory.state import TOPICS_SPAN, channels
from memory.text import clip

_PHRASES = prompts.table("context")


@dataclass(frozen=True)
class Part:
    """What one section puts in the prompt."""

    text: str = ""
    turns: Sequence[ChatTurn] = ()
    shown: Trace = field(default_factory=Trace)
    window: Sequence[Message] = ()  # the recent messages that its turns are


Section = Callable[[PromptRequest, Found, Budget], Part]
"""Writes its part from what was found, and spends that from the budget. It reads nothing else."""


class Priority(IntEnum):
    """The order in which sections spend the budget. Equals spend in the order of the prompt."""

    FIXED = auto()
    ASKED = auto()
    RECENT = auto()
    MEMORY = auto()  # only these see what `load_memories` finds


@dataclass(frozen=True)
class Layout:
    system: Sequence[tuple[Section, Priority]]  # and the turns that follow it
    notes: Sequence[tuple[Section, Priority]]  # before the user's message
    fence: str = "{notes}"


def whole(section: trace_lines.Section, text: str, budget: Budget) -> Part:
    """A part that is given whatever it costs."""
    return Part(budget.spend(text), shown=Trace(lines=[Line(section, text)]))


def identity(request: PromptRequest, found: Found, budget: Budget) -> Part:
    text = persona.text(request.person, request.tokens, request.character, is_brief=request.profile.is_small)
    return Part(budget.spend(text), shown=persona_shown(text, request))


def persona_shown(text: str, request: PromptRequest) -> Trace:
    """What the person has asked for is kept apart, since that is theirs to forget."""
    own = [each for each in persona.adjustments(request.person, request.tokens) if each in text]
    for each in own:
        text = text.replace(f"{each}\n", "")
    return Trace(lines=[Line("persona", text), *(Line("manner", each) for each in own)])


def project(request: PromptRequest, found: Found, budget: Budget) -> Part:
    if not found.project:
        return Part()
    text = clip(wording.project(found.project), min(request.tokens // 4, budget.left // 2))
    return whole("project", text, budget)


def pinned_lessons(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return _lessons("lessons", [each for each in found.lessons if each.pinned], found, budget, 0.2)


def other_lessons(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return _lessons("other_lessons", [each for each in found.lessons if not each.pinned], found, budget, 0.08)


def _lessons(heading: str, lessons: Sequence[Lesson], found: Found, budget: Budget, share: float) -> Part:
    fitted = budget.fit(
        _PHRASES[heading], lessons, lambda each: wording.lesson(each, found.corrections), share=share
    )
    lines = [Line("lessons", text, each.id, each.learned_at, each.learned_at) for each, text in fitted.lines]
    return Part(fitted.text, shown=Trace(lesson_ids=[lesson.id for lesson in fitted.items], lines=lines))


def core_claims(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return _claims("claims", found.core_claims, request, found, budget, 0.15)


def other_claims(request: PromptRequest, found: Found, budget: Budget) -> Part:
    """A portrait takes the core ones that the system message had no room for too."""
    question = found.question
    wanted = [*found.claims, *found.core_claims] if question.wants_portrait else found.claims
    share = (
        0.35 if question.wants_portrait else 0.15 if question.is_asking or request.profile.is_small else 0.05
    )
    return _claims("other_claims", list(dict.fromkeys(wanted)), request, found, budget, share)


def due(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return _claims("due", found.due, request, found, budget, 0.08, again=True)


def _claims(
    heading: str,
    claims: Sequence[Claim],
    request: PromptRequest,
    found: Found,
    budget: Budget,
    share: float,
    *,
    again: bool = False,
) -> Part:
    def line(claim: Claim) -> str:
        return wording.claim(
            claim, request.zone, request.now, found.corrections, is_brief=request.profile.is_small
        )

    fitted = budget.fit(
        _PHRASES[heading], [each for each in claims if again or each not in budget.shown], line, share=share
    )
    lines = [Line("claims", text, each.id, each.valid_from, each.said_at) for each, text in fitted.lines]
    return Part(fitted.text, shown=Trace(claim_ids=[claim.id for claim in fitted.items], lines=lines))


def state(request: PromptRequest, found: Found, budget: Budget) -> Part:
    fitted = budget.fit(
        _PHRASES["state"]["heading"], wording.state(found.state, request.zone), str, share=0.2
    )
    topics = [*found.state.exciting, *found.state.draining]
    lines = [
        Line("state", text, None, request.now - TOPICS_SPAN, request.now)
        if any(map(text.count, topics))
        else Line("state", text)
        for text in fitted.items
    ]
    notable = channels.notable(found.state.levels)[: len(fitted.items)]
    return Part(fitted.text, shown=Trace(channels=notable, lines=lines))


def documents(request: PromptRequest, found: Found, budget: Budget) -> Part:
    share = 1 if any(each.is_meant for each in found.extracts) or not found.excerpts.hits else 0.5
    fitted = extracts.fit(found.extracts, budget, share, has_tools=request.profile.has_tools)
    return Part(fitted.text, shown=Trace(passage_ids=fitted.items))


def summaries(request: PromptRequest, found: Found, budget: Budget) -> Part:
    fitted = budget.fit(
        _PHRASES["summaries"],
        found.summaries,
        lambda each: wording.summary(each, request.zone, found.corrections),
        share=0.35 if found.question.period or found.question.wants_portrait else 0.15,
        order=lambda each: (("person", "month", "thread").index(each.kind), each.first_at),
    )
    shown = Trace(
        thread_ids=[each.id for each in fitted.items if each.kind == "thread"],
        overview_ids=[each.id for each in fitted.items if each.kind != "thread"],
        lines=[
            Line("summaries", text, None, EVER if each.kind == "person" else each.first_at, each.last_at)
            for each, text in fitted.lines
        ],
    )
    return Part(fitted.text, shown=shown)


def excerpts(request: PromptRequest, found: Found, budget: Budget) -> Part:
    known = list(dict.fromkeys([*found.claims, *found.core_claims]))
    writer = Writer(found=found.excerpts, zone=request.zone, corrected=found.corrections, known=known)
    fitted = writer.fit(budget)
    lines = [
        Line("notes", note, None, claim.valid_from, request.now)
        for id_ in fitted.items
        for claim, note in writer.notes[id_]
    ]
    return Part(fitted.text, shown=Trace(recalled_ids=fitted.items, lines=lines))


def situation(request: PromptRequest, found: Found, budget: Budget) -> Part:
    last = loading.last_talk(request, found)
    lines = [
        *([Line("situation", wording.last_talk(last, request.zone, request.now))] if last else []),
        *([Line("situation", _PHRASES["situation"]["private"])] if request.private is not None else []),
        *(Line("situation", prompts.quoted(each), None, EVER, request.now) for each in request.situation),
    ]
    fitted = budget.fit("", lines, lambda each: each.text, share=0.2)
    return Part(fitted.text.strip(), shown=Trace(lines=fitted.items))


def local_time(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return whole("situation", wording.local_time(request.now, request.zone), budget)


def recent_turns(request: PromptRequest, found: Found, budget: Budget) -> Part:
    latest = recent.since_long_ago(found.latest, request.now)
    fitting = recent.window(latest, found.corrections, min(budget.room(0.3), budget.left // 2))
    is_all = len(latest) < loading.RECENT_MESSAGES and recent.has_all(fitting, latest)
    return as_turns(fitting if is_all else recent.stepped(fitting), request, budget)


def as_turns(window: Sequence[Message], request: PromptRequest, budget: Budget) -> Part:
    turns = wording.turns(window, request.zone, request.now)
    for turn in turns:
        budget.spend(turn.text)
    return Part(turns=turns, shown=Trace(recent_ids=[message.id for message in window]), window=window)


def last_turn(request: PromptRequest, found: Found, budget: Budget) -> Part:
    text = budget.spend(clip(wording.asked(request.asked), budget.left // 2))
    return Part(turns=[ChatTurn(role="user", text=text, images=found.pictures)], shown=asked(request))


def asked(request: PromptRequest) -> Trace:
    """What the app itself asks is in no archive, and has the id 0."""
    return Trace(
        asked_ids=[each.id for each in request.asked if each.id],
        lines=[Line("situation", each.text) for each in request.asked if not each.id],
    )


# In the order of the prompt. The last to spend takes whatever the others have left.
SECTIONS = Layout(
    system=[
        (identity, Priority.FIXED),
        (project, Priority.FIXED),
        (pinned_lessons, Priority.MEMORY),
        (core_claims, Priority.MEMORY),
        (recent_turns, Priority.RECENT),
    ],
    notes=[
        (other_lessons, Priority.MEMORY),
        (other_claims, Priority.MEMORY),
        (state, Priority.MEMORY),
        (due, Priority.MEMORY),
        (documents, Priority.MEMORY),
        (summaries, Priority.MEMORY),
        (excerpts, Priority.MEMORY),
        (situation, Priority.FIXED),
        (local_time, Priority.FIXED),
    ],
    fence=_PHRASES["notes"],
)
