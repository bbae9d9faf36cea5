"""/why: the memories that the last reply was given."""

from bot.commands import entries
from bot.commands.base import Request
from memory import archive, claims, lessons
from memory.archive import summaries
from memory.companion import documents
from memory.context import traces, wording
from memory.context.trace_lines import Section
from memory.context.traces import Trace
from memory.text import one_line

_SNIPPET_CHARACTERS = 200
_MOST_RECALLED = 12  # the best; the memory page has them all


async def show(request: Request) -> str:
    say, pool, person_id = request.say, request.pool, request.person.id
    if request.item.is_private:
        return say("why.private")
    if (trace := await traces.latest(pool, person_id)) is None:
        return say("why.nothing")
    given = {
        "lessons": [
            _as_given(trace, "lessons", each.id, each.rule) or entries.lesson(request, each)
            for each in await lessons.fetch(pool, person_id, trace.lesson_ids)
        ],
        "claims": [
            _as_given(trace, "claims", each.id, each.wording) or entries.claim(request, each)
            for each in await claims.fetch(pool, person_id, trace.claim_ids)
        ],
        "state": [
            *(say(f"mood.{name}") for name in trace.channels),
            *(say(f"mood.{name}", topics=topics) for name, topics in wording.topics_in(trace.of("state"))),
        ],
        "passages": [
            f"{each.name}: {one_line(each.text, _SNIPPET_CHARACTERS)}"
            for each in await documents.fetch(pool, person_id, trace.passage_ids[:_MOST_RECALLED])
        ],
        "summaries": [
            f"{each.title}: {one_line(each.text, _SNIPPET_CHARACTERS)}"
            for each in await summaries.fetch_query(person_id, trace.thread_ids, trace.overview_ids).run(pool)
        ],
        "recalled": [
            entries.message(request, each, one_line(each.text, _SNIPPET_CHARACTERS))
            for each in await archive.fetch(pool, person_id, trace.recalled_ids[:_MOST_RECALLED])
        ],
    }
    sections = ["\n".join([say(f"why.{name}"), *lines]) for name, lines in given.items() if lines]
    if (more := len(trace.recalled_ids) - _MOST_RECALLED) > 0:
        sections.append(say("why.more", count=more))
    recent = say("why.recent", count=len(trace.recent_ids))
    return "\n\n".join([say("why.heading" if sections else "why.no_memories"), *sections, recent])


def _as_given(trace: Trace, section: Section, id_: int, words: str) -> str | None:
    """How a lesson or a fact read, if it has other words now."""
    changed = (each for each in trace.of(section) if each.source_id == id_ and not each.has(words))
    return next((f"#{id_} {each.words}" for each in changed), None)
