import asyncpg
import pytest

from memory.database.connection import connect
from memory.database.query import Query, first, known, rows_as, together
from tests.support.trips import counting_trips


def numbers(start, end):
    sql = "SELECT n, NULL AS nothing FROM generate_series($1::integer, $2) n ORDER BY n DESC  -- a comment"
    return Query(sql, start, end, read=rows_as(dict))


def add_person(name):
    return Query("INSERT INTO people (name, name_key, is_owner) VALUES ($1, $1, false)", name)


async def test_queries_give_together_what_they_give_alone(db):
    queries = [numbers(1, 3), numbers(1, 0), known("so"), numbers(5, 400)]
    queries.append(Query("SELECT $1::text AS n", "costs $2", read=first("n")))
    results = await together(db, *queries)
    assert results == tuple([await query.run(db) for query in queries])
    assert results[:3] == ([{"n": n, "nothing": None} for n in (3, 2, 1)], [], "so")
    assert results[4] == "costs $2"
    assert await together(db, numbers(1, 0), Query("SELECT 1 AS n WHERE false", read=first("n"))) == (
        [],
        None,
    )


async def test_writes_happen_whether_or_not_there_are_rows_to_read(db):
    assert await together(db, add_person("a"), add_person("b")) == (None, None)
    assert await together(db, numbers(1, 0), add_person("c")) == ([], None)
    assert await db.fetchval("SELECT array_agg(name ORDER BY name) FROM people") == ["a", "b", "c"]


async def test_one_failure_undoes_every_write(db):
    with pytest.raises(asyncpg.DivisionByZeroError):
        await together(db, add_person("a"), Query("SELECT 1 / $1::integer AS n", 0, read=first("n")))
    assert not await db.fetch("SELECT FROM people")


async def test_a_select_that_postgres_would_skip_is_refused(db):
    with pytest.raises(ValueError, match="would skip"):
        await together(db, add_person("a"), Query("SELECT FROM people FOR UPDATE"))


async def test_they_take_one_trip_and_known_results_take_none(database_url):
    async with counting_trips(database_url) as counter:
        db = await connect(counter.url)
        await together(db, numbers(1, 3), add_person("a"))  # the first time, it is also prepared
        before = counter.trips
        await together(db, numbers(1, 3), add_person("b"))
        assert await together(db, known(1), known(2)) == (1, 2)
        assert counter.trips == before + 1
        await db.close()
