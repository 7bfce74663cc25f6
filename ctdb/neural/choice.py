"""Which extractor reads a database's trials, and so its patients' notes."""

from contextlib import AbstractContextManager
from functools import lru_cache
from typing import TYPE_CHECKING

from sqlalchemy import Connection, text

from ctdb.errors import CtdbError
from ctdb.language.extraction import RULES, Extractor, using
from ctdb.neural import models
from ctdb.store.connection import Database, driver, explained
from ctdb.store.schema import ensure_current, record_version
from ctdb.store.versions import RULES_DIGEST_LENGTH, extractor_mark

if TYPE_CHECKING:
    from ctdb.matching.matcher import Matcher

_OTHERWISE_READ = text(
    f"SELECT count(*) FROM ctdb_internal.documents WHERE substr(reader_version, {RULES_DIGEST_LENGTH + 1}) <> :mark"
)


def choose(database: Database, name: str) -> None:
    """Every later load, sync and reread of the database uses it."""
    mark = ""
    for part in models.EXTRACTORS[name]:
        models.require_extra()
        if not (digest := models.digest(part)):
            raise CtdbError(f"No {part} model is trained yet. Run `ctdb train {part}`.")
        mark += f"+{part}:{digest}"
    extractor_for(mark)
    with explained():
        ensure_current(database, create=True)
        with database.connect() as connection:
            record_version(connection, "extractor", mark)


@lru_cache(maxsize=1)
def extractor_for(mark: str) -> Extractor:
    """Raises CtdbError unless this machine has the very weights that the mark names."""
    digests = dict(each.split(":") for each in mark.split("+") if each)
    if not digests:
        return RULES
    models.require_extra()
    for part, digest in digests.items():
        if models.digest(part) != digest:
            raise CtdbError(
                f"The {part} model that read the trials is not the one in {models.folder(part)}. "
                "Copy it there, or choose again with `ctdb reread --extractor`."
            )
    from ctdb.neural import negbert, ner
    from ctdb.neural.extractor import NeuralExtractor

    return NeuralExtractor(
        ner.trained() if ner.PART in digests else None, negbert.trained() if negbert.PART in digests else None
    )


def warning_if_mixed(connection: Connection) -> str | None:
    """Counting takes a scan, which a database that never chose an extractor is spared."""
    mark = connection.scalar(text("SELECT digest FROM ctdb_internal.versions WHERE part = 'extractor'"))
    if mark is None or not (count := connection.scalar(_OTHERWISE_READ, {"mark": mark})):
        return None
    return f"Trials read by another extractor than the one now chosen: {count:,}. Run `ctdb reread`."


def reading_like_trials(matcher: "Matcher") -> AbstractContextManager[None]:
    """Within it, notes are read as the matcher's trials were. Where they cannot be, a warning says why."""
    with matcher.reading() as connection:
        mark = extractor_mark(driver(connection))
        if connection.info.get("extractor") != mark:
            connection.info["extractor"] = mark
            if warning := warning_if_mixed(connection):
                models.warn_once(warning)
    try:
        return using(extractor_for(mark))
    except CtdbError as error:
        models.warn_once(f"Reading notes with the rules alone, unlike the trials. {error}")
        return using(RULES)
