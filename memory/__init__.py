"""Long-term memory for conversations, in four layers. Only the names in `__all__` are public."""

from memory.archive import Message
from memory.claims import Claim
from memory.errors import KenangError
from memory.facade import Memory
from memory.lifecycle.forgetting import Preview
from memory.models.chat import ChatModel, ChatTurn, Completion, ModelFailed, Tool, ToolCall
from memory.models.embedder import Embedder, EmbedderUnavailable
from memory.people import Person
from memory.recall import Hit

__all__ = [
    "ChatModel",
    "ChatTurn",
    "Claim",
    "Completion",
    "Embedder",
    "EmbedderUnavailable",
    "Hit",
    "KenangError",
    "Memory",
    "Message",
    "ModelFailed",
    "Person",
    "Preview",
    "Tool",
    "ToolCall",
]
