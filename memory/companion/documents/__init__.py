"""Documents, kept and recalled by passage. They are outside the archive, so nothing is learned from them."""

from memory.companion.documents.store import (
    MOST_CHARACTERS,
    UNEMBEDDED,
    DocumentPassage,
    add,
    embed_missing,
    fetch,
    listed,
    remove,
    search,
)

__all__ = [
    "MOST_CHARACTERS",
    "UNEMBEDDED",
    "DocumentPassage",
    "add",
    "embed_missing",
    "fetch",
    "listed",
    "remove",
    "search",
]
