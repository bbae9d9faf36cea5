"""Write-back for a model whose profile says that it is small.

Such a model can tell what a sentence is for, but garbles what it retells, above all outside English.
So it labels the user's sentences and picks out plain facts, and the rest is kept in the user's own words.
Its word alone would end true facts and make rules of gossip, so each of those also takes a cue.

`asking` makes its request, and `reading` turns its answer into the `Proposal` that any model makes.
"""

from memory.learning.writeback.small.asking import KNOWN_TOKENS, build

__all__ = ["KNOWN_TOKENS", "build"]
