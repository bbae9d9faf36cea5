"""What code adds under a reply, because it must not depend on the model."""

from bot.tools.desk import Desk
from memory import Completion
from memory.languages import cue
from memory.text import lowered

_READ = 4000  # characters
_HELP = ("findahelpline", "119")


def under(answer: Completion, desk: Desk) -> list[str]:
    say, reply = desk.say, lowered(answer.text)
    notes = [say("notice.cut_off")] * answer.is_cut_off
    if not desk.receipts() and cue("promises_reminder").search(reply):
        notes.append(say("remind.unchanged"))
    is_in_crisis = any(cue("crisis").search(lowered(message.text[:_READ])) for message in desk.asked)
    if is_in_crisis and not any(each in reply for each in _HELP):
        notes.append(say("notice.crisis"))
    return notes
