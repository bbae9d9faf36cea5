"""Reminders. `reading` makes one from the person's words, and `schedule` says when it is next due."""

from memory.companion.reminders.store import (
    LONGEST,
    MOST,
    Reminder,
    add,
    cancel,
    follow_zone,
    pending,
    people_due,
    take_due,
)

__all__ = ["LONGEST", "MOST", "Reminder", "add", "cancel", "follow_zone", "pending", "people_due", "take_due"]
