"""How the tables spell their phrases, and how text is folded to meet them."""

import re
from collections.abc import Iterator

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_LOOKALIKES = str.maketrans(
    "İµμ×✕⋅∙⁰¹²³⁴⁵⁶⁷⁸⁹₁₂≧⩾≦⩽＞＜＝（）：，％·˂˃˄˚－～", "iuuxxxx012345678912≥≥≤≤><=():,%.<>^°-~"
)


def fold(text: str) -> str:
    """Lower case with one form of each sign. Every character keeps its offset."""
    return (text if text.isascii() else text.translate(_LOOKALIKES)).lower()


def phrases(cell: str) -> Iterator[str]:
    """Each spelling in a table's cell: "plt(s|); platelets" gives plts, plt and platelets."""
    for pattern in cell.split("; "):
        yield from _expand(pattern)


def _expand(pattern: str) -> Iterator[str]:
    choice = _CHOICE.search(pattern)
    if choice is None:
        yield pattern
        return
    for option in choice[1].split("|"):
        yield from _expand(pattern[: choice.start()] + option + pattern[choice.end() :])
