"""Finding the messages that bear on a question, without calling a chat model."""

from memory.recall.searching import Hit, gather, rank, search

__all__ = ["Hit", "gather", "rank", "search"]
