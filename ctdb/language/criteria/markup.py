"""Markdown and HTML left in registry text."""

import html
import re

_ESCAPE = re.compile(r"\\+([!-/:-@\[\]-`{-~])")
_ENTITY = re.compile(r"&(?:amp;)*(gt|lt|ge|le|amp|quot|nbsp|#\d{2,4});")


def unescape(text: str) -> str:
    r"""`\>= 5` and `&gt;= 5` are `>= 5`."""
    if "\\" in text:
        text = _ESCAPE.sub(r"\1", text)
    return _ENTITY.sub(lambda found: html.unescape(f"&{found[1]};"), text) if "&" in text else text
