"""Every database read that a prompt needs.

There are two steps, because recall skips the recent window, and what fits in that depends on the first step.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from memory import archive, claims, lessons, recall, state
from memory.archive import Message, Neighbours, media
from memory.archive.threads import SILENCE
from memory.claims import Claim, corrections
from memory.claims.corrections import Correction
from memory.companion import documents, projects
from memory.companion.documents import DocumentPassage
from memory.companion.projects import Project
from memory.context.request import PromptRequest
from memory.context.traces import Trace, window_start_query
from memory.database.connection import Db, Pool
from memory.database.query import known, together
from memory.lessons import Lesson
from memory.models.embedder import Embedder
from memory.recall import Hit
from memory.recall.question import Question, read
from memory.state import State

_RECENT_MESSAGES = 20
_TOKENS_PER_EXCERPT = 400  # of the whole budget
_MOST_EXCERPTS = 12
_TOKENS_PER_CLAIM = 80  # of the whole budget; more would not fit their share


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """A recalled message, and the turn that makes it readable: its question, or its answer."""

    hit: Hit
    neighbour: Message | None
    outdated: list[Claim]  # what the two state that no longer holds

    @property
    def messages(self) -> list[Message]:
        return [self.hit.message, self.neighbour] if self.neighbour else [self.hit.message]


@dataclass(frozen=True, kw_only=True)
class Found:
    """What the database holds for one prompt. Memories are listed best first."""

    # From `load_conversation`
    project: Project | None
    has_documents: bool
    latest: Sequence[Message]  # newest first
    pictures: tuple[bytes, ...]  # that came with the messages to answer
    core_claims: Sequence[Claim]
    corrections: Sequence[Correction]
    state: State
    window_start: int | None  # for a small model, the first of the recent messages in its last prompt

    # From `load_memories`
    keywords: Sequence[str] = ()  # what was searched for
    lessons: Sequence[Lesson] = ()
    claims: Sequence[Claim] = ()  # the core ones, and those that bear on the question
    passages: Sequence[DocumentPassage] = ()
    excerpts: Sequence[Excerpt] = ()


async def load_conversation(pool: Pool, request: PromptRequest) -> Found:
    """Read what does not depend on the question, and the pictures that came with it."""
    person_id, is_archived = request.person.id, request.private is None
    newest = max(each.id for each in request.asked) if is_archived else None  # more may be arriving even now
    project, has_documents, archived, core_claims, corrected, current_state, window_start = await together(
        pool,
        projects.active_query(person_id),
        documents.has_any_query(person_id),
        archive.latest_query(
            person_id, _RECENT_MESSAGES, until=request.now, skip=_hidden(request), answering=newest
        ),
        claims.core_query(person_id, request.tokens // _TOKENS_PER_CLAIM),
        corrections.latest_query(person_id),
        state.read_query(person_id, request.now),
        window_start_query(person_id) if request.profile.is_small and is_archived else known(None),
    )
    off_record = [replace(each, id=0) for each in reversed(request.private or ())]
    pictures: tuple[bytes, ...] = ()
    if is_archived and request.profile.has_vision:
        pictures = await media.pictures(pool, person_id, request.asked)
    return Found(
        project=project,
        has_documents=has_documents,
        latest=[*off_record, *archived][:_RECENT_MESSAGES],
        pictures=pictures,
        core_claims=core_claims,
        corrections=corrected,
        state=current_state,
        window_start=window_start,
    )


async def load_memories(
    pool: Pool, embedder: Embedder, request: PromptRequest, found: Found, so_far: Trace
) -> Found:
    """Add to `found` what bears on the question, leaving out what the prompt shows so far."""
    person_id, now = request.person.id, request.now
    limit = min(max(request.tokens // _TOKENS_PER_EXCERPT, 2), _MOST_EXCERPTS)
    shown = {*_hidden(request), *so_far.recent_ids}
    question = _question(request, found.latest)

    matches, keywords, about = [], [], ""
    if not question.is_small_talk:
        best = await recall.match(pool, embedder, person_id, question, limit=limit, skip=shown)
        matches = [each for each in best if each.is_relevant]
        keywords, about = list(question.terms), f"{question.text} {question.context}"

    ids, most_claims = [each.message_id for each in matches], request.tokens // _TOKENS_PER_CLAIM
    recalled, neighbours, outdated, rules, related_claims = await together(
        pool,
        archive.fetch_query(person_id, ids),
        archive.neighbours_query(person_id, ids),
        claims.outdated_query(person_id, ids),
        lessons.for_turn_query(person_id, keywords, ids),
        claims.related_query(person_id, about, most_claims, sources=ids),
    )

    passages = []
    if found.has_documents and not question.is_small_talk:
        project_id = found.project.id if found.project else None
        passages = await documents.search(
            pool, embedder, person_id, project_id, question, now=now, limit=limit
        )
    core = () if request.profile.is_small else found.core_claims  # it has a section for those
    chosen = claims.interleave(related_claims, core, most_claims)
    return replace(
        found,
        keywords=keywords,
        lessons=rules,
        claims=[claim for claim in chosen if claim.id not in so_far.claim_ids],
        passages=passages,
        excerpts=_excerpts(recall.hits(question, matches, recalled), neighbours, outdated, shown),
    )


async def load_excerpts(
    db: Db, person_id: int, recalled: Sequence[Hit], shown: Collection[int]
) -> list[Excerpt]:
    """Read what goes with some hits that were found apart from a prompt."""
    ids = [hit.message.id for hit in recalled]
    neighbours, outdated = await together(
        db, archive.neighbours_query(person_id, ids), claims.outdated_query(person_id, ids)
    )
    return _excerpts(recalled, neighbours, outdated, shown)


def _excerpts(
    recalled: Sequence[Hit],
    neighbours: Neighbours,
    outdated: Mapping[int, list[Claim]],
    shown: Collection[int],
) -> list[Excerpt]:
    """Pair each hit with a neighbour that is not shown elsewhere, and with its outdated claims."""
    taken = {*shown, *(hit.message.id for hit in recalled)}
    found = []
    for hit in recalled:
        message = hit.message
        previous = neighbours.before.get(message.id)
        is_answer = previous and (message.role == "assistant" or previous.text.rstrip().endswith("?"))
        neighbour = previous if is_answer else neighbours.after.get(message.id)
        if neighbour and neighbour.id in taken:
            neighbour = None
        # A reply repeats what it answers, even where that is not shown.
        stating = (message, neighbour, previous if message.role == "assistant" else None)
        stale = dict.fromkeys(claim for each in stating if each for claim in outdated.get(each.id, ()))
        found.append(Excerpt(hit=hit, neighbour=neighbour, outdated=list(stale)))
        if neighbour:
            taken.add(neighbour.id)
    return found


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
