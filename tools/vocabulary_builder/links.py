"""Keeps only the links that are true is-a, since a false one wrongly rules a patient out."""

import re
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from ctdb.language.data import table
from vocabulary_builder.curation import named
from vocabulary_builder.graph import Graph, Node, Rank, key

# The last word of a name that stands for a group of diseases, as "kidney disease" does.
_GROUP = re.compile(r"\b(?:diseas|infection|injury|neoplasm|cancer|sarcoma|lymphoma|leukemia|anomaly|abnormality) $")
# These end like a group, yet each is one disease.
_EPONYM = re.compile(r"(?i)(?:parkinson|alzheimer|crohn|graves|obstructive pulmonary|inflammatory bowel|cell) disease")
_HISTOLOGY = re.compile(r"(?i)(.+) (?:adenocarcinoma|(?:squamous cell|transitional cell|urothelial) carcinoma)")


def repair(graph: Graph) -> None:
    _break_loops(graph)
    _keep_supported(graph)
    _link_by_name(graph)
    _link_histologies(graph)
    _cut_listed(graph)
    _detach_tumors(graph)
    _drop_shortcuts(graph)


def _break_loops(graph: Graph) -> None:
    """Merging two concepts can close a loop through a third. The loop loses its sources' links."""
    while True:
        links = {node.id: [parent.id for parent in graph.parents(node)] for node in graph.nodes.values()}
        try:
            TopologicalSorter(links).prepare()
            return
        except CycleError as error:
            loop = [graph.nodes[concept_id] for concept_id in error.args[1]]
            parent, child = max(pairwise(loop), key=lambda link: _doubt(*link))
            child.parents = set(links[child.id]) - {parent.id}


def _doubt(parent: Node, child: Node) -> tuple[bool, bool]:
    return parent.id not in child.own_parents, Rank.OWN in child.names.values()


def _is_group(node: Node) -> bool:
    return bool(_GROUP.search(key(node.name))) and not _EPONYM.search(node.name)


def _named_after(child: Node, parent: Node) -> bool:
    names = [key(name) for name, rank in parent.names.items() if rank <= Rank.ENTRY_TERM]
    return any(name in key(own) for own, rank in child.names.items() if rank <= Rank.ENTRY_TERM for name in names)


def _keep_supported(graph: Graph) -> None:
    """Both sources file look-alikes under a disease, such as psoriatic under rheumatoid arthritis.

    So a kind of one disease must be named after it. Any other moves up to that disease's groups.
    """
    for node in graph.top_down():
        if node.category not in ("condition", "symptom"):
            continue
        waiting, node.parents = graph.parents(node), set()
        while waiting:
            parent = waiting.pop()
            if parent.id in node.own_parents or _is_group(parent) or _named_after(node, parent):
                node.parents.add(parent.id)
            else:
                waiting += graph.parents(parent)


def _link_by_name(graph: Graph) -> None:
    for row in table("vocabulary_name_rules"):
        parent, pattern = named(graph, row["parent"]), re.compile(row["name"], re.IGNORECASE)
        for node in graph.nodes.values():
            if node.category in (parent.category, row["also"]) and pattern.search(node.name):
                graph.link(node, parent)


def _link_histologies(graph: Graph) -> None:
    """Gastric adenocarcinoma is gastric cancer, which the sources do not always say."""
    for node in graph.nodes.values():
        if (site := _HISTOLOGY.fullmatch(node.name)) and (parent := graph.owner(key(f"{site[1]} cancer"))):
            graph.link(node, parent)


def _cut_listed(graph: Graph) -> None:
    ordered = [(node, graph.above(node)) for node in graph.top_down()]
    for row in table("vocabulary_false_links"):
        ancestor = named(graph, row["concept"])
        wrong, right = (re.compile(row[column] or "$^", re.IGNORECASE) for column in ("is_not", "except"))
        for node, above in ordered:
            if ancestor.id in above and wrong.search(node.name) and not right.search(node.name):
                graph.cut(node, ancestor)


def _detach_tumors(graph: Graph) -> None:
    """A lung cancer trial that excludes "lung disease" does not mean the cancer, so a tumor is only a kind of tumor."""
    root = named(graph, "neoplasm").id
    tumors = {node.id for node in graph.nodes.values() if root in graph.above(node)} | {root}
    for node in map(graph.nodes.__getitem__, tumors):
        node.parents = {parent.id for parent in graph.parents(node) if parent.id in tumors}


def _drop_shortcuts(graph: Graph) -> None:
    """Without links that others imply, the number of steps tells how much narrower a concept is."""
    for node in graph.nodes.values():
        parents = graph.parents(node)
        node.parents = {parent.id for parent in parents}.difference(*map(graph.above, parents))
