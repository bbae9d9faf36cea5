"""Turning the marks and names in one answer into entities."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from memory.claims import entities
from memory.claims.entities import LONGEST_NAME, Entity
from memory.database.connection import Connection
from memory.learning.writeback.known import Known
from memory.learning.writeback.outcomes import Rejected
from memory.learning.writeback.proposal import ProposedEntity
from memory.text import sensitive

_MARK = re.compile(r"\s*\[(E\d+)\]")
_BARE_MARK = re.compile(r"E\d+")


@dataclass(kw_only=True)
class Naming:
    db: Connection
    person_id: int
    known: Known
    declared: Sequence[ProposedEntity]
    _made: dict[str, str] = field(default_factory=dict)  # the key of each declared one, once a fact needs it

    async def offered(self, mark: str) -> Entity | None:
        for key, each in self.known.marks.items():
            if each == mark:
                if entity := await entities.by_key(self.db, self.person_id, key):
                    return entity
                raise Rejected("number")  # the owner has merged or forgotten it meanwhile
        return None

    async def subject(self, words: str) -> tuple[str, str | None]:
        """A subject's name, and its key if the model marked it."""
        name, key = await self.value(words)
        if not key and _BARE_MARK.fullmatch(name):
            raise Rejected("number")
        return checked(name), key

    async def value(self, words: str, relation: str = "") -> tuple[str, str | None]:
        """The words without marks, and the entity's key if they name one and say no more."""
        bare, marks = _MARK.sub("", words).strip(), _MARK.findall(words)
        mark = marks[0] if len(marks) == 1 else words
        entity = await self.offered(mark) or await self._declared(mark, relation, called=bare)
        if entity and (bare in ("", mark) or entity.is_called(bare)):
            return entity.name, entity.key
        return bare, None

    async def _declared(self, mark: str, relation: str, *, called: str) -> Entity | None:
        new = next((each for each in self.declared if each.id == mark), None)
        if not new or called not in ("", mark, new.name):
            return None
        # One that was made for a rejected fact has gone with it.
        if mark in self._made and (made := await entities.by_key(self.db, self.person_id, self._made[mark])):
            return made
        # The model has seen those that were offered, and says that this is none of them. It has not seen
        # those of a later time, or that did not fit.
        seen = {*self.known.marks, *self._made.values()}
        key = await entities.find(
            self.db, self.person_id, checked(new.name), relation=relation, other_than=seen
        )
        self._made[mark] = key or await entities.create(self.db, self.person_id, new.name, new.kind)
        return await entities.by_key(self.db, self.person_id, self._made[mark])


def checked(name: str) -> str:
    if len(name) > LONGEST_NAME:
        raise Rejected("size")
    if not name:
        raise Rejected("malformed")
    if sensitive.is_secret(name):
        raise Rejected("secret")
    return name
