"""Working out who the user is, in chats between people."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from memory.errors import KenangError
from memory.lifecycle.importers import telegram
from memory.lifecycle.importers.entries import Sender
from memory.text import terms

NOBODY = "nobody"
_LISTED = 12


class OwnerUnknown(KenangError):
    def __init__(self, problem: str, names: list[str]) -> None:
        super().__init__(
            f"{problem} Pass --me with one of these, or --me {NOBODY} if you never wrote: {', '.join(names)}."
        )
        self.problem = problem
        self.names = names


def find(
    senders: Counter[Sender],
    *,
    me: Collection[str],
    accounts: Mapping[str, Collection[str]],
    names: Collection[str],
) -> set[Sender]:
    """Find the senders who are the user, or raise OwnerUnknown.

    `me` is what the user said, which settles it. `accounts` (by platform) and `names` are what we know.
    """
    if unmatched := [name for name in me if name.lower() != NOBODY and not _named(senders, [name])]:
        raise OwnerUnknown(f"Nobody in this export is called {unmatched[0]}.", _listed(senders))
    owners: set[Sender] = set()
    for platform in {sender.platform for sender in senders}:
        here = Counter({sender: count for sender, count in senders.items() if sender.platform == platform})
        if len({_identity(each) for each in _named(here, me)}) > len(me):
            raise OwnerUnknown("Two people in this export have that name.", _listed(here))
        undecided = [sender for sender in here if sender.is_owner is None]
        ids = {
            telegram.account(each) if platform == "telegram" else each for each in accounts.get(platform, ())
        }
        found = _named(here, me) or (
            []
            if NOBODY in map(str.lower, me)
            else [sender for sender in here if sender.is_owner]
            or [sender for sender in undecided if sender.id in ids]
            or _if_one_person(_opposite(here))
            or _if_one_person(_named(undecided, names))
        )
        if undecided and not found and NOBODY not in map(str.lower, me):
            raise OwnerUnknown("The export does not say which of its people is you.", _listed(here))
        identities = set(map(_identity, found))
        owners |= {sender for sender in here if _identity(sender) in identities}
    return owners


def _identity(sender: Sender) -> str:
    return sender.id or _normalised(sender.name)


def _normalised(name: str) -> str:
    return "".join(terms.words(name)) or name


def _named(senders: Iterable[Sender], names: Collection[str]) -> list[Sender]:
    wanted = {*map(_normalised, names), *filter(None, map(telegram.account, names))}
    return [
        each
        for each in senders
        if wanted & {_normalised(each.name), _normalised(each.alias or each.name), each.id}
    ]


def _if_one_person(senders: list[Sender]) -> list[Sender]:
    return senders if len(set(map(_identity, senders))) == 1 else []


def _opposite(senders: Iterable[Sender]) -> list[Sender]:
    """In each chat of two that is named after one of them, find the other."""
    by_chat: dict[str, dict[str, Sender]] = {}
    for sender in senders:
        by_chat.setdefault(sender.chat, {})[_identity(sender)] = sender
    pairs = [list(chat.values()) for chat in by_chat.values() if len(chat) == 2]
    return [
        sender
        for pair in pairs
        if {each.is_owner for each in pair} == {False, None}
        for sender in pair
        if sender.is_owner is None
    ]


def _listed(senders: Counter[Sender]) -> list[str]:
    """List those who wrote the most. Where two share a name, their ids stand for them."""
    people = {_identity(sender): sender for sender, _ in senders.most_common()}
    shared = Counter(sender.name for sender in people.values())
    return [each.name if shared[each.name] == 1 else f"{each.id} ({each.name})" for each in people.values()][
        :_LISTED
    ]
