"""Long-term memory for conversations, in four layers. Only the names in `__all__` are public."""

from memory.archive import Message
from memory.errors import KenangError
from memory.facade import Memory
from memory.models.chat import ChatModel, ChatTurn, Completion, Tool
from memory.models.embedder import Embedder
from memory.people import Person
from memory.recall import Hit

__all__ = [
    "ChatModel",
    "ChatTurn",
    "Completion",
    "Embedder",
    "Hit",
    "KenangError",
    "Memory",
    "Message",
    "Person",
    "Tool",
]
