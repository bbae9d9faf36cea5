"""The `kenang` command, as a user runs it."""

import json
import signal
import socket

import pytest

from tests.fakes.chat import until
from tests.fakes.model import fact
from tests.support.command import Kenang
from tests.support.helpers import emptied

HISTORY = [
    {
        "id": "a1",
        "at": "2026-03-02T09:00:00",
        "role": "user",
        "platform": "telegram",
        "text": "Lunch was soto ayam.",
    },
    {"id": "a2", "at": "2026-04-02T09:00:00", "role": "user", "text": "Lunch was fried rice."},
    {"at": "2026-04-03T09:00:00", "role": "assistant", "text": "The train leaves at nine."},
]


def one_sentence(outcome):
    assert (outcome.status, outcome.out) == (1, "")
    [line] = outcome.err.splitlines()
    return line


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


async def test_the_piped_chat_prints_only_replies_and_remembers_across_restarts(embedded_kenang, model):
    model.notes = {"Bimo": {"facts": [fact("my dog is Bimo", "dog", "Bimo")]}}
    first = await embedded_kenang(stdin="\ufeffhello\r\n\nmy dog is Bimo")
    assert (first.status, first.out, first.err) == (0, "Reply 1.\nReply 2.\n", "")
    assert not (embedded_kenang.folder / "home/postgres/postmaster.pid").exists()

    assert "dog: Bimo" in await embedded_kenang.ok("chat", stdin="/memory\nwho?\n")
    assert [text for role, text in model.replies[-1].turns if role == "user"] == [
        "hello",
        "my dog is Bimo",
        "who?",
    ]


async def test_the_terminal_shares_the_memory_of_a_running_bot(kenang, telegram, model):
    kenang.env["KENANG_ALLOW"] = "telegram:1=me"
    async with kenang.running(telegram):
        await telegram.user(1).ask("from Telegram")
        assert await kenang.ok("chat", "--person", "telegram:1", stdin="from the terminal\n") == "Reply 2.\n"
        assert await telegram.user(1).ask("again") == "Reply 3."
    said = [text for role, text in model.replies[-1].turns if role == "user"]
    assert said == ["from Telegram", "from the terminal", "again"]


async def test_a_message_survives_a_kill_in_the_middle_of_its_turn(kenang, telegram, model, db):
    kenang.env["KENANG_ALLOW"] = "telegram:1"
    user = telegram.user(1)
    answer, model.reply = model.reply, lambda _: until(lambda: False, "ever", 60)
    async with kenang.running(telegram, stop=signal.SIGKILL):
        await user.say("hello")
        await until(lambda: model.replies, "the turn")
    model.reply = answer
    async with kenang.running(telegram):
        await user.next_message()
        await emptied(db, "inbox", "outbox")
    assert len(user.received) == 1
    assert await db.fetchval("SELECT array_agg(text ORDER BY id) FROM messages") == ["hello", "Reply 2."]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
async def test_what_was_said_in_an_interrupted_chat_is_still_learned(kenang, model, db, stop):
    model.notes = {"Mochi": {"facts": [fact("my cat is Mochi", "cat", "Mochi")]}}
    model.reply = lambda _: until(lambda: False, "ever", 60)
    chat = await Kenang(kenang.folder, **kenang.env).start("chat")  # not forked, to see the interpreter end
    chat.stdin.write(b"my cat is Mochi\n")
    await until(lambda: model.replies, "the turn")
    chat.send_signal(stop)
    assert await chat.communicate() == (b"", b"")

    assert await kenang.ok("chat") == ""
    assert await db.fetchval("SELECT value FROM claims") == "Mochi"
    assert len(model.replies) == 1


async def test_a_platform_that_is_down_at_start_joins_later(kenang, telegram, discord):
    kenang.env |= telegram.env | {"KENANG_ALLOW": "telegram:1"}
    telegram.down = True
    async with kenang.running(discord):
        telegram.down = False
        assert await telegram.user(1).ask("hello") == "Reply 1."


