"""What is found in a criterion's words, wherever it stands in its trial."""

from collections.abc import Sequence

from msgspec import Struct

from ctdb.language.context import Cue
from ctdb.language.extraction import find_mentions, read_context
from ctdb.language.facts import Comparison, Mention
from ctdb.language.qualifiers import find_qualifiers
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
    mentions = [_without_alternative(text, each, mentions) for each in mentions]
    targets = [(each.start, each.end) for each in mentions] + [each.limit for each in comparisons]
    if not targets:
        return Scan()
    cues = read_context(text, targets, "criterion")
    return Scan(mentions, comparisons, cues, tokenize(text, mentions, comparisons, cues))


def _without_alternative(text: str, mention: Mention, mentions: Sequence[Mention]) -> Mention:
    """In "active or latent tuberculosis" the name's first word is one of two qualifiers."""
    opening, _, rest = mention.text.partition(" ")
    if not (rest and text.endswith(" or ", 0, mention.start)):
        return mention
    joint, start = mention.start - len(" or "), mention.end - len(rest)
    qualifier_ends = {each.end for each in find_qualifiers(text)}
    if not qualifier_ends >= {joint, mention.start + len(opening)} or any(each.end == joint for each in mentions):
        return mention
    whole = [each for each in find_mentions(rest) if each.text == rest]
    return Mention(start, mention.end, rest, whole[0].concept_id, whole[0].category) if whole else mention
