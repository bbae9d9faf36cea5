"""A message's text as HTML. All of it is escaped, and the only tags are the ones that are written here."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from markupsafe import Markup, escape

from bot.messages import Span, Style
from bot.platforms import formatting
from bot.platforms.formatting import Styled
from memory import Message
from memory.archive import Role
from memory.text import terms

Mark = tuple[int, int]

_TAGS: dict[Style, str] = {
    "bold": "strong", "italic": "em", "strikethrough": "s", "code": "code", "pre": "pre", "link": "a",
    "quote": "blockquote",
}  # fmt: skip
_BLOCKS = ("pre", "quote")
_MOST_MARKS = 200


def plain(text: str, role: Role) -> str:
    """A part of a message, without the Markdown that an assistant writes."""
    return formatting.parse(text, markdown=role == "assistant").text


def snippet(message: Message, part: str, keywords: Collection[str]) -> list[tuple[str, bool]]:
    """A part of a message in pieces, each with whether it is one of some terms."""
    return terms.highlight(plain(part, message.role), keywords)


def marks(text: str, quote: str, keywords: Collection[str]) -> list[Mark]:
    """Where a text has a quote or, with none, any of some terms."""
    if quote:
        return [(start, start + len(quote))] if (start := text.find(quote)) >= 0 else []
    found, start = [], 0
    for page in terms.pages(text) if keywords else ():
        for piece, is_match in terms.highlight(page, keywords):
            if is_match:
                found.append((start, start + len(piece)))
            start += len(piece)
    return found[:_MOST_MARKS]


def html(styled: Styled, marked: Sequence[Mark] = ()) -> Markup:
    """The first mark has the id "hit", for a link to scroll to."""
    return Markup("").join(_pieces(styled, marked))


def _pieces(styled: Styled, marked: Sequence[Mark]) -> Iterator[Markup]:
    edges = {0, len(styled.text), *(each for span in styled.spans for each in (span.start, span.end))}
    waiting, opened = list(reversed(styled.spans)), list[Span]()
    follows_block = False
    for start, end in pairwise(sorted(edges.union(*marked))):
        while waiting and waiting[-1].start == start:
            opened.append(waiting.pop())
            yield _opening(opened[-1])
        text = styled.text[start:end]
        text = text.removeprefix("\n") if follows_block else text  # which has ended the line itself
        if any(first <= start < last for first, last in marked):
            yield Markup('<mark id="hit">{}</mark>' if start == marked[0][0] else "<mark>{}</mark>").format(
                text
            )
        else:
            yield escape(text)
        follows_block = False
        while opened and opened[-1].end == end:
            style = opened.pop().style
            follows_block |= style in _BLOCKS
            yield Markup("</{}>").format(_TAGS.get(style, "span"))


def _opening(span: Span) -> Markup:
    if span.style == "link":  # the parser makes a span only of an http or https address
        return Markup('<a href="{}" rel="noreferrer nofollow" title="{}">').format(span.detail, span.detail)
    return Markup('<{} class="md-{}">').format(_TAGS.get(span.style, "span"), span.style)
