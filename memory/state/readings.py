"""Storing how each exchange felt, and working the state out from those readings."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from memory.database.connection import Connection, Db, Pool
from memory.database.query import Query, Row, together
from memory.state import channels
from memory.state.channels import Feeling, Levels

_EXCITING: tuple[Feeling, ...] = ("excited", "happy", "curious")
_DRAINING: tuple[Feeling, ...] = ("stressed", "sad", "tired", "bored")
_INTEREST_HALF_LIFE = timedelta(days=7)
TOPICS_SPAN = 4 * _INTEREST_HALF_LIFE
_NOTABLE_INTEREST = 0.4
_TOPICS = 3


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How one exchange felt."""

    message_id: int
    at: datetime
    feelings: Sequence[Feeling]
    topic: str | None
    casual: bool


@dataclass(frozen=True, kw_only=True)
class State:
    levels: Levels
    exciting: list[str]  # topics, strongest first
    draining: list[str]
    last_casual_at: datetime | None

    @property
    def channels(self) -> dict[str, float]:
        return {each.name: level for each, level in zip(channels.CHANNELS, self.levels, strict=True)}


@dataclass(frozen=True, kw_only=True)
class Felt:
    """How some period felt. Each is in order, the strongest first."""

    feelings: dict[Feeling, int]  # with how many exchanges had each
    exciting: list[str]  # topics
    draining: list[str]


async def read(db: Db, person_id: int, now: datetime) -> State:
    return await read_query(person_id, now).run(db)


def read_query(person_id: int, now: datetime) -> Query[State]:
    """A person's state as it is now."""
    return Query(
        """
        WITH interests AS (
            SELECT min(topic) AS topic, sum(
                ((feelings && $3)::integer - (feelings && $4)::integer)
                * 0.5 ^ (extract(epoch FROM $2::timestamptz - at) / extract(epoch FROM $5::interval))::float
            ) AS interest
            FROM readings WHERE person_id = $1 AND topic IS NOT NULL AND at BETWEEN $2 - $8::interval AND $2
            GROUP BY lower(topic)
        )
        SELECT levels, as_of,
            ARRAY(SELECT topic FROM interests WHERE interest >= $6 ORDER BY interest DESC LIMIT $7) exciting,
            ARRAY(SELECT topic FROM interests WHERE -interest >= $6 ORDER BY interest LIMIT $7) draining,
            (SELECT max(at) FROM readings WHERE person_id = $1 AND casual) AS last_casual_at
        FROM (SELECT) always LEFT JOIN state ON person_id = $1
        """,
        person_id,
        now,
        _EXCITING,
        _DRAINING,
        _INTEREST_HALF_LIFE,
        _NOTABLE_INTEREST,
        _TOPICS,
        TOPICS_SPAN,
        read=lambda rows: _state(rows[0], now),
    )


def _state(row: Row, now: datetime) -> State:
    return State(
        levels=channels.relax(row["levels"], now - row["as_of"]) if row["levels"] else channels.BASELINE,
        exciting=row["exciting"],
        draining=row["draining"],
        last_casual_at=row["last_casual_at"],
    )


async def felt(db: Db, person_id: int, since: datetime, before: datetime) -> Felt:
    within = "WHERE person_id = $1 AND at >= $2 AND at < $3"
    feelings = await db.fetch(
        f"SELECT unnest(feelings), count(*) FROM readings {within} GROUP BY 1 ORDER BY 2 DESC, 1",
        person_id,
        since,
        before,
    )
    topics = await db.fetch(
        f"""
        SELECT min(topic), sum((feelings && $4)::integer - (feelings && $5)::integer)
        FROM readings {within} AND topic IS NOT NULL GROUP BY lower(topic) ORDER BY 2 DESC, 1
        """,
        person_id,
        since,
        before,
        _EXCITING,
        _DRAINING,
    )
    return Felt(
        feelings={row[0]: row[1] for row in feelings},
        exciting=[topic for topic, interest in topics if interest > 0][: 2 * _TOPICS],
        draining=[topic for topic, interest in reversed(topics) if interest < 0][: 2 * _TOPICS],
    )


async def course(db: Db, person_id: int, moments: Sequence[datetime]) -> list[Levels]:
    """The levels at each of some moments, which are in order."""
    rows = await db.fetch(
        """
        SELECT date_part('epoch', at), array_to_string(feelings, ',') FROM readings
        WHERE person_id = $1 AND at <= $2 AND feelings <> '{}' ORDER BY at, message_id
        """,
        person_id,
        moments[-1],
    )
    kinds: dict[str, int] = {}  # each set of feelings is weighed once
    times = np.array([row[0] for row in rows])
    sets = np.array([kinds.setdefault(row[1], len(kinds)) for row in rows], dtype=int)
    asked = np.array([moment.timestamp() for moment in moments])
    curves = []
    for channel in channels.CHANNELS:
        directions = np.array([channel.direction(set(each.split(","))) for each in kinds], dtype=int)
        curves.append(channel.levels_at(times, directions[sets], asked))
    return list(zip(*curves, strict=True))


async def record(db: Connection, person_id: int, reading: Reading) -> None:
    """Store a reading, and move the state by it."""
    insert = Query(
        """
        INSERT INTO readings (person_id, message_id, at, feelings, topic, casual)
        VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING
        """,
        person_id,
        reading.message_id,
        reading.at,
        reading.feelings,
        reading.topic,
        reading.casual,
    )
    lock_state = Query(
        "SELECT levels, as_of FROM state WHERE person_id = $1 FOR UPDATE",
        person_id,
        read=lambda rows: rows[0] if rows else None,
    )
    _, stored = await together(db, insert, lock_state)
    if stored is None or reading.at < stored["as_of"]:
        await rebuild(db, person_id)  # a late reading takes its place in time
    else:
        relaxed = channels.relax(stored["levels"], reading.at - stored["as_of"])
        await _store(db, person_id, channels.push(relaxed, reading.feelings), reading.at)


async def rebuild(db: Connection, person_id: int) -> None:
    """Work the state out again from the readings."""
    await db.execute("DELETE FROM state WHERE person_id = $1", person_id)
    if as_of := await db.fetchval("SELECT max(at) FROM readings WHERE person_id = $1", person_id):
        [levels] = await course(db, person_id, [as_of])
        await _store(db, person_id, levels, as_of)


async def _store(db: Db, person_id: int, levels: Levels, as_of: datetime) -> None:
    await db.execute(
        """
        INSERT INTO state (person_id, levels, as_of) VALUES ($1, $2, $3)
        ON CONFLICT (person_id) DO UPDATE SET levels = $2, as_of = $3
        """,
        person_id,
        levels,
        as_of,
    )


async def decay(pool: Pool, now: datetime) -> None:
    """Bring everyone's stored levels up to now. Reading does the same, so a missed run changes nothing."""
    stale = await pool.fetch("SELECT person_id, levels, as_of FROM state WHERE as_of < $1", now)
    for person_id, levels, as_of in stale:
        await pool.execute(
            "UPDATE state SET levels = $4, as_of = $5 WHERE person_id = $1 AND levels = $2 AND as_of = $3",
            person_id,
            levels,
            as_of,
            channels.relax(levels, now - as_of),
            now,
        )
