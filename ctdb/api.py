"""Loading, matching and checking from Python. docs/python.md is the manual."""

import logging
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, Self, TypedDict, Unpack

from ctdb import patients
from ctdb.errors import CtdbError
from ctdb.matching import filters
from ctdb.matching.matcher import Matcher
from ctdb.matching.options import MOST_RESULTS, RUNS, Options, parse_statuses
from ctdb.matching.results import Check, Match
from ctdb.neural.choice import reading_like_trials
from ctdb.patient import Patient
from ctdb.store import loader
from ctdb.store.connection import Database
from ctdb.store.loader import Summary
from ctdb.store.lookup import stored_ids

Words = str | Sequence[str]
PathName = str | os.PathLike[str]

_log = logging.getLogger("ctdb")
_swapping_main = threading.Lock()


class MatchOptions(TypedDict, total=False):
    """Each filter takes the words that its option of `ctdb match` does."""

    run: str
    top: int
    statuses: Words
    phases: Words
    study_types: Words
    countries: Words
    near: str
    within: str
    nct_ids: Words
    hide_excluded: bool
    any_age_and_sex: bool
    exclusion_depth: int


def connect(url: str | None = None) -> "Client":
    """To the server that `url` or CTDB_DATABASE_URL names, or else to the embedded one, which is started if need be."""
    return Client(Database.open(url))


def read_note(
    text: str,
    id: str = "text",
    *,
    age: float | str | None = None,
    sex: str | None = None,
    present: Words = (),
    past: Words = (),
    absent: Words = (),
    labs: Words = (),
) -> Patient:
    """The facts of a note. The keywords correct it, as the command line's options of those names do."""
    given = patients.Corrections.parse(
        None if age is None else str(age), sex, *map(_listed, (present, past, absent, labs))
    )
    if not text.strip() and not given.lines:
        raise CtdbError("The note is empty.")
    return _patient(patients.to_patient(patients.Record(id, id, text, given)))


def read_patients(*paths: PathName) -> Iterator[Patient]:
    """The patients in files and folders of any format that `ctdb match` takes. The first that is unreadable raises."""
    return map(_patient, patients.read_patients([os.fspath(path) for path in paths]))


class Client:
    """One database, for one thread. It keeps a connection from its first match until it is closed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._open_matcher: Matcher | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """The embedded server stays up."""
        if self._open_matcher:
            self._open_matcher.close()
        self._open_matcher = None

    @property
    def url(self) -> str:
        """For psycopg and other libpq clients. It has a password only if the one given had."""
        return self._database.url

    def load(self, *paths: PathName, workers: int | None = None) -> Summary:
        """Loads or updates trials. A record that cannot be read is logged, counted in `rejected` and passed over."""
        for path in paths:
            if not Path(path).exists():
                raise CtdbError(f"{path} does not exist.")
        if workers is not None and workers < 1:
            raise CtdbError("workers must be 1 or more.")
        # A worker of the caller's own pool may have no children.
        workers = 1 if multiprocessing.current_process().daemon else workers
        progress = loader.Progress(problem=lambda problem: _log.warning("%s: %s", problem.origin, problem.cause))
        with _script_hidden():
            return loader.load(self._database, [Path(path) for path in paths], progress, workers or 0)

    def match(self, patient: str | Path | Patient, **options: Unpack[MatchOptions]) -> list[Match]:
        """The best trials, best first, for a note's text, a file with one patient, or a Patient."""
        chosen = _options(**options)
        if chosen.nct_ids:
            chosen = replace(chosen, nct_ids=self._loaded(chosen.nct_ids))
        return self._matcher().match(self._read(patient), chosen)

    def check(self, nct_id: str, patient: str | Path | Patient) -> Check:
        """One trial, whatever its status, criterion by criterion."""
        return self._matcher().check(self._read(patient), nct_id)

    def _matcher(self) -> Matcher:
        self._open_matcher = self._open_matcher or Matcher(self._database)
        return self._open_matcher

    def _read(self, patient: str | Path | Patient) -> Patient:
        with reading_like_trials(self._matcher()):
            return _one_patient(patient)

    def _loaded(self, nct_ids: Sequence[str]) -> tuple[str, ...]:
        with self._matcher().reading() as connection:
            stored = stored_ids(connection, nct_ids)
        if missing := [each for each in nct_ids if each not in stored]:
            raise CtdbError(f"No trial {missing[0][:40]} is loaded.")
        return tuple(stored.values())


_PARSERS: dict[str, Callable[[Sequence[str]], object]] = {
    "statuses": lambda words: parse_statuses(",".join(words)),
    "phases": filters.parse_phases,
    "study_types": filters.parse_study_types,
    "countries": filters.parse_countries,
    "nct_ids": tuple,
}


def _options(near: str | None = None, within: str | None = None, **given: Any) -> Options:
    """What has no parser goes to Options as it is."""
    if within is not None and near is None:
        raise CtdbError("within needs near.")
    for name in _PARSERS.keys() & given.keys():
        # An empty list is more often the result of a search that found nothing than a wish for every trial.
        if not given[name]:
            raise CtdbError(f"{name} is empty. Leave it out to take the default.")
        given[name] = _PARSERS[name](_listed(given[name]))
    options = Options(**given, near=None if near is None else filters.parse_near(near, within and str(within)))
    if options.run not in RUNS:
        raise CtdbError(f"run must be one of {', '.join(RUNS)}.")
    if not 1 <= options.top <= MOST_RESULTS or not 0 <= options.exclusion_depth <= MOST_RESULTS:
        raise CtdbError(f"top must be from 1, and exclusion_depth from 0, to {MOST_RESULTS:,}.")
    return options


def _listed(words: str | Iterable[object]) -> list[str]:
    return [str(each) for each in words] if isinstance(words, Iterable) and not isinstance(words, str) else [str(words)]


def _one_patient(given: str | Path | Patient) -> Patient:
    if isinstance(given, Patient):
        return given
    if isinstance(given, str):
        # Path.is_file would raise for a note too long to be a file's name.
        if os.path.isfile(given):  # noqa: PTH113
            raise CtdbError("A str is the note itself. Give a file as a pathlib.Path.")
        return read_note(given)
    found = read_patients(given)
    patient = next(found, None)
    if patient is None or next(found, None):
        raise CtdbError(f"{given} does not hold exactly one patient. Loop over ctdb.read_patients.")
    return patient


def _patient(read: Patient | patients.Unreadable) -> Patient:
    if isinstance(read, patients.Unreadable):
        raise CtdbError(str(read))
    for warning in read.warnings:
        _log.warning("%s: %s", read.id, warning)
    return read


@contextmanager
def _script_hidden() -> Iterator[None]:
    """A spawned process first runs the script that `__main__` names. Workers need nothing of it, so it names none."""
    with _swapping_main:
        script = sys.modules["__main__"]

        def delegate(name: str) -> object:
            if name == "__file__":
                raise AttributeError(name)
            return getattr(script, name)

        stand_in = ModuleType("__main__")
        vars(stand_in)["__getattr__"] = delegate
        sys.modules["__main__"] = stand_in
        try:
            yield
        finally:
            sys.modules["__main__"] = script
