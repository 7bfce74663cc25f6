"""Words that say how a thing was established, and so do not narrow it: "according to the 2010 ACR criteria"."""

import re
from collections.abc import Iterator

from ctdb.language.facts import Span

_VERB = r"(?:defined|determined|assessed|measured|diagnosed|calculated|estimated|classified|confirmed|documented)"
_LINK = rf"(?:(?:as )?{_VERB} (?:by|in|with|using|per|on|according to)|according to|(?:as )?per|based on|by|using)"
_BREAK = r"(?:or(?! equivalent)|and|of the investigator|investigator|with|within|who|that|if|unless|except)"
_WORD = rf"(?!{_BREAK}\b)[\w'/&()-]{{1,25}} "
_MANUAL = r"(?:DSM|ICD)[ -]?(?:IV|V|III|\d{1,2})?(?:[ -]TR)?"
_SOURCE = (
    r"(?:criteria|guidelines?|classification|definition|formula|equation|method|calculation|interview|history|"
    rf"exam(?:ination)?|records?|assay|imaging|MRI|CT|ultrasound|echocardiography|biopsy|serology|device|"
    rf"analy[sz]er|labs?|laborator(?:y|ies)|{_MANUAL})"
)
_ATTRIBUTION = re.compile(rf"\b(?:{_LINK} (?:{_WORD}){{0,9}}{_SOURCE}|DSM[ -]?(?:IV|V|III|5|4)(?:[ -]TR)?)\b", re.I)
# The long pattern is slow to fail, and few texts have a word that can open it.
_OPENING = re.compile(r"by |using |per |according to |based on |ed (?:in|with|on) |dsm")


def find_attributions(text: str) -> Iterator[Span]:
    if not _OPENING.search(text.lower()):
        return iter(())
    return (found.span() for found in _ATTRIBUTION.finditer(text))
