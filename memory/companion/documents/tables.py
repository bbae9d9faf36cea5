"""Tables as Markdown, written the same whichever kind of file they came from."""

import re
from collections.abc import Iterable, Mapping

from memory.companion.documents.pages import LONGEST, BadDocument

Row = Mapping[int, str]
"""Cells by their column. The empty ones may be left out."""

_RULE = "| --- |"
_AMOUNT = re.compile(r"\| -?(?:\d+(?:[.,]\d+)+|\d{5,}) \|")  # unlike a year or a day, which may head a column
_LONGEST_LEAD = 1500  # characters


def markdown(rows: Iterable[Row]) -> str:
    """Write a table without its empty rows and columns. A title above the header becomes a paragraph."""
    filled = _filled(rows)
    first = min((min(row) for row in filled), default=0)
    header = next((number for number, row in enumerate(filled) if set(row) != {first}), 0)
    titles, body = [row[first] for row in filled[:header]], filled[header:]
    columns = sorted({column for row in body for column in row})
    if len(body) * len(columns) > LONGEST:  # scattered cells make a vast grid
        raise BadDocument("too_long")
    lines = ["| " + " | ".join(row.get(column, "") for column in columns) + " |" for row in body]
    if lines:
        lines.insert(1, _RULE + " --- |" * (len(columns) - 1))
    return "\n\n".join([*titles, "\n".join(lines)])


def _filled(rows: Iterable[Row]) -> list[Row]:
    filled: list[Row] = []
    characters = 0
    for row in rows:
        if cells := {column: _cell(text) for column, text in row.items() if text.strip()}:
            filled.append(cells)
            if (characters := characters + sum(len(text) + 1 for text in cells.values())) > LONGEST:
                raise BadDocument("too_long")
    return filled


def _cell(text: str) -> str:
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "<br>".join(filter(None, lines)).replace("|", r"\|")


def continued(text: str) -> str:
    """What a merged cell shows in its lower rows. A figure is not repeated, or it would be added up twice."""
    return "↑" if re.search(r"\d", text) else text


def lead_in(before: str) -> str:
    """The header of the table in which a text breaks off, if it does, and the start of a row that is cut."""
    lines = before.rpartition("\n\n")[2].split("\n")
    if len(lines) < 3 or not lines[1].startswith(_RULE):
        return ""
    if _AMOUNT.search(lines[0]):  # it has no header, and its first row must not be counted twice
        return ""
    header = f"{lines[0][:_LONGEST_LEAD]}\n{lines[1][:_LONGEST_LEAD]}\n"
    return header + (lines[-1] if len(lines[-1]) <= _LONGEST_LEAD else "… ")
