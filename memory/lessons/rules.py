"""What a lesson is."""

from dataclasses import dataclass
from datetime import datetime

PINNED_FROM = 3  # the importance at which a lesson is in every prompt
MOST_IMPORTANT = 5
LONGEST_RULE = 300


@dataclass(frozen=True, kw_only=True)
class Correction:
    mistake: str
    rule: str
    importance: int
    quote: str  # the user's exact words
    is_instruction: bool = True  # about behaviour or tone, rather than a fact
    topic: str = ""  # of two lessons on one topic that no model has seen together, the later stands


@dataclass(frozen=True, kw_only=True)
class Lesson(Correction):
    id: int
    pinned: bool
    is_edited: bool  # the owner has reworded it, so its quote may say otherwise
    learned_at: datetime  # when it was last taught
    platform: str | None
    message_id: int  # that last taught it
