"""The knowledge graph: the person, and their people, pets, places and projects, joined by claims."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from memory.claims import attributes, entities
from memory.claims.entities import USER
from memory.database.connection import Db
from memory.text import terms

Kind = Literal["self"] | entities.Kind
_PLACES = frozenset({"lives in", "hometown", "employer", "school", "visited"})


@dataclass(kw_only=True)
class Vertex:
    """The person, an entity, or a place or project that is only a value."""

    key: str
    name: str
    kind: Kind
    facts: int = 0
    rank: int = 9  # the best of its claims'


@dataclass(frozen=True, kw_only=True)
class Link:
    """An edge, as seen from one of its ends."""

    to: Vertex
    attribute: str  # empty if nothing was said of how the two are joined
    is_past: bool = False
    is_reversed: bool = False  # the other end is the claim's subject


@dataclass(kw_only=True)
class Graph:
    vertices: dict[str, Vertex]
    _links: defaultdict[str, dict[str, Link]] = field(default_factory=lambda: defaultdict(dict))

    def links(self, key: str) -> list[Link]:
        """A vertex's links: current ones before past ones, and then the most important first."""
        return sorted(self._links[key].values(), key=lambda link: (link.is_past, *sort_key(link.to)))

    def are_joined(self, one: Vertex, other: Vertex) -> bool:
        return other.key in self._links[one.key]

    def join(self, subject: Vertex, value: Vertex, attribute: str, *, is_past: bool = False) -> None:
        for one, other in ((subject, value), (value, subject)):
            link = Link(to=other, attribute=attribute, is_past=is_past, is_reversed=one is value)
            self._links[one.key].setdefault(other.key, link)

    def connect_components(self) -> None:
        """Link the person to each group of vertices that cannot otherwise be reached from them."""
        reached: set[str] = set()
        for vertex in sorted(self.vertices.values(), key=sort_key):
            if vertex.key not in reached and vertex.key != USER:
                self.join(self.vertices[USER], vertex, "")
            frontier = [vertex.key]
            while frontier:
                if (key := frontier.pop()) not in reached:
                    reached.add(key)
                    frontier += self._links[key]


def sort_key(vertex: Vertex) -> tuple[bool, int, int, str]:
    """A key to sort by, the most important first."""
    return vertex.key != USER, min(vertex.rank, 4), -vertex.facts, vertex.name


async def load(db: Db, person_id: int) -> Graph:
    rows = await db.fetch(
        """
        SELECT subject_key, attribute, value_key, value, type, rank, ending IS NOT NULL FROM claims
        WHERE person_id = $1 AND coalesce(ending, 'ended') IN ('ended', 'replaced', 'passed')
        ORDER BY ending IS NOT NULL, id
        """,
        person_id,
    )
    stored = await db.fetch("SELECT key, kind, name, label FROM entities WHERE person_id = $1", person_id)
    known = {row["key"]: Vertex(key=row["key"], name=row["label"], kind=row["kind"]) for row in stored}
    known[USER] = Vertex(key=USER, name=USER, kind="self")
    # A value that was written out joins the entity of that name, if there is only one.
    by_name = defaultdict(list)
    for row in stored:
        by_name[terms.fold(row["name"])].append(row["key"])
    graph = Graph(vertices={USER: known[USER]})

    def mention(vertex: Vertex, rank: int) -> Vertex:
        vertex = graph.vertices.setdefault(vertex.key, vertex)
        vertex.facts += 1
        vertex.rank = min(vertex.rank, rank)
        return vertex

    for subject_key, attribute, value_key, value, type_, rank, is_past in rows:
        about = mention(known[subject_key], rank)
        if value_key not in known and len(namesakes := by_name.get(terms.fold(value), [])) == 1:
            value_key = namesakes[0]
        vertex = known.get(value_key)
        if kind := _kind_of_value(attribute, type_, is_about_user=subject_key == USER):
            vertex = vertex or Vertex(key=value_key, name=value, kind=kind)
        if vertex and value_key not in ("", subject_key, USER):
            graph.join(about, mention(vertex, rank), attribute, is_past=is_past)
    graph.connect_components()
    return graph


def _kind_of_value(attribute: str, type_: str, *, is_about_user: bool) -> Kind | None:
    if attribute.removesuffix(" (in the past)") in _PLACES:
        return "place"
    return "project" if type_ == "project" and is_about_user and attribute != attributes.SAID else None
