"""The sheets of an Excel workbook, each as a table under its name."""

import io
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Any
from xml.etree.ElementTree import iterparse

from memory.companion.documents import tables
from memory.companion.documents.pages import LONGEST, BadDocument

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\[\]]*\]')  # in a number format
_ESCAPED = re.compile(r"_x(00[01][0-9A-F])_")  # as a carriage return is stored

Grid = dict[int, dict[int, str]]
"""Cells by row and column, both counted from 1."""


def text(content: bytes) -> str:
    import openpyxl

    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=is_values, keep_links=False)
        for is_values in (True, False)
    )
    found = ""
    for sheet in values.worksheets:
        grid = _grid(sheet, formulas[sheet.title])
        _continue_merged(sheet, grid)
        if table := tables.markdown(grid[row] for row in sorted(grid)):
            found += f"## {sheet.title}{'' if sheet.sheet_state == 'visible' else ' (hidden)'}\n\n{table}\n\n"
        if len(found) > LONGEST:
            break
    return found.rstrip()


def _cells(sheet: Any) -> Iterator[Any]:
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # some programs state too few, and some the whole million rows
    return (cell for row in sheet.iter_rows() for cell in row if cell is not EMPTY_CELL)


def _grid(values: Any, formulas: Any) -> Grid:
    grid: Grid = {}
    characters, has_blanks = 0, False
    for cell in _cells(values):
        if cell.value is not None:
            shown = _shown(cell.value, cell.number_format or "")
        else:
            has_blanks |= cell.data_type != "str"  # which is a formula that came to ""
            shown = ""
        if shown or cell.data_type == "str":
            grid.setdefault(cell.row, {})[cell.column] = shown
            if (characters := characters + len(shown) + bool(shown)) > LONGEST:
                raise BadDocument("too_long")
    for cell in _cells(formulas) if has_blanks else ():
        if cell.data_type == "f":  # a file that a script wrote has no results in it
            formula = cell.value if isinstance(cell.value, str) else getattr(cell.value, "text", "")
            grid.setdefault(cell.row, {}).setdefault(cell.column, formula)
    return grid


def _continue_merged(sheet: Any, grid: Grid) -> None:
    from openpyxl.worksheet.cell_range import CellRange

    with sheet._get_source() as source:  # a sheet that is streamed does not list its merged cells
        for _, element in iterparse(source):
            if element.tag.endswith("}mergeCell"):
                merged = CellRange(element.attrib["ref"])
                shown = tables.continued(grid.get(merged.min_row, {}).get(merged.min_col, ""))
                for row in range(merged.min_row + 1, merged.max_row + 1):
                    if row in grid:
                        grid[row][merged.min_col] = shown
            element.clear()


def _shown(value: object, number_format: str) -> str:
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return number(value, number_format)
        case datetime():
            return str(value.date()) if value.time() == time() else f"{value.date()} {_clock(value.time())}"
        case time():
            return _clock(value)
        case timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return _ESCAPED.sub(lambda found: "\n" if found[1] in ("000A", "000D") else " ", str(value))


def _clock(value: time) -> str:
    return value.isoformat("seconds" if value.second else "minutes")


def number(value: float, number_format: str = "") -> str:
    """Without the noise of binary fractions, and with the percent sign or leading zeros that it shows."""
    if "%" in _LITERALS.sub("", number_format):
        return f"{number(value * 100)}%"
    digits = (
        str(value) if isinstance(value, int) else f"{round(value, 10) if abs(value) > 1e-3 else value:.15g}"
    )
    return digits.zfill(len(number_format)) if set(number_format) == {"0"} else digits
