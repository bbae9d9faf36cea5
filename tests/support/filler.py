"""Rows in every table, for the tests of the table registry. Everyone here is fictional.

A new table gets a row here, with `words` in each column that can hold someone's words. Where a table has
several such columns, each has a row of its own, so that no column is cleaned only by luck.
"""

import json
from datetime import UTC, datetime, timedelta
from functools import partial

from memory import archive, people, state
from memory.archive import NewMessage
from memory.claims import entities, rebuilding
from memory.text import terms

NOW = datetime(2026, 11, 12, 2, 30, tzinfo=UTC)
EXPIRY = NOW + timedelta(minutes=10)
SHARED = "quokka"  # stands beside each person's own word
HARMLESS = "marmalade"  # is in the rows that forgetting words must spare
TRANSIENT = "fleeting"  # is in the rows that no export or backup may have


async def insert(db, table, **values):
    """Insert a row, and return its id if it has one."""
    row = json.dumps(
        values, default=lambda each: f"\\x{each.hex()}" if isinstance(each, bytes) else str(each)
    )
    columns = ", ".join(values)
    return await db.fetchval(
        f"""
        INSERT INTO {table} AS new ({columns}) SELECT {columns} FROM json_populate_record(NULL::{table}, $1)
        RETURNING (to_jsonb(new) ->> 'id')::bigint
        """,
        row,
    )


async def fill_shared(db):
    await insert(db, "embedding_models", name="filler", dimensions=2)
    await insert(db, "imports", origin="digest", formats="Telegram", at=NOW, is_finished=True)
    await insert(db, "platforms", platform="telegram", username="kenang_bot", largest_file=1000)
    await insert(db, "troubles", kind="disk", detail=TRANSIENT, since=NOW)
    await insert(db, "rations", platform="telegram", sender="9", name=TRANSIENT, used=1, resets_at=EXPIRY)


async def fill_person(db, name, word):
    """Make a person, with their word wherever words can be."""
    person = await people.find_or_create(db, name)
    words = f"{word} {SHARED}"
    add = partial(insert, db, person_id=person.id)
    await people.set_persona(db, person.id, name=words, manner=f"like {words}")
    await add("leases", work="learn", token=1, expires_at="infinity")
    await add("token_use", at=NOW, purpose="reply", model="filler", read=9, written=1)
    await add("outcomes", outcome="kept", count=1, expires_at="infinity")
    await add("tombstones", at=NOW, of_text=name.encode())
    harmless = await _fill_archive(db, add, person, words)
    await _fill_companion(add, words)
    await _fill_bot(db, add, person, words, harmless)
    await rebuilding.rebuild_all(db, person.id)
    await state.rebuild(db, person.id)
    return person


async def _fill_archive(db, add, person, words):
    """Fill the archive and what is learned from it, and return the id of a message to be spared."""
    model_id = await db.fetchval("SELECT id FROM embedding_models WHERE name = 'filler'")
    times = (NOW - timedelta(days=person.id, minutes=minutes) for minutes in range(99, 0, -1))
    line_keys = [2 * person.id, 2 * person.id + 1]

    async def message(text, thread, *, topic=HARMLESS, given=(), **fields):
        at = next(times)
        fields = {"import_key": f"{at:%M}", "origin": "imported", "thread": thread} | fields
        [id_] = await archive.append(db, person.id, [NewMessage(at=at, role="user", text=text, **fields)])
        await add("media", message_id=id_, extension="jpg", content=text.encode())
        await add("vectors", message_id=id_, model_id=model_id, part=0, embedding="[1,0]")
        await add("unlearned", message_id=id_, at=at, lane="imported")
        feelings = ["happy" if text == HARMLESS else "stressed"]
        await add("readings", message_id=id_, at=at, feelings=feelings, topic=topic, casual=False)
        nothing = {column: [] for column in ("lesson_ids", "claim_ids", "channels", "recent_ids")}
        await add("traces", reply_id=id_, recalled_ids=given, line_keys=line_keys, **nothing)
        return id_

    keys = {name: await entities.create(db, person.id, name, "person") for name in (HARMLESS, words)}

    async def statement(message_id, effect="holds", **fields):
        text = dict.fromkeys(("subject", "attribute", "value", "quote"), HARMLESS) | fields
        text["subject_key"] = keys[text["subject"]]
        kind = {"effect": effect, "type": "preference", "is_kept": False}
        await add(
            "statements", message_id=message_id, at=next(times), value_key=text["value"], **text, **kind
        )

    async def lesson(message_id, *, rule=HARMLESS, mistake=HARMLESS, topic=HARMLESS, quote=HARMLESS):
        indexed = terms.index(rule).tsvector
        id_ = await add(
            "lessons", mistake=mistake, rule=rule, topic=topic, is_instruction=True, terms=indexed
        )
        await add("lesson_sources", lesson_id=id_, message_id=message_id, at=NOW, importance=3, quote=quote)

    async def summarise(thread, title, summary):
        await db.execute(
            """
            UPDATE threads SET (title, summary, terms) = ($3, $4, $5::text::tsvector)
            WHERE (person_id, import_key) = ($1, $2)
            """,
            person.id,
            thread,
            title,
            summary,
            terms.index(f"{title} {summary}").tsvector,
        )

    said = await message(words, "erased")
    edited = await message("edited", "erased")
    harmless = await message(HARMLESS, "spared")
    await add("earlier_texts", message_id=edited, edited_at=NOW, text=words)
    await add("earlier_texts", message_id=harmless, edited_at=NOW, text=HARMLESS)
    await message(HARMLESS, "spared", quoted=words)
    await message(HARMLESS, "spared", speaker=words)
    await message(HARMLESS, "spared", import_key=words)
    await message(HARMLESS, "spared", topic=words)
    await message(HARMLESS, "spared", given=[said])
    for thread in (words, "titled", "summarised"):
        await message(HARMLESS, thread)
    await summarise("spared", HARMLESS, HARMLESS)
    await summarise("titled", words, "plain")
    await summarise("summarised", "plain", words)

    for key, text in (("2026-10", words), ("2026-11", HARMLESS)):
        await add("overviews", key=key, text=text, first_at=NOW, last_at=NOW, thread_ids=[], digest="1")
    for key, text in zip(line_keys, (words, HARMLESS), strict=True):
        await add("trace_lines", key=key, section="project", text=text)
    await add("last_changes", before={"subject": words}, mentioned=[{"name": words}])
    await statement(harmless)
    await statement(harmless, attribute="retired")
    await statement(None, "retires", attribute="retired")  # on the page, so with no message
    await statement(said, attribute="paraphrased")
    for column in ("subject", "attribute", "value", "quote"):
        await statement(harmless, **{"attribute": f"with {column}"} | {column: words})
    await lesson(harmless)
    await lesson(harmless, rule=words)
    await lesson(harmless, rule="another", mistake=words)
    await lesson(harmless, rule="a third", topic=words)
    await lesson(said, rule="paraphrased", quote=words)
    return harmless


