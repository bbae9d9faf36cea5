"""Cuts long text into messages, at the places where a reader would mind least."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

_FENCE = regex.compile(r"^[ \t]*+(?P<marks>`{3,}+|~{3,}+)(?P<info>[^`\n]*+)$", regex.MULTILINE)

# No branch reads past its own kind of marker, which keeps the search linear.
_INLINE_SPAN = regex.compile(
    r"""
      (?<!`) (`++) (?: [^`\n]++ | (?!\1(?!`)) `++ )++ \1                # `code`
    | !? \[ [^\[\]\n]*+ \] \( (?: [^()\n]++ | \( [^()\n]*+ \) )*+ \)    # [link](target)
    | ([*_~|])\2 (?=\S) (?: (?!\2\2) . )++ \2{2,3}                      # **strong**, ~~struck~~, ||hidden||
    | (?<!\w) ([*_]) (?=\S) (?: (?!\3) . )++ \3                         # *emphasis*
    """,
    regex.VERBOSE,
)

# Best first. Each matches the empty string at a cut, and searches from the right.
_BOUNDARIES = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (
        r"(?=\n\r?\n)",  # a paragraph
        r"(?=\n\S)",  # a line that is not nested under the one before
        r"(?=\n)",
        r"(?<=[.!?…][\"'”’)]?)(?= )|(?<=[。！？])(?![」』）。！？\p{M}])",  # a sentence
        r"(?=[ \t\n])",  # a word
    )
]
_WORD = _BOUNDARIES[-1]
_GRAPHEME = regex.compile(r"\X")
_GAP = regex.compile(r"\s*\n|[ \t]*")  # between pieces; a new line keeps its indentation


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def well_formed(text: str) -> str:
    """Replace lone surrogates, which a model can emit and no platform can take."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


@dataclass(frozen=True, kw_only=True)
class CodeBlock:
    """Where a fenced block lies in its text."""

    start: int
    code_start: int
    code_end: int
    end: int
    opener: str  # the opening fence, with its language
    closer: str


def code_blocks(text: str) -> Iterator[CodeBlock]:
    """Find the fenced blocks. One that is never closed runs to the end, as in CommonMark."""
    fences = _FENCE.finditer(text)
    for opening in fences:
        marks = opening["marks"]
        closers = (fence for fence in fences if fence["marks"].startswith(marks))
        closing = next((fence for fence in closers if not fence["info"].strip()), None)
        yield CodeBlock(
            start=opening.start(),
            code_start=opening.end() + 1,
            code_end=closing.start() - 1 if closing else len(text),
            end=closing.end() if closing else len(text),
            opener=opening[0].strip(),
            closer=marks,
        )


def split(
    text: str, limit: int, *, markdown: bool, sent_length: Callable[[str], int] = utf16_length
) -> list[str]:
    """Cut text into pieces of at most `limit` UTF-16 units, dropping only the white space between them.

    `sent_length` measures a piece after rendering or escaping, which must fit too.
    """
    text = well_formed(text)
    splitter = _Splitter(text, limit, markdown)
    pieces = []
    start = 0
    while start < len(text):
        room = limit
        piece, end = splitter.take(start, room)
        while room > 1 and (length := sent_length(piece)) > limit:
            room = max(1, min(room, utf16_length(piece)) * limit // length)
            piece, end = splitter.take(start, room)
        if piece:
            pieces.append(piece)
        start = end
    return pieces


class _Splitter:
    """Takes pieces from one text, looking only near each cut so that the whole job is linear."""

    def __init__(self, text: str, limit: int, markdown: bool) -> None:
        self._text = text
        self._markdown = markdown
        # A fence too long to repeat on every piece is cut like any other line.
        blocks = code_blocks(text) if markdown else ()
        self._blocks = [block for block in blocks if utf16_length(block.opener) <= limit // 4]

    def take(self, start: int, room: int) -> tuple[str, int]:
        """Return the piece that begins at `start`, and where the next one begins."""
        reach = self._reach(start, room)
        block = self._last_block_by(start)
        if block and start < block.end and (block.start < start or reach < block.end):
            return self._take_code(block, start, room)

        block = self._last_block_by(reach - 1)
        if block and reach < block.end:
            return self._text[start : block.start].rstrip(), block.start
        prose_start = max(start, block.end) if block else start
        cut = reach if reach == len(self._text) else self._cut_prose(start, prose_start, reach)
        return self._text[start:cut].rstrip(), self._after_gap(cut)

    def _take_code(self, block: CodeBlock, start: int, room: int) -> tuple[str, int]:
        """Take part of a block that is too long for one piece, and fence it."""
        start = max(start, block.code_start)
        reach = self._reach(start, room - utf16_length(f"{block.opener}\n\n{block.closer}"))
        if reach >= block.code_end:
            cut, resume = block.code_end, self._after_gap(block.end)
        elif (cut := self._text.rfind("\n", start + 1, reach + 1)) != -1:
            resume = cut + 1
        else:
            cut = resume = self._cut_word(start, reach)
        code = self._text[start:cut]
        return f"{block.opener}\n{code}\n{block.closer}" if code.strip() else "", resume

    def _cut_prose(self, start: int, prose_start: int, reach: int) -> int:
        """Choose a cut between `prose_start` and `reach`, for the piece that begins at `start`."""
        room = reach - start
        # Reading on past the reach shows the spans that straddle it.
        prose = self._text[prose_start : reach + room]
        last = reach - prose_start
        for span in _INLINE_SPAN.finditer(prose) if self._markdown else ():
            if span.start() < last < span.end() and len(span[0]) <= room:
                last = span.start()
        masked = _INLINE_SPAN.sub(lambda span: _mask(span[0], room), prose) if self._markdown else prose

        # A good boundary is not worth a piece that is nearly empty.
        earliest_cut = max(0, start + room // 3 + 1 - prose_start)
        for boundary in _BOUNDARIES:
            for found in boundary.finditer(masked, earliest_cut, max(earliest_cut, last + 3)):
                if found.start() <= last:
                    return prose_start + found.start()
        return self._cut_word(prose_start, prose_start + last) if last else prose_start

    def _cut_word(self, start: int, reach: int) -> int:
        """Cut after the last whole word or, failing that, the last whole character as a reader sees it."""
        window = self._text[start : reach + 1]
        if space := _WORD.search(window, 1):
            return start + space.start()
        *_, last_grapheme = _GRAPHEME.finditer(window)
        return start + last_grapheme.start() if last_grapheme.start() else reach

    def _reach(self, start: int, room: int) -> int:
        """Return how far `room` UTF-16 units go from `start`: one character at least."""
        room = max(room, 1)
        units = self._text[start : start + room].encode("utf-16-le")[: 2 * room]
        return start + max(1, len(units.decode("utf-16-le", "ignore")))

    def _last_block_by(self, position: int) -> CodeBlock | None:
        count = bisect_right(self._blocks, position, key=lambda block: block.start)
        return self._blocks[count - 1] if count else None

    def _after_gap(self, position: int) -> int:
        gap = _GAP.match(self._text, position)
        return gap.end() if gap else position


def _mask(span: str, room: int) -> str:
    """Hide the boundaries inside a span, unless it is so long that it has to be cut anyway."""
    return "x" * len(span) if len(span) <= room else span
