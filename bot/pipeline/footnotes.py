"""What code adds under a reply, because it must not depend on the model."""

from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.plain_requests import requests
from memory import Completion
from memory.text import lowered
from memory.text.languages import cue

_MOST_SCANNED = 4000  # characters
_HELPLINES = ("findahelpline", "119")


def under(answer: Completion, context: ToolContext) -> list[str]:
    say, reply = context.say, lowered(answer.text)
    notes = []
    if answer.is_cut_off:
        notes.append(say("notice.cut_off"))
    if context.left_out:
        notes.append(say(f"notice.{context.left_out}"))
    is_promised = cue("promises_reminder").search(reply) and not context.is_routine
    expects_receipt = (
        context.refusal or requests(context) or requests(context, "changes_reminder") or is_promised
    )
    if expects_receipt and not context.receipts():
        notes.append(" ".join(filter(None, [context.refusal, say("remind.unchanged")])))
    if cue("promises_forgetting").search(reply):
        notes.append(say("forget.unchanged"))
    is_in_crisis = any(
        cue("crisis").search(lowered(message.text[:_MOST_SCANNED])) for message in context.asked
    )
    if is_in_crisis and not any(each in reply for each in _HELPLINES):
        notes.append(say("notice.crisis"))
    return notes
