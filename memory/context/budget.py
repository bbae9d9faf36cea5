"""Keeping a prompt within its tokens."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from memory.text import count_tokens

_FRAMING = 4  # what a chat template or a blank line adds around a part

T = TypeVar("T")


@dataclass(frozen=True)
class Fitted(Generic[T]):
    text: str
    items: list[T]  # those that are in the text
    lines: Sequence[tuple[T, str]] = ()  # how each reads there, if it is a list


class Budget:
    def __init__(self, tokens: int) -> None:
        self.total = tokens
        self.left = tokens
        self.shown: set[Hashable] = set()  # what `fit` has listed

    def affords(self, text: str) -> bool:
        return count_tokens(text) + _FRAMING <= self.left

    def room(self, share: float) -> int:
        """A share of the whole, if that much is left. So what one section gets seldom depends on another."""
        return min(int(self.total * share), self.left)

    def spend(self, text: str) -> str:
        self.left -= count_tokens(text) + _FRAMING
        return text

    def fit(
        self,
        heading: str,
        items: Iterable[T],
        render: Callable[[T], str],
        *,
        share: float = 1.0,
        order: Callable[[T], Any] = lambda _: 0,
    ) -> Fitted[T]:
        """List the items, best first, that fit a `room` of this share. No text at all if none does.

        They are then put in `order`.
        """
        room = self.room(share) - count_tokens(f"{heading}\n") - _FRAMING
        kept: list[tuple[T, str]] = []
        for item in items:
            if (cost := count_tokens(f"{(line := render(item))}\n")) <= room:
                room -= cost
                kept.append((item, line))
                self.shown.add(item)
        lines = [line for _, line in sorted(kept, key=lambda pair: order(pair[0]))]
        text = self.spend("\n".join([heading, *lines]).rstrip()) if kept else ""
        return Fitted(text, [item for item, _ in kept], kept)
