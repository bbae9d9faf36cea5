import os
import re
import time

import asyncpg
import pytest

from bot.cli.doctor import checks, storage
from bot.cli.doctor.findings import Report
from bot.settings import sources
from memory import KenangError
from memory.models.builtin_model import SMOLLM2
from tests.fakes.model import NAME, Calls, error, fact
from tests.support.helpers import archived


def findings(outcome):
    found = re.findall(r"^(ok|note|FAIL) +(.+?)  +(.*)", outcome.out, re.MULTILINE)
    return {subject: f"{level}: {text}" for level, subject, text in found}


async def test_a_sound_install_passes_every_check(kenang, model, telegram, discord):
    def reply(prompt):
        is_asked = "tools" in prompt.body and len(prompt.body["messages"]) == 1
        return Calls([("list_reminders", {})]) if is_asked else prompt.last[:20]

    model.reply = reply
    model.notes = {"Bimo": {"facts": [fact("My dog is called Bimo", "dog", "Bimo")]}}
    await kenang.ok("backup", "home/backups/by-hand.zip")
    outcome = await kenang(
        "doctor", **telegram.env, **discord.env, KENANG_SPEECH_BASE_URL=model.url, KENANG_SPEECH_MODEL="mouth"
    )
    assert outcome.status == 0
    assert {subject: text.partition(":")[0] for subject, text in findings(outcome).items()} == dict.fromkeys(
        (
            *("Database", "Migrations", "Backlog", "Learning", "Last backup", "Chat model"),
            *("Structured output", "Context size", "Embedder", "Telegram", "Discord", "Disk"),
            *("Model list", "Tools", "Transcription", "Speech"),
        ),
        "ok",
    ) | {"Telegram's files": "note"}
    assert "embedded 100 texts" in findings(outcome)["Embedder"]


async def test_it_says_what_is_switched_off_and_what_is_to_be_shut_down(kenang, model):
    model.takes_tools = False
    model.listed = [{"id": NAME, "shutdown_date": "2999-01-01"}, {"id": "old", "shutdown_date": "2020-01-01"}]
    model.transcript = lambda _: error(404, "No such route")
    found = findings(await kenang("doctor", KENANG_FALLBACK_MODEL="old"))
    assert found["Model list"].startswith(f"note: {NAME} is to be shut down on 2999-01-01")
    assert found["Fallback model"].startswith("FAIL: old was shut down")
    assert found["Model's limits"].startswith("note: Switched off for it: tools")
    assert found["Transcription"].startswith("note: The chat server does not transcribe")
    found = findings(await kenang("doctor", KENANG_TRANSCRIPTION_MODEL="ears"))
    assert found["Transcription"].startswith("FAIL: ears could not transcribe")


async def test_each_failure_has_its_fix_and_hides_no_other(kenang, model, telegram, memory, me, db):
    model.writeback = lambda _: "Sure! Bimo is a dog."
    [message] = await archived(memory, me, "Hello?")
    await db.execute(
        """
        INSERT INTO inbox (person_id, platform, address, incoming_id, message_id, arrived_at)
        VALUES ($1, 'telegram', '1', '1', $2, now() - interval '1 hour')
        """,
        *(me.id, message),
    )
    await kenang.ok("backup", old := kenang.folder / "home/backups/old.zip")
    old.with_name("holiday.zip").touch()
    os.utime(old, (time.time() - 9.5 * 86400,) * 2)
    outcome = await kenang("doctor", **telegram.env | {"KENANG_TELEGRAM_TOKEN": "1:wrong"})
    assert (outcome.status, outcome.err) == (1, "5 checks failed.\n")
    for subject, words in {
        "Backlog": "for an answer: 1. Start `kenang run`",
        "Last backup": "9 days old",
        "Structured output": "KENANG_WRITEBACK_MODEL",
        "Context size": "read 100 tokens of 3,000",
        "Telegram": "@BotFather",
    }.items():
        assert re.match(f"FAIL: .*{words}", findings(outcome)[subject])


async def test_it_goes_on_without_a_database_or_a_model(kenang, model):
    outcome = await kenang("doctor", KENANG_DATABASE_URL="postgresql://x:bad/", KENANG_LLM_API_KEY="wrong")
    assert re.match("FAIL: .*KENANG_DATABASE_URL", findings(outcome)["Database"])
    assert re.match("FAIL: .*KENANG_LLM_API_KEY", findings(outcome)["Chat model"])
    assert findings(outcome)["Disk"].startswith("ok")


async def test_it_does_not_migrate(kenang, blank_database_url):
    outcome = await kenang("doctor", KENANG_DATABASE_URL=blank_database_url)
    assert findings(outcome)["Migrations"] == "note: The first start makes the tables."
    db = await asyncpg.connect(blank_database_url)
    assert await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []
    await db.close()


async def test_a_backup_folder_that_cannot_be_written_and_the_file_of_a_bad_setting_are_named(kenang):
    (kenang.folder / ".env").write_text("KENANG_CONTEXT_TOKENS=lots")
    assert (await kenang("doctor")).err.endswith("It is in .env.\n")
    outcome = await kenang(
        "doctor", KENANG_CONTEXT_TOKENS="", KENANG_BACKUP_DIR=f"{kenang.folder}/.env/backups"
    )
    assert re.match("FAIL: .*cannot be written", findings(outcome)["Last backup"])


async def test_it_says_when_the_older_built_in_model_is_only_kept(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    SMOLLM2.cached.folder.mkdir(parents=True)  # and empty, so that no model starts
    with pytest.raises(KenangError):
        await checks._chat_model(sources.parse({}), Report())
    assert re.match(r"note +Built-in model +SmolLM2 is kept.*BUILTIN_MODEL=smollm3", capsys.readouterr().out)


async def test_a_newest_backup_that_cannot_be_read_back_fails(db, tmp_path, clock):
    (tmp_path / "nightly-20261112T000000Z.zip").write_bytes(b"PK")
    with pytest.raises(KenangError, match="cannot be read back"):
        await storage.last_backup(db, sources.parse({"backup_dir": str(tmp_path)}), clock())