async def _fill_companion(add, words):
    await add("projects", name=words)
    await add("documents", name=words, at=NOW)
    project_id = await add("projects", name=HARMLESS)
    document_id = await add("documents", project_id=project_id, name=HARMLESS, at=EXPIRY)
    for number, text in enumerate((words, HARMLESS)):
        await add("pins", project_id=project_id, text=text)
        indexed = terms.index(text).tsvector
        await add("passages", document_id=document_id, number=number, text=text, terms=indexed)
        await add("reminders", text=text, set_at=NOW, due_at=EXPIRY, every=1, weekdays=[], starts=NOW)


async def _fill_bot(db, add, person, words, message_id):
    words, harmless = f"{words} {TRANSIENT}", f"{HARMLESS} {TRANSIENT}"
    chat = {"platform": "telegram", "address": str(person.id)}
    await add("accounts", **chat, sender=str(person.id), name=person.name)

    private = {
        "talk_id": await add("private_talks", last_at=NOW),
        "at": NOW,
        "role": "user",
        "origin": "typed",
    }
    await add("private_messages", **private, text=words)
    private_id = await add("private_messages", **private, text=harmless, quoted=words)
    for number, about in enumerate(({"message_id": message_id}, {"private_id": private_id})):
        await insert(db, "receipts", platform="telegram", incoming_id=f"{person.id}:{number}", **about)
        await add("inbox", **chat, incoming_id=str(number), **about)
    await add("inbox", **chat, incoming_id="2", command=f"/search {words}")
    await add("inbox", **chat, incoming_id="3", command=f"/search {harmless}")
    await add("inbox", **chat, incoming_id="4", file_name=words, file=words.encode())

    reply = {**chat, "markdown": False, "is_error": False}
    await add("outbox", **reply, text=words)
    await add("outbox", **reply, text=harmless)
    await add("outbox", **reply, text="", picture=words.encode())
    await add("outbox", **reply, text="", file_name=words, file=words.encode())

    question = {"address": str(person.id), "action": "forget", "expires_at": EXPIRY}
    await add("confirmations", **question, platform="telegram", argument=words)
    await add("confirmations", **question, platform="discord", argument=harmless)
    await add(
        "uploads", **chat, incoming_id="5", name=words, content=words.encode(), me=words, expires_at=EXPIRY
    )
    button = {"outbox_key": "1", "line": 0, "expires_at": EXPIRY}
    await add("buttons", **button, key=f"{person.id}a", label=words, command="/help")
    await add("buttons", **button, key=f"{person.id}b", label=harmless, command=f"/import {words}")
    await add("buttons", **button, key=f"{person.id}c", label=harmless, command="/help")
    await add("import_jobs", platform="telegram", address=TRANSIENT, due_at="infinity")
    await add("unread_files", notice=words, expires_at=EXPIRY)
    await add("link_codes", digest=f"{TRANSIENT} {person.id}", expires_at=EXPIRY)
    await add("web_keys", digest=f"{TRANSIENT} {person.id}", is_link=False, expires_at=EXPIRY)
