"""Forgetting takes what was meant, and no more. Everyone here is fictional."""

import pytest

from memory import claims, people
from memory.companion import projects
from memory.context import traces
from memory.database.query import together
from memory.database.tables import MEMORY_TABLES
from memory.learning import embeddings
from memory.learning.writeback import relearning
from memory.learning.writeback.backlog import Batching
from memory.lifecycle import exports
from tests.fakes.model import entity, fact, lesson, verdict
from tests.support.helpers import archived, chatted, dump, known, rules


@pytest.fixture
def forget(memory, me):
    async def forget(*what, **options):
        preview = await memory.preview(me, *what, **options)
        await memory.forget(me, preview)
        return preview

    return forget


@pytest.fixture
def fact_of(db, me):
    async def fact_of(value):
        return next(each for each in await claims.everything(db, me.id) if each.value == value)

    return fact_of


async def texts(db):
    return [row[0] for row in await db.fetch("SELECT text FROM messages ORDER BY id")]


def offered(preview, group):
    return [each for each in preview.offers if each.group == group]


@pytest.mark.parametrize(
    ("phrase", "erased", "kept"),
    [
        ("Angga", ["angganya telat", "ANGGAAA", "@angga99"], ["mangga", "tetangga", "tanggal", "langganan"]),
        ("angga", ["Angga's bike"], ["anggaran", "dianggap", "tangga"]),
        ("selingkuh", ["diselingkuhi", "menyelingkuhi", "perselingkuhannya"], ["aku selingan"]),
        ("cheat", ["he cheated", "cheats"], ["a cheetah", "escheat"]),
        ("Dina", ["dinaku"], ["dinas luar", "Medina"]),
        ("Abdul", ["Abdul datang"], ["Abdullah datang"]),
        ("ani", ["ani datang"], ["berani", "petani"]),
        ("Will Smith", ["I met Will Smith"], ["John Smith is my dentist"]),
        ("tim", ["Tim's bike"], ["the race is timed", "many times"]),
        ("everything about my vespa", ["a red Véspa"], ["everything about my day"]),
        ("北京", ["我住在北京"], ["我住在南京", "京北"]),
        ("🍄", ["a 🍄 day"], ["a day"]),
    ],
)
async def test_which_messages_have_the_words(forget, memory, db, me, phrase, erased, kept):
    await archived(memory, me, *erased, *kept)
    await forget(phrase)
    assert await texts(db) == kept


async def test_near_words_nicknames_the_exchange_and_the_like_are_offered(
    forget, tell, memory, db, me, clock
):
    await archived(memory, me, "beli mangga", "Anga telat", "my cold sores are a viral infection")
    clock.advance(days=1)
    await tell(
        "my friend Angga, or Gaga",
        fact("my friend Angga", "friend", "E1"),
        fact("or Gaga", "nickname", "Gaga", "E1"),
        entities=[entity("E1", "Angga")],
    )
    clock.advance(days=1)
    await chatted(
        memory, me, "I have the herpes virus infection. Dimas knows.", "I'm sorry.", "it is type 2", "I see."
    )
    await embeddings.catch_up(db, memory.embedder)

    preview = await memory.preview(me, "Angga")
    assert sorted(each.text for each in offered(preview, "near")) == ["anga", "mangga"]
    assert [each.text for each in offered(preview, "names")] == ["Gaga"]
    preview = await memory.preview(me, "herpes")
    assert [each.text for each in offered(preview, "similar")] == ["my cold sores are a viral infection"]
    await forget("herpes", *offered(preview, "exchanges"))
    assert (await texts(db))[-1] == "my friend Angga, or Gaga"


