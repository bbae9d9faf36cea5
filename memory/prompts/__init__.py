"""Everything that a model is told, as text files in this folder."""

from memory.prompts.escaping import inert, quoted
from memory.prompts.templates import table, text

__all__ = ["inert", "quoted", "table", "text"]
