"""Every phrase that the reader knows, with its role. A role is one character, so a grammar is a regular expression."""

import re
from functools import cache
from typing import NamedTuple

from ctdb.language.data import table
from ctdb.language.quantities.spelling import fold, phrases
from ctdb.language.quantities.variables import ROWS

ROLES = {
    "name": "V",
    "name word": "m",  # part of a name beside it: serum, count
    "class word": "k",  # part of a scale's name or of its limit: class, score
    "number": "n",
    "number with unit": "u",
    "multiple": "T",  # twice
    "suffix": "a",  # names the variable after a time unit: years "old"
    "before": "o",  # an operator before its number
    "after": "p",
    "not": "g",
    "times": "x",
    "normal": "N",  # the upper or lower limit of normal
    "plain normal": "M",
    "normal word": "l",  # part of either: institutional, range
    "within": "I",
    "within normal": "W",
    "from": "b",
    "to": "t",
    "inclusive": "i",
    "respectively": "R",
    "article": "e",
    "filler": "f",  # says nothing between a name and its limit
    "link": "c",  # opens an aside between them: "as measured by"
    "condition": "q",
    "sex": "s",
    "person": "h",
    "other person": "r",
    "other thing": "!",  # makes a name mean something else: urine, ratio
    "change": "D",
    "trend": "d",  # a change, unless "to" or "from" follows
    "time": "y",
    "event": "E",  # makes an age the age at something
    "since": "z",  # makes a time a duration
    "cancer": "C",
    "other staging": "S",
    "dash": "-",
    "and": "&",
    "or": "|",
    "comma": ",",
    "slash": "/",
    "open": "(",
    "close": ")",
    "stop": ".",
    "unknown word": "w",
}

# A number (1,500 or .5), a run of letters, or a sign. Markdown's backslashes and carets count as spaces.
WORD = re.compile(r"(\d+(?:[.,]\d+)*|(?<![\w.])\.\d+|x(?=i?u[ln]|[nl]l|norm|upper|inst)|[^\W\d_ⅰ-ⅴ]+|[^\s\\^]|\n)")
_LETTERS = re.compile("[a-z]+")
_NAMING_UNITS = (
    *("old", "years", "yrs", "yo", "y o", "older", "younger", "adults", "males", "females"),
    *("weeks amenorrhea", "mmhg", "hg", "kg m", "pack"),
)


class Entry(NamedTuple):
    """For a name, `value` lists its variables. `spellings`, if any, are the only ways to capitalise the phrase."""

    role: str
    value: str = ""
    needs_unit: bool = False
    spellings: frozenset[str] = frozenset()


class Node(NamedTuple):
    """A trie of words. A phrase can have several roles, and the first that fits its place is taken."""

    entries: list[Entry]
    following: dict[str, "Node"]


@cache
def trie() -> dict[str, Node]:
    root = Node([], {})
    for row in table("operators"):
        _add(root, row["words"], ROLES[row["place"]], row["operator"])
    for name, row in ROWS.items():
        _add(root, row["names"], "V", name)
    for row in table("quantity_words"):
        _add(root, row["words"], ROLES[row["role"]], row["value"])
    return root.following


def _add(root: Node, cell: str, role: str, value: str) -> None:
    for marked in phrases(cell):
        phrase = marked.removesuffix("?") if role == "V" else marked
        node = root
        for word in WORD.findall(fold(phrase)):
            node = node.following.get(word) or node.following.setdefault(word, Node([], {}))
        entry = Entry(role, value, phrase != marked, frozenset([phrase] if phrase != phrase.lower() else []))
        for position, other in enumerate(node.entries):
            if role == other.role == "V" and entry[2:] == other[2:]:
                node.entries[position] = other._replace(value=" ".join(dict.fromkeys([*other.value.split(), value])))
                break
        else:
            node.entries.append(entry)


@cache
def _names_by_longest_word() -> dict[str, set[frozenset[str]]]:
    names = [phrase for row in ROWS.values() for phrase in phrases(row["names"])]
    found: dict[str, set[frozenset[str]]] = {}
    for name in (*names, *_NAMING_UNITS):
        words = _LETTERS.findall(fold(name))
        found.setdefault(max(words, key=len), set()).add(frozenset(words))
    return found


def may_name_a_variable(folded: str) -> bool:
    """A quick test that spares most criteria the tokenizer: does the text have all the words of some name?"""
    words, names = set(_LETTERS.findall(folded)), _names_by_longest_word()
    return any(name <= words for word in names.keys() & words for name in names[word])
