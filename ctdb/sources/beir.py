"""A document of a BEIR corpus: `_id`, `title`, `text` and, in TrialGPT's corpora, `metadata`."""

import re

from ctdb.errors import CtdbError
from ctdb.sources import fields
from ctdb.sources.node import Node
from ctdb.trial import Trial

_CRITERIA_START = re.compile(r"(?:^|(?<=\. ))(?:key )?(?:inclusion|exclusion|eligibility) criteria *:", re.I | re.M)
# These corpora were cut at the words "exclusion criteria", which leaves "Exclusion criteria: : ".
_STRAY_COLON = re.compile(r"(?<=clusion criteria:) :", re.I)


def read(document: Node) -> Trial:
    metadata = document["metadata"]
    nct_id = fields.nct_id(document["_id"].digits())
    title = fields.line(document["title"].text()) or fields.line(metadata["brief_title"].text())
    text = document["text"].text() or ""
    if not title and not text.strip():
        raise CtdbError('the BEIR record has no "title" and no "text"')
    start = found.start() if (found := _CRITERIA_START.search(text)) else len(text)
    criteria = "\n\n".join(
        f"{kind.capitalize()} criteria: {part}"
        for kind in ("inclusion", "exclusion")
        if (part := metadata[f"{kind}_criteria"].text())
    )
    return Trial(
        nct_id=nct_id,
        brief_title=title or "",
        brief_summary=fields.prose(metadata["brief_summary"].text() or text[:start].removeprefix("Summary:")),
        phase=fields.phase([metadata["phase"].text()]),
        enrollment=fields.count(metadata["enrollment"].digits()),
        eligibility=fields.eligibility(_STRAY_COLON.sub("", criteria or text[start:])),
        conditions=fields.lines(metadata["diseases_list"].texts()),
        interventions=fields.interventions((name, None) for name in metadata["drugs_list"].texts()),
    )
