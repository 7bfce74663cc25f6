"""One spelling for the characters that editors and word processors vary."""

import re
import unicodedata

_PLAIN = {
    **dict.fromkeys("\u2018\u2019\u201a\u2032", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u2033", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u00a0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))), " "),
    **dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n"),
    "\r\n": "\n",
    "\u03bc": "\u00b5",
    "\u2026": "...",
    "\ufb01": "fi",
    "\ufb02": "fl",
}
_INVISIBLE = r"\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
_TERMINAL_COLOUR = r"\x1b\[[0-9;]{0,30}m"
_VARIED = re.compile(rf"\r\n|{_TERMINAL_COLOUR}|[{re.escape(''.join(_PLAIN).replace(chr(10), ''))}{_INVISIBLE}]")


def clean(text: str) -> str:
    """Plain quotes, dashes, spaces and line ends, and no control characters. All offsets refer to cleaned text."""
    return unicodedata.normalize("NFC", _VARIED.sub(lambda found: _PLAIN.get(found[0], ""), text))
