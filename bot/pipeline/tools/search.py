"""The tools that search the archive again, and read on in a document."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import Field

from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.function import Text
from memory import prompts
from memory.archive import Message
from memory.claims import corrections
from memory.companion import documents, projects
from memory.context import excerpts, extracts
from memory.context.budget import Budget
from memory.context.excerpts import Excerpts, Writer
from memory.context.traces import Trace
from memory.database.query import together
from memory.recall import evidence
from memory.recall.question import Question, read
from memory.text import off_loop, periods, terms
from memory.text.ids import parse_id
from memory.text.periods import Period

_PHRASES = prompts.table("tools")
_HITS = 12
_LEAST_TOKENS = 200
_LONGEST_DAY = 200  # characters


async def search_memory(
    context: ToolContext,
    words: Annotated[Text, Field(description="What to look for, with any time such as 'last Christmas'")],
    since: Annotated[Text, Field(description="First day, as YYYY-MM-DD")] = "",
    until: Annotated[Text, Field(description="Last day, as YYYY-MM-DD")] = "",
) -> str:
    """Search all past messages with the user, and their documents, when your notes fall short."""
    memory, person_id, question = context.memory, context.person.id, read(words, context.now)
    if context.tokens_left < _LEAST_TOKENS:
        return str(_PHRASES["spent"])
    try:
        period = _period(context, since, until)
    except ValueError:
        return str(_PHRASES["misused"])
    shown = [
        *context.shown.recalled_ids,
        *(message.id for message in context.asked if not context.is_private),
    ]
    question = replace(
        question, period=period or question.period, text=question.text or ".", looks_back=False
    )
    recalled = await evidence.find(
        memory.pool,
        memory.embedder,
        person_id,
        question,
        limit=4 * _HITS,
        tokens=4 * context.tokens_left,
        skip=shown,
    )
    messages, outdated, corrected = await together(
        memory.pool, *excerpts.queries(person_id, recalled), corrections.latest_query(person_id)
    )
    within = _within(messages, question.period)
    if not period:  # a time among the words may be one that the best message only tells of
        best = [each.message_id for each in recalled.matches[:1]]
        within = [*within, *(each for each in messages if each.id in best)] if within else messages
    found = Excerpts.of(question, recalled, within, outdated)
    writer = Writer(found=replace(found, hits=found.hits[:_HITS]), zone=context.zone, corrected=corrected)
    budget = Budget(context.tokens_left * 2 // 3)
    section = await off_loop(lambda: writer.fit(budget), (each.text for each in within))
    context.show(Trace(recalled_ids=section.items))
    in_documents = "" if period else await _in_documents(context, question)
    return "\n\n".join(filter(None, [section.text, in_documents])) or str(_PHRASES["nothing_found"])


def _within(messages: list[Message], period: Period | None) -> list[Message]:
    return [each for each in messages if not period or period.start <= each.at < period.end]


async def _in_documents(context: ToolContext, question: Question) -> str:
    memory, tokens = context.memory, context.tokens_left // 3
    project, has_documents = await together(
        memory.pool, projects.active_query(context.person.id), documents.has_any_query(context.person.id)
    )
    if not has_documents:
        return ""
    project_id = project.id if project else None
    found = await documents.search(
        memory.pool, memory.embedder, context.person.id, project_id, question, now=context.now, tokens=tokens
    )
    return _fitted(context, [each for each in found if each.passages], tokens)


def _fitted(context: ToolContext, found: list[documents.Extract], tokens: int) -> str:
    fitted = extracts.fit(found, Budget(tokens), 1, has_tools=True)
    context.show(Trace(passage_ids=fitted.items))
    return fitted.text


def _period(context: ToolContext, since: str, until: str) -> Period | None:
    """Raises ValueError for words that name no time."""

    def named(words: str, now: datetime) -> Period:
        text = words[: 10 if words[4:5] == "-" else _LONGEST_DAY].lower()  # a day may come with its time
        period = periods.named(text, now, is_ahead=False) or periods.leading(text, now)
        if not period or (words[4:5] == "-" and period.phrase != text):
            raise ValueError(words)
        return period

    if not since and not until:
        return None
    end = named(until, context.now).end if until else context.now + timedelta(days=1)
    start = datetime(1970, 1, 1, tzinfo=UTC)
    if since:  # a bare "November" is the one before the end
        first = named(since, context.now)
        start = (
            first if first.is_relative else named(since, min(end - timedelta(days=1), context.now))
        ).start
    return Period(start=start, end=end, phrase="", is_relative=True)


async def read_document(
    context: ToolContext,
    name: Annotated[Text, Field(description="The document's name")],
    page: Annotated[Text, Field(description="The page to start from")] = "1",
) -> str:
    """Read one of the user's documents, from a page on."""
    pool, person_id = context.memory.pool, context.person.id
    if context.tokens_left < _LEAST_TOKENS:
        return str(_PHRASES["spent"])
    project = await projects.active(pool, person_id)
    known = await documents.in_scope(pool, person_id, project.id if project else None)
    named = [each for each in known if each["name"] == name] or [
        each for each in known if terms.share_present(name, each["name"]) == 1
    ]
    if not named or not 1 <= (first := parse_id(page.strip()) or 1) <= named[-1]["pages"]:
        listed = ", ".join(f"{each['name']} ({each['pages']})" for each in known[-20:])
        return prompts.inert(_PHRASES["documents"].format(listed=listed or "none"))
    extract = await documents.read(pool, person_id, named[-1], first, context.tokens_left)
    return _fitted(context, [extract], context.tokens_left)
