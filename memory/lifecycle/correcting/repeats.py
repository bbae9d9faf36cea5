"""What still gives a value as true, once a change has made it untrue."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from memory import lessons
from memory.archive import summaries, threads
from memory.claims import Claim
from memory.claims.entities import NICKNAME, USER
from memory.database.connection import Db
from memory.lessons import Lesson
from memory.text import terms
from memory.text.words import Words


@dataclass(frozen=True)
class Untrue:
    value: Words
    unless: Sequence[Words] = ()  # it is still true of another, and these tell which is meant

    def is_in(self, text: str) -> bool:
        return self.value.are_in(text) and not any(each.are_in(text) for each in self.unless)


def untrue(before: Sequence[Claim], after: Sequence[Claim]) -> list[Untrue]:
    """The values and the names that held, and do no longer."""
    held, holding = ([each for each in every if not each.ending] for every in (before, after))
    left = {(each.subject_key, each.attribute, each.value) for each in holding}
    same = {(each.id, each.value) for each in holding}  # it was only moved, as by a merge
    nicknames = {each.value for each in holding if each.attribute == NICKNAME}
    names = {each.subject_key: _name(each) for each in holding}
    renamed = {_name(each) for each in held if names.get(each.subject_key, _name(each)) != _name(each)}
    return [
        *(Untrue(Words.of(name)) for name in renamed - nicknames if name not in names.values()),
        *(
            Untrue(_words(each), list(map(Words.of, _signs(each, holding))))
            for each in held
            if (each.subject_key, each.attribute, each.value) not in left
            and (each.id, each.value) not in same
            and each.value not in nicknames
        ),
    ]


def _words(claim: Claim) -> Words:
    """A bare number could be of anything."""
    return Words.of(claim.value if any(map(str.isalpha, claim.value)) else f"{claim.attribute} {claim.value}")


def _name(claim: Claim) -> str:
    return claim.subject.partition(" (")[0]


def _signs(lost: Claim, holding: Sequence[Claim]) -> Iterator[str]:
    """What tells each fact that still has the value from the one that was lost."""
    for claim in (each for each in holding if terms.fold(each.value) == terms.fold(lost.value)):
        if claim.subject_key == USER:
            yield claim.attribute if lost.subject_key == USER else USER
        else:
            yield _name(claim)
            yield from (each.attribute for each in holding if each.value_key == claim.subject_key)


async def in_lessons(db: Db, person_id: int, untrue: Collection[Untrue]) -> list[Lesson]:
    """Those that state a fact. A rule of behaviour still stands, and a prompt marks the old value in it."""
    return [
        each
        for each in await lessons.in_force(db, person_id)
        if not each.is_instruction and any(old.is_in(each.rule) for old in untrue)
    ]


async def clear_summaries(db: Db, person_id: int, untrue: Collection[Untrue]) -> None:
    """They are written again at night, by a model that is told of the correction."""
    query = """
        SELECT id, import_key, chat, title, summary FROM threads WHERE person_id = $1 AND summary IS NOT NULL
    """
    rows = await db.fetch(query, person_id) if untrue else []
    rows = [row for row in rows if any(old.value.are_in(row["title"], row["summary"]) for old in untrue)]
    stale = [row["id"] for row in rows]
    await threads.clear_summaries(db, person_id, stale)
    # An imported chat's name is no model's work, so nothing would write it again.
    await threads.name(
        db, person_id, {row["import_key"]: row["title"] for row in rows if row["chat"] and row["title"]}
    )
    rows = await db.fetch("SELECT key, text FROM overviews WHERE person_id = $1", person_id) if untrue else []
    keys = [row["key"] for row in rows if any(old.value.are_in(row["text"]) for old in untrue)]
    await summaries.drop_overviews(db, person_id, stale, keys)
