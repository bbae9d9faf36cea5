"""`kenang mcp`, through the SDK's own client. Everyone here is fictional."""

import asyncio
import json
import signal
import subprocess
import sys
import zipfile
from datetime import datetime

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from bot.mcp.server import server
from bot.store.tables import TABLES
from memory import people
from memory.lifecycle import exports
from tests.fakes.model import fact, lesson
from tests.support.helpers import briefing_for, dump, known

CLIENT = Implementation(name="Quill", version="1")


@pytest.fixture
def call(memory, me):
    """A tool's result, or the text of its error."""

    async def call(tool, **arguments):
        async with Client(server(memory, me.id, is_read_only=False), client_info=CLIENT) as client:
            result = await client.call_tool(tool, arguments)
        return result.content[0].text if result.is_error else result.structured_content

    return call


def command(kenang, *arguments):
    return StdioServerParameters(
        command=str(kenang.program), args=["mcp", *arguments], env=kenang.env, cwd=kenang.folder
    )


def texts(result):
    return [each["text"] for each in result["messages"]]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_it_works_beside_a_running_bot_and_never_sees_private_talk(embedded_kenang, telegram, mode):
    embedded_kenang.env["KENANG_ALLOW"] = "telegram:1=me"
    async with (
        embedded_kenang.running(telegram),
        Client(command(embedded_kenang), client_info=CLIENT, mode=mode) as client,
    ):
        sari = telegram.user(1)
        for text in ("my kayak is red", "/private", "my kayak is stolen"):
            await sari.ask(text)
        found = (await client.call_tool("search_memory", {"query": "kayak"})).structured_content
        around = await client.call_tool("read_conversation", {"message_id": found["messages"][0]["id"]})
        assert texts(around.structured_content) == ["my kayak is red", "Reply 1."]
        assert "stolen" not in str(found)
        await client.call_tool("remember", {"note": "Prefers tabs to spaces"})
        assert "noted by quill: Prefers tabs to spaces" in await sari.ask("/memory")
        hints = {each.name: each.annotations.read_only_hint for each in (await client.list_tools()).tools}
        assert [name for name, reads in hints.items() if not reads] == ["remember"]


async def test_read_only_has_no_tool_that_writes_and_each_person_has_their_own(kenang, memory, me, db):
    mine = await memory.add(me, "user", "my kayak is red")
    await memory.add(await memory.person("Budi"), "user", "my kayak is green")
    before = await dump(db)
    async with Client(command(kenang, "--person", "Budi", "--read-only")) as client:
        assert all(each.annotations.read_only_hint for each in (await client.list_tools()).tools)
        assert (await client.call_tool("remember", {"note": "x"})).is_error
        assert (await client.call_tool("read_conversation", {"message_id": mine.id})).is_error
        found = await client.call_tool("search_memory", {"query": "kayak"})
        assert texts(found.structured_content) == ["my kayak is green"]
        for tool in ("get_facts", "list_lessons"):
            assert not (await client.call_tool(tool)).is_error
    assert await dump(db) == before
    unknown = await kenang("mcp", "--person", "Nobody")
    assert (unknown.status, unknown.out, "Nobody is called" in unknown.err) == (1, "", True)


@pytest.mark.parametrize("stop", ["end of input", signal.SIGTERM, signal.SIGINT])
async def test_its_output_is_the_protocol_alone_and_it_stops_when_told(embedded_kenang, stop):
    process = await embedded_kenang.start("mcp")  # in an empty home, so it makes a database first
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "raw", "version": "1"},
    }
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    process.stdin.write(json.dumps(request).encode() + b"\n")
    assert json.loads(await process.stdout.readline())["result"]["serverInfo"]["name"] == "kenang"
    if stop == "end of input":
        process.stdin.close()
    else:
        process.send_signal(stop)
    assert await asyncio.wait_for(process.stdout.read(), 60) == b""
    assert (await process.stderr.read(), await process.wait()) == (b"", 0 if stop == "end of input" else 130)
    assert not list(embedded_kenang.folder.glob("home/**/postmaster.pid"))


