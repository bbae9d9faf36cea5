"""The period that some words name, such as "last month" or "besok", in their writer's time zone.

Each language's file has a table of `phrases`. `days` says what each kind of phrase means, `occasions` knows
when the seasons and holidays are, and `reading` finds them in a text, alone or as the ends of a range.
"""

from memory.text.periods.reading import Period, find, leading, named

__all__ = ["Period", "find", "leading", "named"]
