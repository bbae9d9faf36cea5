"""Starting the preview of /forget from talk. Only /confirm erases anything."""

from typing import Annotated

from pydantic import Field

from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.function import Flag, Text
from bot.services import erasing, forget_question, questions
from bot.services.forget_question import Question
from bot.store import confirmations, inbox, outbox
from bot.store.inbox import InboxItem
from bot.store.outbox import Recipient
from memory import archive, prompts
from memory.archive import media
from memory.database.connection import Connection
from memory.lifecycle.forgetting import Selection, finding
from memory.lifecycle.forgetting.selection import LONGEST_PHRASE, key
from memory.text import lowered, one_line, terms
from memory.text.languages import cue

_AFTERTHOUGHT = 2  # words
_BARE_REQUEST = 10  # words
_WHAT = "The name or word in the user's own spelling, a day as YYYY-MM-DD, or empty for what they just said"


async def offer_to_forget(
    context: ToolContext,
    what: Annotated[Text, Field(description=_WHAT)] = "",
    is_added: Annotated[Flag, Field(description="As well as what awaits /confirm, not instead")] = False,
) -> str:
    """When the user asks you to forget or delete something, show them what would be erased."""
    context.to_forget.append(one_line(what)[:LONGEST_PHRASE])
    context.adds_to_preview |= is_added
    return str(prompts.table("tools")["offered"])


def is_bare(context: ToolContext) -> bool:
    """Whether the archive has the request, in a message that says no more."""
    return (
        not context.is_private and len(context.asked[-1].text.split(maxsplit=_BARE_REQUEST)) <= _BARE_REQUEST
    )


async def preview(context: ToolContext, chat: Recipient) -> tuple[Question | None, str] | None:
    """The question to ask under the reply, if the model has offered that or the user has plainly asked."""
    if not (wanted := context.to_forget or _plainly_asked(context)):
        return None
    memory, say, request_id = context.memory, context.say, context.asked[-1].id
    question = Question(await _selection(context, wanted))
    shown = await erasing.preview(memory, context.person.id, question.selection)
    is_found = any(each.key != key("message", request_id) for each in shown.items)

    earlier = await forget_question.open_in(memory.pool, chat, context.now)
    joined = earlier if isinstance(earlier, Question) and context.adds_to_preview else None
    if joined:
        question = Question(joined.selection.adding(question.selection.chosen.all), joined.numbered)
        shown = await erasing.preview(memory, context.person.id, question.selection)
    elif not (is_found or shown.offers or (shown.items and not is_bare(context))):
        return None, " ".join([say("forget.nothing"), *([say("forget.replaced")] if earlier else [])])

    takes_reply = request_id in shown.plan.messages  # whole or in part
    notices = {
        "forget.nothing_else": not is_found,
        "forget.replaced": earlier and not joined,
        "forget.reply_too": takes_reply,
    }
    opening = " ".join(say(name) for name, is_so in notices.items() if is_so)
    question = question.showing(shown)
    listed = forget_question.describe(say, shown, question, context.now, unstored=takes_reply)
    return question, f"{opening}\n\n{listed}".strip()


async def _selection(context: ToolContext, wanted: list[str]) -> Selection:
    chosen = [erasing.day_in(each, context.now) or key("words", each) for each in wanted if each]
    if not context.is_private and "" in wanted:
        chosen += [key("message", each) for each in await _pointed_at(context)]
    if is_bare(context):  # the request goes too, since it and its reply say what was forgotten
        chosen.append(key("message", context.asked[-1].id))
    return Selection.of(*chosen)


async def ask(
    db: Connection, context: ToolContext, request: InboxItem, question: Question | None, text: str
) -> None:
    if is_bare(context):  # as a command would be, so that another "forget that" does not mean it
        await archive.set_aside(db, request.person_id, inbox.message_ids([request]))
    choices = []
    if question:
        choices = [
            await questions.ask(db, request.sender, "forget", question.dumps(), context.now, context.say)
        ]
    else:  # or /confirm would erase what an earlier request meant
        await confirmations.take(db, request.sender, context.now)
    await outbox.add(db, request.sender, text, choices=choices)


def _plainly_asked(context: ToolContext) -> list[str]:
    """A last message that is only "forget that" or "lupain soal Sinta" needs no model."""
    last = context.asked[-1]
    text = one_line(media.own_words(last)[: 2 * LONGEST_PHRASE]).rstrip(".!? ")
    request = cue("forget_request").match(lowered(text))
    if not request or last.origin in ("forwarded", "scheduled"):
        return []
    rest, _, more = text[request.end() :].strip().partition(",")
    if len(more.split()) > _AFTERTHOUGHT:  # "forget that, I'll cook" only changes the subject
        return []
    rest = rest[: each.start()].strip() if (each := cue("after_request").search(lowered(rest))) else rest
    if cue("that").fullmatch(lowered(rest)):
        return [""]
    is_name = rest.istitle() and len(rest.split()) <= 2 and bool(terms.content_words(rest))
    return [rest] if is_name or cue("forget_subject").fullmatch(lowered(rest)) else []


async def _pointed_at(context: ToolContext) -> list[int]:
    """The message that the request replies to, or else what the user said just before it."""
    pool, person_id, (*before, last) = context.memory.pool, context.person.id, context.asked
    if last.quoted and (quoted := await finding.quoted(pool, person_id, last.quoted)):
        return [quoted.id]
    return [each.id for each in before] or await finding.last_said(
        pool, person_id, until=last.at, skip=[last.id]
    )
