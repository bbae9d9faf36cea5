"""Saying how learning has gone, for /status and `kenang doctor`."""

from bot.locales import Translator
from memory.learning.writeback import outcomes
from memory.learning.writeback.outcomes import Tally


def describe(say: Translator, tally: Tally) -> list[str]:
    """Nothing, if no model has been asked."""
    if not tally.read and not tally.rejected:
        return []
    rejected = sum(tally.rejected.values())
    lines = [say("status.learning", days=outcomes.DAYS, read=tally.read, kept=tally.kept, rejected=rejected)]
    reasons = [f"{say(f'status.reasons.{reason}')} ({count:,})" for reason, count in tally.rejected.items()]
    if reasons:
        lines.append(say("status.rejected", reasons=", ".join(reasons)))
    return lines
