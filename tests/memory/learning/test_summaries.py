"""Summaries of months and of people: written, used, rebuilt and erased. Everyone here is fictional."""

import json
import re
from datetime import UTC, datetime

import pytest

from memory.database.connection import transaction
from memory.learning import consolidation, summaries
from memory.lifecycle.forgetting import erasing
from memory.lifecycle.importers import ledger
from tests.fakes.model import entity, fact
from tests.support.helpers import archived, briefing_for, dump, let_time_pass

MONTHS = {
    2: ["I joined a choir", "we sing on Mondays", "my voice cracked", "the altos are kind"],
    6: ["Wira lent me his van", "Wira and I quarrelled", "Wira apologised", "we moved the piano"],
}


def retold(prompt):
    """The user's own words, or the summaries of them."""
    said = re.findall(r"(?:USER|SUMMARY): (.*)", prompt.last)
    return json.dumps({"title": "A chat", "summary": "; ".join(said)})


@pytest.fixture
def night(background, memory, me, model, clock):
    model.summary = retold

    async def night():
        clock.advance(days=1)
        return (await consolidation.consolidate(background, me.id, memory.default_zone)).summarised

    return night


@pytest.fixture
async def year(memory, me, tell, night, clock):
    """The ids of its messages, by their texts."""
    ids = {}
    for month, texts in MONTHS.items():
        clock.now = datetime(2026, month, 10, 3, tzinfo=UTC)
        ids |= zip(texts, await archived(memory, me, *texts), strict=True)
    clock.advance(days=30)
    cousin = fact("my cousin Wira", "cousin", "E1", kind="relationship")
    await tell("my cousin Wira says hello", cousin, entities=[entity("E1", "Wira")])
    clock.now = datetime(2026, 12, 20, 3, tzinfo=UTC)
    assert await night() == summaries.Done(threads=2, overviews=3)
    return ids


async def overviews(db):
    rows = await db.fetch("SELECT CASE WHEN key ^@ '@' THEN 'person' ELSE key END, text FROM overviews")
    return dict(map(tuple, rows))


async def summaries_for(memory, me, text):
    await let_time_pass(memory, me, days=0)
    told = await briefing_for(memory, me, text, 8000)
    return re.findall(r"^- ([^:]+):", told.partition("Your summaries:")[2].partition("\n\n")[0], re.MULTILINE)


async def test_months_and_people_are_summarised_once_from_dated_notes(year, night, model, db):
    assert await overviews(db) == {
        "2026-02": "; ".join(MONTHS[2]),
        "2026-06": "; ".join(MONTHS[6]),
        "person": "Wira lent me his van; Wira and I quarrelled; Wira apologised; my cousin Wira says hello",
    }
    assert "[10 July 2026] FACT: cousin: Wira" in model.summaries[-1].last
    assert (await night(), len(model.summaries)) == (summaries.Done(), 5)


WIRA = "Wira, up to 10 July 2026"


@pytest.mark.parametrize(
    ("text", "given"),
    [
        ("how was my year?", ["February 2026", "June 2026"]),
        ("gimana tahun ini buat aku?", ["February 2026", "June 2026"]),
        ("what happened in February?", ["February 2026", "10 February 2026, A chat"]),
        ("how have things gone with Wira?", [WIRA, "10 June 2026, A chat"]),
        ("gimana hubunganku sama wira selama ini?", [WIRA, "10 June 2026, A chat"]),
        ("how have things gone with my cousin?", [WIRA]),
        ("what do you know about me?", [WIRA, "February 2026", "June 2026"]),
        ("nice weather today", []),
    ],
)
async def test_a_prompt_has_those_that_are_asked_about(year, memory, me, text, given):
    assert await summaries_for(memory, me, text) == given


async def test_a_name_needs_no_capital(year, memory, me):
    assert WIRA in await summaries_for(memory, me, "how have things gone with wira?")


@pytest.mark.parametrize("opening", ["hi", "where did I put my keys?"])
async def test_a_new_conversation_has_the_summary_of_the_last(night, memory, me, opening):
    await archived(memory, me, *MONTHS[2])
    await night()
    assert "- 12 November 2026, A chat: I joined a choir;" in await briefing_for(memory, me, opening)


