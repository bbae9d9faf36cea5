"""Every table is filled, and each operation is judged by what it leaves in the database or the file.

A table is expected to be moved, exported, erased and backed up. The exceptions are written here, and are
not read from the registry, so that a wrong policy fails.
"""

import json
import pkgutil
import zipfile
from datetime import timedelta

import asyncpg
import pytest

from bot.services import erasing, importing
from bot.store.tables import TABLES
from memory import people, state
from memory.database import backups, migrate, open_database, restoring
from memory.database.connection import transaction
from memory.database.tables import PersonTable
from memory.database.tables.policies import (
    ByCode,
    ByTrigger,
    Cascade,
    Copy,
    Delete,
    DeleteMatching,
    JsonLines,
    Move,
)
from memory.lifecycle import expiry, exports, forgetting
from memory.lifecycle.forgetting import Selection, tombstones
from memory.lifecycle.importers import Options, import_path
from memory.lifecycle.merge import merge
from tests.support import filler
from tests.support.filler import EXPIRY, HARMLESS, NOW, SHARED, TRANSIENT

SARIS_WORD, BUDIS_WORD = "zorro", "wombat"

COUNTS = {"archive_sizes", "term_counts"}
GRANTS = {"link_codes", "web_keys", "confirmations", "uploads", "unread_files", "buttons", "import_jobs"}
NOT_MOVED = {"last_changes", "overviews", "people", "leases", "state", "claims", "entities", *COUNTS, *GRANTS}
NOT_EXPORTED = {
    "trace_lines",
    "last_changes",
    "overviews",
    "outcomes",
    "leases",
    "vectors",
    "private_talks",
    "private_messages",
    "accounts",
    "inbox",
    "outbox",
    *GRANTS,
}
NOT_BACKED_UP = {"leases", "private_messages", "outbox", "rations", "troubles", *GRANTS}
OUTLIVE_FORGETTING = {
    "people", "leases", "archive_sizes", "tombstones", "token_use", "private_talks",
    "accounts", "link_codes", "web_keys",
}  # fmt: skip
# Columns of text or bytes that hold an id, a hash, one of our own labels, or what a person is known by.
WORDLESS = {
    "trace_lines.section",
    "threads.chat",
    "platform", "address", "incoming_id", "digest", "role", "origin", "type", "effect", "ending",
    "people.name", "people.name_key", "people.timezone", "people.language", "leases.work",
    "media.extension", "tombstones.of_text", "tombstones.of_import_key",
    "unlearned.lane", "token_use.purpose", "token_use.model", "readings.feelings", "traces.channels",
    "reminders.repeat", "accounts.sender", "accounts.name", "accounts.last_incoming_id",
    "confirmations.action", "inbox.file_kind", "inbox.file_reference", "outbox.key", "outbox.answers",
    "uploads.dates", "subject_key", "entities.key", "entities.kind", "outcomes.outcome", "overviews.key",
    "people.voice", "people.fixed_language", "confirmations.key", "buttons.key", "buttons.outbox_key",
    "reminders.zone",
}  # fmt: skip


@pytest.fixture
async def filled(db):
    async with transaction(db) as connection:
        await filler.fill_shared(connection)
        return (
            await filler.fill_person(connection, "Sari", SARIS_WORD),
            await filler.fill_person(connection, "Budi", BUDIS_WORD),
        )


async def snapshot(db):
    """Read every row of every table but Alembic's and PgQueuer's."""
    tables = await db.fetch(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^(alembic|pgqueuer)'"
    )
    return {
        table: [json.loads(row[0]) for row in await db.fetch(f"SELECT to_jsonb(t) FROM {table} t ORDER BY 1")]
        for [table] in tables
    }


def rows_of(person, tables):
    """Pick a person's rows, from the tables that have any."""
    theirs = {
        table: [row for row in rows if row.get("id" if table == "people" else "person_id") == person.id]
        for table, rows in tables.items()
    }
    return {table: rows for table, rows in theirs.items() if rows}


def columns_with(word, tables):
    return {
        f"{table}.{column}"
        for table, rows in tables.items()
        for row in rows
        for column, value in row.items()
        if word in str(value).lower() or word.encode().hex() in str(value)
    }


def without(rows, is_ignored):
    return sorted(json.dumps({key: row[key] for key in row if not is_ignored(key)}) for row in rows)


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


