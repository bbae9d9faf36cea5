"""Write-back: one model call turns finished exchanges into claims, lessons and state."""

from memory.learning.writeback.batch import catch_up

__all__ = ["catch_up"]
