"""Writes the two tries."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import marisa_trie
import orjson

from ctdb.language.data import table
from ctdb.language.vocabulary.files import CONCEPTS, NAMES
from ctdb.language.vocabulary.phrases import LONGEST_NAME, SHOUTING, letters
from vocabulary_builder.curation import expand, named
from vocabulary_builder.graph import Graph, Node, Rank, key

SenseRow = tuple[str, str, str, list[str], list[str]]

_SYNONYMS = 4
_PAIRED = frozenset({"breast", "lung", "kidney", "ovary", "knee", "hip"})
_PREFIX = re.compile(
    r"\b(anti|pre|post|hyper|hypo|neo|chemo|immuno|radio|gastro|cardio|cerebro|neuro|auto|intra|peri|myelo|thrombo)"
    r"(?=[a-z]{5})"
)
_OF_SITE = re.compile(r"(.+) (cancer|\w+oma|neoplasm|cirrhosis|fracture|infection|osteoarthritis|disease)", re.I)


def _variants(name: str, rank: Rank) -> Iterator[str]:
    """Other ways to write a name: "anti-coagulant", "betablocker", "cancer of the prostate"."""
    yield _PREFIX.sub(r"\1-", name.lower())
    yield re.sub(r"(?<=[a-z]{2})-(?=[a-z]{3})", "", name.lower())
    yield name.replace("'", "")
    if rank == Rank.OWN and re.fullmatch(r"[a-z]{4,} [a-z]{4,}", name):
        yield name.replace(" ", "")
    if (parts := _OF_SITE.fullmatch(name)) and parts[1].count(" ") < 2:
        yield f"{parts[2]} of {parts[1]}"
        yield f"{parts[2]} of the {parts[1]}"
        if key(parts[1]).strip() in _PAIRED:
            yield from (f"{parts[2]} of the {side} {parts[1]}" for side in ("left", "right"))


def _cue(cue: str) -> str:
    """A cue's word in its normal form, behind its mark."""
    mark = cue[0] if cue[0] in "<>" else ""
    return cue if cue == SHOUTING else mark + key(cue.removeprefix(mark)).strip()


def _senses(graph: Graph) -> dict[str, list[SenseRow]]:
    for node in graph.nodes.values():
        for name, rank in node.names.items():
            for variant in _variants(name, rank):
                graph.claims[key(variant)].setdefault(node.id, Rank.DERIVED)
    plain: dict[str, SenseRow] = {}
    for name_key in graph.claims:
        if 0 < name_key.count(" ") <= LONGEST_NAME and (owner := graph.owner(name_key)):
            plain[name_key] = (owner.id, owner.category, "", [], [])
    for row in table("vocabulary_shields"):
        for name in expand(row["names"]):
            hides = row["action"] == "shield" or key(name).count(" ") == 1
            if hides and not graph.claimants(key(name), Rank.OWN):
                plain[key(name)] = ("", "", "", [], [])
    senses: dict[str, list[SenseRow]] = defaultdict(list)
    for row in table("vocabulary_abbreviations"):
        node = named(graph, row["means"])
        near, unless = ([_cue(cue) for cue in row[column].split()] for column in ("near", "unless"))
        for short in expand(row["abbreviation"]):
            spelling = "" if short.islower() else letters(short)
            senses[key(short)].append((node.id, node.category, spelling, near, unless))
    return {name_key: [sense] for name_key, sense in plain.items()} | senses


def _plainest(node: Node, senses: dict[str, list[SenseRow]]) -> list[str]:
    """Our own names in their order, then the sources' shortest."""
    chosen = {key(node.name): node.name}
    for name in sorted(node.names, key=lambda name: (node.names[name], node.names[name] and len(name))):
        if key(name) in senses and senses[key(name)][0][0] == node.id:
            chosen.setdefault(key(name), name)
    return list(chosen.values())[:_SYNONYMS]


def _save(records: dict[str, object], path: Path) -> None:
    """Replaces the file in one step, since a running program may have the old one mapped."""
    fresh = path.with_suffix(".new")
    marisa_trie.BytesTrie((name, orjson.dumps(records[name])) for name in sorted(records)).save(str(fresh))
    fresh.replace(path)


def write(graph: Graph, folder: Path) -> str:
    senses = _senses(graph)
    _save(dict(senses), folder / NAMES)
    _save(
        {node.id: (node.category, sorted(node.parents), _plainest(node, senses)) for node in graph.nodes.values()},
        folder / CONCEPTS,
    )
    return f"{len(graph.nodes)} concepts, {len(senses)} names"