async def assert_derived_rows_are_true(db):
    """Check the counts against the messages, and the states against the readings."""
    for stored, recounted in (
        (
            "SELECT person_id, messages, words FROM archive_sizes WHERE messages > 0",
            "SELECT person_id, count(*), sum(words) FROM messages GROUP BY 1",
        ),
        (
            "SELECT person_id, term, messages FROM term_counts",
            "SELECT person_id, term, count(*) FROM messages, unnest(tsvector_to_array(terms)) term "
            "GROUP BY 1, 2",
        ),
    ):
        assert set(map(tuple, await db.fetch(stored))) == set(map(tuple, await db.fetch(recounted)))
    states = (await snapshot(db))["state"]
    async with transaction(db) as connection:
        for person in await people.everyone(connection):
            await state.rebuild(connection, person.id)
    assert (await snapshot(db))["state"] == states


def assert_work_is_stopped(rows):
    assert [lease["token"] for lease in rows["leases"]] == [2]


async def test_every_table_is_declared_and_filled(db, filled):
    tables = await snapshot(db)
    assert sorted(table.name for table in TABLES.all) == sorted(tables)
    assert [table for table, rows in tables.items() if not rows] == [], "add a row to the filler"
    referring = await db.fetch(
        "SELECT conrelid::regclass::text FROM pg_constraint WHERE confrelid = 'people'::regclass"
    )
    personal = {"people", *(row[0] for row in referring)}
    assert {table.name for table in TABLES.personal} == personal
    for person in filled:
        assert set(rows_of(person, tables)) == personal


async def test_every_column_that_can_hold_words_is_filled_with_them(db, filled):
    tables = await snapshot(db)
    columns = await db.fetch(
        """
        SELECT table_name, column_name FROM information_schema.columns
        WHERE table_name = ANY($1) AND udt_name ~ '^_?(text|varchar|bytea|tsvector|jsonb?)$'
        """,
        list(rows_of(filled[0], tables)),
    )
    wordy = {f"{table}.{column}" for table, column in columns if column not in WORDLESS} - WORDLESS
    assert columns_with(SARIS_WORD, tables) == columns_with(BUDIS_WORD, tables) == wordy


async def test_the_cascades_triggers_and_functions_that_policies_name_exist(db):
    cascades = await db.fetch(
        "SELECT conrelid::regclass::text, confrelid::regclass::text FROM pg_constraint "
        "WHERE confdeltype = 'c'"
    )
    triggers = await db.fetch("SELECT prosrc, proname FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid")
    for table in TABLES.personal:
        for policy in (table.merge, table.export, *table.forget_words, table.forget_everything, table.backup):
            match policy:
                case Cascade(parent):
                    assert (table.name, parent) in map(tuple, cascades)
                case ByTrigger(function):
                    assert any(table.name in source for source, name in triggers if name == function)
                case ByCode(function):
                    assert callable(pkgutil.resolve_name(f"memory.{function}"))


async def test_a_merge_loses_nothing_of_either_memory(db, filled):
    sari, budi = filled
    await people.set_persona(db, sari.id, name=None, manner="dry")
    before = await snapshot(db)
    async with transaction(db) as connection:
        await merge(connection, TABLES, budi.id, sari.id)
    after = await snapshot(db)

    assert rows_of(budi, after) == {}
    merged = rows_of(sari, after)
    assert set(merged) == set(rows_of(sari, before)) - GRANTS - {"last_changes", "overviews"}
    changing = {"person_id", "import_key", "claim_id", "subject_key"}.__contains__
    for table in before.keys() - NOT_MOVED:
        assert without(after[table], changing) == without(before[table], changing), table
    # Claims keep their ids, which traces hold; and what both had said is now one claim.
    assert {row["id"] for row in merged["claims"]} <= {row["id"] for row in before["claims"]}
    assert {row["value"] for row in merged["claims"]} == {row["value"] for row in before["claims"]}
    assert len([row for row in merged["claims"] if {row["subject"], row["attribute"]} == {HARMLESS}]) == 1
    [person] = after["people"]
    assert (person["companion_name"], person["manner"]) == (f"{BUDIS_WORD} {SHARED}", "dry")
    assert_work_is_stopped(merged)
    await assert_derived_rows_are_true(db)


