"""The owner's changes to facts, entities and lessons, as chat, the page and the library all make them.

Each also strikes what repeats the old value, and the last can be undone.
"""

from memory.lifecycle.correcting.changes import (
    Changed,
    Refused,
    checked,
    correct,
    drop_lesson,
    merge,
    pin_lesson,
    rename,
    restore,
    retire,
    reword_lesson,
    split,
    undo,
)

__all__ = [
    "Changed",
    "Refused",
    "checked",
    "correct",
    "drop_lesson",
    "merge",
    "pin_lesson",
    "rename",
    "restore",
    "retire",
    "reword_lesson",
    "split",
    "undo",
]
