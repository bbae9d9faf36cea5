"""Finding the messages that bear on a question, without calling a chat model."""

from memory.recall.searching import Hit, alike, gather, hits, rank, search

__all__ = ["Hit", "alike", "gather", "hits", "rank", "search"]
