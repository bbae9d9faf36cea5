"""The history format."""

import gzip
import json
import lzma
from datetime import UTC, datetime

import pytest

from bot.store import inbox
from memory import KenangError, people
from memory.learning.writeback import backlog

LINES = [
    {
        "id": "a1",
        "thread": "launch",
        "at": "2026-11-12T09:30:00+07:00",
        "role": "user",
        "text": "Kafé ☕ at 3",
    },
    {"at": "2026-11-12 09:31", "role": "assistant", "text": "ok", "platform": "telegram", "speaker": "Bot"},
    {"at": "2026-11-12 09:31", "role": "assistant", "text": "ok"},
    {"person": "Budi", "id": "a1", "at": "2026-11-13T00:00:00Z", "role": "user", "text": "mine"},
]
CLEAN = "\n".join(json.dumps(line, ensure_ascii=False) for line in LINES) + "\n"
STORED = [
    ("me", datetime(2026, 11, 12, 2, 30, tzinfo=UTC), "user", "Kafé ☕ at 3"),
    ("me", datetime(2026, 11, 12, 2, 31, tzinfo=UTC), "assistant", "ok"),
    ("me", datetime(2026, 11, 12, 2, 31, tzinfo=UTC), "assistant", "ok"),
    ("Budi", datetime(2026, 11, 13, tzinfo=UTC), "user", "mine"),
]


async def stored(db):
    rows = await db.fetch(
        "SELECT name, at, role, text FROM messages JOIN people ON people.id = person_id ORDER BY messages.id"
    )
    return list(map(tuple, rows))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        gzip.compress(CLEAN.encode(), mtime=0),
        lzma.compress(CLEAN.encode("utf-16")),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("utf-16-be"),
        CLEAN.replace("\n", "\n\ufeff").replace('"role": "user"', '"Role": " USER"').encode(),
    ],
    ids=["clean", "gzip", "xz of UTF-16", "Windows", "UTF-16 with no mark", "joined and retyped"],
)
async def test_a_file_reads_the_same_however_it_was_saved(load, db, data):
    report = await load(data)
    assert (report.added, report.skipped) == ({"me": 3, "Budi": 1}, {})
    assert await stored(db) == STORED
    assert await inbox.people_due(db) == await backlog.people_due(db) == []


async def test_importing_again_adds_only_what_is_new(load, db):
    await load(CLEAN)
    report = await load(CLEAN + json.dumps(LINES[2]))
    assert (report.added["me"], report.already_there) == (1, 4)
    assert await db.fetchval("SELECT count(*) FROM threads") == 3


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"at": "12/11/2026"}, '"at" is not a time'),
        ({"at": "0001-01-01T00:00:00"}, '"at" is not a time'),
        ({"at": None}, 'has no "at"'),
        ({"role": "system"}, '"role" is neither'),
        ({"text": ["x"]}, '"text" is not a string'),
        ({"text": "other words"}, '"id" already belongs'),
        ({"person": "a:b"}, '"person" is not a name'),
    ],
)
async def test_a_bad_line_is_named_and_the_rest_is_kept(load, db, change, reason):
    report = await load(CLEAN + json.dumps(LINES[0] | change))
    [(given, place)] = report.first_skipped.items()
    assert reason in given
    assert place == "line 5"
    assert await stored(db) == STORED


async def test_another_encoding_is_not_misread(load, db):
    report = await load(json.dumps(LINES[0] | {"text": "Kafé"}, ensure_ascii=False).encode("cp1252"))
    assert report.skipped == {"it is not UTF-8; save the file as UTF-8": 1}
    assert await people.everyone(db) == []


async def test_a_cut_archive_is_reported(load):
    with pytest.raises(KenangError, match="damaged or cut short"):
        await load(lzma.compress(CLEAN.encode())[:-30])
