"""What each reply was given, so that the person can ask why."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from memory.context import trace_lines
from memory.context.trace_lines import Line
from memory.database.connection import Db
from memory.database.query import Query, first


@dataclass(frozen=True, kw_only=True)
class Trace:
    lesson_ids: Sequence[int] = ()
    claim_ids: Sequence[int] = ()
    channels: Sequence[str] = ()  # those that stood out, as "stress_high"
    recalled_ids: Sequence[int] = ()
    recent_ids: Sequence[int] = ()
    asked_ids: Sequence[int] = ()
    passage_ids: Sequence[int] = ()
    thread_ids: Sequence[int] = ()  # whose summaries it was given
    overview_ids: Sequence[int] = ()
    lines: Sequence[Line] = ()
    erased_lines: int = 0  # since it was recorded

    def of(self, section: trace_lines.Section) -> list[Line]:
        return [each for each in self.lines if each.section == section]


_COLUMNS = [each.name for each in fields(Trace) if not each.name.endswith("lines")]


def joined(*traces: Trace) -> Trace:
    """All that they showed, in order, and each thing once."""
    shown: dict[str, Any] = {
        name: list(dict.fromkeys(item for each in traces for item in getattr(each, name)))
        for name in (*_COLUMNS, "lines")
    }
    return Trace(**shown)


def record_queries(person_id: int, reply_id: int, trace: Trace) -> tuple[Query[None], Query[None]]:
    lines = {each.key(person_id): each for each in trace.lines}
    values = ", ".join(f"${number}" for number in range(4, len(_COLUMNS) + 4))
    record = Query(
        f"""
        INSERT INTO traces (reply_id, person_id, line_keys, {", ".join(_COLUMNS)})
        VALUES ($1, $2, $3, {values})
        """,
        reply_id,
        person_id,
        list(lines),
        *(getattr(trace, name) for name in _COLUMNS),
    )
    return record, trace_lines.record_query(person_id, lines)


def window_start_query(person_id: int) -> Query[int | None]:
    """The message with which the recent window began, for the last reply."""
    return Query(
        "SELECT recent_ids[1] AS start FROM traces WHERE person_id = $1 ORDER BY reply_id DESC LIMIT 1",
        person_id,
        read=first("start"),
    )


async def of_reply(db: Db, person_id: int, reply_id: int) -> Trace | None:
    """A reply's trace, if it has one. It names nothing that has been forgotten."""
    row = await db.fetchrow(
        f"SELECT line_keys, {', '.join(_COLUMNS)} FROM traces WHERE (person_id, reply_id) = ($1, $2)",
        person_id,
        reply_id,
    )
    if not row:
        return None
    keys = (columns := dict(row)).pop("line_keys")
    lines = await trace_lines.fetch(db, person_id, keys)
    return Trace(**columns, lines=lines, erased_lines=len(keys) - len(lines))


async def latest(db: Db, person_id: int) -> Trace | None:
    """The trace of the last reply."""
    reply_id = await db.fetchval(
        """
        SELECT id FROM messages WHERE person_id = $1 AND role = 'assistant' AND origin = 'typed'
        ORDER BY at DESC, id DESC LIMIT 1
        """,
        person_id,
    )
    return await of_reply(db, person_id, reply_id)


async def replies(db: Db, person_id: int, limit: int, offset: int) -> list[int]:
    """The ids of the replies that have a trace, the latest first."""
    query = "SELECT reply_id FROM traces WHERE person_id = $1 ORDER BY reply_id DESC LIMIT $2 OFFSET $3"
    return [row[0] for row in await db.fetch(query, person_id, limit, offset)]
