"""Keeps the database in step with the registry.

A pass reads one selection, from its mark on. A selection by status never shows the trial that has just closed, so a
last pass compares the registry's changes with every stored trial.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial

import orjson
from sqlalchemy import Executable, delete, select
from sqlalchemy.dialects.postgresql import insert

from ctdb.errors import CtdbError
from ctdb.matching.options import OPEN_STATUSES
from ctdb.sources import Record, Rejected, Skipped, fields
from ctdb.sources.limits import TOO_DEEP
from ctdb.sources.node import Node
from ctdb.sources.registry import Page, Refused, Registry, changed_since
from ctdb.store.connection import Database
from ctdb.store.loader import Loader, Progress, Summary, loading
from ctdb.store.preparation import Outcome
from ctdb.store.selections import STORED, Selection, followed
from ctdb.store.sync_tables import sync_marks, sync_retries
from ctdb.store.tables import trials

# Results are most of a record's bytes, and are not read.
_WHOLE = {"fields": "ProtocolSection|DerivedSection"}
_BRIEF = {"fields": "NCTId|OverallStatus|LastUpdatePostDate"}
# The registry's dates have day precision.
_OVERLAP = timedelta(days=1)
_IDS_A_REQUEST = 200


def sync(
    database: Database,
    registry: Registry,
    selections: Sequence[Selection] = (),
    *,
    since: date | None = None,
    full: bool = False,
    progress: Progress | None = None,
    workers: int = 0,
) -> Summary:
    """With no `selections`, follows those of earlier runs, or else every trial. `full` ignores the marks."""
    release = registry.release()
    failure = None
    with loading(database, progress, workers) as loader:
        with loader.connection.begin():
            selections = selections or list(followed(loader.connection)) or [Selection()]
        run = _Sync(loader, registry, release, since, full)
        try:
            run.follow(selections)
        except CtdbError as error:
            # What did arrive still gets its indexes.
            failure = error
    if failure:
        raise CtdbError(f"{failure} {loader.summary}" if loader.summary.read else str(failure))
    return loader.summary


@dataclass
class _Sync:
    loader: Loader
    registry: Registry
    release: date
    since: date | None
    full: bool
    fetched: set[str] = field(default_factory=set)

    def follow(self, selections: Sequence[Selection]) -> None:
        with self.loader.connection.begin():
            for selection in selections:
                self._mark(selection.key)
        for selection in selections:
            try:
                self._complete(selection.key, partial(self._read, selection))
            except Refused:
                # Followed, a condition that the registry cannot read would fail every later run.
                with self.loader.connection.begin():
                    never_read = delete(sync_marks).filter_by(complete_through=None, pending_release=None)
                    self.loader.connection.execute(never_read)
                raise
        self._complete(STORED, lambda start: self._store(self._by_id(self._outdated(start), _WHOLE)))

    def _complete(self, key: str, one_pass: Callable[[date | None], None]) -> None:
        """A new release can move studies from page to page, so a pass that met one is made again."""
        start = self._start(key)
        one_pass(start)
        if (latest := self.registry.release()) != self.release:
            self.release = latest
            self.fetched.clear()
            one_pass(start)
        with self.loader.connection.begin():
            self._mark(key, complete_through=self.release, pending_release=None, page_token=None)

    def _read(self, selection: Selection, start: date | None) -> None:
        query = {**selection.query, **(changed_since(start) if start else {}), **_WHOLE}
        # A token is good only for the same query, and only one release is sure to keep its order.
        this_pass = f"{self.release} from {start}"
        with self.loader.connection.begin():
            token = self.loader.connection.scalar(
                select(sync_marks.c.page_token).filter_by(selection=selection.key, pending_release=this_pass)
            )
        self._store(self._resumed(query, token), selection.key, this_pass)

    def _start(self, key: str) -> date | None:
        with self.loader.connection.begin():
            mark = self.loader.connection.scalar(select(sync_marks.c.complete_through).filter_by(selection=key))
        if self.since and mark:
            # A later day would move the mark past changes that were never read.
            return min(self.since, mark - _OVERLAP)
        return None if self.full else self.since or (mark and mark - _OVERLAP)

    def _mark(self, key: str, **values: object) -> None:
        values["selection"] = key
        statement = insert(sync_marks).values(values)
        self.loader.connection.execute(statement.on_conflict_do_update(index_elements=["selection"], set_=values))

    def _resumed(self, query: Mapping[str, str], token: str | None) -> Iterator[Page]:
        pages = self.registry.pages(query, token)
        try:
            yield next(pages)
        except Refused:
            if not token:
                raise
            pages = self.registry.pages(query)
        yield from pages

    def _outdated(self, start: date | None) -> Iterator[str]:
        """Stored trials that differ from the registry's, and studies that an earlier run rejected."""
        yield from (study for study in self._column(select(sync_retries.c.study)) if study not in self.fetched)
        # With no mark to start from, the trials that can mislead are those stored as open.
        is_open = trials.c.overall_status.in_(OPEN_STATUSES) | trials.c.overall_status.is_(None)
        asked = [] if start else self._column(select(trials.c.nct_id).where(is_open).order_by(trials.c.nct_id))
        unseen = dict.fromkeys(each for each in asked if fields.NCT_ID.fullmatch(each) and each not in self.fetched)
        pages = self.registry.pages(changed_since(start) | _BRIEF) if start else self._by_id(list(unseen), _BRIEF)
        for page in pages:
            listed = {_nct_id(study): _state(study) for study in page.studies}
            for nct_id in listed:
                unseen.pop(nct_id, None)
            query = select(trials.c.nct_id, trials.c.overall_status, trials.c.last_update_posted_date)
            with self.loader.connection.begin():
                stored = self.loader.connection.execute(query.where(trials.c.nct_id.in_(listed))).all()
            yield from (id for id, *state in stored if tuple(state) != listed[id] and id not in self.fetched)
        for nct_id in unseen:
            self.loader.progress.problem(Skipped(nct_id, "stored as open, but not in the registry; see `ctdb remove`"))

    def _column(self, query: Executable) -> list[str]:
        with self.loader.connection.begin():
            return list(self.loader.connection.scalars(query))

    def _by_id(self, nct_ids: Iterable[str], parts: Mapping[str, str]) -> Iterator[Page]:
        wanted = list(dict.fromkeys(nct_ids))
        for start in range(0, len(wanted), _IDS_A_REQUEST):
            yield from self.registry.pages({"filter.ids": "|".join(wanted[start : start + _IDS_A_REQUEST]), **parts})

    def _store(self, pages: Iterable[Page], key: str | None = None, this_pass: str | None = None) -> None:
        """A page's token is saved in the transaction that stores the last of its studies."""
        page_ends: deque[tuple[int, str | None]] = deque()
        failures: list[CtdbError] = []
        sent = settled = 0

        def records() -> Iterator[Record]:
            nonlocal sent
            try:
                for page in pages:
                    page_ends.append((sent := sent + len(page.studies), page.next_token))
                    for study in page.studies:
                        self.fetched.add(origin := _nct_id(study))
                        yield Record(origin, orjson.dumps(study.value))
            except CtdbError as error:
                failures.append(error)
            except orjson.JSONEncodeError:
                failures.append(CtdbError(f"In the registry's answer, {TOO_DEEP}."))

        def note_progress(batch: Sequence[Outcome]) -> None:
            nonlocal settled
            settled += len(batch)
            self._note_rejected(batch)
            while key is not None and page_ends and page_ends[0][0] <= settled:
                self._mark(key, pending_release=this_pass, page_token=page_ends.popleft()[1])

        self.loader.store(records(), note_progress)
        if failures:
            raise failures[0]

    def _note_rejected(self, batch: Sequence[Outcome]) -> None:
        stored = [each.version.nct_id for each in batch if not isinstance(each, Rejected)]
        self.loader.connection.execute(delete(sync_retries).where(sync_retries.c.study.in_(stored)))
        for each in batch:
            if isinstance(each, Rejected) and fields.NCT_ID.fullmatch(each.origin):
                self.loader.connection.execute(insert(sync_retries).values(study=each.origin).on_conflict_do_nothing())


def _nct_id(study: Node) -> str:
    try:
        return fields.nct_id(study["protocolSection"]["identificationModule"]["nctId"].text())
    except CtdbError:
        return "a study of the registry"


def _state(study: Node) -> tuple[str | None, date | None]:
    status = study["protocolSection"]["statusModule"]
    return fields.code(status["overallStatus"].text()), fields.day(status["lastUpdatePostDateStruct"]["date"].digits())
