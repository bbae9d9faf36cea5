"""Building the prompt for one turn."""

import asyncio
import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from zoneinfo import ZoneInfo

from memory import archive, claims, lessons, prompts, recall, state
from memory.archive import Message, media
from memory.archive.threads import SILENCE
from memory.companion import documents, projects
from memory.context import persona, wording
from memory.context.budget import Budget
from memory.context.traces import Trace
from memory.database.connection import Pool
from memory.models.chat import ChatTurn, alternating
from memory.models.embedder import Embedder
from memory.people import Person
from memory.recall.question import read
from memory.state import channels
from memory.text import abridge, clip

SMALLEST_BUDGET = 400

_RECENT_MESSAGES = 20
_TOKENS_PER_EXCERPT = 400  # a small budget means a small model, which loses its way among many excerpts
_MOST_EXCERPTS = 12
_LONGEST_STOCK_REPLY = 20  # characters, as in "Good night!"
_TOKENS_PER_CLAIM = 80  # of the whole budget; more would not fit their share


@dataclass(frozen=True, kw_only=True)
class Prompt:
    turns: list[ChatTurn]
    trace: Trace


async def build(
    pool: Pool,
    embedder: Embedder,
    person: Person,
    asked: Sequence[Message],
    *,
    now: datetime,
    zone: ZoneInfo,
    tokens: int,
    character: str | None = None,
    unseen: Sequence[int] = (),
    private: Sequence[Message] | None = None,
) -> Prompt:
    """The turns that ask a model to answer `asked`. Messages in `unseen` wait for a turn of their own.

    If `asked` is off the record, `private` is that talk so far.
    """
    budget, person_id = Budget(tokens), person.id
    identity = budget.spend(persona.text(person, tokens, character))
    project, has_documents = await projects.for_turn(pool, person_id)
    pinned = budget.spend(clip(wording.project(project), tokens // 4)) if project else ""
    local_time = budget.spend(wording.local_time(now, zone))
    last_turn = budget.spend(
        clip("\n\n".join(wording.turn(message).text for message in asked), budget.left // 2)
    )

    # Each section may take a share of what is left, so what one leaves goes to the next.
    hidden = [*(message.id for message in asked if private is None), *unseen]
    newest = max(each.id for each in asked) if private is None else None  # more may be arriving even now
    archived = await archive.latest(
        pool, person_id, _RECENT_MESSAGES, until=now, skip=hidden, answering=newest
    )
    off_record = [dataclasses.replace(each, id=0) for each in reversed(private or ())]
    latest = [*off_record, *archived][:_RECENT_MESSAGES]
    recent = _recent_window(_since_rut(latest) if tokens <= persona.SMALL_BUDGET else latest, budget)

    wanted = min(max(tokens // _TOKENS_PER_EXCERPT, 2), _MOST_EXCERPTS)
    shown = {*hidden, *(message.id for message in recent)}
    question = read(
        "\n".join(f"{message.quoted or ''} {message.text}" for message in asked),
        now.astimezone(zone),
        _just_before(latest, now),
    )
    hits = []
    if not question.is_small_talk:
        hits = await recall.search(pool, embedder, person_id, question, limit=wanted, skip=shown)
    recalled = [hit for hit in hits if hit.is_relevant]
    sources = [hit.message.id for hit in recalled]
    keywords = [] if question.is_small_talk else question.terms
    about = "" if question.is_small_talk else f"{question.text} {question.context}"

    rules, facts, feeling, passages = await asyncio.gather(
        lessons.for_turn(pool, person_id, keywords, sources),
        claims.for_turn(pool, person_id, about, tokens // _TOKENS_PER_CLAIM, sources=sources),
        state.read(pool, person_id, now),
        wording.passages(pool, person_id, recalled, shown),
    )

    filed = []
    if has_documents and not question.is_small_talk:
        project_id = project.id if project else None
        filed = await documents.search(pool, embedder, person_id, project_id, question, now=now, limit=wanted)
    pictures = await media.pictures(pool, person_id, asked) if private is None else ()

    excerpt_tokens = budget.left // 3
    phrases = prompts.table("context")
    taught = budget.section(phrases["lessons"], rules, wording.lesson, share=0.35)
    known = budget.section(phrases["claims"], facts, lambda fact: wording.claim(fact, zone, now), share=0.4)
    felt = budget.section(phrases["state"]["heading"], wording.state(feeling, zone), str, share=0.3)
    cited = budget.section(
        phrases["documents"],
        filed,
        lambda passage: wording.passage(passage, keywords, tokens=excerpt_tokens),
        phrases["documents_end"],
        share=0.7 if passages else 1.0,
    )
    quoted = budget.section(
        phrases["excerpts"],
        passages,
        lambda passage: wording.excerpt(passage, zone, keywords, facts, tokens=excerpt_tokens),
        phrases["excerpts_end"],
    )
    system = [identity, pinned, taught.text, known.text, felt.text, cited.text, quoted.text, local_time]
    return Prompt(
        turns=[
            ChatTurn(role="system", text="\n\n".join(filter(None, system))),
            *alternating([*wording.turns(recent), ChatTurn(role="user", text=last_turn, images=pictures)]),
        ],
        trace=Trace(
            lesson_ids=[lesson.id for lesson in taught.items],
            claim_ids=[claim.id for claim in known.items],
            channels=channels.notable(feeling.levels)[: len(felt.items)],
            recalled_ids=[message.id for passage in quoted.items for message in passage.messages],
            recent_ids=[message.id for message in recent],
            passage_ids=[passage.id for passage in cited.items],
        ),
    )


def bare(asked: Sequence[Message], tokens: int) -> Prompt:
    """The least that can be answered, for a model that will not take something in the memory."""
    last_turn = clip("\n\n".join(wording.turn(message).text for message in asked), tokens // 2)
    return Prompt(
        turns=[
            ChatTurn(role="system", text=persona.text(None, tokens)),
            ChatTurn(role="user", text=last_turn),
        ],
        trace=Trace(),
    )


def _just_before(latest: Sequence[Message], now: datetime) -> list[Message]:
    """What a follow-up can lean on, oldest first."""
    return [message for message in reversed(latest) if now - message.at <= SILENCE]


def _since_rut(latest: Sequence[Message]) -> list[Message]:
    """A small model that sees itself give one reply twice will give it for ever."""
    replies = Counter(each.text for each in latest if each.role == "assistant" and each.origin == "typed")
    return list(
        takewhile(lambda each: replies[each.text] < 2 or len(each.text) < _LONGEST_STOCK_REPLY, latest)
    )


def _recent_window(latest: Sequence[Message], budget: Budget) -> list[Message]:
    """As many of the last messages as fit, oldest first, beginning with the user's or an unasked one."""
    allowance = Budget(int(budget.left * 0.35))
    longest = allowance.left // 2
    window: list[Message] = []
    for message in latest:
        shorten = abridge if message.role == "assistant" else clip  # a model copies its own gaps
        shortened = dataclasses.replace(message, text=shorten(message.text, longest))
        if not shortened.text or not allowance.affords(wording.turn(shortened).text):
            break
        allowance.spend(wording.turn(shortened).text)
        window.insert(0, shortened)
    while window and window[0].role != "user" and window[0].origin != "scheduled":
        del window[0]
    for turn in wording.turns(window):
        budget.spend(turn.text)
    return window
