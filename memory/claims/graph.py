"""The knowledge graph: the person, and their people, pets, places and projects, joined by claims."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from memory.claims import entities
from memory.claims.entities import USER
from memory.database.connection import Db

Kind = Literal["self", "person", "pet", "place", "project", "thing"]
_PETS = frozenset({"dog", "cat", "bird", "rabbit", "pet"})
_PLACES = frozenset({"lives in", "hometown", "employer", "school", "visited"})


@dataclass(kw_only=True)
class Entity:
    key: str
    name: str
    kind: Kind
    facts: int = 0
    rank: int = 9  # the best of its claims'


@dataclass(frozen=True, kw_only=True)
class Link:
    """An edge, as seen from one of its ends."""

    to: Entity
    attribute: str  # empty if nothing was said of how the two are joined
    is_past: bool = False
    is_reversed: bool = False  # the other end is the claim's subject


@dataclass(kw_only=True)
class Graph:
    entities: dict[str, Entity]
    _links: defaultdict[str, dict[str, Link]] = field(default_factory=lambda: defaultdict(dict))

    def links(self, key: str) -> list[Link]:
        """An entity's links: current ones before past ones, and then the most important first."""
        return sorted(self._links[key].values(), key=lambda link: (link.is_past, *sort_key(link.to)))

    def are_joined(self, one: Entity, other: Entity) -> bool:
        return other.key in self._links[one.key]

    def join(self, subject: Entity, value: Entity, attribute: str, *, is_past: bool = False) -> None:
        for one, other in ((subject, value), (value, subject)):
            link = Link(to=other, attribute=attribute, is_past=is_past, is_reversed=one is value)
            self._links[one.key].setdefault(other.key, link)

    def connect_components(self) -> None:
        """Link the person to each group of entities that cannot otherwise be reached from them."""
        reached: set[str] = set()
        for entity in sorted(self.entities.values(), key=sort_key):
            if entity.key not in reached and entity.key != USER:
                self.join(self.entities[USER], entity, "")
            frontier = [entity.key]
            while frontier:
                if (key := frontier.pop()) not in reached:
                    reached.add(key)
                    frontier += self._links[key]


def sort_key(entity: Entity) -> tuple[bool, int, int, str]:
    """A key to sort by, the most important first."""
    return entity.key != USER, min(entity.rank, 4), -entity.facts, entity.name


async def load(db: Db, person_id: int) -> Graph:
    rows = await db.fetch(
        """
        SELECT subject_key, subject, attribute, value_key, value, type, rank, ending IS NOT NULL FROM claims
        WHERE person_id = $1 AND coalesce(ending, 'ended') IN ('ended', 'replaced', 'passed')
        ORDER BY ending IS NOT NULL, id
        """,
        person_id,
    )
    graph = Graph(entities={USER: Entity(key=USER, name=USER, kind="self")})

    def add_mention(key: str, name: str, kind: Kind, rank: int) -> Entity:
        if (entity := graph.entities.get(key)) is None:
            entity = graph.entities[key] = Entity(key=key, name=name, kind=kind)
        if entity.kind == "thing":
            entity.kind = kind
        entity.facts += 1
        entity.rank = min(entity.rank, rank)
        return entity

    kinds = [
        _kind_of_value(row["attribute"], row["type"], is_about_user=row["subject_key"] == USER)
        for row in rows
    ]
    known = {row["subject_key"] for row in rows}
    known.update(row["value_key"] for row, kind in zip(rows, kinds, strict=True) if kind)
    for row, value_kind in zip(rows, kinds, strict=True):
        subject_key, subject, attribute, value_key, value, type_, rank, is_past = row
        subject_kind = _kind_of_role(subject_key) or ("project" if type_ == "project" else "thing")
        about = add_mention(subject_key, subject, subject_kind, rank)
        if value_key in known and value_key not in ("", subject_key, USER):
            graph.join(
                about, add_mention(value_key, value, value_kind or "thing", rank), attribute, is_past=is_past
            )
    graph.connect_components()
    return graph


@lru_cache(maxsize=10_000)
def _kind_of_role(word: str) -> Kind | None:
    if word in _PETS:
        return "pet"
    return "person" if entities.is_role(word) else None


@lru_cache(maxsize=10_000)
def _kind_of_value(attribute: str, type_: str, *, is_about_user: bool) -> Kind | None:
    if attribute.removesuffix(" (in the past)") in _PLACES:
        return "place"
    if kind := _kind_of_role(attribute):
        return kind
    return "project" if type_ == "project" and is_about_user and attribute != "said" else None
