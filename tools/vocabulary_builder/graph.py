"""The vocabulary while it is built: concepts that can be merged, their names and their links."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache

from ctdb.language.vocabulary import words

key = cache(words.key)


class Rank(IntEnum):
    """Who gets a name that several concepts claim: the lowest rank."""

    OWN = 0
    HEADING = 1
    ENTRY_TERM = 2
    SYNONYM = 3
    DERIVED = 4


@dataclass(slots=True)
class Node:
    id: str
    name: str
    category: str
    names: dict[str, Rank] = field(default_factory=dict)
    parents: set[str] = field(default_factory=set)
    own_parents: set[str] = field(default_factory=set)  # from our tables, and never cut


class Graph:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.claims: dict[str, dict[str, Rank]] = defaultdict(dict)
        self._merged: dict[str, str] = {}

    def add(self, concept_id: str, name: str, category: str) -> Node:
        return self.nodes.setdefault(concept_id, Node(concept_id, name, category))

    def get(self, concept_id: str) -> Node | None:
        """The concept that an id has become, unless it was dropped."""
        while concept_id in self._merged:
            concept_id = self._merged[concept_id]
        return self.nodes.get(concept_id)

    def name(self, node: Node, name: str, rank: Rank) -> None:
        node.names[name] = min(rank, node.names.get(name, rank))
        claims = self.claims[key(name)]
        claims[node.id] = min(rank, claims.get(node.id, rank))

    def merge(self, gone: Node, kept: Node) -> None:
        if gone is not kept:
            for name, rank in gone.names.items():
                self.name(kept, name, rank)
            kept.parents |= gone.parents
            self._merged[gone.id] = kept.id
            del self.nodes[gone.id]

    def claimants(self, name_key: str, worst: Rank = Rank.DERIVED) -> list[Node]:
        """The concepts with the best claim to a name."""
        claims = {
            concept_id: rank
            for concept_id, rank in self.claims.get(name_key, {}).items()
            if concept_id in self.nodes and rank <= worst
        }
        return [self.nodes[concept_id] for concept_id, rank in claims.items() if rank == min(claims.values())]

    def owner(self, name_key: str) -> Node | None:
        """Of several claimants the one above all others, since it is true of each. Otherwise the name is ambiguous."""
        rivals = self.claimants(name_key)
        for node in rivals:
            if all(rival is node or node.id in self.above(rival) for rival in rivals):
                return node
        return None

    def parents(self, node: Node) -> list[Node]:
        found = {parent.id: parent for parent in map(self.get, node.parents) if parent and parent is not node}
        return [found[concept_id] for concept_id in sorted(found)]

    def above(self, node: Node) -> set[str]:
        found: set[str] = set()
        waiting = [node]
        while waiting:
            for parent in self.parents(waiting.pop()):
                if parent.id not in found:
                    found.add(parent.id)
                    waiting.append(parent)
        return found

    def link(self, child: Node, parent: Node) -> None:
        """Adds a link, unless it would close a loop."""
        if child is not parent and child.id not in self.above(parent):
            child.parents.add(parent.id)

    def cut(self, child: Node, ancestor: Node) -> None:
        """Removes each link of the sources that leads from the child to the ancestor."""
        child.parents = {
            parent.id
            for parent in self.parents(child)
            if parent.id in child.own_parents or (parent is not ancestor and ancestor.id not in self.above(parent))
        }

    def top_down(self) -> list[Node]:
        """Every concept, each after those above it."""
        return sorted(self.nodes.values(), key=lambda node: len(self.above(node)))
