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
from memory.context.sections import Part, Priority, Section
from memory.context.traces import Trace
from memory.models.chat import ChatTurn
from memory.text import languages

_PHRASES = prompts.table("context")
_LONGEST_BARE_ANSWER = 30  # characters, as in "Sage green, definitely"
_ROOM_FOR_EXAMPLES = 500  # they take a quarter of this, and with less would crowd out memory


def examples(request: PromptRequest, found: Found, budget: Budget) -> Part:
    """Made-up first turns in the user's language. It copies their manner, where it ignores a rule."""
    language = languages.detect(wording.asked(request.asked)) or request.person.language
    turns = [
        turn
        for said, answer in _PHRASES["examples"].get(language, ())
        for turn in (ChatTurn(role="user", text=said), ChatTurn(role="assistant", text=answer))
    ]
    if not turns or budget.left < _ROOM_FOR_EXAMPLES:
        return Part()
    for turn in turns:
        budget.spend(turn.text)
    return Part(budget.spend(_PHRASES["examples_note"]), turns)


def core_claims(request: PromptRequest, found: Found, budget: Budget) -> Part:
    """A claim waits until its words have left the recent window, so that learning changes nothing here."""
    said = [each.text for each in _window(request, found, request.tokens) if each.role == "user"]
    fitted = budget.fit(
        _PHRASES["claims"],
        [
            claim
            for claim in found.core_claims
            if not any(claim.quote and claim.quote in text for text in said)
        ],
        lambda claim: wording.claim(claim, request.zone, request.now, found.corrections, is_brief=True),
        share=0.25,
    )
    return Part(fitted.text, shown=Trace(claim_ids=[claim.id for claim in fitted.items]))


def local_hour(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return Part(budget.spend(wording.local_hour(request.now, request.zone)))


def recent_turns(request: PromptRequest, found: Found, budget: Budget) -> Part:
    return sections.as_turns(_window(request, found, budget.left * 2 // 3), budget)


def _window(request: PromptRequest, found: Found, room: int) -> list[Message]:
    latest = recent.with_one_reply(recent.since_repeated_reply(found.latest))
    return recent.held(
        recent.window(latest, found.corrections, min(request.tokens // 5, room)), found.window_start
    )


def excerpts(request: PromptRequest, found: Found, budget: Budget) -> Part:
    """What the user stated comes without the model's own words beside it, which it would copy."""
    plain = [
        replace(each, neighbour=None) if _stands_alone(each.hit.message) else each for each in found.excerpts
    ]
    return sections.excerpts(request, replace(found, excerpts=plain), budget)


def _stands_alone(message: Message) -> bool:
    is_typed = (message.role, message.origin) == ("user", "typed")
    return is_typed and len(message.text) > _LONGEST_BARE_ANSWER and "?" not in message.text


def _before_the_message(section: Section) -> Section:
    """Move a section from the system message to the start of the user's last turn."""

    def moved(request: PromptRequest, found: Found, budget: Budget) -> Part:
        part = section(request, found, budget)
        return replace(part, text="", turns=[ChatTurn(role="user", text=part.text)] if part.text else [])

    return moved


SECTIONS: list[tuple[Section, Priority]] = [
    (sections.identity, Priority.FIXED),
    (sections.project, Priority.FIXED),
    (examples, Priority.FIXED),
    (sections.lessons, Priority.MEMORY),
    (core_claims, Priority.FIXED),
    (sections.state, Priority.FIXED),
    (local_hour, Priority.FIXED),
    (recent_turns, Priority.RECENT),
    (_before_the_message(sections.claims), Priority.MEMORY),
    (_before_the_message(sections.documents), Priority.MEMORY),
    (_before_the_message(excerpts), Priority.MEMORY),
    (sections.last_turn, Priority.ASKED),
]
