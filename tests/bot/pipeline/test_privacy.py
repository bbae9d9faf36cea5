"""Whether something is off the record is decided when it arrives, not when its turn comes."""

import asyncio

import pytest

from tests.fakes.chat import until
from tests.fakes.model import fact, lesson
from tests.support import files
from tests.support.helpers import emptied, eventually

SECRET = "zanzibar"
COMMANDS = [
    "/remember {0}",
    "/remind tomorrow 9am {0}",
    "/project new {0}",
    "/persona name {0}",
    "/persona {0}",
    "/memory fix 1 {0}",
    "/memory label 1 {0}",
    "/lessons fix 1 {0}",
    "/people rename Bimo to {0}",
    "/search {0}",
    "/forget {0}",
    "/timezone Africa/Dar_es_Salaam",
    "remind me tomorrow at 9 about {0}",
]


async def tables_with(db, pattern):
    names = [row[0] for row in await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    return [
        name
        for name in names
        if await db.fetchval(f"SELECT true FROM {name} each WHERE each::text ~* $1", pattern)
    ]


@pytest.fixture
def hold(model):
    """Keep the first reply from being written, so that all after it queue, until it is set."""
    released = asyncio.Event()

    async def reply(_):
        await released.wait()
        return "Fine."

    model.reply = reply
    return released


async def queued(db, count):
    await eventually(lambda: db.fetchval("SELECT count(*) = $1 FROM inbox", count))


async def test_nothing_that_queued_between_two_privates_is_kept(owner, model, db, tell, hold):
    await tell(
        "My dog is Bimo. No emoji.",
        fact("My dog is Bimo", "dog", "Bimo"),
        lessons=[lesson("No emoji", "No emoji.")],
    )
    model.notes = {}
    await owner.say("hello")
    await until(lambda: model.replies, "the model to be asked")
    await owner.say("/private")
    for command in COMMANDS:
        await owner.say(command.format(SECRET))
    await owner.send_file(f"{SECRET}.txt", SECRET.encode())
    await owner.send_file("a.jpg", files.jpeg(), SECRET)
    await owner.send_file("a.ogg", f"OggS{SECRET}".encode())
    await owner.say("/private")
    await queued(db, len(COMMANDS) + 6)
    hold.set()
    await emptied(db, "inbox", "outbox")
    assert "erased" in owner.received[-1].text
    assert await tables_with(db, f"{SECRET}|salaam") == []
    assert await db.fetchval("SELECT count(*) FROM media") == 0


async def test_what_was_sent_before_going_private_is_kept(sari, model, db, hold):
    await sari.say("remind me tomorrow at 9 about the vet")
    await until(lambda: model.replies, "the model to be asked")
    await sari.say("/why")
    await sari.say(f"/remember {SECRET}")
    await sari.send_file("notes.txt", b"Some notes.")
    await sari.say("/private")
    await queued(db, 5)
    hold.set()
    await emptied(db, "inbox", "outbox")
    assert "claims" in await tables_with(db, SECRET)
    assert (
        await db.fetchval("SELECT (SELECT count(*) FROM documents) + (SELECT count(*) FROM reminders)") == 2
    )


async def test_what_is_said_after_a_private_talk_is_not_in_its_prompt(sari, model, db, hold):
    await sari.say("hello")
    await until(lambda: model.replies, "the model to be asked")
    for text in ("/private", f"about {SECRET}", "/private", "and now the weather"):
        await sari.say(text)
    await queued(db, 5)
    hold.set()
    await emptied(db, "inbox", "outbox")
    prompts = [" ".join(text for _, text in each.turns) for each in model.replies]
    assert [(SECRET in each, "the weather" in each) for each in prompts[1:]] == [(True, False), (False, True)]
