"""Long-term memory for conversations, in four layers. Only the names in `__all__` are public."""

from memory.archive import Message
from memory.claims import Claim
from memory.errors import KenangError
from memory.facade import Memory
from memory.lessons import Lesson
from memory.lifecycle.forgetting import Preview
from memory.models.chat import ChatModel, ChatTurn, Completion, ModelFailed, Tool, ToolCall
from memory.models.embedder import Embedder, EmbedderUnavailable
from memory.models.openai_model import OpenAIModel
from memory.people import Person
from memory.recall import Hit
from memory.state import State

__all__ = [
    "ChatModel",
    "ChatTurn",
    "Claim",
    "Completion",
    "Embedder",
    "EmbedderUnavailable",
    "Hit",
    "KenangError",
    "Lesson",
    "Memory",
    "Message",
    "ModelFailed",
    "OpenAIModel",
    "Person",
    "Preview",
    "State",
    "Tool",
    "ToolCall",
]
