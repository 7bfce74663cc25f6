"""Lines to items: reads list markers, and undoes hard wrapping."""

import re
import textwrap
from itertools import pairwise

from ctdb.language.criteria.item import Item, Marker

BULLETS = "•●○◦▪■□◆♦►▶➢➤✓✔·§\uf0b7\uf0a7\uf0d8"
ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii", "xiv", "xv")

# The registry wraps at 100 columns, 8 of them a margin.
_WIDEST_WRAPPED = 101
_FULL_LINE = 68
_ORDINAL = rf"\d{{1,2}}|[A-Za-z]|{'|'.join(ROMAN)}|{'|'.join(ROMAN).upper()}"
_MARKER = re.compile(
    # "- Age", "-Age" and "• Age", but not "-2 SD"
    rf"(?P<bullet>[-*+—](?: +|$|(?=[A-Za-z]))|[{BULLETS}] *|(?:[o.] +|° *)(?=[A-Z]))"
    # "3.1.2 Age" and "3.1. Age", but not "1.5 ULN"
    r"|(?P<section>\d\d?(?:\.\d\d?){1,3})(?:[.)] +| +(?=[A-Z][a-z]{2}))"
    # "1. Age", "(a) Age" and "iv) Age", but not "E. coli"
    rf"|(?P<open>[(\[]?)(?P<ordinal>{_ORDINAL})(?P<close>\.?\)|[.\]])"
    r"(?: +|$|(?=[A-Z][a-z]))(?<![A-Z]\. (?=[a-z]))"
)
_DANGLING = re.compile(r" (?:a|an|the|of|to|in|for|with|by|than|at|on|from|as)$")
_PLAIN = Marker()
_BULLET = Marker("*")


def items(text: str) -> list[Item]:
    lines = [line.rstrip() for line in _without_margin(text.expandtabs(4)).split("\n")]
    wrapped = _is_wrapped(lines)
    found: list[Item] = []
    latest: dict[str, int] = {}
    above = ""
    for line in _aligned(lines) if wrapped else lines:
        if body := line.lstrip():
            indent = len(line) - len(body)
            marked = _MARKER.match(body)
            if above and _continues(found[-1], above, body, indent, bool(marked), wrapped):
                found[-1].text += f" {body}"
            else:
                found.append(_item(body, indent, marked, latest))
        above = line
    for item in found:
        item.text = " ".join(item.text.split())
    return found


def _without_margin(text: str) -> str:
    """Exports often trim the first line of an indented block, which would make it the parent of the rest."""
    first, _, rest = text.partition("\n")
    if not first.startswith(" ") and rest.lstrip("\n").startswith(" " * 8):
        rest = re.sub(r"(?m)^ {8}", "", rest) if not re.search(r"(?m)^ {0,7}\S", rest) else rest
        return f"{first}\n{rest}"
    return textwrap.dedent(text)


def _aligned(lines: list[str]) -> list[str]:
    """The registry's XML indents its bullets, but leaves a dash that it did not take for one at the margin."""
    if not any(line.startswith("  -  ") for line in lines):
        return lines
    return [f"  {line}" if line.startswith("- ") and not line.endswith(":") else line for line in lines]


def _is_full(line: str, below: str) -> bool:
    return len(line) + len(below.lstrip().partition(" ")[0]) >= _FULL_LINE


def _is_wrapped(lines: list[str]) -> bool:
    """In wrapped text no line is long, and hardly any breaks early."""
    if any(len(line) > _WIDEST_WRAPPED and " " in line.lstrip() for line in lines):
        return False
    breaks = [(line, below) for line, below in pairwise(lines) if line and below]
    early = sum(not _is_full(line, below) for line, below in breaks)
    return not early or (early * 8 < len(breaks) and any(below.lstrip()[0].islower() for _, below in breaks))


def _continues(item: Item, above: str, body: str, indent: int, marked: bool, wrapped: bool) -> bool:
    hangs = bool(item.marker.style) and indent > item.indent + 1
    if marked:
        return wrapped and (
            hangs or (not item.marker.style and indent == item.indent and bool(_DANGLING.search(above)))
        )
    if wrapped and (hangs or not item.marker.style or not above.endswith(".")):
        return True
    if above.endswith(":") or body.lower() in ("or", "and"):
        return False
    if hangs or _DANGLING.search(above[-8:]):
        return True
    runs_on = item.text[:1].isupper() and not body[0].isupper() and not above.endswith((".", ";"))
    return runs_on and len(above) <= _WIDEST_WRAPPED and _is_full(above, body) and not item.marker.style


def _item(body: str, indent: int, marked: re.Match[str] | None, latest: dict[str, int]) -> Item:
    marker = _PLAIN
    # In "* a. Age" the inner marker is the writer's own.
    for _ in range(3):
        if marked:
            inner = _marker(marked, latest)
            marker = marker if inner is _BULLET and marker.style else inner
            body = body[marked.end() :]
            marked = _MARKER.match(body)
    return Item(body, indent, marker)


def _marker(marked: re.Match[str], latest: dict[str, int]) -> Marker:
    if marked["bullet"]:
        return Marker("•") if marked["bullet"][0] not in "-*" else _BULLET
    if section := marked["section"]:
        return Marker("1" + ".1" * section.count("."), int(section.rpartition(".")[2]))
    written = marked["ordinal"]
    letter, roman = ("A", "I") if written.isupper() else ("a", "i")
    if written.isdigit():
        first, ordinal = "1", int(written)
    else:
        first, ordinal = letter, ord(written[0]) - ord(letter) + 1
        # "i" is a letter only after "h".
        if written.lower() in ROMAN and (len(written) > 1 or latest.get(letter) != ordinal - 1):
            first, ordinal = roman, ROMAN.index(written.lower()) + 1
    latest[first] = ordinal
    return Marker(marked["open"] + first + marked["close"], ordinal)
