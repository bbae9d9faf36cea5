"""What the rest of Kenang needs from a chat model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from memory.errors import KenangError

Draft = Callable[[str], None]
"""Is shown the reply so far, each time that it grows."""


@dataclass(frozen=True, kw_only=True)
class ChatTurn:
    role: Literal["system", "user", "assistant"]
    text: str


@dataclass(frozen=True, kw_only=True)
class Completion:
    text: str  # never empty
    model: str
    tokens_read: int
    tokens_written: int
    is_cut_off: bool = False


class ModelFailed(KenangError):
    """The model gave no usable reply. The same request may work later, or once a setting is fixed."""


class ModelRefused(ModelFailed):
    """The model will never take this request."""


class PromptTooLong(ModelRefused):
    pass


class ModelFaltered(ModelFailed):
    """The server took the request and failed at it. The request itself may be the cause."""


class OutOfCredit(ModelFailed):
    pass


class ChatModel(Protocol):
    async def reply(self, turns: Sequence[ChatTurn], *, draft: Draft | None = None) -> Completion:
        """An answer for someone who is waiting."""

    async def extract(self, turns: Sequence[ChatTurn], schema: Mapping[str, object]) -> Completion:
        """Background work. The answer ought to be JSON of this schema, and must be checked."""


def alternating(turns: Iterable[ChatTurn]) -> list[ChatTurn]:
    """The turns as the strictest chat templates want them: the user first, then strictly by turns."""
    merged: list[ChatTurn] = []
    for turn in turns:
        if merged and merged[-1].role == turn.role:
            merged[-1] = ChatTurn(role=turn.role, text=f"{merged[-1].text}\n\n{turn.text}")
        elif merged or turn.role == "user":
            merged.append(turn)
    return merged