async def test_a_merge_that_adds_no_history_leaves_the_targets_codes_and_keys(db, filled):
    sari, newcomer = filled[0], await people.find_or_create(db, "Newcomer")
    before = await snapshot(db)
    async with transaction(db) as connection:
        await merge(connection, TABLES, newcomer.id, sari.id, adds_history=False)
    after = await snapshot(db)
    assert [after[table] for table in GRANTS] == [before[table] for table in GRANTS]


async def test_an_export_has_one_whole_memory_and_imports_as_it_was(memory, db, filled, tmp_path):
    sari, _ = filled
    path = tmp_path / "sari.zip"
    await exports.write(db, TABLES, sari, path, now=NOW, zone=memory.default_zone)
    assert [word for word in (BUDIS_WORD, TRANSIENT) if word in str(contents(path))] == []

    await import_path(db, path, await importing.options_for(db, "Copy", memory.default_zone))
    tables = await snapshot(db)
    original, copy = rows_of(sari, tables), rows_of(await memory.person("Copy"), tables)
    assert set(copy) == set(original) - NOT_EXPORTED
    for table in copy:

        def is_made_anew(column, table=table):
            own = ("people.name", "people.name_key", "claims.terms", "unembedded.due_at", "unlearned.due_at")
            return (
                column == "id" or column.endswith(("_id", "_ids", "line_keys")) or f"{table}.{column}" in own
            )

        assert without(copy[table], is_made_anew) == without(original[table], is_made_anew), table


@pytest.mark.parametrize("word", [SARIS_WORD, SHARED])
async def test_forgotten_words_are_nowhere_and_the_rest_is_spared(db, filled, word):
    sari, budi = filled
    before = await snapshot(db)
    async with transaction(db) as connection:
        plan = await erasing.erase(connection, sari.id, Selection.of(f"words:{word}"))
    after = await snapshot(db)

    left = rows_of(sari, after)
    assert columns_with(SARIS_WORD, after) == columns_with(SHARED, left) == set()
    assert columns_with("paraphrased", left) == set()
    assert rows_of(budi, after) == rows_of(budi, before)
    assert set(left) == set(rows_of(sari, before)) - {"uploads", "unread_files", "last_changes"}
    assert columns_with(HARMLESS, left) == columns_with(HARMLESS, rows_of(sari, before))
    assert (len(plan.messages), len(left["messages"]), len(left["threads"])) == (1, 10, 5)
    assert [row["recalled_ids"] for row in left["traces"]] == [[]] * 10
    assert sorted(row.table for row in plan.rows) == [
        "documents", "earlier_texts", "messages", "passages", "people", "people", "pins", "private_messages",
        "projects", "reminders",
    ]  # fmt: skip
    assert await tombstones.marked(db, sari.id, [f"{SARIS_WORD} {SHARED}"])
    assert_work_is_stopped(left)
    await assert_derived_rows_are_true(db)


async def test_a_message_whose_id_had_the_words_is_not_imported_twice(memory, db, me, load, tmp_path):
    line = {"id": f"{SARIS_WORD}-1", "at": NOW.isoformat(), "role": "user", "text": HARMLESS}
    await load(line)
    await exports.write(db, TABLES, me, tmp_path / "me.zip", now=NOW, zone=memory.default_zone)
    async with transaction(db) as connection:
        await erasing.erase(connection, me.id, Selection.of(f"words:{SARIS_WORD}"))
    for again in (line, (tmp_path / "me.zip").read_bytes()):
        assert (await load(again)).already_there == 1
    assert columns_with(SARIS_WORD, await snapshot(db)) == set()


async def test_forgetting_everything_leaves_the_person_and_no_words(db, filled):
    sari, budi = filled
    before = await snapshot(db)
    async with transaction(db) as connection:
        await erasing.erase_everything(connection, sari.id)
    after = await snapshot(db)

    had, left = rows_of(sari, before), rows_of(sari, after)
    assert set(left) == OUTLIVE_FORGETTING
    assert columns_with(SARIS_WORD, after) == columns_with(HARMLESS, left) == set()
    assert rows_of(budi, after) == rows_of(budi, before)
    assert {row["at"] for row in had["messages"]} <= {row["at"] for row in left["tombstones"]}
    texts = {HARMLESS, f"{SARIS_WORD} {SHARED}", f"like {SARIS_WORD} {SHARED}"}
    assert await tombstones.marked(db, sari.id, texts) == texts
    assert_work_is_stopped(left)
    await assert_derived_rows_are_true(db)


