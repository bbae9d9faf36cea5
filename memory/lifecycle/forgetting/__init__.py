"""Forgetting: finding what would go, erasing it, and keeping it from being imported again."""

from memory.lifecycle.forgetting.erasing import (
    DERIVED,
    SEARCHED,
    WORDLESS,
    forget,
    forget_everything,
    remove_messages,
    retract,
    scrub,
)

__all__ = [
    "DERIVED",
    "SEARCHED",
    "WORDLESS",
    "forget",
    "forget_everything",
    "remove_messages",
    "retract",
    "scrub",
]
