"""Layer 2: typed facts, each with the words that it came from and the period in which it held.

`statements` stores what was said, and `rebuilding` works the claims and `entities` out from that by the rules
in `timeline`. `edits` and `entity_edits` make the owner's changes, and `queries`, `relevance` and
`lookup` read.
"""

from memory.claims.lookup import search
from memory.claims.queries import (
    Claim,
    about,
    count,
    count_by_type,
    current,
    ending_quotes,
    everything,
    fetch,
    from_messages,
    histories,
    history,
    learned_between,
    past,
    source_quotes,
    story_of,
    successor,
)
from memory.claims.relevance import core_query, due_query, interleave, outdated_query, related_query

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
    "from_messages",
    "histories",
    "history",
    "interleave",
    "learned_between",
    "outdated_query",
    "past",
    "related_query",
    "search",
    "source_quotes",
    "story_of",
    "successor",
]
