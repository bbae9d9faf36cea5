"""Named queries that can share one round trip to Postgres.

A trip costs more than most of our statements do, so each step of a turn sends its queries together.
A function whose name ends in `_query` returns a `Query`, and does nothing until that is run.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, Generic, TypeAlias, TypeVar, cast, overload

from asyncpg import Record

from memory.database.connection import Db

T = TypeVar("T", covariant=True)
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
F = TypeVar("F")
G = TypeVar("G")
H = TypeVar("H")

Row: TypeAlias = Mapping[str, Any]
Rows: TypeAlias = Sequence[Row]

_PARAMETER = re.compile(r"\$(\d+)")
_WRITES = re.compile(r"\b(INSERT INTO|UPDATE \w+ SET|DELETE FROM)\b")


class Query(Generic[T]):
    """One statement, its arguments, and the function that turns its rows into a result.

    A statement with no such function only writes, and gives None.
    """

    @overload
    def __init__(self: "Query[None]", sql: str, *arguments: object) -> None: ...
    @overload
    def __init__(self, sql: str, *arguments: object, read: Callable[[Rows], T]) -> None: ...
    def __init__(self, sql: str, *arguments: object, read: Callable[[Rows], T] | None = None) -> None:
        self.sql = sql
        self.arguments = arguments
        self.read = read

    async def run(self, db: Db) -> T:
        """Run it in a trip of its own."""
        rows = await db.fetch(self.sql, *self.arguments) if self.sql else []
        return cast(T, self.read(cast(Rows, rows)) if self.read else None)


def known(result: A) -> Query[A]:
    """A query whose result needs no statement."""
    return Query("", read=lambda _: result)


def rows_as(kind: Callable[..., A]) -> Callable[[Rows], list[A]]:
    """Read every row into an object whose fields are the columns."""
    return lambda rows: [kind(**row) for row in rows]


def first(column: str) -> Callable[[Rows], Any]:
    """Read a column of the first row, or None if there are no rows."""
    return lambda rows: rows[0][column] if rows else None


@overload
async def together(db: Db, a: Query[A], b: Query[B], /) -> tuple[A, B]: ...
@overload
async def together(db: Db, a: Query[A], b: Query[B], c: Query[C], /) -> tuple[A, B, C]: ...
@overload
async def together(db: Db, a: Query[A], b: Query[B], c: Query[C], d: Query[D], /) -> tuple[A, B, C, D]: ...
@overload
async def together(
    db: Db, a: Query[A], b: Query[B], c: Query[C], d: Query[D], e: Query[E], /
) -> tuple[A, B, C, D, E]: ...
@overload
async def together(
    db: Db, a: Query[A], b: Query[B], c: Query[C], d: Query[D], e: Query[E], f: Query[F], /
) -> tuple[A, B, C, D, E, F]: ...
@overload
async def together(
    db: Db,
    a: Query[A],
    b: Query[B],
    c: Query[C],
    d: Query[D],
    e: Query[E],
    f: Query[F],
    g: Query[G],
    h: Query[H],
    /,
) -> tuple[A, B, C, D, E, F, G, H]: ...
@overload
async def together(db: Db, /, *queries: Query[A]) -> tuple[A, ...]: ...
async def together(db: Db, /, *queries: Query[Any]) -> tuple[Any, ...]:
    """Run queries as one statement, and return their results in order.

    They share one snapshot, so none sees what another writes, and no two may write the same row.
    Each becomes a WITH clause, so only its outermost statement may write.
    """
    sent = [query for query in queries if query.sql]
    rows: dict[Query[Any], Rows] = {}
    if sent:
        sql = _combined(tuple((query.sql, len(query.arguments), bool(query.read)) for query in sent))
        records = await db.fetch(sql, *(argument for query in sent for argument in query.arguments))
        rows = dict(zip([query for query in sent if query.read], _split(records), strict=False))
    return tuple(query.read(rows.get(query, [])) if query.read else None for query in queries)


@lru_cache(maxsize=256)
def _combined(statements: tuple[tuple[str, int, bool], ...]) -> str:
    """One statement whose rows have every query's columns, of which one query's are filled.

    A column named "#" stands before those of each query, and holds the row's place in its result.
    """
    clauses, results, offset = [], [], 0
    for number, (sql, argument_count, is_read) in enumerate(statements):
        clauses.append(f"q{number} AS ({_renumbered(sql, offset)}\n)")
        offset += argument_count
        if is_read:
            results.append(f'(SELECT row_number() OVER () AS "#", * FROM q{number}) r{number}')
        elif not _WRITES.search(sql):
            raise ValueError(f"Postgres would skip a SELECT whose rows are not read: {sql}")
    if not results:
        return f"WITH {', '.join(clauses)} SELECT"
    joined = "".join(f" FULL JOIN {result} ON false" for result in results[1:])
    return f"WITH {', '.join(clauses)} SELECT * FROM {results[0]}{joined}"


def _renumbered(sql: str, offset: int) -> str:
    return _PARAMETER.sub(lambda parameter: f"${int(parameter[1]) + offset}", sql)


def _split(records: Sequence[Record]) -> list[Rows]:
    """The rows of each query that `_combined` has joined, in their own order."""
    if not records:
        return []
    names = list(records[0].keys())
    starts = [column for column, name in enumerate(names) if name == "#"]
    results: list[Rows] = []
    for start, end in pairwise([*starts, len(names)]):
        own = {record[start]: record[start + 1 : end] for record in records if record[start]}
        columns = names[start + 1 : end]
        results.append([dict(zip(columns, own[place], strict=True)) for place in sorted(own)])
    return results
