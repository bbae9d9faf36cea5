"""Forgetting: finding what would go, erasing it, and keeping it from being imported again."""

from memory.lifecycle.forgetting.erasing import forget, forget_everything, remove_messages, retract

__all__ = ["forget", "forget_everything", "remove_messages", "retract"]
