"""Keeping a question that was asked before, and the bot's answers to it, from crowding out the original."""

import numpy as np

from memory.recall import bm25, features
from memory.recall.bm25 import Array
from memory.recall.candidates import Candidates
from memory.recall.question import Question
from memory.recall.rarity import WeightedQuery

_SAME_MEANING = 0.85
_SAME_WORDS = 0.9


def demoted(question: Question, weighted: WeightedQuery, found: Candidates, scores: Array) -> Array:
    """The scores, with echoes moved behind everything else that matches."""
    is_alike = (bm25.coverage(weighted, found.counts) >= _SAME_WORDS) & (
        found.words <= 2 * len(question.text.split())
    )
    is_echo = found.is_users & (found.asks > 0.5) & (is_alike | (found.plain_cosine >= _SAME_MEANING))
    is_echo &= question.is_asking
    is_retelling = ~found.is_users & (features.answering(found, is_echo.astype(float)) > 0)
    originals = scores[~is_echo & ~is_retelling]
    if not is_echo.any() or not originals.size:
        return scores

    adjusted = np.where(is_echo | is_retelling, scores - np.ptp(scores) - 1, scores)
    if is_retelling.any():
        # The first answer may itself be the original: advice, say. It is kept, behind the best of the rest.
        first = np.flatnonzero(is_retelling)[found.at[is_retelling].argmin()]
        is_wanted = question.role == "assistant"
        adjusted[first] = scores[first] if is_wanted else min(scores[first], originals.max() - 1e-3)
    return adjusted