async def test_removing_a_person_leaves_no_row_of_theirs(db, filled):
    sari, budi = filled
    before = await snapshot(db)
    await people.remove(db, sari.id)
    after = await snapshot(db)
    assert rows_of(sari, after) == {}
    assert columns_with(SARIS_WORD, after) == columns_with("sari", after) == set()
    assert rows_of(budi, after) == rows_of(budi, before)


async def test_rows_expire_when_their_time_is_up(db, filled):
    before = await snapshot(db)
    await expiry.delete_expired(db, TABLES, EXPIRY)
    assert await snapshot(db) == before
    await expiry.delete_expired(db, TABLES, EXPIRY + timedelta(seconds=1))
    assert await snapshot(db) == before | {table: [] for table in (*GRANTS - {"import_jobs"}, "rations")}


async def test_a_backup_restores_all_but_what_is_private_or_transient(
    db, filled, database_url, blank_database_url, tmp_path
):
    path = tmp_path / "all.zip"
    await backups.write(database_url, TABLES, None, path)
    assert TRANSIENT not in str(contents(path))

    expected = await snapshot(db) | {table: [] for table in NOT_BACKED_UP}
    expected["inbox"] = [row for row in expected["inbox"] if row["message_id"]]
    expected["receipts"] = [row | {"private_id": None} for row in expected["receipts"]]
    await restoring.check(blank_database_url, path)
    await restoring.restore(blank_database_url, tmp_path, path)
    async with asyncpg.create_pool(blank_database_url, min_size=1) as restored:
        found = await snapshot(restored)
    for table, rows in expected.items():
        assert sorted(map(json.dumps, found[table])) == sorted(map(json.dumps, rows)), table


async def test_the_backup_before_an_upgrade_is_the_same_as_the_bots(filled, database_url, tmp_path):
    await backups.write(database_url, TABLES, None, tmp_path / "bot.zip")
    await backups.before_upgrade(database_url, tmp_path / "library.zip")
    assert contents(tmp_path / "library.zip") == contents(tmp_path / "bot.zip"), (
        "repeat the table's backup policy in memory/database/backups.py"
    )


async def test_an_older_schema_is_backed_up_with_its_unknown_tables_and_nothing_transient(
    blank_database_url, tmp_path
):
    async with migrate.changing_schema(blank_database_url) as (db, upgrade):
        await db.execute("CREATE EXTENSION vector")
        await upgrade("0003")
        await db.execute(
            f"""
            INSERT INTO outbox (platform, address, text, markdown, is_error)
            VALUES ('telegram', '1', '{TRANSIENT}', false, false);
            CREATE TABLE retired AS SELECT '{HARMLESS}' AS text;
            COMMENT ON TABLE retired IS 'kenang';
            """
        )
    async with open_database(blank_database_url, backup_folder=tmp_path):
        files = contents(tmp_path / "before-upgrade-from-0003.zip")
    assert "tables/accounts" in files
    assert HARMLESS.encode() in files["tables/retired"]
    assert TRANSIENT not in str(files)


async def test_one_entry_is_all_that_a_new_table_needs(memory, db, filled, tmp_path):
    sari, budi = filled
    tables = TABLES.extended(
        PersonTable(
            name="dreams",
            merge=Move(),
            export=JsonLines(fields="text", key="text"),
            forget_words=(DeleteMatching("text"),),
            forget_everything=Delete(),
            backup=Copy(),
        )
    )
    await db.execute("CREATE TABLE dreams (person_id bigint REFERENCES people ON DELETE CASCADE, text text)")
    for text in ("flying", "falling"):
        await filler.insert(db, "dreams", person_id=sari.id, text=text)

    async def dreams(person):
        return [row["text"] for row in rows_of(person, await snapshot(db)).get("dreams", [])]

    await exports.write(db, tables, sari, tmp_path / "sari.zip", now=NOW, zone=memory.default_zone)
    options = Options(person="Copy", default_zone=memory.default_zone, tables=tables)
    await import_path(db, tmp_path / "sari.zip", options)
    async with transaction(db) as connection:
        await forgetting.forget(connection, tables, sari.id, Selection.of("words:falling"))
        await merge(connection, tables, sari.id, budi.id)
    assert await dreams(budi) == ["flying"]
    async with transaction(db) as connection:
        await forgetting.forget_everything(connection, tables, budi.id)
    assert (await dreams(budi), await dreams(await memory.person("Copy"))) == ([], ["falling", "flying"])
