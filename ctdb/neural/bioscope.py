"""Negation cues and scopes from BioScope's XML (Vincze et al., BMC Bioinformatics 2008)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from ctdb.errors import CtdbError
from ctdb.language.facts import Span


@dataclass(frozen=True, slots=True)
class Negation:
    cue: Span
    scope: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Annotated:
    """A sentence. Where `judged` is given, only the words in those spans are known to be in a scope or out of it."""

    document: str
    text: str
    negations: tuple[Negation, ...]
    judged: tuple[Span, ...] | None = None


def read_bioscope(path: Path) -> list[Annotated]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except etree.XMLSyntaxError as error:
        raise CtdbError(f"{path} is not BioScope XML: {error.msg}.") from None
    sentences = [
        _annotated(document.findtext("DocID") or str(place), sentence)
        for place, document in enumerate(root.iter("Document"))
        for sentence in document.iter("sentence")
    ]
    if not sentences:
        raise CtdbError(f"{path} is not BioScope XML: it has no Document with a sentence.")
    return sentences


def _annotated(document: str, sentence: etree._Element) -> Annotated:
    pieces: list[str] = []
    cues: list[tuple[str | None, Span]] = []
    scopes: dict[str | None, list[Span]] = defaultdict(list)
    for element, span in _spans(sentence, pieces):
        if element.tag == "xcope":
            scopes[element.get("id")].append(span)
        elif element.tag == "cue" and element.get("type") == "negation":
            cues.append((element.get("ref"), span))
    return Annotated(document, "".join(pieces), tuple(Negation(cue, tuple(scopes[id])) for id, cue in cues))


def _spans(element: etree._Element, pieces: list[str]) -> Iterator[tuple[etree._Element, Span]]:
    """Each element with its span in the text, which is gathered in `pieces`."""
    start = sum(map(len, pieces))
    pieces.append(element.text or "")
    for child in element:
        yield from _spans(child, pieces)
        pieces.append(child.tail or "")
    yield element, (start, sum(map(len, pieces)))
