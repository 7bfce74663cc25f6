"""A paragraph or list item, on its way to becoming a criterion."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ctdb.language.facts import Kind, Logic

MAX_DEPTH = 8

_ANNOUNCES = re.compile(
    r"\b(?:the following|as follows|(?:defined|listed) below)\b[^:;.]*\.?$|\b(?:either|defined as)$"
)


def _may_announce(text: str) -> bool:
    return "follow" in text or "below" in text or text.endswith(("either", "defined as"))


@dataclass(frozen=True, slots=True)
class Marker:
    """`style` is the marker of a list's first item, such as `*`, `1.` or `(a)`; a plain paragraph has none."""

    style: str = ""
    ordinal: int = 0


@dataclass(frozen=True, slots=True)
class Cohort:
    """`extra` marks criteria added for some participants, which leaves room for others who are not named."""

    label: str
    extra: bool = False
    companion: bool = False


@dataclass(slots=True, eq=False)
class Item:
    """`link` is the word that joins it to the item before: or, and, or AND where the writer stressed it."""

    text: str
    indent: int = 0
    marker: Marker = Marker()
    link: str = ""
    children: list["Item"] = field(default_factory=list)
    kind: Kind | None = None
    logic: Logic | None = None
    cohort: Cohort | None = None

    @property
    def leads_in(self) -> bool:
        """Whether its words promise a list."""
        text = self.text
        return text.endswith((":", ":-")) or (_may_announce(text) and bool(_ANNOUNCES.search(text[-60:])))

    @property
    def is_flat(self) -> bool:
        """Whether its list looks like its neighbours, so that where the list ends is a guess."""
        first = self.children[0] if self.children else None
        return first is not None and first.marker.style == self.marker.style and first.indent <= self.indent + 1

    def stands_over(self, below: "Item") -> bool:
        """Whether the layout alone makes it the title of a list."""
        return bool(below.marker.style) and (not self.marker.style or below.indent > self.indent + 1)

    def walk(self) -> Iterator["Item"]:
        yield self
        for child in self.children:
            yield from child.walk()