@pytest.mark.parametrize("by_words", [False, True])
@pytest.mark.parametrize(
    ("said", "quotes", "left"),
    [
        ("I work at Pelni and live in Palu", ("I work at Pelni", "and live in Palu"), "[…] and live in Palu"),
        ("I work at Pelni and live in Palu", None, "[…] and live in Palu"),
        ("tinggal di Palu, kerja di Pelni. Capek banget.", None, "tinggal di Palu, […]"),
        ("I work at Pelni living in Palu", None, "[…] Palu"),
    ],
)
async def test_one_fact_goes_and_the_rest_of_its_message_stays(
    forget, fact_of, tell, db, me, background, model, memory, said, quotes, left, by_words
):
    await tell("I live in Tuban", fact("I live in Tuban", "lives in", "Tuban"))
    of_job, of_home = quotes or (said, said)
    await tell(said, fact(of_job, "employer", "Pelni"), fact(of_home, "lives in", "Palu"))
    await forget("Pelni" if by_words else await fact_of("Pelni"))
    assert (await texts(db))[1].removesuffix(" Capek banget.") == left
    assert (await fact_of("Palu")).quote in (await texts(db))[1]
    assert "pelni" not in (await dump(db)).lower()

    model.notes = {"Tuban": {"facts": [fact("I live in Tuban", "lives in", "Tuban")]}}
    await relearning.learn(background, me.id, "again", Batching(), memory.default_zone, lambda _: None)
    assert await known(db, me) == ["lives in: Palu"]


async def test_a_sentence_with_only_some_of_the_words_stays(forget, memory, db, me):
    await archived(memory, me, "I flew to New York. My new shoes hurt.")
    await forget("New York")
    assert await texts(db) == ["[…] My new shoes hurt."]


async def test_a_rule_that_only_shares_a_value_is_offered(forget, fact_of, tell, db, me):
    await tell("I love tea", fact("I love tea", "likes", "tea"))
    await tell("no tea tips at night", lessons=[lesson("no tea tips", "Never suggest tea at night.")])
    preview = await forget(await fact_of("tea"))
    assert "Never suggest tea at night." in [each.text for each in offered(preview, "mentions")]
    assert await rules(db, me) == ["Never suggest tea at night."]


async def test_today_ends_at_its_preview(memory, db, me):
    await archived(memory, me, "before")
    preview = await memory.preview(me, memory.clock().date())
    await archived(memory, me, "after")
    await memory.forget(me, preview)
    assert await texts(db) == ["after"]


async def test_a_fact_in_translation_takes_its_own_clause(forget, fact_of, tell, db):
    both = "aku alergi udang dan kepiting"
    await tell(both, fact(both, "allergy", "shrimp"), fact(both, "allergy", "crab"))
    await forget(await fact_of("shrimp"))
    said = "aku perawat dan tinggal di Palu"
    await tell(said, fact(said, "job", "nurse"), fact(said, "lives in", "Palu"))
    await forget(await fact_of("nurse"))
    assert await texts(db) == ["[…] dan kepiting", "[…] dan tinggal di Palu"]


async def test_the_whole_message_can_be_chosen_and_a_fact_of_it_kept(forget, fact_of, tell, memory, db, me):
    facts = fact("I love tea", "likes", "tea"), fact("I hate rain", "dislikes", "rain")
    message = await tell("I love tea. I hate rain. What a week it was.", *facts)
    [whole] = offered(await memory.preview(me, await fact_of("tea")), "whole")
    preview = await memory.preview(me, await fact_of("tea"), whole)
    assert (preview.items[0].group, preview.items[0].text) == ("other_facts", "dislikes: rain")
    await forget(message, keep=preview.items[:1])
    assert (await texts(db), await known(db, me)) == (["[…] I hate rain[…]"], ["dislikes: rain"])


