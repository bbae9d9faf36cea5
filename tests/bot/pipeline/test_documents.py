"""How much of a document a prompt has, and what it says of the rest."""

import re

import pytest

from memory.models.profile import ModelProfile
from tests.fakes.model import Calls
from tests.support import files
from tests.support.helpers import eventually

PAGES = [
    f"Marker{page} opens it. " + "The boiler valve must be checked for leaks. " * 25 for page in range(1, 13)
]


def pages_in(text):
    return [int(each) for each in re.findall(r"Marker(\d+)", text)]


@pytest.fixture
async def manual(sari, db):
    await sari.upload("heating.pdf", files.pdf(*PAGES))
    await eventually(lambda: db.fetchval("SELECT bool_and(model_id IS NOT NULL) FROM passages"))


@pytest.fixture
def roomy(bot):
    vars(bot.models)["chat_profile"] = ModelProfile(context_tokens=8000)


@pytest.mark.parametrize("asking", ["summarise this", "tolong ringkas"])
async def test_one_that_fits_is_given_whole(roomy, manual, sari, model, asking):
    await sari.ask(asking)
    assert "[heating.pdf: all of it]\n[page 1]" in model.replies[-1].notes
    assert pages_in(model.replies[-1].notes) == [*range(1, 13)]


async def test_a_total_has_every_row_unbroken(roomy, sari, model):
    rows = [f"2026-03-{n % 28 + 1:02},Stall no. {n},groceries,{n * 7}.50" for n in range(270)]
    await sari.upload("spending.csv", "\n".join(rows).encode())
    await sari.ask("what is the total?")
    assert "[spending.csv: all of it]" in model.replies[-1].notes
    written = {f"| {row.replace(',', ' | ')} |" for row in rows}
    assert written <= {line.strip() for line in model.replies[-1].notes.splitlines()}


async def test_one_that_does_not_fit_says_which_part_is_shown(manual, sari, model):
    await sari.ask("summarise this")
    notes = model.replies[-1].notes
    last = int(re.search(r"NOT all of it. Only text from pages 1-(\d+) of its 12 .*read_document", notes)[1])
    assert pages_in(notes) == [*range(1, last + 1)]


@pytest.mark.parametrize(("asking", "pages"), [("what's on page 9?", {9}), ("isi halaman 10-11?", {10, 11})])
async def test_the_pages_that_are_named_are_given(manual, sari, model, clock, asking, pages):
    clock.advance(days=1)
    await sari.ask(asking)
    assert pages <= set(pages_in(model.replies[-1].notes))


async def test_the_model_reads_on_by_page(manual, sari, model):
    calls = Calls([("read_document", {"name": "heating", "page": page}) for page in (13, 11)])
    model.reply = lambda prompt: calls if len(model.replies) == 1 else "Done."
    assert await sari.ask("summarise this") == "Done."
    missed, read = [text for role, text in model.replies[-1].turns if role == "tool"]
    assert missed.endswith("with their pages: heating.pdf (12)")
    assert (pages_in(read), "pages 11-12 of its 12" in read) == ([11, 12], True)


async def test_nobody_reads_another_persons(manual, budi, model):
    calls = Calls([("read_document", {"name": "heating.pdf"})])
    model.reply = lambda prompt: calls if len(model.replies) == 1 else "Done."
    await budi.ask("summarise heating.pdf")
    assert pages_in(model.replies[-1].everything) == []


@pytest.mark.parametrize("text", ["my sister is visiting on Friday", "what should I cook?"])
async def test_an_unrelated_message_gets_none_of_it(manual, sari, model, clock, text):
    clock.advance(minutes=10)
    await sari.ask("my aunt has had a fall")
    await sari.ask(text)
    assert pages_in(model.replies[-1].everything) == []
    clock.advance(hours=1)
    await sari.ask(text)
    assert "heating.pdf" not in model.replies[-1].everything


@pytest.mark.parametrize("name", ["a.txt", "1.txt", "my.txt", "week.txt"])
async def test_a_word_in_passing_does_not_name_one(sari, model, clock, name):
    await sari.upload(name, b"Marker1 opens it.")
    clock.advance(days=1)
    await sari.ask("my sister is visiting for a week")
    await sari.ask(f"have a look at {name}")
    assert [pages_in(prompt.everything) for prompt in model.replies] == [[], [1]]


async def test_a_caption_of_small_talk_still_brings_its_document(sari, model):
    await sari.upload("list.txt", b"Marker1 opens it.", "haha")
    await sari.next_message()
    assert pages_in(model.replies[-1].notes) == [1]


async def test_reading_on_from_the_next_page_misses_no_row(roomy, sari, model):
    await sari.upload(
        "spending.csv", "\n".join(f"Marker{n},groceries,{n * 7}.50" for n in range(1500)).encode()
    )

    def reply(prompt):
        last = int(re.search(r"pages 1-(\d+) of", prompt.everything)[1])
        calls = Calls([("read_document", {"name": "spending.csv", "page": last + 1})])
        return calls if len(model.replies) == 1 else "Done."

    model.reply = reply
    await sari.ask("what is the total?")
    first, both = (pages_in(prompt.everything) for prompt in model.replies)
    assert len(both) > len(first)
    assert both == [*range(len(both))]


async def test_pages_without_text_are_named(sari, model):
    await sari.upload("scan.pdf", files.pdf("Marker1 opens it.", "", "", "Marker4 ends it."))
    await sari.ask("summarise this")
    assert "No text could be read on page 2-3" in model.replies[-1].notes


@pytest.mark.parametrize(
    "text",
    [
        "I'm on page 12 of my novel",
        "aku lagi ngurus dokumen nikah",
        "I had a row with my sister",
        "summarise my week",
        "how do I convert a docx to pdf?",
    ],
)
async def test_a_remark_asks_for_no_document(manual, sari, model, text):
    await sari.ask(text)
    assert pages_in(model.replies[-1].everything) == []


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("summarise the pdf", 1),
        ("rangkum pdfnya", 1),
        ("summarise it", 77),
        ("could you give me a quick short summary of it?", 77),
    ],
)
async def test_one_is_meant_by_its_kind_or_as_the_latest(manual, sari, model, clock, text, first):
    clock.advance(minutes=1)
    await sari.upload("march.csv", b"Marker77,groceries")
    clock.advance(hours=1)
    await sari.ask(text)
    assert pages_in(model.replies[-1].notes)[0] == first
