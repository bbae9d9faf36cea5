"""Reminders and routines.

A model (`understanding`) or else the phrase reader (`phrases`) makes a `when` of the person's words.
`planning` works that out into a `schedule`, which `store` keeps.
"""

from memory.companion.reminders.planning import NewReminder
from memory.companion.reminders.store import (
    LONGEST,
    MOST,
    MOST_ROUTINES,
    Reminder,
    add,
    cancel,
    change,
    end_snooze,
    follow_zone,
    get,
    just_sent,
    pending,
    people_due,
    snooze,
    take_due,
)

__all__ = [
    "LONGEST",
    "MOST",
    "MOST_ROUTINES",
    "NewReminder",
    "Reminder",
    "add",
    "cancel",
    "change",
    "end_snooze",
    "follow_zone",
    "get",
    "just_sent",
    "pending",
    "people_due",
    "snooze",
    "take_due",
]
