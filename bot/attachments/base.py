"""What a reader makes of a file."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Outcome:
    notice: str | None = None  # to tell the person
