"""Laying out the part of the graph that is around one entity, so that no two names can overlap.

It is a tree from that entity outwards. Any other links between its nodes are drawn across it.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from memory.claims.graph import Graph, Link, Vertex

MOST_ROWS = 18
_MOST_LEAVES = 2
WIDTH, HEIGHT = 156, 46  # of a node
_ROW = 58  # from one node to the next
_GAPS = 64, 34  # before the first ring, and the second
_MARGIN = 10


@dataclass(kw_only=True)
class Branch:
    link: Link
    leaves: list[Link] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return max(len(self.leaves), 1)


@dataclass(frozen=True, kw_only=True)
class Node:
    entity: Vertex
    link: Link | None  # that leads to it; the focus has none
    x: float  # of its middle
    y: float


@dataclass(frozen=True, kw_only=True)
class Edge:
    path: str  # in SVG's notation
    is_past: bool = False
    is_across: bool = False


@dataclass(frozen=True, kw_only=True)
class Drawing:
    nodes: list[Node]
    edges: list[Edge]

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The SVG viewBox: left, top, width and height."""
        left = min(node.x for node in self.nodes) - WIDTH / 2 - _MARGIN
        top = min(node.y for node in self.nodes) - HEIGHT / 2 - _MARGIN
        right = max(node.x for node in self.nodes) + WIDTH / 2 + _MARGIN
        return left, top, right - left, max(node.y for node in self.nodes) + HEIGHT / 2 + _MARGIN - top


def branches(graph: Graph, focus: Vertex) -> list[Branch]:
    """Choose the links to show, each kind in turn, so that a hundred friends don't crowd out the dog."""
    by_kind: dict[str, list[Link]] = {}
    for link in graph.links(focus.key):
        by_kind.setdefault(link.to.kind, []).append(link)
    round_robin = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*by_kind.values())))
    chosen = [Branch(link=link) for link in itertools.islice(round_robin, MOST_ROWS)]
    shown, room = {focus.key, *(each.link.to.key for each in chosen)}, MOST_ROWS - len(chosen)
    for branch in chosen:
        for link in graph.links(branch.link.to.key):
            if link.to.key not in shown and len(branch.leaves) < (_MOST_LEAVES if room else 1):
                if branch.leaves:  # the first leaf shares its branch's row
                    room -= 1
                branch.leaves.append(link)
                shown.add(link.to.key)
    return sorted(chosen, key=lambda each: list(by_kind).index(each.link.to.kind))


def wide(graph: Graph, focus: Vertex, tree: Sequence[Branch]) -> Drawing:
    """The focus in the middle, and branches on both sides."""
    ends = list(itertools.accumulate(each.rows for each in tree))
    # Split the branches where the two sides come closest in height.
    half = min(range(len(ends)), key=lambda at: abs(2 * ends[at] - ends[-1]), default=-1) + 1
    centre = Node(entity=focus, link=None, x=0, y=0)
    pairs: list[tuple[Node, Node]] = []
    for side, group in ((1, tree[:half]), (-1, tree[half:])):
        top = -_ROW * (sum(each.rows for each in group) - 1) / 2
        pairs += _column(centre, group, side * (WIDTH + _GAPS[0]), top, side * (WIDTH + _GAPS[1]))
    nodes = [centre, *(node for _, node in pairs)]
    return Drawing(nodes=nodes, edges=[*_cross_edges(graph, nodes, pairs), *itertools.starmap(_curve, pairs)])


def tall(focus: Vertex, tree: Sequence[Branch]) -> Drawing:
    """Lay the graph out for a phone: the focus on top, and branches below it."""
    centre = Node(entity=focus, link=None, x=0, y=0)
    pairs = list(_column(centre, tree, 40, _ROW + 6, WIDTH + 20))
    edges = [_elbow(node) if parent is centre else _curve(parent, node) for parent, node in pairs]
    return Drawing(nodes=[centre, *(node for _, node in pairs)], edges=edges)


def _column(
    centre: Node, group: Sequence[Branch], x: float, y: float, leaf_offset: float
) -> Iterator[tuple[Node, Node]]:
    """Place branches and their leaves from top to bottom, and yield each node after its parent."""
    for branch in group:
        node = Node(entity=branch.link.to, link=branch.link, x=x, y=y + _ROW * (branch.rows - 1) / 2)
        yield centre, node
        for row, leaf in enumerate(branch.leaves):
            yield node, Node(entity=leaf.to, link=leaf, x=x + leaf_offset, y=y + _ROW * row)
        y += _ROW * branch.rows


def _curve(parent: Node, node: Node) -> Edge:
    side = WIDTH / 2 * (1 if node.x > parent.x else -1)
    start, end = parent.x + side, node.x - side
    middle = (start + end) / 2
    path = f"M{start} {parent.y}C{middle} {parent.y} {middle} {node.y} {end} {node.y}"
    return Edge(path=path, is_past=bool(node.link and node.link.is_past))


def _elbow(node: Node) -> Edge:
    trunk = 18 - WIDTH / 2
    path = f"M{trunk} 0V{node.y - 16}Q{trunk} {node.y} {trunk + 16} {node.y}H{node.x}"
    return Edge(path=path, is_past=bool(node.link and node.link.is_past))


def _cross_edges(graph: Graph, nodes: Sequence[Node], pairs: Sequence[tuple[Node, Node]]) -> Iterator[Edge]:
    """The edges between nodes that are linked, but are not parent and child in the tree."""
    drawn = {frozenset((parent.entity.key, node.entity.key)) for parent, node in pairs}
    for one, other in itertools.combinations(nodes, 2):
        is_drawn = frozenset((one.entity.key, other.entity.key)) in drawn
        if is_drawn or not graph.are_joined(one.entity, other.entity):
            continue
        if one.x != other.x:
            yield Edge(path=_curve(one, other).path, is_across=True)
        else:
            inward = -1 if one.x > 0 else 1
            edge, bow = one.x + inward * WIDTH / 2, one.x + inward * (WIDTH / 2 + 26)
            yield Edge(path=f"M{edge} {one.y}C{bow} {one.y} {bow} {other.y} {edge} {other.y}", is_across=True)
