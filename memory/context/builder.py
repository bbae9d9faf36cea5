"""Building the prompt for one turn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from memory.archive import Message
from memory.context import loading, persona, sections, small, traces, wording
from memory.context.budget import Budget
from memory.context.request import PromptRequest
from memory.context.sections import Layout, Part, Priority, Section
from memory.context.trace_lines import EVER, Line
from memory.context.traces import Trace
from memory.database.connection import Pool
from memory.models.chat import ChatTurn, alternating
from memory.models.embedder import Embedder
from memory.text import clip, count_tokens, off_loop

SMALLEST_BUDGET = 400
SMALLEST_ABLE_BUDGET = 1000  # the full persona takes 450, and more with a character, a name and a manner


@dataclass(frozen=True, kw_only=True)
class Prompt:
    turns: list[ChatTurn]
    trace: Trace


def smaller(request: PromptRequest) -> PromptRequest | None:
    """What to ask for after an overflow, or None if nothing is smaller.

    Memory gives way first: the budget is halved, and then there is none. Only a model with no room for the
    full persona is given its brief wording, since it would otherwise never answer.
    """
    least = SMALLEST_BUDGET
    if not request.profile.is_small:
        least += count_tokens(
            persona.text(request.person, SMALLEST_ABLE_BUDGET, request.character, is_brief=False)
        )
    if request.tokens > least:
        return replace(request, tokens=max(request.tokens // 2, least))
    if request.profile.is_small:
        return None
    if request.with_memory:
        return replace(request, with_memory=False)
    profile = replace(request.profile, is_small=True)
    return replace(request, tokens=SMALLEST_BUDGET, profile=profile, with_memory=True)


async def build(pool: Pool, embedder: Embedder, request: PromptRequest) -> Prompt:
    """Build the turns that ask a model for its answer, and the trace of what they show it."""
    if not request.with_memory:
        own = persona.text(
            request.person, request.tokens, request.character, is_brief=request.profile.is_small
        )
        return _without_memory(own, request)

    layout = small.SECTIONS if request.profile.is_small else sections.SECTIONS
    found = await loading.load_conversation(pool, request)
    budget = Budget(request.tokens)
    budget.spend(layout.fence)

    async def write(priorities: Sequence[Priority], messages: Iterable[Message]) -> dict[Section, Part]:
        return await off_loop(
            lambda: {section: section(request, found, budget) for section in _sections(layout, *priorities)},
            (each.text for each in messages),
        )

    parts = await write([Priority.FIXED, Priority.ASKED, Priority.RECENT], [*request.asked, *found.latest])

    window = [message for part in parts.values() for message in part.window]
    found = await loading.load_memories(pool, embedder, request, found, window)
    parts |= await write([Priority.MEMORY], found.excerpts.messages.values())

    opening, notes = ([parts[section] for section, _ in each] for each in (layout.system, layout.notes))
    turns = [turn for part in opening for turn in part.turns]
    if noted := _joined(notes):
        turns.append(ChatTurn(role="user", text=layout.fence.format(notes=noted)))
    every = [*opening, *notes, parts[sections.last_turn]]
    conversation = alternating([*turns, *every[-1].turns])
    system = ChatTurn(role="system", text=_joined(opening))
    corrections = [
        Line("notes", each.note, None, EVER, each.at)
        for each in found.corrections
        if any(each.note in turn.text for turn in turns)
    ]
    trace = traces.joined(*(each.shown for each in every), Trace(lines=corrections))
    return Prompt(turns=[system, *conversation], trace=trace)


def _joined(parts: Iterable[Part]) -> str:
    return "\n\n".join(part.text for part in parts if part.text)


def bare(request: PromptRequest) -> Prompt:
    """Build a prompt with no memory and the default persona, for a model that refuses something in those."""
    return _without_memory(persona.text(None, request.tokens, is_brief=request.profile.is_small), request)


def _without_memory(system: str, request: PromptRequest) -> Prompt:
    asked = clip(wording.asked(request.asked), request.tokens // 2)
    return Prompt(
        turns=[ChatTurn(role="system", text=system), ChatTurn(role="user", text=asked)],
        trace=traces.joined(sections.persona_shown(system, request), sections.asked(request)),
    )


def _sections(layout: Layout, *priorities: Priority) -> list[Section]:
    every = [*layout.system, *layout.notes, (sections.last_turn, Priority.ASKED)]
    return [section for wanted in priorities for section, priority in every if priority is wanted]
