"""Which conditions a note's findings are typical of, by presentations.tsv."""

import math
import re
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise

from ctdb.language.data import table
from ctdb.language.traits import named
from ctdb.language.vocabulary import concept
from ctdb.matching.ranking.note import Layout

_TOKEN = re.compile(r"[^\W\d_]{3,}|[,.;\n]")
_FILLERS = frozenset({"and", "the", "with", "for", "from", "that", "his", "her", "after", "over", "has", "are"})
_STEM = 6  # letters
_BEST = 8


def typical_conditions(layout: Layout) -> dict[str, float]:
    """The best-fitting concepts, best first. A long note fits many a little, so a fit is the lead over the rest."""
    note = layout.patient.note
    said = [each[0] if layout.is_affirmed(each.start()) else "," for each in _TOKEN.finditer(note)]
    also = ", ".join([*layout.implied.values(), *(concept(id).name for id in layout.stated)])
    fits: Counter[str] = Counter()
    for key in sorted(_keys([*said, ",", *_TOKEN.findall(also)]) & _index().keys()):
        fits.update(_index()[key])
    best = fits.most_common(_BEST + 1)
    by_chance = best.pop()[1] if len(best) > _BEST else 0
    return {id: fit - by_chance for name, fit in best if fit > by_chance for id in named(name)}


def _keys(tokens: list[str]) -> set[str]:
    """Stems, and pairs of neighbours in either order."""
    stems = [word[:_STEM].removesuffix("s") for word in map(str.lower, tokens) if word not in _FILLERS]
    pairs = (" ".join(sorted(pair)) for pair in pairwise(stems) if pair[0].isalpha() and pair[1].isalpha())
    return {*filter(str.isalpha, stems), *pairs}


@cache
def _index() -> dict[str, dict[str, float]]:
    """What each key adds to the fit of each condition."""
    keys = {row["condition"]: _keys(_TOKEN.findall(row["presentation"])) for row in table("presentations")}
    counts = Counter(key for each in keys.values() for key in each)
    rarity = {key: math.log(len(keys) / count) * (0.7 if " " in key else 1) for key, count in counts.items()}
    index: dict[str, dict[str, float]] = defaultdict(dict)
    for name, own in keys.items():
        length = math.sqrt(sum(map(rarity.__getitem__, own)))
        for key in own:
            index[key][name] = rarity[key] / length / 4
    return index
