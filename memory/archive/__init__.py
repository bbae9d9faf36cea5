"""Layer 1: every message as it was written, in threads, with its media. Private talk stays outside it."""

from memory.archive.messages import (
    TEXT_LIMIT,
    Message,
    NewMessage,
    Role,
    append,
    around,
    edit,
    fetch,
    having,
    latest,
    neighbours,
    platform_name,
    set_aside,
    size,
)

__all__ = [
    "TEXT_LIMIT",
    "Message",
    "NewMessage",
    "Role",
    "append",
    "around",
    "edit",
    "fetch",
    "having",
    "latest",
    "neighbours",
    "platform_name",
    "set_aside",
    "size",
]
