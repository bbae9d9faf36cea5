"""The table in a CSV or TSV file."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import PurePath

from memory.companion.documents import tables

_SUFFIXES = (".csv", ".tsv")
_DOUBTFUL_SUFFIXES = ("", ".txt", ".dat", ".xls", ".xlsx")  # which programs also give to such files
_DELIMITERS = "\t;,"  # a tie goes to the first, since commas are also in prose and in numbers
_DECLARED = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_DECIMAL = re.compile(r"-?[\d.]+,\d+")
_SAMPLE = 200  # rows


def text(name: str, content: bytes) -> str | None:
    """Returns None if neither the file's name nor its content says that it is a table."""
    suffix = PurePath(name).suffix.lower()
    if suffix not in _SUFFIXES + _DOUBTFUL_SUFFIXES or not (source := _decoded(content)):
        return None
    csv.field_size_limit(len(source) + 1)
    if declared := _DECLARED.match(source):
        source, delimiter = source[declared.end() :], declared[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _share_split(_sample(source, each), each))
    if not (declared or suffix in _SUFFIXES or _is_plainly_a_table(_sample(source, delimiter))):
        return None
    try:
        return tables.markdown(dict(enumerate(row)) for row in _rows(source, delimiter))
    except csv.Error:  # with a quote left open, the lines say more than the wrong cells would
        return "\n".join(source.splitlines())


def _decoded(content: bytes) -> str | None:
    import chardet

    found = chardet.detect(
        content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(content) + 1, prefer_superset=True
    )
    return content.decode(found["encoding"], "replace") if found["encoding"] else None


def _rows(source: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(source, newline="")
    return (row for row in csv.reader(lines, delimiter=delimiter, strict=True) if "".join(row).strip())


def _sample(source: str, delimiter: str) -> list[list[str]]:
    try:
        return list(itertools.islice(_rows(source, delimiter), _SAMPLE))
    except csv.Error:
        return []


def _share_split(rows: list[list[str]], delimiter: str) -> float:
    """How well a delimiter fits, as the share of rows that it splits."""
    if not rows:
        return -1
    if len(rows[0]) == 1 and all(_DECIMAL.fullmatch(delimiter.join(row)) for row in rows if len(row) > 1):
        return 0  # one column of numbers such as 2,5
    return sum(len(row) > 1 for row in rows) / len(rows)


def _is_plainly_a_table(rows: list[list[str]]) -> bool:
    """Unlike prose, which has a space after its commas, or lines that are only indented."""
    return (
        len(rows) > 2
        and len(set(map(len, rows))) == 1
        and sum(map(bool, rows[0])) > 1
        and not any(cell.startswith(" ") for row in rows for cell in row)
    )
