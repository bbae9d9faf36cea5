"""The eight channels of state: how feelings push them, and how time relaxes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Feeling = Literal[
    "happy", "excited", "sad", "tired", "stressed", "relaxed", "curious", "bored", "playful",
    "annoyed with you", "grateful", "confiding",
]  # fmt: skip

Levels: TypeAlias = tuple[float, ...]
"""A value from 0 to 1 for each channel, in order."""

_NOTABLE = 0.12  # how far from its baseline a channel must be to be worth a sentence


@dataclass(frozen=True, kw_only=True)
class Channel:
    name: str
    half_life: timedelta
    baseline: float = 0.5
    step: float  # the share of the way to an extreme that one exchange can move it
    raised_by: tuple[Feeling, ...]
    lowered_by: tuple[Feeling, ...]

    def relaxed(self, level: float, elapsed: timedelta) -> float:
        """The level after decaying towards the baseline for this long."""
        remaining: float = 0.5 ** (max(elapsed, timedelta(0)) / self.half_life)
        return self.baseline + (level - self.baseline) * remaining

    def direction(self, feelings: set[str]) -> int:
        """1 if these feelings raise it, -1 if they lower it, and 0 if they do both or neither."""
        is_raised = not feelings.isdisjoint(self.raised_by)
        is_lowered = not feelings.isdisjoint(self.lowered_by)
        if is_raised == is_lowered:
            return 0
        return 1 if is_raised else -1

    def pushed(self, level: float, direction: int) -> float:
        """The level after one step towards 1 or towards 0."""
        if direction == 0:
            return level
        extreme = 1 if direction > 0 else 0
        return level + self.step * (extreme - level)

    def levels_at(self, times: NDArray[Any], directions: NDArray[Any], asked: NDArray[Any]) -> list[float]:
        """The level at each time that is asked, given the pushes. Times are in seconds, and in order."""
        half_life = self.half_life.total_seconds()
        times = np.concatenate([[-np.inf], times[directions != 0]])
        remaining = 0.5 ** (np.diff(times) / half_life)
        # Relaxing and pushing are both linear, so each step is one multiplication and one addition.
        scales = remaining * (1 - self.step)
        extremes = np.where(directions[directions != 0] > 0, 1.0, 0.0)
        shifts = self.baseline * (1 - remaining) * (1 - self.step) + self.step * extremes
        levels = [self.baseline]
        for scale, shift in zip(scales.tolist(), shifts.tolist(), strict=True):
            levels.append(scale * levels[-1] + shift)
        last = np.searchsorted(times, asked + 1e-6, side="right") - 1
        shares = 0.5 ** (np.maximum(asked - times[last], 0) / half_life)
        return list((self.baseline + (np.array(levels)[last] - self.baseline) * shares).tolist())


CHANNELS = (
    Channel(
        name="mood",
        half_life=timedelta(hours=12),
        step=0.4,
        raised_by=("happy", "excited", "grateful"),
        lowered_by=("sad",),
    ),
    Channel(
        name="energy",
        half_life=timedelta(hours=6),
        step=0.4,
        raised_by=("excited",),
        lowered_by=("tired",),
    ),
    Channel(
        name="stress",
        half_life=timedelta(days=2),
        baseline=0.2,
        step=0.3,
        raised_by=("stressed",),
        lowered_by=("relaxed",),
    ),
    Channel(
        name="curiosity",
        half_life=timedelta(days=3),
        step=0.15,
        raised_by=("curious", "excited"),
        lowered_by=("bored",),
    ),
    Channel(
        name="playfulness",
        half_life=timedelta(days=1),
        step=0.2,
        raised_by=("playful",),
        lowered_by=("sad", "stressed", "annoyed with you"),
    ),
    Channel(
        name="friction",
        half_life=timedelta(days=2),
        baseline=0.0,
        step=0.3,
        raised_by=("annoyed with you",),
        lowered_by=("grateful",),
    ),
    Channel(
        name="warmth",
        half_life=timedelta(days=30),
        baseline=0.3,
        step=0.04,
        raised_by=("grateful", "playful", "confiding"),
        lowered_by=("annoyed with you",),
    ),
    Channel(
        name="trust",
        half_life=timedelta(days=90),
        baseline=0.3,
        step=0.03,
        raised_by=("confiding", "grateful"),
        lowered_by=("annoyed with you",),
    ),
)

BASELINE: Levels = tuple(channel.baseline for channel in CHANNELS)


def relax(levels: Iterable[float], elapsed: timedelta) -> Levels:
    """Decay every level towards its baseline. Doing so twice equals doing so once for the total time."""
    return tuple(channel.relaxed(level, elapsed) for channel, level in zip(CHANNELS, levels, strict=True))


def push(levels: Levels, feelings: Iterable[str]) -> Levels:
    felt = set(feelings)
    return tuple(
        channel.pushed(level, channel.direction(felt))
        for channel, level in zip(CHANNELS, levels, strict=True)
    )


def notable(levels: Levels) -> list[str]:
    """The channels that stand out, furthest first, as "stress_high" or "mood_low"."""
    offsets = {
        channel.name: level - channel.baseline for channel, level in zip(CHANNELS, levels, strict=True)
    }
    standing_out = sorted(
        (name for name in offsets if abs(offsets[name]) >= _NOTABLE), key=lambda name: -abs(offsets[name])
    )
    return [f"{name}_{'high' if offsets[name] > 0 else 'low'}" for name in standing_out]
