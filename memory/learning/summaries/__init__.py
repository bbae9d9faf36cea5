"""Summarising threads, months and the people who matter, and again whenever their sources change."""

from memory.learning.summaries.catching_up import Done, allow_imported, catch_up, cost_of_imported

__all__ = ["Done", "allow_imported", "catch_up", "cost_of_imported"]
