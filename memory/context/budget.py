"""Keeping a prompt within its tokens."""

from collections.abc import Iterable

from memory.text import count_tokens

_FRAMING = 4  # what a chat template or a blank line adds around a part


class Budget:
    def __init__(self, tokens: int) -> None:
        self.left = tokens

    def affords(self, text: str) -> bool:
        return count_tokens(text) + _FRAMING <= self.left

    def spend(self, text: str) -> str:
        self.left -= count_tokens(text) + _FRAMING
        return text

    def section(self, heading: str, entries: Iterable[str], ending: str = "", *, share: float = 1.0) -> str:
        """The entries, best first, that fit a share of what is left. Nothing at all if none does."""
        room = int(self.left * share) - count_tokens(f"{heading}\n{ending}") - _FRAMING
        kept = []
        for entry in entries:
            if (cost := count_tokens(f"{entry}\n")) <= room:
                room -= cost
                kept.append(entry)
        return self.spend("\n".join([heading, *kept, ending]).rstrip()) if kept else ""
