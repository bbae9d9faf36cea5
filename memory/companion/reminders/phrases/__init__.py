"""Reading "every Tuesday 9am call mum" with no model. What it cannot wholly account for, it asks about.

`vocabulary` compiles each language's phrases, `finding` picks out those that say when, `leftovers` checks
what remains, and `meaning` puts the time together from `days`, `clocks` and `rules`.
"""

from memory.companion.reminders.phrases.meaning import read

__all__ = ["read"]
