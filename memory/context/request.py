"""What a prompt is built for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from memory.archive import Message
from memory.models.profile import ModelProfile
from memory.people import Person


@dataclass(frozen=True, kw_only=True)
class PromptRequest:
    person: Person
    asked: Sequence[Message]  # the messages to answer
    now: datetime
    zone: ZoneInfo
    profile: ModelProfile  # of the model that will answer
    tokens: int  # this prompt's budget, which is less than the profile's after an overflow
    character: str | None = None  # the owner's, in place of the default persona
    unseen: Sequence[int] = ()  # messages that wait for a turn of their own
    situation: Sequence[str] = ()  # what the app knows of this moment, in sentences for the model
    attached: Sequence[int] = ()  # the documents that came with `asked`
    private: Sequence[Message] | None = None  # if `asked` is off the record, that talk so far
    with_memory: bool = True  # or else the prompt is just the persona and what is asked
