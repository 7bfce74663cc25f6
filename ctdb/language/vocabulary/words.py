"""One form for each word, shared by the vocabulary's names and the text that they are sought in."""

import re
import unicodedata
from functools import lru_cache

from ctdb.language.data import table

_POSSESSIVE = r"(?:'[sS]\b|(?<=[sS])'(?!\w))?"  # Crohn's, Graves'
_GLUED_NON = r"(?i:non)(?=[^\W\d_]{4})"  # nonsmoker
_LETTERS = rf"[^\W\d_]+{_POSSESSIVE}"
_DASH = r"(?<!\w)-(?!\w)|(?<=\s)-"  # parts two phrases, where a hyphen joins two words
_TOKEN = re.compile(rf"({_GLUED_NON}|{_LETTERS}|\d+|[^\w \t-]|{_DASH})")

_SPELLINGS = [
    (re.compile(pattern), american)
    for pattern, american in [
        (r"[ao]e(?=\w\w|a$)", "e"),  # anaemia, oedema, diarrhoea
        (r"(?<=\w\w)our(?=s?$|al$)", "or"),  # tumour
        (r"(?<=\w{4})is(?=ation|e[ds]?$|ing$|er)", "iz"),  # hospitalisation
        (r"sulph", "sulf"),
        (r"leuc(?=[oe])", "leuk"),
        (r"(?<=\w\w)ies$", "y"),  # therapies
        (r"(?<=\w\w[sxz])(?:is|es|e)$|(?<=\w[cs]h)es?$|(?<=\w\w[^sui])s$", ""),  # stenosis, stenoses, rashes, tumors
    ]
]
_ENDING = re.compile(r"(?<=[A-Z]{2})s$|(?<=\w)'[sS]?$")  # TIAs, Crohn's


def _spell(token: str) -> str:
    word = _ENDING.sub("", token).lower()
    if not word.isascii():
        word = "".join(char for char in unicodedata.normalize("NFKD", word) if not unicodedata.combining(char))
    for pattern, american in _SPELLINGS:
        word = pattern.sub(american, word)
    return word


_SAME = {_spell(word): _spell(row["word"]) for row in table("vocabulary_words") for word in row["same"].split("|")}


@lru_cache(maxsize=1 << 16)
def normal(token: str) -> str:
    """The form that a word shares with its plural, possessive, British spelling and the words that mean the same."""
    word = _spell(token)
    return _SAME.get(word, word)


def split(text: str) -> list[str]:
    """Gaps at even places, and words, numbers and marks at odd ones. Spaces and hyphens are gaps."""
    return _TOKEN.split(text)


def key(name: str) -> str:
    """What a name is filed under. Each word ends in a space, so that a prefix of a text's key is whole words."""
    return "".join(f"{normal(token)} " for token in split(name)[1::2])
