"""CommonMark as chat models write it: markdown-it, changed wherever it would lose something."""

import regex
from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

from bot.platforms.formatting import formulas

DEEPEST = 40  # markdown-it drops whatever is nested deeper

_ADDRESS = regex.compile(r"https?://\S|www\.\w|mailto:|tel:", regex.IGNORECASE)
_VERBATIM = regex.compile(
    r"""
      (?<=https?) :// (?: (?! \*\* | ~~ | \|\| ) [^\s<>\[\]`\\] )* [\p{L}\p{N}/=]  # an address
    | \* [\#\d] [\w*\#<>]{0,60} \# (?: \* (?!\*) )?  # a code to dial
    | (?<= (?: \b[A-Z]: | \\\\\w{1,40} | %\w{1,40}% ) (?: \\\S{0,200} )? ) \\  # in a Windows path
    | \\\\ (?= \w{1,40} \\ )
    | (?<=¯) \\_
    """,
    regex.VERBOSE,
)
_EYES = set("^-.;><@")  # of a face, such as "(^_^)"
_SPOILER = regex.compile(r"(?<![A-Za-z0-9|])\|\|(?=\S)([^|\n`]++)(?<=\S)\|\|(?![A-Za-z0-9|])")
_BEGINS_A_PHRASE = regex.compile(r"""[\p{Ps}\p{Pi}\p{S}"'#¿¡]""")
_ENDS_A_PHRASE = regex.compile(r"[[\p{P}\p{S}]--[\p{Ps}\p{Pi}/=]]", regex.V1)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Only an address makes a link, so that "cells[i](x)" stays as it was written."""
        return bool(_ADDRESS.match(url))

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return regex.sub(r"[\s<>]", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), url)

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        return link


def _marks(state: StateInline, silent: bool) -> bool:
    """Let emphasis begin or end with punctuation inside a word, as in "**注意。**明天" and "**50%**nya"."""
    start, known = state.pos, len(state.delimiters)
    if not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    is_double = state.pos - start > 1
    for mark in state.delimiters[known:]:
        if state.src[start] == "_":
            mark.open &= before not in _EYES
            continue
        mark.open |= before.isalnum() and bool(_BEGINS_A_PHRASE.match(after))
        mark.close |= after.isalnum() and bool(_ENDS_A_PHRASE.match(before))
        mark.close |= (
            is_double
            and after.isalnum()
            and state.src.endswith((": ", "： "), 0, start)
            and _is_open(state, known)
        )
        if before.isdigit() and after.isdigit():  # a product or a power
            mark.open, mark.close = False, is_double
    return True


def _is_open(state: StateInline, known: int) -> bool:
    """Whether the marks before these began something, as in "**Note: **this" and not "**Note**: **this**"."""
    return bool(known) and not state.delimiters[known - 1].close


def _verbatim(state: StateInline, silent: bool) -> bool:
    """Keep an address, a path or a code whole, whatever marks are in it."""
    if not (found := _VERBATIM.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.append_pending(found[0])
    state.pos += len(found[0])
    return True


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A block quote, but not a line such as ">5 km"."""
    return not regex.match(r">[\d=_.<]", getLine(state, start)) and rules_block.blockquote(
        state, start, end, silent
    )


def _spoiler(state: StateInline, silent: bool) -> bool:
    if silent or state.src[state.pos] != "|" or not (found := _SPOILER.match(state.src, state.pos)):
        return False
    if found.end() > (limit := state.posMax):
        return False
    state.pos, state.posMax = found.span(1)
    state.push("spoiler_open", "", 1)
    state.md.inline.tokenize(state)
    state.push("spoiler_close", "", -1)
    state.pos, state.posMax = found.end(), limit
    return True


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A row with more cells than the head keeps the rest in its last, and a line with no border is no row."""
    known = len(state.tokens)
    if not rules_block.table(state, start, end, True):
        return False
    end = next((line for line in range(start + 2, end) if "|" not in getLine(state, line)), end)
    rules_block.table(state, start, end, silent)
    cells = []
    for token in state.tokens[known:]:
        if token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close" and (lines := cells[-1].map):
            written = escapedSplit(getLine(state, lines[0]).strip().removeprefix("|"))
            cells[-1].content = "|".join(written[len(cells) - 1 :]).strip().removesuffix("|").strip()
            cells = []
    return True


def _parser() -> MarkdownIt:
    # With these off, "List<String>" and "[1]: https://…" are text like any other.
    parser = _Parser("commonmark", {"html": False, "maxNesting": DEEPEST}).disable("reference")
    parser.enable(["table", "strikethrough"])
    parser.block.ruler.at("table", _table, {"alt": ["paragraph"]})
    parser.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
    parser.block.ruler.before("fence", "formula", formulas.block, {"alt": ["paragraph"]})
    parser.inline.add_terminator_char("|")
    parser.inline.ruler.before("escape", "formula", formulas.inline)
    parser.inline.ruler.before("escape", "verbatim", _verbatim)
    parser.inline.ruler.before("strikethrough", "marks", _marks)
    parser.inline.ruler.push("spoiler", _spoiler)
    return parser


PARSER = _parser()
