"""Write-back for a model whose profile says that it is small.

Such a model cannot tell what a sentence is for, and garbles what it retells, above all outside English. So a
classifier labels the user's sentences (`purposes`), the embedding model finds what they may end (`earlier`),
and the model picks out plain facts. The rest is kept in the user's own words.

`asking` makes its request, and `reading` turns its answer into the `Proposal` that any model makes.
"""

from memory.learning.writeback.small.asking import KNOWN_TOKENS, build

__all__ = ["KNOWN_TOKENS", "build"]
