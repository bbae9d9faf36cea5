"""Taking a memory out, and back in. Everyone here is fictional."""

import json
import random
import zipfile
from dataclasses import replace

import pytest

from memory import KenangError, claims, lessons, state
from memory.archive import edit, media
from memory.claims import entities, entity_edits
from memory.database.connection import transaction
from memory.database.tables import MEMORY_TABLES
from memory.lifecycle import correcting, exports, forgetting
from memory.lifecycle.exports import layout
from memory.lifecycle.forgetting import Selection
from memory.lifecycle.importers import Options, import_path
from tests.fakes.model import fact, lesson
from tests.support.exports import TELEGRAM, chatgpt, zipped
from tests.support.helpers import archived, dump, known

TEXTS = ["ok", "ok", " two\r\nlines\u2028 ", "<b>*x*</b> \\u0000 '; --", "我住在北京 🐕", "Zorro"]


async def live_at_random(chance, memory, me, tell, load):
    db = memory.pool

    async def state_a_fact():
        attribute, words = chance.choice(
            [("lives in", "I live in"), ("dog", "my dog is"), ("likes", "I love")]
        )
        value = chance.choice(["Solo", "Bimo", "Kopi"])
        await tell(
            f"{words} {value}", fact(f"{words} {value}", attribute, value), feelings=["happy"], topic=value
        )

    async def teach():
        rule = chance.choice(["stop using emoji", "you can use emoji again", "keep answers short"])
        await tell(rule, after="Hi!", lessons=[lesson(rule, rule)], feelings=["annoyed with you"])

    async def chat():
        at, origin = memory.clock(), chance.choice(["typed", "forwarded", "photo"])
        [first, _] = await archived(
            memory, me, *chance.choices(TEXTS, k=2), at=at, origin=origin, quoted="hm"
        )
        await media.store(db, me.id, first, "jpg", chance.randbytes(9))
        [reply] = await archived(memory, me, "Mm.", role="assistant")
        await db.execute(
            "INSERT INTO traces VALUES ($1, $2, '{}', '{}', '{}', $3, '{}')", reply, me.id, [first]
        )

    async def rule_on():
        async with transaction(db) as tx:
            for each in (await claims.current(tx, me.id, 9))[:1]:
                await correcting.retire(tx, me.id, each, memory.clock())
            for each in (await lessons.in_force(tx, me.id))[:1]:
                await lessons.pin(tx, me.id, each.id, pinned=False)

    async def revise():
        message = await memory.add(me, "user", "frist")
        async with transaction(db) as tx:
            await edit(tx, me.id, message, "first", memory.clock())
            await forgetting.forget(tx, MEMORY_TABLES, me.id, Selection.of("words:Zorro"))

    async def bring_in():
        await load(chance.choice([TELEGRAM, [chatgpt()]]))

    for step in chance.choices([state_a_fact, state_a_fact, teach, chat, rule_on, revise, bring_in], k=25):
        memory.clock.advance(hours=chance.choice([0, 1, 30]))
        await step()


async def contents(db, person):
    """Every column of every exported table, with each id as its row's place."""
    tables = {
        name: []
        for name in ("threads", "messages", "media", *(table.name for table, _ in MEMORY_TABLES.exported))
    }
    for name, rows in tables.items():
        query = f"SELECT row_to_json(t)::text FROM {name} t WHERE person_id = $1"
        rows += [json.loads(row[0]) for row in await db.fetch(query, person.id)]
    refers = {"thread_id": "threads"} | {
        k: v for _, export in MEMORY_TABLES.exported for k, v in export.references.items()
    }
    order = {"messages": ("at", "id"), "threads": ("started_at",)}
    places = {
        name: {
            row["id"]: n
            for n, row in enumerate(
                sorted(tables[name], key=lambda r: [r[k] for k in order.get(name, ["id"])])
            )
        }
        for name in ("threads", "messages", "claims", "lessons", "statements", "entities")
    }

    def plain(name, column, value):
        known = places.get(name if column == "id" else refers.get(column))
        if known is None or value is None:
            return value
        return [known[each] for each in value if each in known] if isinstance(value, list) else known[value]

    ignored = {"person_id", "import_id", "due_at"}
    return {
        name: sorted(
            json.dumps(
                {
                    k: plain(name, k, v)
                    for k, v in row.items()
                    if k not in ignored and (name, k) != ("claims", "terms")
                }
            )
            for row in rows
        )
        for name, rows in tables.items()
    }


async def exported(memory, person, path):
    await exports.write(
        memory.pool, MEMORY_TABLES, person, path, now=memory.clock(), zone=memory.default_zone
    )
    return path


@pytest.mark.parametrize("seed", range(4))
async def test_any_memory_comes_back_exactly_and_only_once(seed, memory, db, me, tell, load, model, tmp_path):
    await live_at_random(random.Random(seed), memory, me, tell, load)
    original, calls = await contents(db, me), len(model.writebacks)
    assert all(original[name] for name in ("messages", "statements", "readings"))
    path = await exported(memory, me, tmp_path / "me.zip")
    for name in ("Copy", "Copy", "me"):
        await import_path(db, path, Options(person=name, default_zone=memory.default_zone))
        person = await memory.person(name)
        assert await contents(db, person) == original
        copied, felt = [await state.read(db, each.id, memory.clock.now) for each in (person, me)]
        assert copied.levels == pytest.approx(felt.levels, abs=1e-9)  # worked out again from the readings
        assert replace(copied, levels=()) == replace(felt, levels=())
    assert len(model.writebacks) == calls


async def test_an_export_does_not_bring_back_what_was_forgotten_since(memory, db, me, tell, tmp_path):
    await tell("I love Zorro", fact("I love Zorro", "likes", "Zorro"), lessons=[lesson("Zorro", "Zorro")])
    await tell("I love tea", fact("I love tea", "likes", "tea"))
    await tell("my cat Tom", fact("my cat Tom", "cat", "Tom"))
    async with transaction(db) as tx:
        await correcting.retire(tx, me.id, (await claims.everything(tx, me.id))[0], memory.clock())
        await entity_edits.rename(
            tx, me.id, (await entities.everyone(tx, me.id))[0].key, "Zorro", memory.clock()
        )
    path = await exported(memory, me, tmp_path / "me.zip")
    async with transaction(db) as tx:
        await forgetting.forget(tx, MEMORY_TABLES, me.id, Selection.of("words:Zorro"))
    report = await import_path(db, path, Options(person="me", default_zone=memory.default_zone))
    assert (report.forgotten, await known(db, me)) == (2, ["likes: tea"])
    assert "zorro" not in (await dump(db)).lower()


@pytest.mark.parametrize(
    ("file", "change", "advice"),
    [
        (layout.MANIFEST, (b'"version": %d' % layout.VERSION, b'"version": 99'), "newer Kenang"),
        ("statements.jsonl", (b'"holds"', b'"nonsense"'), "changed or damaged"),
        (layout.MESSAGES, (b'"at"', b'"when"'), "changed or damaged"),
    ],
)
async def test_a_changed_export_is_refused(memory, me, tell, load, tmp_path, file, change, advice):
    await tell("I love tea", fact("I love tea", "likes", "tea"))
    with zipfile.ZipFile(await exported(memory, me, tmp_path / "me.zip")) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with pytest.raises(KenangError, match=advice):
        await load(zipped(files | {file: files[file].replace(*change)}), person="Copy")
