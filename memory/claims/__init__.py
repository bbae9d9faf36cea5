"""Layer 2: typed facts, each with the words that it came from and the period in which it held.

`statements` writes them by the rules in `timeline`, `edits` makes the owner's changes, `queries` reads them.
"""

from memory.claims.queries import (
    Claim,
    about,
    bearing_on,
    count,
    count_by_type,
    current,
    everything,
    fetch,
    for_turn,
    histories,
    history,
    outdated,
    sayings,
)

__all__ = [
    "Claim",
    "about",
    "bearing_on",
    "count",
    "count_by_type",
    "current",
    "everything",
    "fetch",
    "for_turn",
    "histories",
    "history",
    "outdated",
    "sayings",
]
