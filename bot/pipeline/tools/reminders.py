"""The tools that set, list and cancel reminders, and the same for a plain request that no tool took."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from pydantic import Field

from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.function import Text
from bot.services import reminding
from memory import prompts
from memory.archive import media
from memory.archive.traits import is_question
from memory.companion import reminders
from memory.text import clip, lowered, sentences
from memory.text.ids import parse_id
from memory.text.languages import cue

_LIST_TOKENS = 600
_SENTENCE_END = re.compile(r"\n|(?<=[!?]) |(?<=\w{4}\.) (?=[A-Z])")  # not after "Dr." or "p.m."
_WHEN = (
    "In the user's local time: "
    "'2030-01-31 07:00', 'in 20 minutes', 'every day 21:00' or 'every Tuesday 09:00'"
)


async def set_reminder(
    context: ToolContext,
    when: Annotated[Text, Field(description=_WHEN)],
    what: Annotated[Text, Field(description="In the user's language")],
) -> str:
    """Set a reminder that the user has asked for."""
    return await _set(context, when, what)


async def _set(context: ToolContext, when: str, what: str | None) -> str:
    """Hold a reminder for the commit, and return its receipt or why not. With no `what`, `when` has both."""
    with suppress(ValueError, OverflowError):  # with a day alone, the usual hour is better than midnight
        if ":" in when:
            at = datetime.fromisoformat(when)
            when = f"{at.astimezone(context.zone) if at.tzinfo else at:%Y-%m-%d %H:%M}"
    if context.is_private:
        return context.say("remember.private")
    try:
        reminder = await reminding.parse(
            context.memory.pool, context.person.id, when, context.now, context.say, about=what
        )
    except reminding.Refused as refusal:
        return str(refusal)
    if all((each.text, each.due_at) != (reminder.text, reminder.due_at) for each in context.to_set):
        context.to_set.append(reminder)
    return prompts.inert(context.receipt("remind.set", reminder))


async def list_reminders(context: ToolContext) -> str:
    """List the user's reminders, with their numbers."""
    pending = await reminders.pending(context.memory.pool, context.person.id)
    lines = [
        f"#{each.id} {reminding.describe(context.say, each, context.zone)}"
        for each in pending
        if each not in context.to_cancel
    ]
    lines += [context.receipt("remind.set", each) for each in context.to_set]
    return prompts.inert(clip("\n".join(lines), _LIST_TOKENS)) or str(prompts.table("tools")["no_reminders"])


async def cancel_reminder(
    context: ToolContext, number: Annotated[Text, Field(description="From list_reminders")]
) -> str:
    """Cancel a reminder, when the user asks for that."""
    for each in await reminders.pending(context.memory.pool, context.person.id):
        if each.id == parse_id(number.strip()) and each not in context.to_cancel:
            context.to_cancel.append(each)
            return prompts.inert(context.receipt("remind.cancelled", each))
    return context.say("remind.unknown")


def requests(context: ToolContext, cue_name: str = "remind_me") -> list[str]:
    """The user's own sentences that ask for a reminder."""
    own = [
        media.own_words(each)[: 4 * reminders.LONGEST] for each in context.asked if each.origin != "forwarded"
    ]
    return [each for text in own for each in _SENTENCE_END.split(text) if cue(cue_name).search(lowered(each))]


async def set_requested_reminders(context: ToolContext, reply: str) -> None:
    """Set what the user plainly asked for and no tool set. "Ingatkan aku besok jam 7" needs no model."""
    is_asking_when = any(
        is_question(each) and cue("asks_time").search(each) for each in sentences(lowered(reply))
    )
    if not (context.to_set or context.to_cancel or is_asking_when):
        for sentence in requests(context):
            result = await _set(context, sentence, None)
            context.refusal = None if context.to_set else result
