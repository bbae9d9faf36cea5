"""Recall, with the real embedder. Everyone in these tests is fictional."""

from dataclasses import replace

import pytest

from memory.claims import statements
from memory.claims.statements import Source
from memory.claims.timeline import Fact
from memory.database.connection import transaction
from memory.database.tables import MEMORY_TABLES
from memory.learning import embeddings
from memory.lifecycle.merge import merge
from memory.text import terms
from tests.support.helpers import archived, briefing_for, chatted, let_time_pass

NOISE = [
    ("I made pancakes for breakfast", "Did they rise well?"),
    ("the bus was late again", "That is tiresome."),
    ("my knee hurts after running", "Rest it for a day or two."),
    ("hujan deras di kantor", "Semoga cepat reda."),
    ("I need new curtains for the bedroom", "Linen hangs nicely."),
    ("watched a film about whales", "Was it any good?"),
    ("tadi beli martabak manis", "Enak banget pasti."),
    ("the meeting ran over by an hour", "Long meetings are draining."),
    ("thinking of repainting the fence", "Pick a dry weekend."),
    ("my phone battery dies by noon", "It may need replacing."),
    ("tried a new barber", "Happy with the cut?"),
]


async def erase_and_mark(memory, person):
    """Push everything so far out of the recent window, and into another thread."""
    await let_time_pass(memory, person, days=3)
    await chatted(memory, person, *(line for exchange in NOISE for line in exchange))


async def found(memory, person, query, limit=3):
    await embeddings.catch_up(memory.pool, memory.embedder)
    return [hit.message.text for hit in await memory.recall(person, query, limit=limit)]


async def memories(memory, person, text, tokens=3000):
    told = await briefing_for(memory, person, text, tokens)
    return told.partition("<memories>")[2].partition("</memories>")[0]


async def test_term_counts_follow_every_change(memory, me, db):
    async def counted_and_true():
        counted = await db.fetch("SELECT person_id, term, messages FROM term_counts")
        true = await db.fetch("SELECT person_id, lexeme, count(*) FROM messages, unnest(terms) GROUP BY 1, 2")
        return set(map(tuple, counted)), set(map(tuple, true))

    other = await memory.person("Budi")
    first, second = await archived(memory, me, "zebra zebra crossing", "zebra finch")
    await archived(memory, other, "zebra")
    counted, true = await counted_and_true()
    assert counted == true >= {(me.id, "zebra", 2), (other.id, "zebra", 1)}

    await db.execute("DELETE FROM messages WHERE id = $1", first)
    edited = terms.index("gold finch").tsvector
    await db.execute("UPDATE messages SET terms = $2::text::tsvector WHERE id = $1", second, edited)
    async with transaction(db) as connection:
        await merge(connection, MEMORY_TABLES, other.id, me.id)
    counted, true = await counted_and_true()
    assert counted == true == {(me.id, "zebra", 1), (me.id, "gold", 1), (me.id, "finch", 1)}


async def test_a_rare_word_outweighs_a_common_one(memory, me):
    for number in range(30):
        await archived(memory, me, f"garden, garden, garden: day {number}", thread=str(number))
    await archived(memory, me, "a zyxth turned up", thread="rare")
    assert await found(memory, me, "garden zyxth", 1) == ["a zyxth turned up"]


async def test_an_answer_is_found_by_its_question(memory, me):
    await chatted(memory, me, "morning", "Which instrument are you learning?", "the second one from the shop")
    await erase_and_mark(memory, me)
    assert "the second one from the shop" in await found(memory, me, "which instrument am I learning?", 2)


async def test_the_question_says_whose_words_it_wants(memory, me):
    mine, bots = "For the holiday, Lombok seems best", "For the holiday, Flores seems best"
    await chatted(memory, me, mine, bots)
    await erase_and_mark(memory, me)
    assert await found(memory, me, "what did I say about the holiday?", 1) == [mine]
    assert await found(memory, me, "what did you say about the holiday?", 1) == [bots]
    assert {mine, bots}.intersection(await found(memory, me, "what did you suggest for the holiday?", 2)) == {
        bots
    }


@pytest.mark.parametrize(
    ("when", "dish"),
    [
        ("last month", "rendang"),
        ("bulan lalu", "rendang"),
        ("in November", "rendang"),
        ("two weeks ago", "soto"),
        ("kemarin", "pecel"),
    ],
)
async def test_the_question_says_when(memory, me, clock, when, dish):
    for cooked, days in (("rendang", 28), ("soto", 13), ("pecel", 1)):  # 12 Nov, 10 Dec and 23 Dec
        await archived(memory, me, f"I cooked {cooked} for dinner")
        clock.advance(days=days)
    assert await found(memory, me, f"what did I cook {when}?", 1) == [f"I cooked {dish} for dinner"]


async def test_a_platform_and_a_day_find_a_thread_that_shares_no_words(memory, me, clock):
    await chatted(memory, me, "Old news about a kayak", "Nice.", platform="telegram")
    clock.advance(days=5)
    await chatted(memory, me, "Should the bakery open on Sundays?", "Try a month.", platform="telegram")
    clock.advance(hours=5)
    await chatted(memory, me, "My violin needs a new string", "Which one?", platform="discord")
    clock.advance(days=1)
    hits = await memory.recall(me, "what were we talking about on Telegram yesterday?")
    assert [hit.message.text for hit in hits if hit.is_relevant] == [
        "Should the bakery open on Sundays?",
        "Try a month.",
    ]


