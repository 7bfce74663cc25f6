"""Relevance judgments, in TREC's or BEIR's layout."""

import re
from pathlib import Path

from ctdb.errors import CtdbError

Qrels = dict[str, dict[str, int]]


def read_qrels(path: Path) -> Qrels:
    """Lines of `topic 0 nct_id grade`, or of `topic nct_id grade` under BEIR's header."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise CtdbError(f"{path} is not UTF-8 text.") from None
    qrels: Qrels = {}
    for number, line in enumerate(lines, 1):
        fields = line.split()
        if not fields or fields[0] == "query-id":
            continue
        if len(fields) not in (3, 4) or not re.fullmatch(r"-?[0-9]{1,3}", fields[-1]):
            raise CtdbError(f"{path}:{number} is not a judgment. Expected: topic 0 nct_id grade.")
        qrels.setdefault(fields[0], {})[fields[-2]] = int(fields[-1])
    if not qrels:
        raise CtdbError(f"{path} holds no judgments.")
    return qrels