async def test_import_then_recall(kenang, model):
    (kenang.folder / "past.jsonl").write_text("\n".join(map(json.dumps, HISTORY)))
    imported = await kenang("import", "past.jsonl", "--person", "Sari")
    assert imported.out.startswith("Imported 3 new messages from Kenang history into the memory of Sari.\n")
    assert "No account opens the memory of Sari" in imported.err
    assert "run `kenang import --learn --person Sari`: 2 messages, in about 1 call and" in imported.err
    assert await kenang.ok("recall", "makan soto", "--person", "sari", "--limit", "1") == (
        "2 Mar 2026 09:00 · Telegram · user\n  Lunch was soto ayam.\n"
    )

    questions = [
        json.dumps({"person": "Sari", "query": "lunch last month?", "at": at})
        for at in ("2026-04-20", "2026-05-20")
    ]
    lines = [*questions, "not json", json.dumps({"person": "nobody", "query": "x"})]
    march, april, *bad = map(
        json.loads, (await kenang.ok("recall", "--batch", stdin="\n".join(lines))).splitlines()
    )
    assert march["hits"][0].keys() == {"id", "at", "role", "platform", "text", "score"}
    assert (march["hits"][0]["id"], april["hits"][0]["id"], len(april["hits"])) == ("a1", "a2", 3)
    assert [(bool(line["error"]), line["hits"]) for line in bad] == [(True, [])] * 2
    assert model.replies == model.writebacks == []


async def test_inviting_and_managing_people(kenang, telegram):
    owner, guest = telegram.user(1), telegram.user(2, "Budi")
    async with kenang.running(telegram):
        code, whose, _, link = (await kenang.ok("invite")).splitlines()
        assert "memory of me (the owner)" in whose
        assert link.endswith(f"?start={code}")
        await owner.ask(code)
        assert "--person" in one_sentence(await kenang("invite"))

        await guest.ask("/link " + (await kenang.ok("invite", "--person", "Budi")).splitlines()[0])
        await guest.ask("hello")
        await kenang.ok("people", "rename", "me", "Sari")
        assert (await kenang.ok("people")).startswith(
            "Sari (the owner): 0 messages\n  telegram:1  Sari\nBudi: 2 messages\n  telegram:2  Budi\n  Tokens"
        )
        await kenang.ok("people", "detach", "telegram:2")
        assert "private companion" in await guest.ask("hello again")

    assert (await kenang("people", "remove", "budi")).status == 1
    assert await kenang.ok("people", "remove", "budi", stdin="y\n") == "Erased Budi and their 2 messages.\n"
    assert "Nobody is called budi" in one_sentence(await kenang("chat", "--person", "budi"))


async def test_a_wrong_key_is_one_sentence_and_the_message_is_kept(kenang, db):
    line = one_sentence(await kenang("chat", stdin="hello\n", KENANG_LLM_API_KEY="sk-wrong"))
    assert "check KENANG_LLM_API_KEY" in line
    assert "sk-wrong" not in line
    assert await db.fetchval("SELECT array_agg(text) FROM messages") == ["hello"]


@pytest.mark.parametrize("service", ["telegram", "discord"])
async def test_a_wrong_token_is_one_sentence(kenang, telegram, discord, service):
    setting = f"KENANG_{service.upper()}_TOKEN"
    env = {"telegram": telegram, "discord": discord}[service].env | {setting: "123:wrong-token"}
    line = one_sentence(await kenang("run", **env))
    assert setting in line
    assert "wrong-token" not in line


async def test_a_wrong_database_url_is_one_sentence(kenang, closed_port):
    for url in (f"postgresql://u:hunter2@127.0.0.1:{closed_port}/k", "hunter2"):
        line = one_sentence(await kenang("people", KENANG_DATABASE_URL=url))
        assert "KENANG_DATABASE_URL" in line
        assert "hunter2" not in line


async def test_relearn_shows_the_cost_and_asks_and_consolidate_reports(kenang, model, db):
    await kenang.ok("chat", stdin="I love jazz\nhaha\n")
    model.notes = {"jazz": {"facts": [fact("I love jazz", "likes", "jazz")]}}
    declined = await kenang("relearn", stdin="n\n")
    assert (declined.status, len(model.writebacks)) == (1, 1)
    assert "To learn again: 2 messages, in about 1 call and" in declined.err
    assert await kenang.ok("relearn", stdin="y\n") == "Done. Facts: 1. Lessons: 0.\n"
    assert "Threads summarised: 0." in await kenang.ok("consolidate")
    assert "220 for replies" in await kenang.ok("people")
