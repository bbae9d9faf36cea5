"""The owner's changes to facts and entities, as chat, the page and the library all make them.

Each also strikes what repeats the old value, and the last can be undone.
"""

from memory.lifecycle.correcting.changes import (
    Changed,
    Refused,
    change_lesson,
    correct,
    merge,
    rename,
    restore,
    retire,
    split,
    undo,
)

__all__ = [
    "Changed",
    "Refused",
    "change_lesson",
    "correct",
    "merge",
    "rename",
    "restore",
    "retire",
    "split",
    "undo",
]
