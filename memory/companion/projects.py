"""Projects: named pieces of work, each with pinned instructions and documents. Memory is shared by all."""

from dataclasses import dataclass
from datetime import datetime

from memory.database.connection import Db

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
_ACTIVE = f"{_PROJECTS} AND entered_at IS NOT NULL ORDER BY entered_at DESC LIMIT 1"


def room_for_pins(context_tokens: int) -> int:
    """In bytes: about a sixth of the prompt."""
    return context_tokens // 2


async def listed(db: Db, person_id: int) -> list[Project]:
    rows = await db.fetch(f"{_PROJECTS} ORDER BY id", person_id)
    return [Project(id=id_, name=name, pins=dict(pins)) for id_, name, pins in rows]


async def active(db: Db, person_id: int) -> Project | None:
    return (await for_turn(db, person_id))[0]


async def for_turn(db: Db, person_id: int) -> tuple[Project | None, bool]:
    """The active project, and whether the person has any documents."""
    [[id_, name, pins, has_documents]] = await db.fetch(
        f"""
        SELECT project.*, EXISTS (SELECT FROM documents WHERE person_id = $1)
        FROM (SELECT) always LEFT JOIN ({_ACTIVE}) project ON true
        """,
        person_id,
    )
    return Project(id=id_, name=name, pins=dict(pins)) if id_ else None, has_documents


async def create(db: Db, person_id: int, name: str) -> int:
    project_id: int = await db.fetchval(
        "INSERT INTO projects (person_id, name) VALUES ($1, $2) RETURNING id", person_id, name
    )
    return project_id


async def enter(db: Db, person_id: int, project_id: int | None, now: datetime) -> None:
    """With none, leave the active one."""
    await db.execute(
        "UPDATE projects SET entered_at = CASE WHEN id = $2 THEN $3::timestamptz END WHERE person_id = $1",
        *(person_id, project_id, now),
    )


async def delete(db: Db, person_id: int, project_id: int) -> None:
    await db.execute("DELETE FROM projects WHERE (person_id, id) = ($1, $2)", person_id, project_id)


async def pin(db: Db, person_id: int, project: Project, text: str) -> None:
    await db.execute(
        "INSERT INTO pins (person_id, project_id, text) VALUES ($1, $2, $3)", person_id, project.id, text
    )


async def unpin(db: Db, person_id: int, pin_id: int) -> None:
    await db.execute("DELETE FROM pins WHERE (person_id, id) = ($1, $2)", person_id, pin_id)
