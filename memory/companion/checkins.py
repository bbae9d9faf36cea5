"""Deciding whether and when the bot should write first. It is never to keep someone talking."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from memory import claims, state
from memory.archive import private
from memory.claims import Claim, entities
from memory.companion import occasions
from memory.companion.occasions import Occasion
from memory.database.connection import Db
from memory.state import channels
from memory.text import periods, terms

QUIET_FROM, QUIET_UNTIL = time(21), time(9)
_DAY = timedelta(days=1)
_RECENT_PLAN = timedelta(days=3)
_MID_CHAT = timedelta(hours=2)
_NOTICE_DAYS = 3  # before an occasion: time to buy something
_LONG_SILENCE = timedelta(days=7)
_SILENCE_AFTER_A_LOW = timedelta(days=2)


@dataclass(frozen=True, kw_only=True)
class Preferences:
    is_on: bool
    quiet_from: time
    quiet_until: time
    last_at: datetime | None  # of the last check-in

    def is_quiet(self, clock: time) -> bool:
        if self.quiet_from <= self.quiet_until:
            return self.quiet_from <= clock < self.quiet_until
        return not self.quiet_until <= clock < self.quiet_from


@dataclass(frozen=True, kw_only=True)
class CheckInReason:
    """With neither, it is a long silence."""

    occasions: Sequence[Occasion] = ()
    plan: Claim | None = None  # one that has just ended


async def preferences(db: Db, person_id: int) -> Preferences:
    [row] = await db.fetch(
        """
        SELECT wants_checkins IS TRUE AS is_on, coalesce(quiet_from, $2) AS quiet_from,
            coalesce(quiet_until, $3) AS quiet_until, checked_in_at AS last_at
        FROM people WHERE id = $1
        """,
        person_id,
        QUIET_FROM,
        QUIET_UNTIL,
    )
    return Preferences(**row)


async def save_preferences(db: Db, person_id: int, chosen: Preferences) -> None:
    await db.execute(
        """
        UPDATE people SET (wants_checkins, quiet_from, quiet_until, checked_in_at) = ($2, $3, $4, $5)
        WHERE id = $1
        """,
        person_id,
        chosen.is_on,
        chosen.quiet_from,
        chosen.quiet_until,
        chosen.last_at,
    )


async def people_opted_in(db: Db) -> list[int]:
    return [row[0] for row in await db.fetch("SELECT id FROM people WHERE wants_checkins")]


async def find_reason(db: Db, person_id: int, now: datetime) -> CheckInReason | None:
    """The reason to check in on a person now, if there is one. `now` is in their zone."""
    chosen = await preferences(db, person_id)
    wrote_at: datetime | None = await db.fetchval(
        """
        SELECT max(at) FROM messages
        WHERE person_id = $1 AND NOT is_aside AND role = 'user' AND origin <> 'imported'
        """,
        person_id,
    )
    if not chosen.is_on or chosen.is_quiet(now.time()) or not wrote_at or now - wrote_at < _MID_CHAT:
        return None
    if chosen.last_at and chosen.last_at.astimezone(now.tzinfo).date() >= now.date():
        return None
    is_irritated = "friction_high" in channels.notable((await state.read(db, person_id, now)).levels)
    if is_irritated or await private.open_talk(db, person_id):
        return None
    if due := await _occasions_to_mention(db, person_id, now):  # which cannot wait for an answer
        return CheckInReason(occasions=due)
    if chosen.last_at and (now - chosen.last_at < _DAY or wrote_at < chosen.last_at):
        return None
    if plan := await _recent_plan(db, person_id, now, chosen.last_at):
        return CheckInReason(plan=plan)
    [levels] = await state.course(db, person_id, [wrote_at])
    was_low = {"mood_low", "stress_high"}.intersection(channels.notable(levels))
    return CheckInReason() if now - wrote_at >= (_SILENCE_AFTER_A_LOW if was_low else _LONG_SILENCE) else None


async def _occasions_to_mention(db: Db, person_id: int, now: datetime) -> list[Occasion]:
    """Each is mentioned on its day and, unless it is their own birthday, a few days before."""
    return [
        each
        for each in await occasions.coming(db, person_id, now, _NOTICE_DAYS)
        if each.day == now.date()
        or (
            (each.day - now.date()).days == _NOTICE_DAYS
            and (each.fact.subject_key, each.fact.attribute) != (entities.USER, "birthday")
        )
    ]


async def _recent_plan(db: Db, person_id: int, now: datetime, asked_at: datetime | None) -> Claim | None:
    """A plan that has just ended, and that the person has not brought up since."""
    earliest = max(now - _RECENT_PLAN, asked_at or now - _RECENT_PLAN).astimezone(now.tzinfo).date()
    rows = await db.fetch(
        """
        SELECT id FROM claims
        WHERE person_id = $1 AND expires_at IS NOT NULL AND coalesce(ending, 'passed') = 'passed'
            AND last_day >= $2 AND last_day < $3 AND last_day - first_day < 7
        ORDER BY last_day DESC, rank, id
        """,
        person_id,
        earliest,
        now.date(),
    )
    for plan in await claims.fetch(db, person_id, [row["id"] for row in rows]):
        if not await _has_mentioned_since(db, person_id, plan, now):
            return plan
    return None


async def _has_mentioned_since(db: Db, person_id: int, plan: Claim, now: datetime) -> bool:
    """Whether the person has brought it up since the evening of its day."""
    assert plan.last_day
    about = set(terms.keywords(f"{plan.subject} {plan.value}")) - set(
        terms.keywords(f"user {_time_phrase(plan)}")
    )
    since = max(datetime.combine(plan.last_day, time(15), now.tzinfo), plan.said_at)
    return bool(
        about
        and await db.fetchval(
            """
            SELECT true FROM messages WHERE person_id = $1 AND at > $2 AND role = 'user'
                AND terms @@ $3::text::tsquery LIMIT 1
            """,
            person_id,
            since,
            terms.any_of(about),
        )
    )


def _time_phrase(plan: Claim) -> str:
    period = periods.named(plan.value.lower(), plan.said_at, is_ahead=True)
    return period.phrase if period else ""
