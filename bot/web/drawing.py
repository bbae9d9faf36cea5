"""Laying out the part of the graph that is around one entity, so that no two names can overlap.

It is a tree from that entity outwards. Any other links between its nodes are drawn across it.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from memory.claims.graph import Graph, Link, Vertex

MOST_ROWS = 18
_MOST_LEAVES = 2
WIDTH, HEIGHT = 156, 48  # of a node
_TALL_WIDTH, _INDENT = 216, 36  # on a phone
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
    width: float = WIDTH
    height: float = HEIGHT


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
        left = min(node.x - node.width / 2 for node in self.nodes) - _MARGIN
        top = min(node.y for node in self.nodes) - HEIGHT / 2 - _MARGIN
        right = max(node.x + node.width / 2 for node in self.nodes) + _MARGIN
        return left, top, right - left, max(node.y for node in self.nodes) + HEIGHT / 2 + _MARGIN - top


@dataclass(frozen=True, kw_only=True)
class Picture:
    focus: Vertex
    drawings: dict[str, Drawing]  # by the shape of the screen
    unshown: int  # of the focus's links


def around(graph: Graph, focus: Vertex) -> Picture:
    links = graph.links(focus.key)
    tree = _branches(graph, focus, links)
    drawings = {"wide": _wide(graph, focus, tree), "tall": _tall(focus, tree)}
    return Picture(focus=focus, drawings=drawings, unshown=len(links) - len(tree))


def _branches(graph: Graph, focus: Vertex, links: Sequence[Link]) -> list[Branch]:
    """Choose the links to show, each kind in turn, so that a hundred friends don't crowd out the dog."""
    by_kind: dict[str, list[Link]] = {}
    for link in links:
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


def _wide(graph: Graph, focus: Vertex, tree: Sequence[Branch]) -> Drawing:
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


def _tall(focus: Vertex, tree: Sequence[Branch]) -> Drawing:
    """An outline, which is narrow enough for a phone to show at its full size."""
    nodes, edges = [Node(entity=focus, link=None, x=0, y=0, width=_TALL_WIDTH)], []

    def add(parent: Node, link: Link) -> Node:
        node = replace(parent, entity=link.to, link=link, x=parent.x + _INDENT, y=_ROW * len(nodes))
        nodes.append(node)
        edges.append(_elbow(parent, node))
        return node

    for branch in tree:
        node = add(nodes[0], branch.link)
        for leaf in branch.leaves:
            add(node, leaf)
    return Drawing(nodes=nodes, edges=edges)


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


def _elbow(parent: Node, node: Node) -> Edge:
    trunk = parent.x - parent.width / 2 + _INDENT / 2
    path = f"M{trunk} {parent.y}V{node.y - 16}Q{trunk} {node.y} {trunk + 16} {node.y}H{node.x}"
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
