"""Counting what became of a model's proposals, so that one which learns nothing is noticed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, get_args

from memory.database.connection import Db
from memory.database.query import Query, known

Reason = Literal[
    "refused", "unreadable", "malformed", "quote", "number", "size", "secret", "endings", "overruled"
]
"""Why something was rejected.

refused     the model's server would not take the message
unreadable  the whole answer was not the JSON that was asked for
malformed   an item lacked something, or had something that it cannot have
quote       its quote is not in what the user wrote
number      it named a fact, an entity or a lesson that was not offered
size        a name, an attribute or the list of items was too long
secret      it held a password, a key or a card number
endings     the batch had ended as much as one may
overruled   the owner has already ruled on it
"""
Outcome = Literal["read", "kept"] | Reason  # messages that the model was given, and proposals

DAYS = 30
_NO_FAULT = ("secret", "overruled")  # of the model's


class Rejected(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True, kw_only=True)
class Tally:
    read: int
    kept: int
    rejected: dict[Reason, int]  # the commonest first

    @property
    def is_worrying(self) -> bool:
        """Whether the model has had a fair chance, and has learned nothing or failed more often than not."""
        failed = sum(count for reason, count in self.rejected.items() if reason not in _NO_FAULT)
        return (self.read >= 50 and not self.kept) or failed >= max(self.kept + 1, 5)


def record_query(person_id: int, counts: Mapping[Outcome, int], now: datetime) -> Query[None]:
    if not any(counts.values()):
        return known(None)
    return Query(
        """
        INSERT INTO outcomes (person_id, outcome, count, expires_at)
        SELECT id, outcome, count, $4 FROM people, unnest($2::text[], $3::integer[]) counted (outcome, count)
        WHERE id = $1 AND count > 0 FOR KEY SHARE OF people
        """,
        person_id,
        list(counts),
        list(counts.values()),
        now + timedelta(days=DAYS),
    )


async def tally(db: Db, person_id: int | None, now: datetime) -> Tally:
    """One person's, or everyone's, over the last `DAYS`."""
    rows = await db.fetch(
        """
        SELECT outcome, sum(count) FROM outcomes WHERE person_id = coalesce($1, person_id) AND expires_at > $2
        GROUP BY outcome ORDER BY outcome
        """,
        person_id,
        now,
    )
    counts = Counter({row[0]: row[1] for row in rows})
    rejected = {reason: count for reason, count in counts.most_common() if reason in get_args(Reason)}
    return Tally(read=counts["read"], kept=counts["kept"], rejected=rejected)
