"""Layer 3: what the bot got wrong, and the rule that it follows from then on."""

from memory.lessons.rules import LONGEST_RULE, MOST_IMPORTANT, PINNED_FROM, Correction, Lesson
from memory.lessons.store import (
    drop,
    fetch,
    for_turn_query,
    in_force,
    in_force_before_query,
    pin,
    record,
    remove_sources,
    reword,
    taught_by,
)

__all__ = [
    "LONGEST_RULE",
    "MOST_IMPORTANT",
    "PINNED_FROM",
    "Correction",
    "Lesson",
    "drop",
    "fetch",
    "for_turn_query",
    "in_force",
    "in_force_before_query",
    "pin",
    "record",
    "remove_sources",
    "reword",
    "taught_by",
]
