"""Layer 4: how things stand between a person and the bot, in eight channels."""

from memory.state.readings import (
    TOPICS_SPAN,
    Reading,
    State,
    course,
    decay,
    felt,
    read,
    read_query,
    rebuild,
    record,
)

__all__ = [
    "TOPICS_SPAN",
    "Reading",
    "State",
    "course",
    "decay",
    "felt",
    "read",
    "read_query",
    "rebuild",
    "record",
]