async def test_only_those_whose_sources_changed_are_written_again(year, night, memory, me, db):
    await archived(memory, me, "Wira sold the van", at=datetime(2026, 6, 25, tzinfo=UTC))
    assert await night() == summaries.Done(overviews=2)
    assert {key for key, text in (await overviews(db)).items() if "sold" in text} == {"2026-06", "person"}


async def test_they_are_erased_with_a_source_and_rebuilt_from_the_rest(year, night, memory, me, db):
    await archived(memory, me, "Wira sold the van", at=datetime(2026, 6, 25, tzinfo=UTC))
    await memory.forget(me, await memory.preview(me, "quarrelled"))
    assert list(await overviews(db)) == ["2026-02"]
    await night()
    assert (len(await overviews(db)), "quarrel" in await dump(db)) == (3, False)


async def test_a_deleted_message_takes_them_too(year, me, db):
    async with transaction(db) as connection:
        await erasing.retract(connection, me.id, year["my voice cracked"], erase=True)
    assert (set(await overviews(db)), "cracked" in await dump(db)) == ({"2026-06", "person"}, False)


async def test_a_persons_goes_with_the_source_of_a_fact_that_it_was_given(year, tell, night, me, db):
    fields = {
        "quote": "Wira is in debt",
        "attribute": "money",
        "value": "in debt",
        "subject": "<cousin: Wira>",
    }
    message = await tell("Wira is in debt", fact(**fields))
    await db.execute("UPDATE messages SET origin = 'forwarded' WHERE id = $1", message.id)  # so not a line
    assert (await night()).overviews == 1
    async with transaction(db) as connection:
        await erasing.retract(connection, me.id, message.id, erase=True)
    assert "person" not in await overviews(db)


async def test_an_invented_one_is_not_shown_nor_paid_for_every_night(night, memory, me, model, db):
    await archived(memory, me, *MONTHS[2])
    model.summary = lambda _: json.dumps({"title": "Crime", "summary": "They confessed to arson."})
    for _ in range(2):
        await night()
    assert sum("TASK" in prompt.last for prompt in model.summaries) == 1
    assert "arson" not in await dump(db)
    assert await summaries_for(memory, me, "how was my year?") == []


async def test_an_import_waits_for_its_cost_to_be_agreed_to(kenang, load, night, model, me, db):
    lines = [{"at": "2025-02-10T10:00:00Z", "role": "user", "text": text} for text in MONTHS[2]]
    await load("\n".join(map(json.dumps, lines)), "history.jsonl")
    assert await night() == summaries.Done()
    declined = await kenang("consolidate", "--imported", stdin="n\n")
    assert re.search(r"1 imported thread and 1 month, in a call each and about \d+ tokens", declined.err)
    assert (declined.status, model.summaries, await night()) == (1, [], summaries.Done())

    agreed = await kenang.ok("consolidate", "--imported", stdin="y\n")
    assert "Threads summarised: 1.\nMonths and people summarised: 1." in agreed
    assert await overviews(db) == {"2025-02": "; ".join(MONTHS[2])}
    await ledger.undo(db, (await ledger.latest(db, me.id, None)).id)
    assert "choir" not in await dump(db)


async def test_several_sentences_are_kept_and_outlast_a_failed_rebuild(night, memory, me, model, db):
    texts = [
        f"{each}, and that was the most surprising thing of the whole long and rainy week"
        for each in MONTHS[2]
    ]
    await archived(memory, me, *texts)
    await night()
    await archived(memory, me, "the concert is off")
    model.summary = lambda _: "no"
    await night()
    assert await overviews(db) == {"2026-11": "; ".join(texts)}


async def test_an_import_into_a_summarised_thread_is_summarised_once_agreed_to(load, night, me, db):
    for minute, texts in (("00", MONTHS[2]), ("10", MONTHS[6])):
        lines = [{"at": f"2025-02-10T10:{minute}:00Z", "role": "user", "text": text} for text in texts]
        await load("\n".join(map(json.dumps, lines)), "history.jsonl")
        await night()
        await summaries.allow_imported(db, me.id)
        await night()
    assert "piano" in (await overviews(db))["2025-02"]
