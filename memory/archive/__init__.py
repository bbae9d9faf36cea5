"""Layer 1: every message as it was written, in threads, with its media. Private talk stays outside it."""

from memory.archive.messages import (
    TEXT_LIMIT,
    Message,
    NewMessage,
    Role,
    around,
    as_of,
    fetch,
    fetch_query,
    just_before,
    latest_query,
    platform_name,
    present_query,
    size,
)
from memory.archive.writing import add, append, edit, set_aside

__all__ = [
    "TEXT_LIMIT",
    "Message",
    "NewMessage",
    "Role",
    "add",
    "append",
    "around",
    "as_of",
    "edit",
    "fetch",
    "fetch_query",
    "just_before",
    "latest_query",
    "platform_name",
    "present_query",
    "set_aside",
    "size",
]