async def test_what_had_ended_stays_ended_with_no_trace_of_why(
    forget, fact_of, tell, db, me, memory, model, background
):
    told = fact("my girlfriend Sinta", "partner", "Sinta")
    await tell("my girlfriend Sinta", told, lessons=[lesson("my girlfriend", "Ask after her.")])
    await tell(
        "Sinta cheated on me",
        verdict("Sinta cheated on me", "ended", 1),
        lessons=[lesson("cheated on me", "Never ask after her.", change="changed", number=1)],
    )
    before = await fact_of("Sinta")
    await forget("cheated")
    assert (await fact_of("Sinta"), await rules(db, me)) == (before, [])
    assert await claims.ending_quotes(db, me.id, before) == []

    model.notes = {"Sinta": {"facts": [told]}}
    await relearning.learn(background, me.id, "again", Batching(), memory.default_zone, lambda _: None)
    assert await known(db, me) == []
    await memory.restore(me, await fact_of("Sinta"))
    assert await known(db, me) == ["partner: Sinta"]


async def test_a_fact_goes_with_its_versions_its_entity_and_what_repeats_it(
    forget, fact_of, tell, memory, db, me, load, tmp_path
):
    await tell("my dog Bimo", fact("my dog Bimo", "dog", "Bimo"))
    await tell("he is Bimo!", lessons=[lesson("he is Bimo", "The dog is Bimo.", about="fact")], after="Bima?")
    await tell("I love tea", fact("I love tea", "likes", "tea"), after="Give Bimo a pat. Tea?")
    await memory.correct(me, await fact_of("Bimo"), value="Bruno")
    await memory.retire(me, await fact_of("Bruno"))
    await memory.restore(me, await fact_of("Bruno"))
    await exports.write(
        db, MEMORY_TABLES, me, tmp_path / "old.zip", now=memory.clock(), zone=memory.default_zone
    )

    await forget(await fact_of("Bruno"))
    await load((tmp_path / "old.zip").read_bytes())
    assert await texts(db) == ["I love tea"]
    assert [word for word in ("bimo", "bruno") if word in (await dump(db)).lower()] == []
    assert await db.fetchval("SELECT count(*) FROM entities") == 0


async def test_an_old_export_brings_back_no_name_title_or_earlier_text(
    forget, memory, db, me, load, tmp_path
):
    await people.set_persona(db, me.id, name="Zorro", manner="like Zorro")
    await projects.create(db, me.id, "Zorro film")
    await archived(memory, me, "a plain line", thread="one", origin="imported", import_key="1")
    await memory.add(me, "user", "Zorro called. The roof leaks.")
    await db.execute("UPDATE threads SET title = 'On Zorro', summary = 'Zorro again'")
    await exports.write(
        db, MEMORY_TABLES, me, tmp_path / "old.zip", now=memory.clock(), zone=memory.default_zone
    )
    await forget("Zorro")
    await load((tmp_path / "old.zip").read_bytes())
    assert "zorro" not in (await dump(db)).lower()
    assert await texts(db) == ["a plain line", "[…] The roof leaks."]


async def test_a_name_that_is_used_again_after_forgetting_survives_a_move(
    forget, memory, db, me, load, tmp_path
):
    await projects.create(db, me.id, "Garden")
    await forget("Garden")
    await projects.create(db, me.id, "Garden")
    await exports.write(
        db, MEMORY_TABLES, me, tmp_path / "new.zip", now=memory.clock(), zone=memory.default_zone
    )
    await load((tmp_path / "new.zip").read_bytes(), person="Copy")
    assert await db.fetchval("SELECT count(*) FROM projects WHERE name = 'Garden'") == 2


async def test_other_replies_keep_the_rest_of_their_why(forget, fact_of, tell, memory, db, me):
    said = [await tell(f"I love {each}", fact(each, "likes", each)) for each in ("tea", "jazz")]
    await archived(memory, me, "Nice.", role="assistant")
    *_, reply = await chatted(memory, me, "how are you", "Fine.")
    ids = [(await fact_of(each)).id for each in ("tea", "jazz")]
    given = traces.Trace(claim_ids=ids, recalled_ids=[each.id for each in said])
    await together(db, *traces.record_queries(me.id, reply, given))
    await forget("tea")
    left = await traces.of_reply(db, me.id, reply)
    assert (left.claim_ids, left.recalled_ids) == (ids[1:], [said[1].id])
