"""Fits text to Discord, which reads every message as its own dialect of Markdown."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from bot.platforms.splitting import code_blocks, utf16_length

MAX_LENGTH = 2000

_URL_OR_MARKUP = re.compile(
    r"""
      (?P<url> https?:// [^\s<]+ )    # a backslash in a link would become part of it
    | [\\*_~`|\[<]
    | ^[ \t]*+ [-+#>]
    | ^[ \t]*+ \d++ \.(?=[ ])
    """,
    re.MULTILINE | re.VERBOSE,
)
_SMALL_HEADING = re.compile(r"^#{4,6}[ \t]++(.+)", re.MULTILINE)
_RULE = re.compile(r"^(?:-{3,}|\*{3,}|_{3,})[ \t]*$", re.MULTILINE)
_TABLE = re.compile(
    r"""
    ^ (?P<head> [^|\n]*+ \| .*+ ) \n
    (?= [^|\n]*+ \| ) (?= [^-\n]*+ - ) [-|: \t]++ $
    (?P<rows> (?: \n [^|\n]*+ \| .*+ )++ )
    """,
    re.MULTILINE | re.VERBOSE,
)
_CELL_BORDER = re.compile(r"(?<!\\)\|")


def escape(text: str) -> str:
    """Make every character show as it is."""
    return _URL_OR_MARKUP.sub(lambda found: found["url"] or f"{found[0][:-1]}\\{found[0][-1]}", text)


def escaped_length(text: str) -> int:
    return utf16_length(escape(text))


def simplify(markdown: str) -> str:
    """Rewrite what Discord would show as bare punctuation: tables, small headings and rules."""
    return "".join(_simplified_parts(markdown))


def _simplified_parts(markdown: str) -> Iterator[str]:
    position = 0
    for block in code_blocks(markdown):
        yield _simplify_prose(markdown[position : block.start])
        yield markdown[block.start : block.end]
        position = block.end
    yield _simplify_prose(markdown[position:])


def _simplify_prose(prose: str) -> str:
    prose = _TABLE.sub(_as_list, prose)
    prose = _SMALL_HEADING.sub(lambda heading: f"**{heading[1].replace('**', '').strip()}**", prose)
    return _RULE.sub("————————", prose)


def _as_list(table: re.Match[str]) -> str:
    """One item for each row. Unlike a grid in a code block, it keeps its links and wraps on a phone."""
    labels = _cells(table["head"])
    items = []
    for row in table["rows"].strip().split("\n"):
        pairs = zip_longest(labels, _cells(row), fillvalue="")
        items.append(" · ".join(f"{label}: {cell}" if label else cell for label, cell in pairs if cell))
    return "\n".join(f"- {item}" for item in items if item)


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in _CELL_BORDER.split(row.strip().removeprefix("|"))]
