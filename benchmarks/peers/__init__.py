"""Other ways to search a memory, measured beside Kenang."""

from benchmarks.peers.base import Answer

__all__ = ["Answer"]
