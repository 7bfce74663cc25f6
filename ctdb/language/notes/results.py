"""A name as the label of a test or of a form's question: the result or answer says whether the patient has it."""

import re

from ctdb.language.context import Cue
from ctdb.language.facts import Mention, Span

_GAP = r"[ \t:=(.|-]{0,40}"
_ASSAY = (
    r"tests?|testing|screen|panel|serolog(?:y|ies)|status|titers?|titres?|antibod(?:y|ies)|ab|ig[gm]|antigen|ag|surface"
    r"|core|pcr|naat|rna|dna|viral load|vl|rpr|swab|cultures?|smear|combo|gold|assay|ihc|fish|ish|tps|cps|expression"
)
_LINK = r"is|was|were|are|by|of|score|result|rapid|total|quant\w*|\dth gen\w*|[12ab]|mutations?|[A-Z]\d{2,4}[A-Z]"
_NEGATIVE = (
    r"neg(?:ative)?|non-? ?reactive|nr|not detected|undetect(?:ed|able)|wild[ -]?type|wt|not (?:mutated|amplified)"
    r"|non-?amplified|no (?:pathogenic )?(?:variants?|mutations?)"
)
_POSITIVE = r"pos(?:itive)?|reactive|detected|mutated|mutant|amplified"
_OPEN = r"indeterminate|equivocal|inconclusive|invalid|sent|drawn|awaited|pending|due|low|directed|targeted"
# "HIV[ 1/2 Ag/Ab   negative]", "HER2[ IHC 1+]"
_RESULT = re.compile(
    rf"(?P<test>(?:[ /(-]{{1,3}}(?:{_ASSAY}|{_LINK})\b(?![+%])\)?){{0,7}})"
    rf"(?:{_GAP}(?:(?P<negative>{_NEGATIVE})\b|(?P<positive>(?:{_POSITIVE})\b|\+)|(?P<open>{_OPEN})\b(?! to)"
    r"|(?P<score>< ?1 ?%|\d{1,3} ?%|[0-3]\+|0(?![\w/]|\.\d))))?",
    re.I,
)
_IS_ASSAY = re.compile(rf"\b(?:{_ASSAY})\b", re.I)
# These stay after a cure or a vaccine.
_ANTIBODY = re.compile(r"\b(?:antibod\w+|ab|igg|titers?|titres?|serolog\w+)\b", re.I)
# Treatment makes these undetectable, and the infection stays.
_LOAD = re.compile(r"\b(?:viral load|vl|rna|dna)\b", re.I)
_VARIANT = re.compile(r"\b[A-Z]\d{2,4}[A-Z]\b")
_POSITIVE_BEFORE = re.compile(r"(?:\b(?:positive|reactive)(?: for)? (?:an? )?(?:\w+ )?|\+ ?)\Z", re.I)
_HAS_OBJECT = re.compile(r" (?:for|to) ", re.I)
_TICKED, _UNTICKED = r"(?:[☒☑✓✔■]|\[[xX✓]\]|\([xX]\))", r"(?:[☐□]|\[ ?\]|\( \))"
_NO = r"(?:no|n|none|never|denies|absent)"
_LEADER = r"[ \t|.:?_]{1,60}"
_ANSWER = re.compile(
    rf"(?P<negated>(?:{_LEADER}{_UNTICKED} ?y(?:es)?)?{_LEADER}{_TICKED} ?{_NO}\b"  # ☐ Yes ☒ No
    rf"|{_LEADER}y(?:es)? ?{_UNTICKED} {{1,8}}{_NO} ?{_TICKED}"  # Yes ☐ No ☒
    rf"|(?= ?(?:\||\.\.|  |\t|\? )){_LEADER}{_NO}(?= {{0,20}}(?:\||\n|$)))"  # | No
    rf"|(?P<uncertain>{_LEADER}(?:\(?y(?:es)? ?/ ?no?\)?(?! ?[:=-]? ?(?:y|yes|n|no)\b)(?!\w)"  # Y/N, not filled in
    rf"|{_UNTICKED} ?y(?:es)? {{1,8}}{_UNTICKED}|not yet\b))",
    re.I,
)
_BOX = re.compile(rf"(?:(?P<unticked>{_UNTICKED})|{_TICKED})[^\n☐□☒☑\[]{{0,60}}\Z")


def with_answer(note: str, sentence: Span, mention: Mention, cues: list[Cue]) -> list[Cue]:
    """An unticked box may have been skipped, so it denies nothing."""
    if answer := _ANSWER.match(note, mention.end):
        return [*(cue for cue in cues if cue.category != "negated"), Cue(answer.lastgroup or "", *answer.span())]
    box = _BOX.search(note, max(sentence[0], mention.start - 60), mention.start)
    return [*cues, Cue("uncertain", *box.span("unticked"))] if box and box["unticked"] else cues


def with_result(note: str, mention: Mention, cues: list[Cue]) -> list[Cue]:
    """Neither "hepatitis panel sent" nor "hepatitis B surface antibody positive" reports a hepatitis."""
    found = _RESULT.match(note, mention.end) if mention.category in ("condition", "state", "biomarker") else None
    if not found or not (says := _says(note, mention, found)):
        return cues
    is_denied = any(cue.category == "negated" for cue in cues)
    if says == "negated":
        return cues if is_denied else [*cues, Cue(says, mention.end, found.end())]
    if is_denied and not found["negative"]:
        return cues
    return [*(cue for cue in cues if cue.category != "negated"), Cue(says, mention.end, found.end())]


def _says(note: str, mention: Mention, found: re.Match[str]) -> str | None:
    test, is_marker = found["test"], mention.category == "biomarker"
    is_assay = bool(_IS_ASSAY.search(test))
    if found["negative"] and not _HAS_OBJECT.match(note, found.end()):
        if _LOAD.search(test) or _VARIANT.search(test) or (found["negative"].lower().startswith("und") and not test):
            return "uncertain"
        # "Diabetes. Negative stress test" is no result, and in "lymphoma (negative margins)" it is another's.
        is_last = not note[found.end() : found.end() + 2].strip(" ").isalpha()
        return "negated" if is_assay or is_marker or (is_last and "." not in found[0]) else None
    if found["score"] and is_marker:
        return _scored(mention, found["score"].replace(" ", ""))
    if found["open"]:
        return "uncertain" if is_assay or is_marker or found["open"].lower().startswith(("in", "eq")) else None
    if not is_assay or is_marker:
        return None
    if _ANTIBODY.search(test) and "HIV" not in mention.text.upper():
        return "uncertain"
    is_positive = found["positive"] or _POSITIVE_BEFORE.search(note, max(0, mention.start - 30), mention.start)
    return None if is_positive or _LOAD.search(test) else "uncertain"


def _scored(mention: Mention, score: str) -> str | None:
    if score in ("0", "0%", "0+", "<1%"):
        return "negated"
    return {"1+": "negated", "2+": "uncertain"}.get(score) if "2" in mention.text else None  # HER2, ERBB2
