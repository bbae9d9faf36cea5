"""Layer 2: typed facts, each with the words that it came from and the period in which it held.

`statements` writes them by the rules in `timeline`, `edits` makes the owner's changes, `queries` reads them.
"""

from memory.claims.queries import (
    Claim,
    about,
    count,
    count_by_type,
    current,
    everything,
    fetch,
    for_turn,
    histories,
    history,
    outdated,
    related_to,
    source_quotes,
)

__all__ = [
    "Claim",
    "about",
    "count",
    "count_by_type",
    "current",
    "everything",
    "fetch",
    "for_turn",
    "histories",
    "history",
    "outdated",
    "related_to",
    "source_quotes",
]
