"""Listing all that a plan would erase or change, and what else could go with it."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from memory import lessons
from memory.archive import Message
from memory.claims import Claim, entities
from memory.claims.entities import Entity
from memory.database.connection import Db, Pool, transaction
from memory.database.tables import Registry
from memory.lifecycle.forgetting import offers, planning
from memory.lifecycle.forgetting.cutting import GAP
from memory.lifecycle.forgetting.planning import Plan
from memory.lifecycle.forgetting.rows import Row
from memory.lifecycle.forgetting.selection import Kind, Selection, key
from memory.models.embedder import Embedder
from memory.recall.snippets import around
from memory.text import one_line, terms

# Each in the order that it is shown. The least expected come first.
Taken = Literal[
    "revived", "other_facts", "lessons", "rows", "other_messages", "cuts", "thinned", "entities", "facts",
    "messages", "replies", "titles",
]  # fmt: skip
Offered = Literal[
    "apart", "names", "exchanges", "similar", "everywhere", "mentions", "related", "near", "endings", "whole"
]

_SNIPPET_TOKENS = 60


@dataclass(frozen=True, kw_only=True)
class Item:
    group: Taken | Offered
    key: str  # by which it is kept or added
    text: str
    fact: Claim | None = None  # whose wording the text is
    kind: str = ""  # a message's role, or the table of a row
    speaker: str | None = None  # of a message that is someone else's
    at: datetime | None = None
    left: str = ""  # of a message that loses a part
    count: int = 1  # of the messages in an exchange
    has_file: bool = False


@dataclass(frozen=True, kw_only=True)
class Preview:
    person_id: int
    selection: Selection
    plan: Plan
    items: Sequence[Item]  # what goes or changes
    offers: Sequence[Item]  # what stays, unless it is added


async def preview(
    pool: Pool, embedder: Embedder, tables: Registry, person_id: int, selection: Selection
) -> Preview:
    async with transaction(pool) as db:
        plan = await planning.find(db, tables, person_id, selection)
        items = [
            *_facts(plan, selection),
            *await _others(db, person_id, plan),
            *await _messages(db, person_id, plan),
        ]
        offered = await _offers(db, tables, person_id, plan, selection)
    listed = Selection.of(*(each.key for each in (*items, *offered)), *selection.kept.all)
    similar = await offers.similar(pool, embedder, person_id, plan, listed.chosen.messages)
    offered += await asyncio.to_thread(list, (_message("similar", each, plan) for each in similar))
    decided = set(map(terms.fold, selection.asked.all | selection.kept.all))  # words, in any case
    return Preview(
        person_id=person_id,
        selection=selection,
        plan=plan,
        items=_in_order(items),
        offers=_in_order(each for each in offered if terms.fold(each.key) not in decided),
    )


def _in_order(items: Iterable[Item]) -> list[Item]:
    groups = [*get_args(Taken), *get_args(Offered)]
    return sorted({each.key: each for each in items}.values(), key=lambda each: groups.index(each.group))


def _fact(group: Taken | Offered, claim: Claim) -> Item:
    kind: Kind = "again" if group in ("revived", "endings") else "fact"
    return Item(group=group, key=key(kind, claim.id), text=claim.wording, fact=claim, kind=claim.ending or "")


def _facts(plan: Plan, selection: Selection) -> Iterator[Item]:
    for claim in plan.facts:
        is_meant = claim.id in selection.chosen.ids("fact") or any(
            words.are_in(claim.wording) for words in plan.words
        )
        yield _fact("facts" if is_meant else "other_facts", claim)
    thinned = {each.claim_id for each in plan.statements} - {each.id for each in plan.facts}
    yield from (_fact("thinned", each) for each in plan.known.claims.values() if each.id in thinned)
    yield from (_fact("revived", each) for each in plan.endings if each.id in selection.chosen.ids("again"))


async def _others(db: Db, person_id: int, plan: Plan) -> list[Item]:
    def goes(entity: Entity) -> bool:
        return entity.key in touched and entity.key not in left

    titled = defaultdict[str, list[int]](list)  # an imported chat has its name on each of its threads
    for id_, title in sorted(plan.threads.items()):
        titled[title].append(id_)
    touched = {each for said in plan.statements for each in said.version}
    left = {each for said in plan.known.statements if said not in plan.statements for each in said.version}
    return [
        *(
            Item(group="lessons", key=key("lesson", each.id), text=each.rule)
            for each in await lessons.fetch(db, person_id, sorted(plan.lessons))
        ),
        *await asyncio.to_thread(_rows, "rows", plan.rows, plan),
        *(
            Item(group="entities", key=key("entity", each.id), text=each.label)
            for each in filter(goes, await entities.everyone(db, person_id))
        ),
        *(Item(group="titles", key=key("thread", *ids), text=title) for title, ids in titled.items()),
    ]


async def _messages(db: Db, person_id: int, plan: Plan) -> list[Item]:
    query = "SELECT message_id FROM media WHERE person_id = $1 AND message_id = ANY($2)"
    with_files = {row[0] for row in await db.fetch(query, person_id, plan.messages.keys())}
    return await asyncio.to_thread(_listed, plan, with_files)


def _listed(plan: Plan, with_files: Collection[int]) -> list[Item]:
    found = []
    for message in reversed(plan.messages.values()):
        cut = plan.cuts.get(message.id)
        group: Taken = "replies" if message.role == "assistant" else "other_messages"
        group = "cuts" if cut else "messages" if message.id in plan.pointed else group
        found.append(
            Item(
                group=group,
                key=key("message", message.id),
                text=_snippet(
                    " … ".join(each.strip(" ,;") for each in cut.pieces) if cut else message.text, plan
                ),
                kind=message.role,
                speaker=_other(message),
                at=message.at,
                left=_around_the_gap(cut.text) if cut else "",
                has_file=message.id in with_files,
            )
        )
    return found


async def _offers(db: Db, tables: Registry, person_id: int, plan: Plan, selection: Selection) -> list[Item]:
    apart = await offers.words_apart(db, tables, person_id, plan, selection.chosen.values("words"))
    near = [each for words in plan.words for each in await offers.near_words(db, person_id, words)]
    names = await offers.other_names(db, person_id, plan)
    chosen = [each for each in plan.facts if each.id in selection.chosen.ids("fact")]
    values = [each.value for each in chosen if plan.mentions or plan.other_rows]
    exchanges = await offers.exchanges(db, person_id, plan, selection.kept.ids("message"))
    return [
        *(Item(group="near", key=key("words", each), text=each) for each in near),
        *(Item(group="apart", key=key("words", each), text=each) for each in apart),
        *(Item(group="names", key=key("words", each), text=each) for each in names),
        *(Item(group="everywhere", key=key("words", each), text=each) for each in values),
        *(
            Item(group="mentions", key=key("lesson", each.lesson_id), text=each.rule, kind="lessons")
            for each in plan.known.taught
            if each not in plan.taught and any(words.are_in(each.rule) for words in plan.values)
        ),
        *(_fact("related", each) for each in offers.other_facts(plan, selection.chosen.ids("fact"))),
        *(_fact("endings", each) for each in plan.endings),
        *await asyncio.to_thread(
            list, (_message("mentions", each, plan) for each in reversed(plan.mentions))
        ),
        *await asyncio.to_thread(_rows, "mentions", plan.other_rows, plan),
        *await asyncio.to_thread(list, (_exchange(each, plan) for each in exchanges)),
        *([Item(group="whole", key=key("whole", 1), text="", count=len(plan.cuts))] if plan.cuts else []),
    ]


def _rows(group: Taken | Offered, rows: Iterable[Row], plan: Plan) -> list[Item]:
    return [Item(group=group, key=row.key, text=_snippet(row.text, plan), kind=row.table) for row in rows]


def _message(group: Offered, message: Message, plan: Plan) -> Item:
    text = _snippet(message.text, plan)
    return Item(
        group=group,
        key=key("message", message.id),
        text=text,
        kind=message.role,
        speaker=_other(message),
        at=message.at,
    )


def _other(message: Message) -> str | None:
    return message.speaker if message.role == "other" else None


def _exchange(messages: Sequence[Message], plan: Plan) -> Item:
    own = [each for each in messages if each.role != "assistant"] or messages
    left = (plan.cuts[each.id].text if each.id in plan.cuts else each.text for each in own)
    return Item(
        group="exchanges",
        key=key("exchange", *(each.id for each in messages)),
        text=one_line(" / ".join(one_line(each, 80) for each in left), 240),
        at=messages[0].at,
        count=len(messages),
    )


def _snippet(text: str, plan: Plan) -> str:
    words = [word for each in (*plan.words, *plan.values) for word in each.words]
    return one_line(around(text, terms.keywords(" ".join(words)), _SNIPPET_TOKENS))


def _around_the_gap(text: str) -> str:
    start = max(text.find(GAP) - 80, 0)
    return ("…" if start else "") + one_line(text[start : start + 400], 200)
