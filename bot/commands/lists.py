"""The buttons under a list: for its items, and for its pages."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from bot.commands.base import Request
from bot.messages import MOST_IN_A_ROW, MOST_ROWS
from bot.store.buttons import Choice

_ITEM_ROWS = MOST_ROWS - 1  # and one for the pages
_NUMBERS_IN_A_ROW = MOST_IN_A_ROW - 1  # more are too narrow for a thumb
PAGE = 12

T = TypeVar("T")


def offer_items(
    request: Request, ids: Sequence[int], actions: Callable[[int], Sequence[Choice]], show: str
) -> None:
    """Each item's own actions, if there is room; or else its number, which sends `show` with that."""
    if len(ids) <= _ITEM_ROWS:
        rows = [[Choice(f"{each.label} #{id_}", each.command) for each in actions(id_)] for id_ in ids]
    else:
        numbers = [Choice(f"#{id_}", f"{show} {id_}") for id_ in ids[:PAGE]]
        rows = [numbers[at : at + _NUMBERS_IN_A_ROW] for at in range(0, len(numbers), _NUMBERS_IN_A_ROW)]
    request.choices[:0] = rows  # above those for the pages


def offer_pages(request: Request, command: str, page: int, *, has_more: bool) -> None:
    request.offer(
        *([request.choice("previous", f"{command} {page - 1}")] if page > 1 else []),
        *([request.choice("next", f"{command} {page + 1}")] if has_more else []),
    )


def page_of(
    request: Request, items: Sequence[T], command: str, page: int, *, size: int = PAGE
) -> tuple[Sequence[T], list[str]]:
    """The items on a page, and the line that says which page that is, if there are several."""
    pages = max(-(-len(items) // size), 1)
    page = min(max(page, 1), pages)
    offer_pages(request, command, page, has_more=page < pages)
    line = request.say.page(page, pages, command)
    return items[(page - 1) * size : page * size], [line] if pages > 1 else []
