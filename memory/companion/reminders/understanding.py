"""Having an able model read a request. It says what was said, and `planning` does the arithmetic."""

from datetime import datetime

from pydantic import ConfigDict

from memory import prompts
from memory.companion.reminders.store import LONGEST
from memory.companion.reminders.when import Part, Reading, UnclearTime, When
from memory.models import answers
from memory.models.chat import ChatTurn
from memory.text import one_line, storable

_PHRASES = prompts.table("reminders")


class _Answer(Part):
    model_config = ConfigDict(extra="ignore")

    reason: str = ""  # first, so that the model thinks before it answers
    question: str = ""
    when: When = When()
    text: str = ""
    is_routine: bool = False


SCHEMA = _Answer.model_json_schema()


def turns(request: str, now: datetime, *, about: str = "", changing: str = "") -> list[ChatTurn]:
    """`now` is in the person's zone.

    `about` is the task, if the request has only its time. `changing` is the reminder that it would change.
    """
    lines = [
        _PHRASES["now"].format(now=f"{now:%A %d %B %Y, %H:%M}", zone=now.tzinfo),
        *([_PHRASES["about"].format(about=prompts.quoted(about))] if about else []),
        *([_PHRASES["changing"].format(reminder=prompts.quoted(changing))] if changing else []),
        _PHRASES["request"].format(request=prompts.quoted(request)),
    ]
    return [
        ChatTurn(role="system", text=prompts.text("reminder")),
        ChatTurn(role="user", text="\n".join(lines)),
    ]


def parse(answer: str) -> Reading:
    """Raises UnclearTime with the model's question, or InvalidAnswer."""
    read = answers.parse(answer, _Answer)
    if question := one_line(storable(read.question), LONGEST):
        raise UnclearTime("asked", question)
    return Reading(when=read.when, text=one_line(storable(read.text), LONGEST), is_routine=read.is_routine)
