"""Markdown and HTML left in registry text."""

import html
import re

_ESCAPE = re.compile(r"\\{1,3}([!-/:-@\[\]-`{-~])")
_ENTITY = re.compile(r"&(?:amp;)*(gt|lt|ge|le|amp|quot|nbsp|#\d{2,4});")
_EMPHASIS = re.compile(r"^#{2,6} |\*\*([A-Za-z][^*\n]{0,200})\*\*", re.MULTILINE)


def unescape(text: str) -> str:
    r"""`\>= 5` and `&gt;= 5` are `>= 5`."""
    if "\\" in text:
        text = _ESCAPE.sub(r"\1", text)
    return _ENTITY.sub(lambda found: html.unescape(f"&{found[1]};"), text) if "&" in text else text


def without_emphasis(text: str) -> str:
    """`## Exclusion` and `**Exclusion**` are `Exclusion`."""
    return _EMPHASIS.sub(lambda found: found[1] or "", text) if "**" in text or "# " in text else text
