"""Layer 2: typed facts, each with the words that it came from and the period in which it held.

`statements` stores what was said, and `rebuilding` works the claims and `entities` out from that by the rules
in `timeline`. `edits` and `entity_edits` make the owner's changes, and `queries` and `relevance` read.
"""

from memory.claims.queries import (
    Claim,
    about,
    count,
    count_by_type,
    current,
    ending_quotes,
    everything,
    fetch,
    histories,
    history,
    past,
    source_quotes,
)
from memory.claims.relevance import core_query, due_query, interleave, outdated_query, related_query, search

__all__ = [
    "Claim",
    "about",
    "core_query",
    "count",
    "count_by_type",
    "current",
    "due_query",
    "ending_quotes",
    "everything",
    "fetch",
    "histories",
    "history",
    "interleave",
    "outdated_query",
    "past",
    "related_query",
    "search",
    "source_quotes",
]
