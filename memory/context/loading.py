"""Every database read that a prompt needs.

There are two steps, because recall skips the recent window, and what fits in that depends on the first step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memory import archive, claims, lessons, state
from memory.archive import Message, media, summaries
from memory.archive.summaries import Summary
from memory.archive.threads import SILENCE
from memory.claims import Claim, corrections, roles
from memory.claims.corrections import Correction
from memory.companion import documents, projects
from memory.companion.documents import Extract
from memory.companion.projects import Project
from memory.context import excerpts
from memory.context.excerpts import Excerpts
from memory.context.request import PromptRequest
from memory.context.traces import window_start_query
from memory.database.connection import Pool
from memory.database.query import Query, known, together
from memory.lessons import Lesson
from memory.models.embedder import Embedder
from memory.recall import evidence
from memory.recall.evidence import Evidence
from memory.recall.question import Question, read
from memory.state import State

RECENT_MESSAGES = 40
_WORTH_CACHING = 10  # recent messages. Before there are so many, a fact joins the system message at once.
_TOKENS_PER_CLAIM = 80  # of the whole budget; more would not fit their share


@dataclass(frozen=True, kw_only=True)
class Found:
    """What the database holds for one prompt. Memories are listed best first."""

    # From `load_conversation`
    project: Project | None
    has_documents: bool
    latest: Sequence[Message]  # newest first
    pictures: tuple[bytes, ...]  # that came with the messages to answer
    corrections: Sequence[Correction]
    state: State
    window_start: int | None  # for a small model, the first of the recent messages in its last prompt

    question: Question

    # From `load_memories`
    lessons: Sequence[Lesson] = ()
    core_claims: Sequence[Claim] = ()  # from before the recent window, so that they change only when it moves
    claims: Sequence[Claim] = ()  # those that bear on the question, and the core ones from since
    due: Sequence[Claim] = ()  # since the last conversation, if this is a new one
    summaries: Sequence[Summary] = ()
    extracts: Sequence[Extract] = ()
    excerpts: Excerpts = field(default_factory=Excerpts)


async def load_conversation(pool: Pool, request: PromptRequest) -> Found:
    """Read what does not depend on the question, and the pictures that came with it."""
    person_id, is_archived = request.person.id, request.private is None
    # More may be arriving even now. What the app itself asks is in no archive, and has the id 0.
    newest = (max(each.id for each in request.asked) or None) if is_archived else None
    project, has_documents, archived, corrected, current_state, window_start = await together(
        pool,
        projects.active_query(person_id),
        documents.has_any_query(person_id),
        archive.latest_query(
            person_id, RECENT_MESSAGES, until=request.now, skip=_hidden(request), answering=newest
        ),
        corrections.latest_query(person_id),
        state.read_query(person_id, request.now),
        window_start_query(person_id) if request.profile.is_small and is_archived else known(None),
    )
    if not is_archived:  # what was said after going back on the record waits for its own turn
        archived = [each for each in archived if each.role != "user" or each.at <= request.asked[-1].at]
    off_record = [replace(each, id=0) for each in reversed(request.private or ())]
    latest = [*off_record, *archived][:RECENT_MESSAGES]
    pictures: tuple[bytes, ...] = ()
    if is_archived and request.profile.has_vision:
        pictures = await media.pictures(pool, person_id, request.asked)
    return Found(
        project=project,
        has_documents=has_documents,
        latest=latest,
        pictures=pictures,
        corrections=corrected,
        state=current_state,
        window_start=window_start,
        question=_question(request, latest),
    )


async def load_memories(
    pool: Pool, embedder: Embedder, request: PromptRequest, found: Found, window: Sequence[Message]
) -> Found:
    """Add to `found` what bears on the question, leaving out the recent window."""
    person_id, question = request.person.id, found.question
    recalled, keywords, about = Evidence(), [], ""
    if not question.is_small_talk:
        limit, skip = _most_hits(request, question), {*_hidden(request), *(each.id for each in window)}
        recalled = await evidence.find(
            pool, embedder, person_id, question, limit=limit, tokens=request.tokens, skip=skip
        )
        keywords, about = question.terms, f"{question.text} {question.context}"

    best = [each.message_id for each in recalled.matches[:12]]
    most = request.tokens // _TOKENS_PER_CLAIM * (3 if question.wants_portrait else 1)
    settled = window[0].at if window and (request.profile.is_small or len(window) >= _WORTH_CACHING) else None
    last, today = last_talk(request, found), request.now.astimezone(request.zone).date()
    messages, outdated, rules, related, core, fresh, due, told = await together(
        pool,
        *excerpts.queries(person_id, recalled),
        lessons.for_turn_query(person_id, keywords, best),
        claims.related_query(person_id, about, most, sources=best, also=keywords),
        claims.core_query(person_id, most, before=settled),
        claims.core_query(person_id, most, since=settled)
        if settled and not request.profile.is_small
        else known([]),
        claims.due_query(person_id, last.at.astimezone(request.zone).date(), today) if last else known([]),
        _summaries_query(person_id, question, last),
    )
    extracts = []
    if found.has_documents and (request.attached or not question.is_small_talk):
        project_id = found.project.id if found.project else None
        extracts = await documents.search(
            pool,
            embedder,
            person_id,
            project_id,
            question,
            now=request.now,
            tokens=request.tokens,
            attached=request.attached,
        )
    return replace(
        found,
        lessons=rules,
        core_claims=core,
        claims=claims.interleave(related, fresh, most),
        due=due,
        summaries=told,
        extracts=extracts,
        excerpts=Excerpts.of(question, recalled, messages, outdated),
    )


def _most_hits(request: PromptRequest, question: Question) -> int:
    """As many as could fit for a question that looks back, a dozen for any other, and a few for a remark."""
    if question.looks_back and not request.profile.is_small:
        return request.tokens // 20
    return max(min(request.tokens // 400, 12) if question.is_asking else request.tokens // 1600, 2)


def last_talk(request: PromptRequest, found: Found) -> Message | None:
    """The user's last message, if that was in an earlier conversation."""
    last = next((each for each in found.latest if each.role == "user"), None)
    return last if last and request.now - last.at > SILENCE else None


def _summaries_query(person_id: int, question: Question, last: Message | None) -> Query[list[Summary]]:
    """Any question gets those of the people whom it names, and a new conversation that of the last."""
    is_deep, also = question.looks_back or question.wants_portrait, [last.thread_id] if last else []
    if not is_deep and not question.is_asking:
        return summaries.fetch_query(person_id, also) if also else known([])
    names = [*(each.word for each in question.keywords), *roles.named_in(question.text)]
    keywords = [form for each in question.keywords for form in each.forms if is_deep]
    return summaries.relevant_query(
        person_id, question.period, keywords, names, portrait=question.wants_portrait, also=also
    )


def _hidden(request: PromptRequest) -> list[int]:
    """The archived messages that must appear neither as recent nor as recalled."""
    if request.private is not None:
        return list(request.unseen)
    return [*(message.id for message in request.asked), *request.unseen]


def _question(request: PromptRequest, latest: Sequence[Message]) -> Question:
    """Read what is asked, with the messages just before it, which a follow-up may lean on."""
    text = "\n".join(f"{message.quoted or ''} {message.text}" for message in request.asked)
    just_before = [message for message in reversed(latest) if request.now - message.at <= SILENCE]
    return read(text, request.now.astimezone(request.zone), just_before)