async def test_a_follow_up_leans_on_the_recent_turns(memory, me):
    await archived(memory, me, "Bimo turned seven in spring")
    memory.clock.advance(days=2)
    await archived(memory, me, "grandpa is 91 years old")
    await erase_and_mark(memory, me)
    await chatted(memory, me, "took Bimo to the vet", "I hope Bimo is fine.")
    assert "Bimo turned seven" in await memories(memory, me, "and how old is he?")


async def test_retellings_and_the_same_question_do_not_crowd_out_the_original(memory, me, clock):
    await archived(memory, me, "left the passport in the blue drawer")
    for _ in range(15):
        clock.advance(days=1)
        await chatted(
            memory, me, "where is my passport?", "Your passport is in the blue drawer, you told me."
        )
    await erase_and_mark(memory, me)
    assert await found(memory, me, "where is my passport?", 1) == ["left the passport in the blue drawer"]


@pytest.mark.parametrize("chatter", ["ok thanks", "hahaha", "makasih ya", "👍"])
async def test_small_talk_drags_nothing_in(memory, me, chatter):
    await chatted(memory, me, f"{chatter}, my salary is low", "I see.")
    await erase_and_mark(memory, me)
    assert await memories(memory, me, chatter) == ""


@pytest.mark.parametrize(
    "query", ["what is the code of the Quillon safe?", "berapa kode kunci brankas kantor?"]
)
async def test_a_long_message_is_found_by_its_middle_and_cut_around_it(memory, me, query):
    padding = "The quarterly figures were discussed at length and nothing was settled. " * 60
    middle = (
        "We bought a safe for the office. It is a heavy steel safe with a keypad lock, bolted to the floor. "
        "It is a Quillon, and opens with the code 4417. Only the managers may know the code. "
        "Cash, spare keys and passports go in the safe, and the last one out locks it at night."
    )
    await archived(memory, me, f"{padding}\n\n{middle}\n\n{padding}")
    await erase_and_mark(memory, me)
    recalled = await memories(memory, me, query)
    assert "opens with the code 4417" in recalled
    assert len(recalled) < len(padding)


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("aku lagi menulis novel", "tulisan"),
        ("kucingku sakit", "kucing"),
        ("td ketemu tmn lama di rmh", "teman"),
        ("dinner at the Café Zoë", "cafe zoe"),
        ("Моя СОБАКА спит", "собака"),
        ("ذهبت إلى المَدْرَسَة", "المدرسة"),
        ("我明天要去北京出差", "北京"),
        ("来週は京都へ行きます", "京都"),
        ("ฉันชอบกินมะม่วงมาก", "มะม่วง"),
        ("finally got my 🎸 back", "🎸"),
        ("lunch with Will went well", "who is Will?"),
    ],
)
async def test_keywords_work_in_any_script(memory, me, said, query):
    await archived(memory, me, "it will rain and I will stay in, so will you", thread="decoy")
    await archived(memory, me, said)
    await erase_and_mark(memory, me)
    [hit] = await memory.recall(me, query, limit=1)  # nothing is embedded, so keywords alone find it
    assert (hit.message.text, hit.is_relevant) == (said, True)


async def test_a_question_in_another_language(memory, me):
    await archived(memory, me, "adikku alergi kacang")
    await erase_and_mark(memory, me)
    assert await found(memory, me, "who is allergic to peanuts?", 1) == ["adikku alergi kacang"]


async def test_the_glossary_bridges_to_the_other_language(memory, me):
    await archived(memory, me, "I lent the ladder to our neighbour")
    await erase_and_mark(memory, me)
    [hit] = await memory.recall(me, "siapa yang pinjam tangga?", limit=1)  # nothing is embedded
    assert (hit.message.text, hit.is_relevant) == ("I lent the ladder to our neighbour", True)


async def test_claims_and_summaries_lead_to_their_sources(memory, me, db, clock):
    [id_] = await archived(memory, me, "got the Xq7 at last")
    fact = Fact(type="possession", subject="user", attribute="motorbike", value="Xq7", quote="got the Xq7")
    async with transaction(db) as connection:
        await statements.record(connection, me.id, fact, Source(message_id=id_, at=clock()))
    await archived(memory, me, "the second one, then", thread="summarised")
    summary = terms.index("Choosing a mortgage").tsvector
    await db.execute("UPDATE threads SET terms = $1::text::tsvector WHERE import_key = 'summarised'", summary)
    await erase_and_mark(memory, me)
    for query, source in (("motorbike", "got the Xq7 at last"), ("mortgage", "the second one, then")):
        assert [hit.message.text for hit in await memory.recall(me, query, limit=1)] == [source]


async def test_nobody_recalls_another_persons_words(memory, me):
    await archived(memory, await memory.person("Budi"), "my secret is a zebra", platform="telegram")
    await archived(memory, me, "hello there")
    for query in ("secret zebra", "what did I say on Telegram today?", "'@2' | zebra"):
        assert set(await found(memory, me, query)) <= {"hello there"}


async def test_the_day_is_the_persons_own(memory, me, clock):
    clock.advance(hours=15)  # 00:30 on the 13th in Jakarta, and still the 12th in London
    await archived(memory, me, "late snack")
    clock.advance(hours=12)
    for zone, is_yesterday in (("Asia/Jakarta", False), ("Europe/London", True)):
        hits = await memory.recall(replace(me, timezone=zone), "what did we talk about yesterday?")
        assert any(hit.is_relevant for hit in hits) == is_yesterday
