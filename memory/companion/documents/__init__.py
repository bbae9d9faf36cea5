"""Documents, kept and recalled by passage. They are outside the archive, so nothing is learned from them."""

from memory.companion.documents.embedding import UNEMBEDDED, embed_missing
from memory.companion.documents.searching import Extract, in_scope, read, search
from memory.companion.documents.store import (
    MOST_CHARACTERS,
    DocumentPassage,
    add,
    fetch,
    has_any_query,
    listed,
    remove,
)

__all__ = [
    "MOST_CHARACTERS",
    "UNEMBEDDED",
    "DocumentPassage",
    "Extract",
    "add",
    "embed_missing",
    "fetch",
    "has_any_query",
    "in_scope",
    "listed",
    "read",
    "remove",
    "search",
]
