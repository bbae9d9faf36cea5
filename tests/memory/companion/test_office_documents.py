"""The text that Word, Excel, PowerPoint and CSV files give."""

import csv
import io
import subprocess
import sys
from datetime import date, datetime, time, timedelta

import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from memory.companion.documents import reading, tables
from tests.support import office
from tests.support.office import edited, run, saved

ROWS = [["Nama", "Catatan", "Harga"], ["Kafé", "kopi, teh; susu", "2,5"], ["Müller", "“lunas”\n€5 | 6", ""]]
TABLE = """\
| Nama | Catatan | Harga |
| --- | --- | --- |
| Kafé | kopi, teh; susu | 2,5 |
| Müller | “lunas”<br>€5 \\| 6 |  |"""
SHEET = "xl/worksheets/sheet1.xml"


async def text(content, name="file"):
    return "".join((await reading.pages(name, content)).values())


def as_csv(rows=ROWS, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
async def test_a_csv_reads_the_same_however_it_was_saved(encoding, delimiter):
    assert await text(as_csv(delimiter=delimiter).encode(encoding), "a.csv") == TABLE


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("A.CSV", as_csv(lineterminator="\n")),
        ("a.csv", "sep=;\r\n" + as_csv(delimiter=";")),
        ("a.tsv", as_csv(quoting=csv.QUOTE_ALL)),
        ("a.csv", as_csv([[*row, "", ""] for row in ROWS] + [[""] * 5] * 3)),
        ("a.txt", as_csv(delimiter="\t")),
        ("a.xls", as_csv(delimiter=";")),
        ("a", as_csv()),
    ],
)
async def test_a_csv_reads_the_same_however_it_is_laid_out_or_named(name, source):
    assert await text(source.encode(), name) == TABLE


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [
        *(
            (each, "cp1252")
            for each in ("Jum’at", "30°C", "½ kg", "£3", "Crème brûlée", "São Paulo", "Muñoz")
        ),
        ("Małgorzata z Łodzi", "cp1250"),
        ("Иван из Москвы", "cp1251"),
    ],
)
async def test_a_short_csv_from_windows_keeps_its_letters(cell, encoding):
    assert f"| {cell} | 1 |" in await text(f"nama;jumlah\r\n{cell};1\r\n".encode(encoding), "a.csv")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("harga\n1,5\n2,5", "| harga |\n| --- |\n| 1,5 |\n| 2,5 |"),
        ("Report\n\na;b\n1,5;2,5", "Report\n\n| a | b |\n| --- | --- |\n| 1,5 | 2,5 |"),
    ],
)
async def test_a_decimal_comma_splits_nothing(source, expected):
    assert await text(source.encode(), "a.csv") == expected


@pytest.mark.parametrize(
    ("name", "source"),
    [("a.txt", "Hi, Sari\nWell, yes\nBye, now"), ("a.txt", "\ta\n\tb\n\tc"), ("a.md", "a,b\n1,2\n3,4")],
)
async def test_plain_text_is_left_as_it_is(name, source):
    assert await text(source.encode(), name) == source


async def test_word_keeps_its_order_headings_and_margins():
    document = office.word("Before.", ROWS, "After.")
    document.add_heading("Costs", 2)
    document.add_paragraph("Milk", "List Bullet")
    document.sections[0].header.paragraphs[0].text = "Top"
    document.sections[0].footer.paragraphs[0].text = "Foot"
    assert await text(saved(document)) == f"Top\n\nBefore.\n\n{TABLE}\n\nAfter.\n\n## Costs\n\n- Milk\n\nFoot"


async def test_word_has_its_insertions_links_boxes_and_footnotes():
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    document = office.word(
        f"<w:p>{run('Pay ')}<w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:ins>{run('7 ')}</w:ins>"
        f'<w:hyperlink>{run("here")}</w:hyperlink><w:r><w:footnoteReference w:id="1"/><mc:AlternateContent>'
        f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>",
        f"<w:sdt><w:sdtContent><w:p>{run('Filled in')}</w:p></w:sdtContent></w:sdt>",
        footnote="By Friday.",
    )
    assert await text(saved(document)) == "Pay 7 here[^1]\n\nBoxed\n\nFilled in\n\n[^1]: By Friday."


async def test_merged_cells_repeat_a_label_and_never_a_figure():
    rows = [["Kind", "Item", "Cost"], ["Food", "Rice", "50"], ["", "Eggs", ""]]
    document, book, deck = office.word(rows), office.excel(A=rows), office.powerpoint("")
    on_slide = office.fill(deck.slides[0].shapes.add_table(3, 3, 0, 0, 900, 900).table, rows)
    for column in (0, 2):
        book["A"].merge_cells(start_row=2, end_row=3, start_column=column + 1, end_column=column + 1)
        for table in (document.tables[0], on_slide):
            table.cell(1, column).merge(table.cell(2, column))
    for each in (document, book, deck):
        assert "| Food | Rice | 50 |\n| Food | Eggs | ↑ |" in await text(saved(each))


