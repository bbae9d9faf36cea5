"""Finding the messages that bear on a question, without calling a chat model."""

from memory.recall.searching import Hit, Match, gather, hits, match, rank, search

__all__ = ["Hit", "Match", "gather", "hits", "match", "rank", "search"]
