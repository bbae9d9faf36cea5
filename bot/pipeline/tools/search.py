"""The tool that searches the archive again."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Annotated

from pydantic import Field

from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.function import Text
from memory import prompts, recall
from memory.claims import corrections
from memory.companion import documents, projects
from memory.context import loading, wording
from memory.context.budget import Budget
from memory.database.query import together
from memory.recall.question import Question, read
from memory.text.periods import Period

_HITS = 8
_EXCERPT_TOKENS = 200


async def search_memory(
    context: ToolContext,
    words: Annotated[Text, Field(description="What to look for, or empty for anything")],
    since: Annotated[Text, Field(description="First day, as YYYY-MM-DD")] = "",
    until: Annotated[Text, Field(description="Last day, as YYYY-MM-DD")] = "",
) -> str:
    """Search all past messages with the user, and their documents, when your notes fall short."""
    memory, phrases, question = context.memory, prompts.table("tools"), read(words, context.now)
    if context.tokens_left < _EXCERPT_TOKENS:
        return str(phrases["spent"])
    try:
        period = _period(context, since, until)
    except (ValueError, OverflowError):
        return str(phrases["misused"])
    shown = [*context.found, *(message.id for message in context.asked if not context.is_private)]
    question = replace(question, period=period or question.period, text=question.text or ".")
    hits = await recall.search(
        memory.pool, memory.embedder, context.person.id, question, limit=4 * _HITS, skip=shown
    )
    hits = [
        hit for hit in hits if hit.is_relevant and (not period or period.start <= hit.message.at < period.end)
    ]
    corrected = await corrections.latest_query(context.person.id).run(memory.pool)
    section = Budget(context.tokens_left * 2 // 3).fit(
        prompts.table("context")["excerpts"],
        await loading.load_excerpts(memory.pool, context.person.id, hits[:_HITS], shown),
        lambda passage: wording.excerpt(
            passage, context.zone, question.terms, corrected, tokens=_EXCERPT_TOKENS
        ),
        prompts.table("context")["excerpts_end"],
    )
    context.found += [message.id for passage in section.items for message in passage.messages]
    in_documents = "" if period else await _in_documents(context, question)
    return "\n\n".join(filter(None, [section.text, in_documents])) or str(phrases["nothing_found"])


async def _in_documents(context: ToolContext, question: Question) -> str:
    memory, phrases = context.memory, prompts.table("context")
    project, has_documents = await together(
        memory.pool, projects.active_query(context.person.id), documents.has_any_query(context.person.id)
    )
    if not has_documents:
        return ""
    found = await documents.search(
        memory.pool,
        memory.embedder,
        context.person.id,
        project.id if project else None,
        question,
        now=context.now,
        limit=_HITS,
    )
    render = partial(wording.passage, keywords=question.terms, tokens=_EXCERPT_TOKENS)
    return (
        Budget(context.tokens_left // 3)
        .fit(phrases["documents"], found, render, phrases["documents_end"])
        .text
    )


def _period(context: ToolContext, since: str, until: str) -> Period | None:
    if not since and not until:
        return None
    first = date.fromisoformat(since[:10]) if since else date(1970, 1, 1)
    last = date.fromisoformat(until[:10]) if until else context.now.date()
    start, end = (datetime.combine(day, time(), context.zone) for day in (first, last + timedelta(days=1)))
    return Period(start=start, end=end, phrase="", is_relative=True)
