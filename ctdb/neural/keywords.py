"""Keyword generation: a model learns to write a trial's conditions and keywords, and then writes them for a note."""

from functools import lru_cache
from typing import TYPE_CHECKING

from sqlalchemy import Connection, text

from ctdb.errors import CtdbError
from ctdb.neural import models

if TYPE_CHECKING:
    from ctdb.neural.generator import Generator

PART = "keywords"
_PROMPT = "Name the medical conditions: "
_SEPARATOR = "; "
_BEAMS = 3

# Inclusion criteria describe a patient, as a note does. A summary says more often what the disease is.
_EXAMPLES = text("""
    SELECT
        coalesce(CASE WHEN hashtext(nct_id) % 2 = 0 THEN inclusion END, brief_summary, inclusion, brief_title),
        ARRAY(SELECT name FROM ctdb.conditions WHERE nct_id = drawn.nct_id ORDER BY position LIMIT 3)
        || ARRAY(SELECT name FROM ctdb.keywords WHERE nct_id = drawn.nct_id AND NOT is_mesh ORDER BY position LIMIT 2)
    FROM (
        SELECT nct_id FROM ctdb.trials
        WHERE nct_id IN (SELECT nct_id FROM ctdb.conditions UNION SELECT nct_id FROM ctdb.keywords WHERE NOT is_mesh)
        ORDER BY md5(nct_id || :seed) LIMIT :count
    ) AS drawn
    JOIN ctdb.trials USING (nct_id),
    LATERAL (
        SELECT string_agg(text, '. ' ORDER BY position) AS inclusion
        FROM ctdb.criteria WHERE nct_id = drawn.nct_id AND kind = 'inclusion'
    ) AS criteria
    ORDER BY nct_id COLLATE "C"
""")


def examples(connection: Connection, count: int, seed: int) -> list[tuple[str, str]]:
    """A text and what to write for it, from each of `count` trials drawn at random."""
    rows = connection.execute(_EXAMPLES, {"count": count, "seed": str(seed)}).all()
    if not rows:
        raise CtdbError("No loaded trial lists a condition or a keyword, so there is nothing to learn from.")
    return [(_prompt(words), _SEPARATOR.join(dict.fromkeys(map(str.lower, names)))) for words, names in rows]


def train(pairs: list[tuple[str, str]], schedule: models.Schedule) -> None:
    from ctdb.neural.generator import Generator

    with models.replacing(PART) as folder:
        generator = Generator(schedule.base, download=True)
        generator.train(pairs, schedule, "Learning keywords")
        generator.save(folder)


@lru_cache(maxsize=1)  # one match searches several times
def generate(digest: str, note: str) -> tuple[str, ...]:
    written = _trained(digest).write(_prompt(note), _BEAMS)
    phrases = (phrase.strip() for each in written for phrase in each.split(_SEPARATOR.strip()))
    return tuple(dict.fromkeys(filter(None, phrases)))


@lru_cache(maxsize=1)
def _trained(_digest: str) -> "Generator":
    models.require_extra()
    from ctdb.neural.generator import Generator

    return Generator(models.folder(PART), download=False)


def _prompt(words: str) -> str:
    return _PROMPT + " ".join(words.split())
