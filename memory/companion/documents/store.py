"""Storing documents and their passages."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from memory.archive import passages
from memory.database.connection import Connection, Db
from memory.database.query import Query
from memory.text import terms

MOST_CHARACTERS = 5_000_000  # in one project, all of which a turn searches
_LONGEST_ROW = 240
# A document with no pages of its own has one for every six passages.
PAGE = "coalesce(page, number / 6 + 1)"
COLUMNS = f"passages.id, name, number, {PAGE} AS page, text"


@dataclass(frozen=True, kw_only=True)
class Document:
    id: int
    project_id: int | None
    name: str


@dataclass(frozen=True, kw_only=True)
class DocumentPassage:
    id: int
    name: str  # of its document
    number: int
    page: int  # as in a PDF, or else counted in passages
    text: str


async def add(
    db: Connection,
    person_id: int,
    project_id: int | None,
    name: str,
    pages: Mapping[int | None, str],
    now: datetime,
) -> int | None:
    """Store a document, in place of any of that name in the project.

    Returns its id, or None if the project has no room for it.
    """
    in_project = "documents.person_id = $1 AND project_id IS NOT DISTINCT FROM $2"
    used = await db.fetchval(
        f"""
        SELECT sum(length(text)) FROM passages JOIN documents ON documents.id = document_id
        WHERE {in_project} AND name <> $3
        """,
        person_id,
        project_id,
        name,
    )
    if (used or 0) + sum(map(len, pages.values())) > MOST_CHARACTERS:
        return None
    await db.execute(f"DELETE FROM documents WHERE {in_project} AND name = $3", person_id, project_id, name)
    document_id = await db.fetchval(
        "INSERT INTO documents (person_id, project_id, name, at) VALUES ($1, $2, $3, $4) RETURNING id",
        person_id,
        project_id,
        name,
        now,
    )

    def rows() -> list[tuple[object, ...]]:
        parts = [(page, part) for page, text in pages.items() for part in _passages(text)]
        return [
            (person_id, document_id, number, page, part, terms.index(part).tsvector)
            for number, (page, part) in enumerate(parts)
        ]

    await db.executemany(
        """
        INSERT INTO passages (person_id, document_id, number, page, text, terms)
        VALUES ($1, $2, $3, $4, $5, $6::text::tsvector)
        """,
        await asyncio.to_thread(rows),
    )
    return int(document_id)


def _passages(text: str) -> Iterator[str]:
    """A short line stays whole, or a page could end at a full stop inside a table's row."""
    *parts, last = passages.of_text(text)
    carried = ""
    for part in parts:
        head, newline, tail = (carried + part).rpartition("\n")
        carried = tail if head.strip() and len(tail) <= _LONGEST_ROW else ""
        yield head + newline + tail.removesuffix(carried)
    yield carried + last


async def listed(db: Db, person_id: int) -> list[Document]:
    rows = await db.fetch(
        "SELECT id, project_id, name FROM documents WHERE person_id = $1 ORDER BY id", person_id
    )
    return [Document(**row) for row in rows]


async def remove(db: Db, person_id: int, document_id: int) -> str | None:
    """Delete a document, and return its name, or None if there was no such document."""
    name: str | None = await db.fetchval(
        "DELETE FROM documents WHERE (person_id, id) = ($1, $2) RETURNING name", person_id, document_id
    )
    return name


async def fetch(db: Db, person_id: int, ids: Sequence[int]) -> list[DocumentPassage]:
    rows = await db.fetch(
        f"""
        SELECT {COLUMNS} FROM passages JOIN documents ON documents.id = document_id
        WHERE passages.person_id = $1 AND passages.id = ANY($2) ORDER BY array_position($2, passages.id)
        """,
        person_id,
        ids,
    )
    return [DocumentPassage(**row) for row in rows]


def has_any_query(person_id: int) -> Query[bool]:
    return Query("SELECT true FROM documents WHERE person_id = $1 LIMIT 1", person_id, read=bool)
