"""The sections of a small model's prompt, in an order that spares it from reading them twice.

It runs on a processor, where reading takes longer than answering, and its server keeps the start of the last
prompt. So the system message and the recent turns change seldom, and what is recalled comes after them.
"""

from dataclasses import replace

from memory import prompts
from memory.archive import Message
from memory.context import recent, sections, wording
from memory.context.budget import Budget
from memory.context.loading import Found
from memory.context.request import PromptRequest
from memory.context.sections import Layout, Part, Priority
from memory.context.trace_lines import Line
from memory.context.traces import Trace
from memory.models.chat import ChatTurn
from memory.text import languages

_PHRASES = prompts.table("context")
_LONGEST_BARE_ANSWER = 30  # characters, as in "Sage green, definitely"
_ROOM_FOR_EXAMPLES = 500  # they take a quarter of this, and with less would crowd out memory


def examples(request: PromptRequest, found: Found, budget: Budget) -> Part:
    """Made-up first turns in the user's language. It copies their manner, where it ignores a rule."""
    written_in = None if request.person.is_language_fixed else languages.detect(wording.asked(request.asked))
    language = written_in or request.person.language
    turns = [
        turn
        for said, answer in _PHRASES["examples"].get(language, ())
        for turn in (ChatTurn(role="user", text=said), ChatTurn(role="assistant", text=answer))
    ]
    if not turns or budget.left < _ROOM_FOR_EXAMPLES:
        return Part()
    for turn in turns:
        budget.spend(turn.text)
    shown = Line("persona", "\n".join([_PHRASES["examples_note"], *(turn.text for turn in turns)]))
    return Part(budget.spend(_PHRASES["examples_note"]), turns, Trace(lines=[shown]))


def local_hour(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return sections.whole("situation", wording.local_hour(request.now, request.zone), budget)


def recent_turns(request: PromptRequest, found: Found, budget: Budget) -> Part:
    latest = recent.with_one_reply(recent.since_repeated_reply(found.latest))
    fitting = recent.window(latest, found.corrections, min(budget.room(0.2), budget.left // 2))
    return sections.as_turns(recent.held(fitting, found.window_start), request, budget)


def excerpts(request: PromptRequest, found: Found, budget: Budget) -> Part:
    """What the user stated comes without the model's own words beside it, which it would copy."""
    alone = {each.message.id for each in found.excerpts.hits if _stands_alone(each.message)}
    neighbours = {id_: each for id_, each in found.excerpts.evidence.neighbours.items() if id_ not in alone}
    plain = replace(found.excerpts, evidence=replace(found.excerpts.evidence, neighbours=neighbours))
    return sections.excerpts(request, replace(found, excerpts=plain), budget)


def _stands_alone(message: Message) -> bool:
    is_typed = (message.role, message.origin) == ("user", "typed")
    return is_typed and len(message.text) > _LONGEST_BARE_ANSWER and "?" not in message.text


SECTIONS = Layout(
    system=[
        (sections.identity, Priority.FIXED),
        (sections.project, Priority.FIXED),
        (examples, Priority.FIXED),
        (sections.pinned_lessons, Priority.MEMORY),
        (sections.core_claims, Priority.MEMORY),
        (sections.state, Priority.FIXED),
        (local_hour, Priority.FIXED),
        (recent_turns, Priority.RECENT),
    ],
    notes=[
        (sections.other_lessons, Priority.MEMORY),
        (sections.other_claims, Priority.MEMORY),
        (sections.due, Priority.MEMORY),
        (sections.documents, Priority.MEMORY),
        (sections.summaries, Priority.MEMORY),
        (excerpts, Priority.MEMORY),
        (sections.situation, Priority.FIXED),
    ],
    fence="<notes>\n{notes}\n</notes>",
)
