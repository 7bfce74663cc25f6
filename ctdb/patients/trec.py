"""Topic files of the TREC Clinical Trials track: notes (2021 and 2022) and questionnaires (2023)."""

from collections.abc import Iterator
from typing import BinaryIO

from lxml import etree

from ctdb.patients.records import Record, Unreadable

_UNCONFIRMED = ("no", "never", "none", "not yet")


def read_topics(file: BinaryIO, origin: str) -> Iterator[Record | Unreadable]:
    count = 0
    try:
        topics = etree.iterparse(file, tag="{*}topic", resolve_entities=False, no_network=True, remove_comments=True)
        for count, (_, topic) in enumerate(topics, 1):  # noqa: B007
            yield _topic(topic, origin)
            topic.clear()
    except etree.XMLSyntaxError as error:
        # The parser's own message can quote the note.
        yield Unreadable(f"{origin}, line {error.lineno}", "the XML is not well formed, so the rest was not read")
    else:
        if not count:
            yield Unreadable(origin, "the XML has no <topic>, so it is not a TREC topic file")


def _topic(topic: etree._Element, origin: str) -> Record | Unreadable:
    number = topic.get("number", "").strip()
    if not number:
        return Unreadable(f"{origin}, line {topic.sourceline}", "the topic has no number")
    place = f"{origin}, topic {number}"
    if any(True for _ in topic.iter(etree.Entity)):
        return Unreadable(place, "the topic uses an XML entity, which is never resolved; write its text out")
    is_form = topic.get("template") is not None or topic.find("{*}field") is not None
    return Record(number, place, _questionnaire(topic) if is_form else _text(topic))


def _text(element: etree._Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def _questionnaire(topic: etree._Element) -> str:
    """The template's disease, then a "field: value" line for each field that is filled in."""
    disease = topic.get("template", "").strip()
    lines = []
    for field in topic.iterfind("{*}field"):
        name, value = field.get("name", "").strip(), " ".join(_text(field).split())
        if disease and name.lower() == "definitive diagnosis" and value.lower() in _UNCONFIRMED:
            disease = f"suspected {disease}"
        if value:
            lines.append(f"{name}: {value}")
    return "\n".join((disease, *lines))
