"""Layer 4: how things stand between a person and the bot, in eight channels."""

from memory.state.readings import Reading, State, course, decay, read, read_query, rebuild, record

__all__ = ["Reading", "State", "course", "decay", "read", "read_query", "rebuild", "record"]
