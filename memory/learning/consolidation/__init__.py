"""The nightly work: folding duplicates, retiring plans that are over, and writing summaries."""

from memory.learning.consolidation.nightly import consolidate, last_night, people_due

__all__ = ["consolidate", "last_night", "people_due"]
