"""The text of a PowerPoint presentation, slide by slide."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from memory.companion.documents import excel_text, tables


def slides(content: bytes) -> Iterator[str]:
    from pptx.package import Package

    # pptx.Presentation would refuse a slide show or a template.
    for slide in Package.open(io.BytesIO(content)).presentation_part.presentation.slides:
        title = slide.shapes.title
        blocks = list(_blocks(each for each in slide.shapes if each != title))
        if title is not None and title.has_text_frame and title.text.strip():
            blocks.insert(0, "# " + " ".join(title.text.split()))
        if slide.has_notes_slide and (notes := _words(slide.notes_slide.notes_text_frame)):
            blocks.append(f"Notes: {notes}")
        yield "\n\n".join(filter(None, blocks)) + "\n\n"


def _blocks(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _blocks(shape.shapes)
        elif shape.has_text_frame:
            yield _words(shape.text_frame)
        elif getattr(shape, "has_table", False):
            yield tables.markdown(_rows(shape.table))
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)


def _words(frame: Any) -> str:
    return "" if frame is None else str(frame.text).replace("\v", "\n").strip()


def _rows(table: Any) -> Iterator[tables.Row]:
    above: tables.Row = {}
    for row in table.rows:
        above = {
            column: tables.continued(above.get(column, "")) if cell._tc.vMerge else cell.text
            for column, cell in enumerate(row.cells)
        }
        yield above


def _chart(chart: Any) -> Iterator[str]:
    """Its title, and its figures with a row for each series."""
    if chart.has_title:
        yield _words(chart.chart_title.text_frame)
    try:
        plots = [(list(plot.categories), list(plot.series)) for plot in chart.plots]
    except (NotImplementedError, ValueError):  # python-pptx does not know every kind of chart
        yield "[A chart that could not be read]"
        return
    for categories, series in plots:
        rows = [
            [each.name, *("" if value is None else excel_text.number(value) for value in each.values)]
            for each in series
        ]
        yield tables.markdown(dict(enumerate(row)) for row in [["", *categories], *rows])
