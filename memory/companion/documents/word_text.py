"""The text of a Word document, as it reads with its tracked changes accepted.

python-docx opens the parts. Its paragraphs leave out insertions, text boxes and content controls, so the
elements are walked here.
"""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element

from memory.companion.documents import tables

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "Fallback"}  # a fallback repeats a text box for older programs
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_MARKS = {"footnote": "", "endnote": "e"}

Styles = Mapping[str, str]
"""What a paragraph begins with, by the id of its style."""


def text(content: bytes) -> str:
    from docx.package import Package

    main = Package.open(io.BytesIO(content)).main_document_part
    styles = {
        style.get(f"{_W}styleId", ""): _mark(style) for root in _parts(main, "styles") for style in root
    }

    def margins(kind: str) -> dict[str, None]:
        return dict.fromkeys(block for root in _parts(main, kind) for block in _blocks(root, styles))

    notes = [
        f"[^{mark}{note.get(f'{_W}id')}]: {words}"
        for kind, mark in _NOTE_MARKS.items()
        for root in _parts(main, f"{kind}s")
        for note in root
        if (words := " ".join(_blocks(note, styles)))
    ]
    return "\n\n".join([*margins("header"), *_blocks(_root(main), styles), *notes, *margins("footer")])


def _parts(main: Any, kind: str) -> list[Element]:
    return [_root(each.target_part) for each in main.rels.values() if each.reltype.endswith(f"/{kind}")]


def _root(part: Any) -> Element:
    from docx.oxml.parser import parse_xml

    root: Any = part.element if hasattr(part, "element") else parse_xml(part.blob)
    return root  # type: ignore[no-any-return]  # lxml's elements work like the standard library's


def _mark(style: Element) -> str:
    name = (_value(style, "name") or "").lower()  # which is in English, whatever language Word shows
    if heading := re.fullmatch(r"title|heading (\d)", name):
        return "#" * int(heading[1] or 1) + " "
    return "- " if _is_listed(style) else ""


def _is_listed(element: Element) -> bool:
    return _value(element, "pPr", "numPr", "numId") not in (None, "0")


def _value(element: Element, *path: str) -> str | None:
    found = element.find("/".join(_W + step for step in path))
    return None if found is None else found.get(f"{_W}val", "")


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost elements with these names, whatever they are wrapped in."""
    for child in parent:
        if (name := _name(child)) in names:
            yield child
        elif name not in _UNSEEN:
            yield from _within(child, *names)


def _blocks(parent: Element, styles: Styles, *, is_in_cell: bool = False) -> Iterator[str]:
    for block in _within(parent, "p", "tbl"):
        if _name(block) == "p":
            yield from _paragraph(block, styles, is_in_cell=is_in_cell)
        elif is_in_cell:  # Markdown has no table within a table
            yield from ("; ".join(row.values()) for row in _rows(block, styles))
        elif table := tables.markdown(_rows(block, styles)):
            yield table


def _paragraph(paragraph: Element, styles: Styles, *, is_in_cell: bool) -> Iterator[str]:
    """Its words, and then the text boxes that are anchored in it."""
    words, boxes = "", []
    for each in _within(paragraph, "t", "txbxContent", "footnoteReference", "endnoteReference", *_CHARACTERS):
        if (name := _name(each)) == "txbxContent":
            boxes.append(each)
        elif name.endswith("Reference"):
            words += f"[^{_NOTE_MARKS[name.removesuffix('Reference')]}{each.get(f'{_W}id')}]"
        else:
            words += _CHARACTERS.get(name) or each.text or ""
    if words.strip():
        mark = styles.get(_value(paragraph, "pPr", "pStyle") or "Normal")
        yield (mark or ("- " if _is_listed(paragraph) else "")) + words.strip()
    for box in boxes:
        yield from _blocks(box, styles, is_in_cell=is_in_cell)


def _rows(table: Element, styles: Styles) -> Iterator[tables.Row]:
    above: tables.Row = {}
    for row in _within(table, "tr"):
        cells, column = {}, int(_value(row, "trPr", "gridBefore") or 0)
        for cell in _within(row, "tc"):
            if _value(cell, "tcPr", "vMerge") in ("", "continue"):
                cells[column] = tables.continued(above.get(column, ""))
            else:
                cells[column] = "\n".join(_blocks(cell, styles, is_in_cell=True))
            column += int(_value(cell, "tcPr", "gridSpan") or 1)
        yield (above := cells)
