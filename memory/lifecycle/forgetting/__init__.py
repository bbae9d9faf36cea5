"""Forgetting: finding what would go, erasing it, and keeping it from being imported again."""

from memory.lifecycle.forgetting.erasing import (
    DERIVED,
    SEARCHED,
    WORDLESS,
    forget,
    forget_everything,
    retract,
    scrub,
    take_out,
)

__all__ = ["DERIVED", "SEARCHED", "WORDLESS", "forget", "forget_everything", "retract", "scrub", "take_out"]
