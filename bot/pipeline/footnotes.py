"""What code adds under a reply, because it must not depend on the model."""

from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.reminders import requests
from memory import Completion
from memory.text import lowered
from memory.text.languages import cue

_READ = 4000  # characters
_HELP = ("findahelpline", "119")


def under(answer: Completion, context: ToolContext) -> list[str]:
    say, reply = context.say, lowered(answer.text)
    notes = [say("notice.cut_off")] * answer.is_cut_off
    is_expected = (
        requests(context) or requests(context, "changes_reminder") or cue("promises_reminder").search(reply)
    )
    if is_expected and not context.receipts():
        notes.append(" ".join(filter(None, [context.refusal, say("remind.unchanged")])))
    if cue("promises_forgetting").search(reply):
        notes.append(say("forget.unchanged"))
    is_in_crisis = any(cue("crisis").search(lowered(message.text[:_READ])) for message in context.asked)
    if is_in_crisis and not any(each in reply for each in _HELP):
        notes.append(say("notice.crisis"))
    return notes
