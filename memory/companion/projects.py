"""Projects: named pieces of work, each with pinned instructions and documents. Memory is shared by all."""

from dataclasses import dataclass
from datetime import datetime

from asyncpg import Record

from memory.database.connection import Db
from memory.database.query import Query, Row

LONGEST_NAME = 60
MOST_PROJECTS = 100


@dataclass(frozen=True, kw_only=True)
class Project:
    id: int
    name: str
    pins: dict[int, str]  # by id, oldest first


_PROJECTS = """
    SELECT id, name, ARRAY(SELECT (id, text) FROM pins WHERE project_id = projects.id ORDER BY id) AS pins
    FROM projects WHERE person_id = $1
"""


def room_for_pins(context_tokens: int) -> int:
    """How many bytes a project's pins may take: about a sixth of the prompt."""
    return context_tokens // 2


async def listed(db: Db, person_id: int) -> list[Project]:
    rows = await db.fetch(f"{_PROJECTS} ORDER BY id", person_id)
    return [_project(row) for row in rows]


async def active(db: Db, person_id: int) -> Project | None:
    return await active_query(person_id).run(db)


def active_query(person_id: int) -> Query[Project | None]:
    return Query(
        f"{_PROJECTS} AND entered_at IS NOT NULL ORDER BY entered_at DESC LIMIT 1",
        person_id,
        read=lambda rows: _project(rows[0]) if rows else None,
    )


def _project(row: Row | Record) -> Project:
    return Project(id=row["id"], name=row["name"], pins=dict(row["pins"]))


async def create(db: Db, person_id: int, name: str) -> int:
    project_id: int = await db.fetchval(
        "INSERT INTO projects (person_id, name) VALUES ($1, $2) RETURNING id", person_id, name
    )
    return project_id


async def enter(db: Db, person_id: int, project_id: int | None, now: datetime) -> None:
    """Make a project the active one or, with none, leave the active one."""
    await db.execute(
        "UPDATE projects SET entered_at = CASE WHEN id = $2 THEN $3::timestamptz END WHERE person_id = $1",
        person_id,
        project_id,
        now,
    )


async def delete(db: Db, person_id: int, project_id: int) -> None:
    await db.execute("DELETE FROM projects WHERE (person_id, id) = ($1, $2)", person_id, project_id)


async def pin(db: Db, person_id: int, project: Project, text: str) -> None:
    await db.execute(
        "INSERT INTO pins (person_id, project_id, text) VALUES ($1, $2, $3)", person_id, project.id, text
    )


async def unpin(db: Db, person_id: int, pin_id: int) -> None:
    await db.execute("DELETE FROM pins WHERE (person_id, id) = ($1, $2)", person_id, pin_id)
