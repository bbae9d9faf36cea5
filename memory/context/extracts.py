"""Documents in a prompt: each whole if it fits, and otherwise with a note of which part is shown."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

from memory import prompts
from memory.companion.documents import DocumentPassage, Extract
from memory.context.budget import Budget, Fitted
from memory.text import count_tokens

_PHRASES = prompts.table("context")["document"]
_PARTIAL = 0.6  # of the room, for one that does not fit. The rest is left for reading on.


def fit(extracts: Sequence[Extract], budget: Budget, share: float, *, has_tools: bool) -> Fitted[int]:
    """The items are the passages' ids."""
    heading, ending = _PHRASES["heading"], _PHRASES["end"]
    room, texts, ids = budget.room(share) - count_tokens(f"{heading}\n{ending}") - 4, [], []
    for extract in extracts:
        shown = list(extract.passages)
        if len(shown) < extract.all_passages or count_tokens(_written(extract, shown, has_tools)) > room:
            shown = _fitting(
                extract, int(room * _PARTIAL) if extract.is_meant and has_tools else room, has_tools
            )
        if (cost := count_tokens(text := _written(extract, shown, has_tools)) + 1) <= room:
            room -= cost
            texts.append(text)
            ids += [each.id for each in shown]
    return Fitted(budget.spend("\n".join([heading, *texts, ending])) if texts else "", ids)


def _fitting(extract: Extract, tokens: int, has_tools: bool) -> list[DocumentPassage]:
    sizes = itertools.accumulate(count_tokens(each.text) for each in extract.passages)
    shown = list(extract.passages[: sum(size <= tokens for size in sizes)])
    while shown and count_tokens(_written(extract, shown, has_tools)) >= tokens:
        shown.pop()
    # Reading on starts at a page, so one that is read in order is not left half shown.
    earlier = [each for each in shown if each.page != shown[-1].page]
    if earlier and _is_in_order(shown) and _cut(extract, shown) == [shown[-1].page]:
        return earlier
    return shown


def _is_in_order(shown: Sequence[DocumentPassage]) -> bool:
    return all(after.number == before.number + 1 for before, after in itertools.pairwise(shown))


def _cut(extract: Extract, shown: Sequence[DocumentPassage]) -> list[int]:
    """The pages that are only partly shown."""
    counts = Counter(each.page for each in shown)
    return [page for page, count in counts.items() if count < extract.page_sizes[page]]


def _written(extract: Extract, shown: Sequence[DocumentPassage], has_tools: bool) -> str:
    form = "whole" if len(shown) == extract.all_passages else "partial" if shown else "unshown"
    about = _PHRASES[form].format(
        name=prompts.inert(extract.name), pages=extract.pages, shown=_ranges(each.page for each in shown)
    )
    if cut := _cut(extract, shown):
        about += _PHRASES["cut"].format(pages=_ranges(cut))
    if extract.blank_pages:
        about += _PHRASES["blank"].format(pages=_ranges(extract.blank_pages))
    lines = [about + (_PHRASES["read_on"] if has_tools and form != "whole" else "")]
    in_order = enumerate(sorted(shown, key=lambda each: each.number))
    for (page, _), run in itertools.groupby(in_order, lambda pair: (pair[1].page, pair[1].number - pair[0])):
        text = prompts.quoted("".join(each.text for _, each in run).strip())
        lines.append(_PHRASES["page"].format(page=page, text=text))
    return "\n".join(lines)


def _ranges(numbers: Iterable[int]) -> str:
    """As in "1-3, 9"."""
    runs = itertools.groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])
    ends = ([number for _, number in run] for _, run in runs)
    return ", ".join("-".join(map(str, dict.fromkeys((each[0], each[-1])))) for each in ends)
