"""What ranking knows of each candidate."""

from collections.abc import Sequence

import numpy as np

from memory.recall import bm25
from memory.recall.bm25 import Array
from memory.recall.candidates import REACH, Candidates
from memory.recall.question import Question
from memory.recall.rarity import WeightedQuery
from memory.text import terms
from memory.text.periods import Period

_WEEK = 7 * 24 * 3600
_ORDINARY_LENGTH = 60  # words
_NEXT_BUBBLE = 0.7  # how much of an answer's credit passes to the same speaker's next message
_USUAL_SPREAD = 0.05  # the least that cosines are taken to vary by, so that a tiny archive isn't blown up


def compute(question: Question, weighted: WeightedQuery, found: Candidates) -> dict[str, Array]:
    length = found.words / weighted.mean_length
    keywords = _over_best(bm25.score(weighted, found.counts, length))
    keywords = np.maximum(keywords, found.lead)
    meaning, whole_meaning = _standardised(found.best_cosine), _standardised(found.whole_cosine)

    window = range(-REACH, REACH + 1)
    nearby_counts = _shifted(found, found.counts, window)
    window_counts, lead_up_counts = nearby_counts.sum(axis=1), nearby_counts[:, REACH : REACH + 3].sum(axis=1)
    window_length = _shifted(found, length, window, missing=1.0).mean(axis=0)
    thread_counts = np.array([np.bincount(found.thread, row)[found.thread] for row in found.counts], float)
    [after_opening] = _shifted(found, found.opens_thread.astype(float), [1])

    # Shares of the whole question, where the others are of the best that any candidate does.
    weight = sum(word.weight for word in weighted.words)
    known = weight / (weight + weighted.missing or 1)
    coverage = known * bm25.coverage(weighted, found.counts)
    nearby_coverage = known * bm25.coverage(weighted, nearby_counts[:, REACH - 2 : REACH + 3].sum(axis=1))
    speaker, each = _is_wanted_speaker(question, weighted, found), np.ones(len(found.ids))

    features = {
        # The message itself.
        "keywords": keywords,
        "meaning": meaning,
        "whole_meaning": whole_meaning,
        # The conversation around it.
        "window_keywords": _over_best(bm25.score(weighted, window_counts, window_length)),
        "lead_up_keywords": bm25.coverage(weighted, lead_up_counts),
        "thread_keywords": bm25.coverage(weighted, thread_counts.reshape(found.counts.shape)),
        "nearby_meaning": np.max(_shifted(found, meaning, range(-2, 3), missing=-np.inf), axis=0),
        "answers_by_keywords": answering(found, keywords * (found.asks > 0)),
        "answers_by_meaning": answering(found, np.maximum(meaning, 0) * (found.asks > 0)),
        # Who, when and where.
        "speaker": speaker,
        "implied_speaker": speaker * (weighted.speaker is None),
        "time_and_place": time_and_place(question, weighted, found),
        # What kind of message it is.
        "kind_of_answer": found.tells_time * question.asks_time | found.tells_number * question.asks_number,
        "own_news": found.about_self & found.tells_time,
        "opens_thread": found.opens_thread + after_opening / 2,
        "asks": found.asks,
        "length": np.log1p(np.minimum(found.words, _ORDINARY_LENGTH)),
        "excess_length": np.log(np.maximum(found.words / _ORDINARY_LENGTH, 1)),
        # How far keywords explain the question: here, nearby, and at best.
        "coverage": coverage,
        "nearby_coverage": nearby_coverage,
        "best_coverage": each * coverage.max(),
        "best_nearby_coverage": each * nearby_coverage.max(),
        "question_rarity": each * np.log1p(weight),
    }
    return {name: np.asarray(values, dtype=float) for name, values in features.items()}


def _over_best(scores: Array) -> Array:
    return scores / (float(scores.max()) or 1.0)


def _standardised(cosines: Array) -> Array:
    """Scale cosines so that the weights suit any embedding model. A message with no vector is average."""
    known = cosines[~np.isnan(cosines)]
    if not known.size:
        return np.zeros_like(cosines)
    spread = max(float(known.std()), _USUAL_SPREAD / known.size**0.5)
    return np.where(np.isnan(cosines), 0.0, (cosines - known.mean()) / spread)


def _shifted(found: Candidates, values: Array, offsets: Sequence[int], missing: float = 0.0) -> Array:
    """For each offset, a row with the values of the message that far before each one."""
    count = len(found.ids)
    there = np.arange(count) - np.array(offsets)[:, None]
    is_known = (there >= 0) & (there < count) & (found.stretch.take(there, mode="clip") == found.stretch)
    return np.where(is_known, values.take(there, axis=-1, mode="clip"), missing)


def answering(found: Candidates, asked: Array) -> Array:
    """For each message, the best of `asked` in the other side's last turn. A turn can be several bubbles."""
    if not asked.any():
        return np.zeros(len(asked))
    begins_stretch = np.append(True, found.stretch[1:] != found.stretch[:-1])
    begins_turn = begins_stretch | np.append(True, found.is_users[1:] != found.is_users[:-1])
    turn = np.cumsum(begins_turn) - 1
    starts = np.flatnonzero(begins_turn)
    ends = np.append(starts[1:], len(asked)) - 1
    here = np.arange(len(asked))
    asked_in_turn = np.maximum.reduceat(asked * _NEXT_BUBBLE ** (ends[turn] - here), starts)
    asked_before = np.where(begins_stretch[starts], 0.0, np.append(0.0, asked_in_turn[:-1]))
    return np.asarray(asked_before[turn] * _NEXT_BUBBLE ** (here - starts[turn]))


def _is_wanted_speaker(question: Question, weighted: WeightedQuery, found: Candidates) -> Array:
    if weighted.speaker:
        return _named(found.speakers, weighted.speaker)
    return np.array(found.is_users == (question.role == "user") if question.role else found.is_users & False)


def time_and_place(question: Question, weighted: WeightedQuery, found: Candidates) -> Array:
    """1 in the named period and on the named platform, and less further off. 0 if neither is named."""
    fit = np.full(len(found.ids), float(bool(question.period or weighted.platform)))
    if question.period:
        fit *= _closeness(question.period, found.at)
    if weighted.platform:
        fit *= _named(found.platforms, weighted.platform)
    return fit


def _closeness(period: Period, at: Array) -> Array:
    # It fades more slowly afterwards, when people are still telling of it.
    early, late = period.start.timestamp() - at, at - period.end.timestamp()
    outside = np.maximum(3 * early, late)
    return np.where(outside < 0, 1.0, 0.7 * np.exp(-np.maximum(outside, 0) / _WEEK))


def _named(labels: Sequence[str | None], word: str) -> Array:
    is_match = {label: terms.words(label or "")[:1] == [word] for label in set(labels)}
    return np.array([is_match[label] for label in labels], dtype=float)