def test_no_other_command_imports_the_sdk():
    script = """
import importlib, pkgutil, sys, bot.cli
for each in pkgutil.walk_packages(bot.cli.__path__, "bot.cli."):
    if each.name != "bot.cli.mcp":
        importlib.import_module(each.name)
print("mcp" in sys.modules, "bot.cli.serve" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False True\n"


async def test_a_search_keeps_to_its_days_and_marks_what_is_outdated(call, memory, me, tell, clock):
    for day, hour in ((30, 23), (31, 0), (31, 23)):
        await memory.add(
            me,
            "user",
            f"kayak on {day} at {hour}",
            at=datetime(2025, 3, day, hour, 30, tzinfo=memory.default_zone),
        )
    await tell("I live in Bandung", fact("I live in Bandung", "lives in", "Bandung"))
    clock.advance(days=1)
    await tell("I moved to Jakarta", fact("I moved to Jakarta", "lives in", "Jakarta"))
    day = await call("search_memory", query="kayak", since="2025-03-31", until="2025-03-31")
    assert sorted(texts(day)) == ["kayak on 31 at 0", "kayak on 31 at 23"]
    earlier = await call("search_memory", query="kayak", until="2025-03-30T17:00:00Z")
    assert [each["at"] for each in earlier["messages"]] == ["2025-03-30T23:30:00+07:00"]
    assert len(texts(await call("search_memory", query="kayak", limit=1))) == 1
    found = await call("search_memory", query="Bandung")
    assert found["messages"][0]["outdated"] == ["lives in: Bandung"]
    assert {(each["value"], each["ending"]) for each in found["facts"]} == {
        ("Bandung", "replaced"),
        ("Jakarta", None),
    }


async def test_facts_are_of_the_user_or_of_whoever_is_meant(call, memory, me, tell):
    await tell("my sister is Dewi", fact("my sister is Dewi", "sister", "Dewi"))
    await tell("I love tea", fact("I love tea", "likes", "tea"))
    await tell("no emoji please", after="🎉", lessons=[lesson("no emoji please", "No emoji.")])
    await memory.retire(me, next(each for each in await memory.facts(me) if each.value == "tea"))
    for about in ("dewi", "my sister", None):
        found = await call("get_facts", about=about)
        assert [each["name"] for each in found["entities"]] == (["Dewi"] if about else [])
        assert [(each["source"], each["quote"]) for each in found["facts"]] == [("user", "my sister is Dewi")]
    assert (await call("get_facts", about="tea"))["facts"] == []
    assert [each["rule"] for each in (await call("list_lessons"))["lessons"]] == ["No emoji."]


async def test_results_are_bounded(call, memory, me):
    for number in range(60):
        said = await memory.add(me, "user", f"kayak {number}. " + "We paddled on and on. " * 2000)
        await memory.remember(me, f"item {number}")
    assert len(json.dumps(await call("search_memory", query="kayak paddled", limit=50))) < 50_000
    around = await call("read_conversation", message_id=said.id - 60, before=25, after=25)
    assert (len(around["messages"]), around["has_earlier"], around["has_later"]) == (51, True, True)
    assert sum(map(len, texts(around))) <= 30_000
    pages = [await call("get_facts", page=page) for page in (1, 2)]
    assert [(len(each["facts"]), each["has_more"]) for each in pages] == [(50, True), (10, False)]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("search_memory", {}, "query"),
        ("search_memory", {"query": " "}, "at least 1 character"),
        ("search_memory", {"query": "x" * 1001}, "1000"),
        ("search_memory", {"query": "x", "limit": 51}, "limit"),
        ("search_memory", {"query": "x", "since": "March"}, "`since` is not a day"),
        ("search_memory", {"query": "x", "until": "9999-12-31"}, "`until` is not a day"),
        ("search_memory", {"query": "x", "since": "2025-02-02", "until": "2025-02-01"}, "after `until`"),
        ("search_memory", {"query": "x", "from": "2025-02-02"}, "no argument `from`"),
        ("read_conversation", {"message_id": 10**30}, "message_id"),
        ("read_conversation", {"message_id": 7}, "no message 7"),
        ("get_facts", {"page": 0}, "page"),
        ("remember", {"note": "\n"}, "note"),
        ("remember", {"note": "x" * 301}, "300 characters"),
        ("remember", {"note": "her password is hunter2!x"}, "password"),
    ],
)
async def test_a_bad_argument_is_an_error_that_names_the_cause(call, tool, arguments, cause):
    answer = await call(tool, **arguments)
    assert isinstance(answer, str)
    assert cause in answer


async def test_a_person_who_is_gone_is_an_error(call, db, me):
    await people.remove(db, me.id)
    assert "has been removed" in await call("remember", note="x")


async def test_a_note_is_never_the_users_words(call, memory, me, model, tell, db, tmp_path, load):
    kept = await call("remember", note="I am allergic to prawns")
    assert (kept["source"], kept["quote"]) == ("assistant", None)
    [said] = (await call("search_memory", query="prawns"))["messages"]
    assert (said["role"], said["speaker"], said["platform"]) == ("other", "Quill", "mcp")
    await tell("what a long day it was", fact("I am allergic to prawns", "allergic to", "prawns"))
    assert await known(db, me) == ["noted by quill: I am allergic to prawns"]
    prompt = await briefing_for(memory, me, "can I eat prawns?")
    assert "not the user's words" in prompt
    assert "Quill (not the user): I am allergic to prawns" in prompt

    path = tmp_path / "export.zip"
    await exports.write(db, TABLES, me, path, now=memory.clock(), zone=memory.default_zone)
    with zipfile.ZipFile(path) as export:
        assert "**Quill**" in export.read("conversations/2026-11.md").decode()
    await load(path.read_bytes(), "again.zip", person="Budi")
    budi = await memory.person("Budi")
    assert "Quill (not the user)" in await briefing_for(memory, budi, "can I eat prawns?")
    await people.remove(db, budi.id)
    await memory.forget(me, await memory.preview(me, *await memory.facts(me)))
    assert "allergic" not in await dump(db)


async def test_notes_that_differ_by_a_small_word_or_its_order_stay_apart(call, memory, me):
    texts = ["Can swim", "Can't swim", "Prefers tea to coffee", "Prefers coffee to tea", "Is O+", "Is O-"]
    for text in texts:
        assert (await call("remember", note=text))["value"] == (await memory.remember(me, text)).value == text
    assert len(await memory.facts(me)) == 2 * len(texts)


async def test_notes_crowd_out_nothing_and_stay_retired(call, memory, me, tell, clock, db):
    await tell("my friend Ratna loves jazz", fact("my friend Ratna", "friend", "Ratna"))
    for text in ("Ratna marries in June", *(f"Service {number} is built with Make" for number in range(55))):
        clock.advance(minutes=1)
        await call("remember", note=text)
    assert (await call("get_facts"))["facts"][0]["value"] == "Ratna"
    assert "Ratna marries in June" in [
        each["value"] for each in (await call("get_facts", about="Ratna"))["facts"]
    ]
    assert "Service" not in await briefing_for(memory, me, "any ideas for the weekend?")
    assert texts(await call("read_conversation", message_id=1)) == [
        "my friend Ratna loves jazz",
        "any ideas for the weekend?",
    ]
    found = await call("search_memory", query="service", limit=3)
    assert (found["total"], [each["has_words"] for each in found["messages"]]) == (55, [True] * 3)
    await memory.retire(me, next(each for each in await memory.facts(me) if "June" in each.value))
    assert "retired" in await call("remember", note="Ratna marries in June")


async def test_a_name_finds_all_that_its_bearer_said_in_a_period(call, load):
    lines = [
        f"{n % 28 + 1:02}/03/2024, 09:{n // 28:02} - {'Sari' if n % 20 else 'Dimas'}: traffic again, part {n}"
        for n in range(200)
    ]
    await load("\n".join(lines), "WhatsApp Chat with Dimas.txt")
    for arguments in ({"query": "Dimas", "since": "2024-03-01"}, {"query": "Dimas in March 2024"}):
        found = await call("search_memory", **arguments, limit=12)
        assert [each["speaker"] for each in found["messages"] if each["has_words"]] == ["Dimas"] * 10
        assert (found["total"], found["messages"][9]["has_words"]) == (10, True)


async def test_any_part_of_a_speakers_name_finds_their_messages(call, load):
    said = [
        ("Pak Budi", "durian is ripe"),
        ("Pak Budi", "come over"),
        ("Pak Joko", "durian again"),
        ("Sari", "ask Budi"),
    ]
    lines = [f"25/03/2024, 09:0{n} - {who}: {text}" for n, (who, text) in enumerate(said)]
    await load("\n".join(lines), "WhatsApp Chat with RT 5.txt", me=["Sari"])
    for query, expected in {
        "Pak Budi": ["come over", "durian is ripe"],
        "budi": ["ask Budi", "come over", "durian is ripe"],
        "Jokonya": ["durian again"],
        "Pak Budi durian": ["durian is ripe"],
        "pak durian": ["durian again", "durian is ripe"],
    }.items():
        found = await call("search_memory", query=query)
        assert sorted(each["text"] for each in found["messages"] if each["has_words"]) == expected
        assert found["total"] == len(expected)


async def test_a_messages_own_time_finds_it_and_a_long_one_can_be_read_on(call, memory, me):
    at = datetime(2025, 3, 1, 10, 0, 0, 500, tzinfo=memory.default_zone)
    said = await memory.add(me, "user", "We paddled on. " * 6000 + "A dugong!", at=at)
    found = await call("search_memory", query="dugong", since="2025-03-01T10:00", until="2025-03-01T10:00")
    assert [each["id"] for each in found["messages"]] == [said.id]
    assert not texts(await call("search_memory", query="dugong", until="2025-03-01T09:59:59.999"))
    [rest] = (await call("read_conversation", message_id=said.id, offset=90_000))["messages"]
    assert (rest["text"], rest["length"]) == ("A dugong!", 90_009)
    assert "has 90009 characters" in await call("read_conversation", message_id=said.id, offset=95_000)
