"""The knowledge graph: the person, and their people, pets, places and projects, joined by claims."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from memory.claims import attributes, entities, lookup
from memory.claims.entities import USER
from memory.database.connection import Pool
from memory.text import terms

Kind = Literal["self"] | entities.Kind
_PLACES = frozenset({"lives in", "hometown", "employer", "school", "visited"})
_DRAWN = "person_id = $1 AND coalesce(ending, 'ended') IN ('ended', 'replaced', 'passed')"


@dataclass(kw_only=True, slots=True)
class Vertex:
    """The person, an entity, or a place or project that is only a value."""

    key: str
    name: str
    kind: Kind
    id: int | None = None  # of an entity
    called: list[str] = field(default_factory=list)  # its nicknames, and the attributes that lead to it
    facts: int = 0
    rank: int = 9  # the best of its claims'


@dataclass(frozen=True, kw_only=True, slots=True)
class Link:
    """An edge, as seen from one of its ends."""

    to: Vertex
    attribute: str  # empty if nothing was said of how the two are joined
    is_past: bool = False
    is_reversed: bool = False  # the other end is the claim's subject


@dataclass(kw_only=True)
class Graph:
    vertices: dict[str, Vertex]
    # Only the few that are drawn become a Link.
    _links: defaultdict[str, dict[str, tuple[str, bool, bool]]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def links(self, key: str) -> list[Link]:
        """A vertex's links: current ones before past ones, and then the most important first."""
        links = (
            Link(to=self.vertices[other], attribute=attribute, is_past=is_past, is_reversed=is_reversed)
            for other, (attribute, is_past, is_reversed) in self._links[key].items()
        )
        return sorted(links, key=lambda link: (link.is_past, *sort_key(link.to)))

    def are_joined(self, one: Vertex, other: Vertex) -> bool:
        return other.key in self._links[one.key]

    def join(self, subject: Vertex, value: Vertex, attribute: str, *, is_past: bool = False) -> None:
        self._links[subject.key].setdefault(value.key, (attribute, is_past, False))
        self._links[value.key].setdefault(subject.key, (attribute, is_past, True))

    def search(self, text: str) -> list[Vertex]:
        """Those whom some words can mean, by name, nickname or role, the likeliest first."""
        if not (wanted := lookup.read(text)):
            return []
        own = self._links[USER]
        scored = [
            (-score, each.key not in own, sort_key(each), each.key)
            for each in self.vertices.values()
            if each.key != USER and (score := lookup.score(wanted, " ".join([each.name, *each.called])))
        ]
        return [self.vertices[each[-1]] for each in sorted(scored)]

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


async def load(pool: Pool, person_id: int) -> Graph:
    """Only the claims that may join two vertices are read. The rest are counted."""
    # One snapshot, or a claim could name an entity that is newer than the list of them.
    async with pool.acquire() as db, db.transaction(isolation="repeatable_read", readonly=True):
        stored = await db.fetch(
            "SELECT id, key, kind, name, label FROM entities WHERE person_id = $1", person_id
        )
        counts = await db.fetch(
            f"SELECT subject_key, count(*), min(rank) FROM claims WHERE {_DRAWN} GROUP BY 1", person_id
        )
        rows = await db.fetch(
            f"""
            SELECT subject_key, attribute, value_key, value, type, rank, ending IS NOT NULL FROM claims
            WHERE {_DRAWN} AND (
                value_key ^@ '@' OR type = 'project' OR split_part(attribute, ' (', 1) = ANY($2)
                OR lower(value) IN (SELECT lower(name) FROM entities WHERE person_id = $1)
            )
            ORDER BY ending IS NOT NULL, id
            """,
            person_id,
            [*_PLACES, entities.NICKNAME],
        )
    known = {key: Vertex(key=key, name=label, kind=kind, id=id_) for id_, key, kind, _, label in stored}
    known[USER] = Vertex(key=USER, name=USER, kind="self")
    # A value that was written out joins the entity of that name, if there is only one.
    by_name = defaultdict(list)
    for row in stored:
        by_name[terms.fold(row["name"])].append(row["key"])
    graph = Graph(vertices={USER: known[USER]})

    def mention(vertex: Vertex, rank: int, facts: int = 1) -> Vertex:
        vertex = graph.vertices.setdefault(vertex.key, vertex)
        vertex.facts += facts
        vertex.rank = min(vertex.rank, rank)
        return vertex

    for subject_key, facts, rank in counts:
        mention(known[subject_key], rank, facts)
    for subject_key, attribute, value_key, value, type_, rank, is_past in rows:
        about = known[subject_key]
        if attribute == entities.NICKNAME:
            about.called.append(value)
        if value_key not in known and len(namesakes := by_name.get(terms.fold(value), [])) == 1:
            value_key = namesakes[0]
        vertex = known.get(value_key)
        if kind := _kind_of_value(attribute, type_, is_about_user=subject_key == USER):
            vertex = vertex or Vertex(key=value_key, name=value, kind=kind)
        if vertex and value_key not in ("", subject_key, USER):
            vertex = mention(vertex, rank)
            vertex.called.append(attribute)
            graph.join(about, vertex, attribute, is_past=is_past)
    graph.connect_components()
    return graph


def _kind_of_value(attribute: str, type_: str, *, is_about_user: bool) -> Kind | None:
    if attribute.removesuffix(" (in the past)") in _PLACES:
        return "place"
    return "project" if type_ == "project" and is_about_user and attribute != attributes.SAID else None
