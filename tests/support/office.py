"""Word, Excel and PowerPoint files, built in memory."""

import io
import zipfile

import docx
import openpyxl
import pptx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def fill(table, rows):
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            table.cell(number, column).text = text
    return table


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def word(*blocks, footnote=None):
    """Each block is a table's rows, a paragraph's text, or XML."""
    document = docx.Document()
    for block in blocks:
        if isinstance(block, list):
            fill(document.add_table(len(block), len(block[0])), block)
        elif block.startswith("<"):
            document.element.body.sectPr.addprevious(parse_xml(f"<w:body {NAMESPACES}>{block}</w:body>")[0])
        else:
            document.add_paragraph(block)
    if footnote:
        note = f'<w:footnote w:id="1"><w:p>{run(footnote)}</w:p></w:footnote>'
        xml = f"<w:footnotes {NAMESPACES}>{note}</w:footnotes>"
        part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, xml.encode())
        document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    return document


def excel(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def powerpoint(*titles):
    deck = pptx.Presentation()
    for title in titles:
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = title
    return deck


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def edited(content, member, old, new):
    """With a part changed, as another program would have written it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old.encode() in members[member], members[member]
    return zipped(members | {member: members[member].replace(old.encode(), new.encode())})


def compound(stream):
    """Only the signature and a stream's name of an old or a locked file."""
    return b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(1024, b"\0") + stream.encode("utf-16-le").ljust(
        512, b"\0"
    )


def open_document():
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": "<a/>"})


def bomb():
    return edited(saved(word("Hi")), "word/document.xml", "Hi", " " * 60_000_000)
