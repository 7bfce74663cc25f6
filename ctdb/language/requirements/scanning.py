"""What is found in a criterion's words, wherever it stands in its trial."""

from collections.abc import Sequence

from msgspec import Struct

from ctdb.language.context import Cue
from ctdb.language.extraction import find_mentions, read_context
from ctdb.language.facts import Comparison, Mention
from ctdb.language.quantities import find_comparisons
from ctdb.language.requirements.tokens import Token, tokenize


class Scan(Struct, frozen=True):
    """`cues` are those of each mention, then of each comparison. A text with neither is left without `tokens`."""

    mentions: Sequence[Mention] = ()
    comparisons: Sequence[Comparison] = ()
    cues: Sequence[Sequence[Cue]] = ()
    tokens: list[Token] | None = None


def scan(texts: Sequence[str]) -> list[Scan]:
    """Each step takes all the texts before the next begins, which keeps its tables in the processor's cache."""
    mentions, comparisons = list(map(find_mentions, texts)), list(map(find_comparisons, texts))
    return list(map(_in_context, texts, mentions, comparisons))


def _in_context(text: str, mentions: Sequence[Mention], comparisons: Sequence[Comparison]) -> Scan:
    targets = [(each.start, each.end) for each in mentions] + [each.limit for each in comparisons]
    if not targets:
        return Scan()
    cues = read_context(text, targets, "criterion")
    return Scan(mentions, comparisons, cues, tokenize(text, mentions, comparisons, cues))
