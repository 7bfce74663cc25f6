"""Applies ctdb's own tables to the concepts of the sources."""

import re

from ctdb.language.data import table
from vocabulary_builder.graph import Graph, Node, Rank, key

_CHOICE = re.compile(r"\{([^{}]*)\}")
TERM_TABLES = ("vocabulary_conditions", "vocabulary_care", "vocabulary_drugs")


def expand(cell: str) -> list[str]:
    """The names in a cell: "a|{b,c} d" holds "a", "b d" and "c d"."""
    names = []
    for name in filter(None, cell.split("|")):
        if choice := _CHOICE.search(name):
            for word in choice[1].split(","):
                names += expand(name[: choice.start()] + word + name[choice.end() :])
        else:
            names.append(" ".join(name.split()))
    return names


def named(graph: Graph, name: str) -> Node:
    node = graph.owner(key(name))
    if node is None:
        raise SystemExit(f"A table refers to {name!r}, which names no single concept.")
    return node


def apply_tables(graph: Graph) -> None:
    for row in table("vocabulary_shields"):
        for name in expand(row["names"]):
            for node in graph.claimants(key(name), Rank.HEADING):
                del graph.nodes[node.id]
    rows = [row for name in TERM_TABLES for row in table(name)]
    for row in rows:
        names = expand(row["names"])
        node = _define(graph, names, row["category"], row.get("id", ""))
        if row["category"] == "drug":
            for name in (f"{name} {ending}" for name in names for ending in ("drug", "therapy", "treatment")):
                for twin in graph.claimants(key(name), Rank.HEADING):
                    if Rank.OWN not in twin.names.values():
                        graph.merge(twin, node)
                graph.name(node, name, Rank.ENTRY_TERM)
    for row in rows:
        for member in filter(None, row.get("members", "").split("|")):
            if row["category"] == "drug" and ("=" in member or not graph.claimants(key(member), Rank.OWN)):
                _define(graph, member.split("="), "drug")
    for row in rows:
        node = named(graph, expand(row["names"])[0])
        for parent in expand(row["parents"]):
            _insist(graph, node, named(graph, parent))
        for member in expand(row.get("members", "")):
            _insist(graph, named(graph, member.split("=")[0]), node)


def _define(graph: Graph, names: list[str], category: str, concept_id: str = "") -> Node:
    """Gives the names to one concept, which takes in each concept of the sources that has one as its heading."""
    same = {node.id: node for name in names for node in graph.claimants(key(name), Rank.HEADING)}
    if not same and not concept_id:
        same = {node.id: node for node in graph.claimants(key(names[0]), Rank.ENTRY_TERM)[:1]}
    # Another row's concept is this one only if that row lists the name.
    ours = {node.id for name in names for node in graph.claimants(key(name), Rank.OWN)}
    same = {other: node for other, node in same.items() if other in ours or Rank.OWN not in node.names.values()}
    slug = re.sub(r"[^a-z0-9]+", "-", names[0].lower().replace("'", "")).strip("-")
    preferred = sorted(same, key=lambda other: not other.startswith("MESH"))
    node = graph.add(concept_id or next(iter(preferred), f"CTDB:{slug}"), names[0], category)
    if Rank.OWN not in node.names.values():
        node.name, node.category = names[0], category
    for other in same.values():
        graph.merge(other, node)
    node.names = dict.fromkeys(names, Rank.OWN) | node.names
    for name in names:
        graph.name(node, name, Rank.OWN)
    return node


def _insist(graph: Graph, child: Node, parent: Node) -> None:
    """A link of ours wins over a source's link the other way."""
    if child is not parent:
        graph.cut(parent, child)
        for between in map(graph.nodes.__getitem__, sorted(graph.above(parent))):
            graph.cut(between, child)
        graph.link(child, parent)
        child.own_parents.add(parent.id)
