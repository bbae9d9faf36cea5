"""Word, Excel, PowerPoint and CSV files, sent to the bot."""

import pytest

from tests.support import office
from tests.support.office import saved

ROWS = [["Item", "Cost"], ["Café", "25"]]
LEDGER = [["Stall", "Goods", "Cost"], *([f"Stall {n}", "rice", n] for n in range(1500))]
LEDGER[900][1] = "saffron threads"


def slides():
    deck = office.powerpoint("Costs")
    office.fill(deck.slides[0].shapes.add_table(2, 2, 0, 0, 900, 900).table, ROWS)
    return saved(deck)


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("costs.docx", lambda: saved(office.word("Costs", ROWS))),
        ("COSTS.XLSX", lambda: saved(office.excel(Costs=ROWS))),
        ("costs.zip", slides),
        ("costs.csv", lambda: "Item;Cost\r\nCafé;25\r\n".encode("cp1252")),
    ],
)
async def test_its_table_reaches_the_model(owner, model, name, build):
    assert f"I've read {name}" in await owner.upload(name, build())
    await owner.ask("summarise this")
    lines = [line.strip() for line in model.replies[-1].notes.splitlines()]
    assert "| Café | 25 |" in lines


async def test_a_row_from_the_middle_comes_with_its_header(owner, model, clock):
    await owner.upload("ledger.xlsx", saved(office.excel(March=LEDGER)))
    clock.advance(days=1)
    await owner.ask("how much were the saffron threads?")
    notes = model.replies[-1].notes
    assert notes.index("| Stall | Goods | Cost |") < notes.index("| Stall 899 | saffron threads | 899 |")
    assert "| Stall 0 |" not in notes


async def test_one_with_a_chat_inside_is_not_an_export(owner):
    chat = "".join(f"01/03/2026, 09:0{n} - Budi: hello\n" for n in range(5))
    content = office.edited(saved(office.word("Hi")), "word/document.xml", "Hi", f"\n{chat}")
    assert "I've read chat.docx" in await owner.upload("chat.docx", content)


@pytest.mark.parametrize(
    ("name", "build", "said"),
    [
        ("a.doc", lambda: office.compound("WordDocument"), ".docx"),
        ("a.odt", office.open_document, ".docx"),
        ("a.xlsx", lambda: office.compound("EncryptedPackage"), "without the password"),
        ("a.docx", office.bomb, "That document expands"),
        ("a.docx", lambda: saved(office.word("Hi"))[:2000], "couldn't read that document"),
    ],
)
async def test_one_that_cannot_be_read_is_explained(owner, db, name, build, said):
    assert said in await owner.upload(name, build())
    assert not await db.fetchval("SELECT count(*) FROM documents")