async def test_each_sheet_is_under_its_name():
    book = office.excel(Maret=ROWS, Empty=[], Old=[["a"]])
    book["Old"].sheet_state = "hidden"
    assert await text(saved(book), "A.XLSM") == f"## Maret\n\n{TABLE}\n\n## Old (hidden)\n\n| a |\n| --- |"


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (100.1 - 100, None, "0.1"),
        (1234567890123.45, None, "1234567890123.45"),
        (0.07, "0%", "7%"),
        (7, '0"%"', "7"),
        (42, "00000", "00042"),
        (True, None, "TRUE"),
        (date(2026, 3, 1), None, "2026-03-01"),
        (datetime.combine(date(2026, 3, 1), time(9, 30)), None, "2026-03-01 09:30"),
        (timedelta(hours=26), None, "26:00:00"),
        ("=1+2", None, "=1+2"),
    ],
)
async def test_a_cell_reads_as_it_is_meant(value, number_format, shown):
    book = office.excel(A=[["x"], [value]])
    if number_format:
        book["A"]["A2"].number_format = number_format
    assert (await text(saved(book))).endswith(f"\n| {shown} |")


async def test_a_formula_gives_its_stored_result():
    content = edited(saved(office.excel(A=[["=1+2", "=3+4"]])), SHEET, "1+2</f><v></v>", "1+2</f><v>3</v>")
    assert "| 3 | =3+4 |" in await text(content)


@pytest.mark.parametrize("stated", ["A1:A1", "A1:XFD1048576"])
async def test_a_sheets_stated_size_is_not_believed(stated):
    assert await text(edited(saved(office.excel(A=ROWS)), SHEET, "A1:C3", stated)) == f"## A\n\n{TABLE}"


async def test_a_cell_in_the_far_corner_costs_one_row():
    book = office.excel(A=[["a", "b"]])
    book["A"]["XFD1048576"] = "z"
    assert (await text(saved(book))).endswith("| a | b |  |\n| --- | --- | --- |\n|  |  | z |")


async def test_slides_are_pages():
    deck = office.powerpoint("Plan", "", "Sales")
    first, _, last = deck.slides
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    office.fill(first.shapes.add_table(3, 3, 0, 0, 900, 900).table, ROWS)
    first.notes_slide.notes_text_frame.text = "Smile."
    data = CategoryChartData()
    data.categories = ["May", "June"]
    data.add_series("Tea", [1, 2.5])
    last.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    assert await reading.pages("wrong.pdf", saved(deck)) == {
        1: f"# Plan\n\nGrouped\n\n{TABLE}\n\nNotes: Smile.\n\n",
        2: "\n\n",
        3: "# Sales\n\n|  | May | June |\n| --- | --- | --- |\n| Tea | 1 | 2.5 |\n\n",
    }


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: office.compound("EncryptedPackage"), "locked"),
        (lambda: office.compound("WordDocument"), "other_format"),
        (office.open_document, "other_format"),
        (office.bomb, "unsafe"),
        (lambda: saved(office.word("Hi"))[:2000], "damaged"),
        (lambda: edited(saved(office.word("Hi")), "word/document.xml", "Hi", "<"), "damaged"),
        (lambda: saved(office.word()), "empty"),
        (lambda: saved(office.excel(A=[["word " * 2000]] * 101)), "too_long"),
    ],
)
async def test_one_that_cannot_be_read_says_why(build, cause):
    with pytest.raises(reading.BadDocument) as raised:
        await reading.pages("a.docx", build())
    assert raised.value.cause == cause


async def test_a_long_word_document_is_not_taken_for_a_damaged_one():
    paragraph = "<w:p>" + "<w:r><w:rPr><w:b/><w:i/></w:rPr><w:t>word</w:t></w:r>" * 10 + "</w:p>"
    content = edited(
        saved(office.word("Hi")), "word/document.xml", "<w:body>", "<w:body>" + paragraph * 20_000
    )
    assert (await text(content)).count("word") == 200_000


@pytest.mark.parametrize(
    ("before", "lead"),
    [
        ("Hi\n\n| a |\n| --- |\n| 1 |\n", "| a |\n| --- |\n"),
        ("| a |\n| --- |\n| 1 |\n| cut ", "| a |\n| --- |\n| cut "),
        ("| a |\n| --- |\n| 1 |\n\nProse.\n", ""),
    ],
)
def test_a_passage_is_led_in_by_its_own_table_only(before, lead):
    assert tables.lead_in(before) == lead


def test_the_libraries_stay_out_of_the_bot():
    code = "import sys, memory.companion.documents.reading; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"docx", "openpyxl", "pptx", "lxml"} & set(loaded)
