"""Birthdays and anniversaries among the facts, and when each next comes round."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from memory import claims
from memory.claims import Claim, entities
from memory.database.connection import Db
from memory.text import one_line, periods


@dataclass(frozen=True)
class Occasion:
    fact: Claim
    day: date  # the next


async def coming(db: Db, person_id: int, now: datetime, days: int) -> list[Occasion]:
    """Those from today to so many days on, soonest first. None is of someone who has died, or is an ex."""
    rows = await db.fetch(
        """
        SELECT id FROM claims WHERE person_id = $1 AND coalesce(ending, 'passed') = 'passed'
            AND attribute ~ '(^| )(birthday|anniversary)( date)?$'
        """,
        person_id,
    )
    today, found = now.date(), {}
    for fact in await claims.fetch(db, person_id, [row["id"] for row in rows]):
        if known := _day_of(fact, now):
            yearly = (known + relativedelta(year=today.year + more) for more in (0, 1))
            day = min(each for each in yearly if each >= today)
            if day <= today + timedelta(days=days):
                found[fact.subject_key, day] = Occasion(fact, day)
    everyone = await entities.everyone(db, person_id) if found else []
    gone = {each.key for each in everyone if each.has_died or each.former_relation}
    return sorted(
        (each for each in found.values() if each.fact.subject_key not in gone), key=lambda each: each.day
    )


def _day_of(fact: Claim, now: datetime) -> date | None:
    if fact.first_day and fact.first_day == fact.last_day:
        return fact.first_day
    for words in (fact.value, fact.quote):
        period = periods.named(
            f"on {one_line(words).lower()}", fact.said_at.astimezone(now.tzinfo), is_ahead=True
        )
        if period and (period.end - period.start).days == 1:
            return period.start.date()
    return None
