"""`ctdb sync`, against a loopback server that keeps to the rules of the registry's OpenAPI file."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

import pytest

from ctdb.matching.options import STATUSES

PAGING = {"pageSize", "pageToken", "countTotal"}
PARAMETERS = {"query.cond", "query.term", "filter.overallStatus", "filter.ids", "fields", *PAGING}
PIECES = {
    "NCTId": ("identificationModule", "nctId"),
    "OverallStatus": ("statusModule", "overallStatus"),
    "LastUpdatePostDate": ("statusModule", "lastUpdatePostDateStruct"),
}


def nct_id(record):
    return record["protocolSection"]["identificationModule"]["nctId"]


class Registry(ThreadingHTTPServer):
    """Gives short pages, the second of them empty. `interfere` may answer a request in its place."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v2"
        self.release = "2026-03-10"
        self.page_size = 2
        self.studies = {}
        self.tokens = {}
        self.requests = []
        self.times = []
        self.sent = []
        self.interfere = lambda path, query: None

    def publish(self, *records, release=None):
        self.studies.update((nct_id(record), record) for record in records)
        self.release = release or self.release
        self.requests.clear()
        self.sent.clear()

    def answer(self, path, query):
        self.requests.append(query)
        self.times.append(time.monotonic())
        if answer := self.interfere(path, query):
            return answer
        if path == "/api/v2/version":
            return 200, json.dumps({"apiVersion": "2.0.0", "dataTimestamp": f"{self.release}T09:00:04"})
        if path != "/api/v2/studies":
            return 404, "Not found"
        try:
            return 200, json.dumps(self.page(query))
        except (AssertionError, KeyError, TypeError):
            return 400, "Bad request"

    def page(self, query):
        assert query.keys() <= PARAMETERS
        repeated = {name: value for name, value in query.items() if name not in PAGING}
        first_query, start, number = self.tokens[query["pageToken"]] if "pageToken" in query else (repeated, 0, 1)
        assert first_query == repeated
        found = [record for _, record in sorted(self.studies.items()) if self.matches(record, query)]
        end = start if number == 2 else start + min(self.page_size, int(query.get("pageSize", 10)))
        page = {"studies": [self.cut(record, query.get("fields", "ProtocolSection")) for record in found[start:end]]}
        if end < len(found):
            page["nextPageToken"] = f"token{len(self.tokens)}"
            self.tokens[page["nextPageToken"]] = repeated, end, number + 1
        return page

    def matches(self, record, query):
        protocol = record["protocolSection"]
        statuses = re.split("[,|]", query.get("filter.overallStatus", "|".join(STATUSES)))
        ids = re.split("[,|]", query.get("filter.ids", nct_id(record)))
        assert set(statuses) <= set(STATUSES)
        assert "filter.ids" not in query or all(re.fullmatch(r"NCT\d{8}", each) for each in ids)
        assert query.get("query.cond", "").count("(") == query.get("query.cond", "").count(")")
        term = query.get("query.term", "AREA[LastUpdatePostDate]RANGE[1900-01-01,MAX]")
        since = re.fullmatch(r"AREA\[LastUpdatePostDate\]RANGE\[(\d{4}-\d\d-\d\d),MAX\]", term)[1]
        return (
            protocol["statusModule"]["overallStatus"] in statuses
            and nct_id(record) in ids
            and protocol["statusModule"]["lastUpdatePostDateStruct"]["date"] >= since
            and query.get("query.cond", "").lower() in " ".join(protocol["conditionsModule"]["conditions"]).lower()
        )

    def cut(self, record, fields):
        if "ProtocolSection" in fields:
            self.sent.append(int(nct_id(record)[3:]))
            return record
        protocol = {}
        for module, key in map(PIECES.__getitem__, fields.split("|")):
            protocol.setdefault(module, {})[key] = record["protocolSection"][module][key]
        return {"protocolSection": protocol}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        status, body, *headers = self.server.answer(address.path, dict(parse_qsl(address.query)))
        if status == "hang up":
            return
        self.send_response(status)
        for header in [("Content-Length", len(body.encode())), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def trial(study):
    def make(number, condition="Asthma", posted="2026-01-01", **more):
        return study(number, "Inclusion Criteria:\n* Asthma", conditions=[condition], posted=posted, **more)

    return make


@pytest.fixture
def registry(trial, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, args=[0.01], daemon=True).start()
        registry.publish(trial(1), trial(2), trial(3, status="COMPLETED"), trial(4, "Gout"), trial(5, "Gout"))
        yield registry
        registry.shutdown()


@pytest.fixture
def sync(empty, registry):
    def run(*arguments, status=0):
        return empty("sync", "--registry", registry.url, "--pace", 0, *arguments, status=status)

    return run


def stored(ctdb):
    return dict(ctdb.rows("SELECT substr(nct_id, 4)::integer, overall_status FROM ctdb.trials WHERE nct_id ~ '^NCT'"))


def data_date(ctdb):
    return re.search(r"Data as of: (\S+)", ctdb("db", "status").stdout)[1]


def fail_from(request_number, answer=(503, "Down")):
    count = iter(range(1, 10**6))
    return lambda path, query: answer if next(count) >= request_number else None


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ([], {1, 2, 3, 4, 5}),
        (["--condition", "asthma"], {1, 2, 3}),
        (["--status", "completed"], {3}),
        (["--condition", "asthma", "--condition", "gout", "--status", "open"], {1, 2, 4, 5}),
    ],
)
def test_a_first_sync_takes_the_selection_once(sync, empty, registry, options, numbers):
    count = len(numbers)
    assert sync(*options).stdout == f"Read {count}: {count} added, 0 updated, 0 unchanged, 0 rejected.\n"
    assert stored(empty).keys() == numbers
    assert sorted(registry.sent) == sorted(numbers)
    assert data_date(empty) == "2026-03-10"


def test_a_later_sync_fetches_only_what_changed_with_a_days_overlap(sync, empty, registry, trial):
    sync()
    registry.publish(trial(2, posted="2026-03-09", title="New"), trial(6, posted="2026-03-12"), release="2026-03-12")
    assert "1 added, 1 updated, 0 unchanged" in sync().stdout
    assert registry.sent == [2, 6]
    assert data_date(empty) == "2026-03-12"


def test_trials_that_left_the_selection_are_updated_and_strangers_stay_out(sync, empty, registry, trial):
    sync("--condition", "asthma", "--status", "open")
    changed = {"posted": "2026-03-11", "status": "TERMINATED"}
    registry.publish(trial(1, **changed), trial(2, "Gout", "2026-03-11"), trial(7, **changed), release="2026-03-11")
    sync()
    assert stored(empty) == {1: "TERMINATED", 2: "RECRUITING"}
    assert empty.column("SELECT name FROM ctdb.conditions ORDER BY nct_id") == ["Asthma", "Gout"]
    assert "Follows: asthma (available," in empty("db", "status").stdout


def test_a_first_sync_checks_the_open_trials_that_came_from_files(sync, empty, registry, trial, jsonl, tmp_path):
    (own := tmp_path / "own.txt").write_text("Trial ID: OWN-1\nTitle: Ours\nInclusion criteria:\nGout")
    empty("load", jsonl([trial(3, posted="2020-01-01"), trial(9)]), own)
    result = sync("--condition", "gout")
    assert stored(empty) == {3: "COMPLETED", 4: "RECRUITING", 5: "RECRUITING", 9: "RECRUITING"}
    assert result.stderr == "Skipped NCT00000009: stored as open, but not in the registry; see `ctdb remove`\n"


def test_full_finds_a_status_that_changed_without_a_new_date(sync, empty, registry, trial):
    sync("--status", "open")
    registry.publish(trial(1, status="UNKNOWN"))
    sync("--full")
    assert stored(empty)[1] == "UNKNOWN"


def test_since_starts_after_a_bulk_download_but_never_skips_past_a_mark(sync, empty, registry, trial):
    registry.publish(trial(6, posted="2026-03-01"))
    sync("--since", "2026-02-01")
    registry.publish(trial(7, posted="2026-03-15"), release="2026-04-02")
    sync("--since", "2026-04-01")
    assert stored(empty).keys() == {6, 7}


def test_the_data_is_as_old_as_the_selection_that_lags(sync, empty, registry):
    sync("--condition", "asthma")
    registry.publish(release="2026-04-01")
    sync("--condition", "gout")
    assert data_date(empty) == "2026-03-10"
    sync("--forget", "--condition", "asthma")
    assert (data_date(empty), len(stored(empty))) == ("2026-04-01", 5)
    assert "does not follow asthma" in sync("--forget", "--condition", "asthma", status=1).stderr


def test_removing_everything_makes_the_next_sync_a_first_one(sync, empty):
    sync()
    empty("remove", "--all", "--yes")
    assert "5 added" in sync().stdout


def test_requests_are_paced_and_retries_back_off(sync, empty, registry):
    answers = [(500, "Oops"), ("hang up", ""), (503, "Down"), (429, "Slow down", ("Retry-After", 1))]
    registry.interfere = lambda path, query: answers.pop(0) if answers else None
    result = sync("--pace", 0.05)

    waits = [0.1, 0.2, 0.4, 1, *[0.05] * (len(registry.times) - 5)]
    assert registry.times[-1] - registry.times[1] > sum(waits[1:]) - 0.05
    gaps = [later - earlier for earlier, later in pairwise(registry.times)]
    assert all(gap >= wait for gap, wait in zip(gaps[:4], waits, strict=False))
    assert "Waiting 1 s: the registry answered 429" in result.stderr
    assert len(stored(empty)) == 5


def test_an_outage_keeps_what_arrived_and_the_next_run_goes_on_from_there(sync, empty, registry):
    registry.interfere = fail_from(5)
    assert "answered 503" in sync(status=1).stderr
    assert stored(empty).keys() == {1, 2, 3, 4}
    assert "Follows: all trials, unfinished" in empty("db", "status").stdout
    registry.interfere = lambda path, query: None
    registry.publish()
    sync()
    assert (registry.sent, len(stored(empty))) == ([5], 5)


@pytest.mark.parametrize("meanwhile", ["tokens expire", "a new release"])
def test_a_pass_that_cannot_be_resumed_starts_again(sync, empty, registry, trial, meanwhile):
    registry.interfere = fail_from(3)
    sync(status=1)
    registry.interfere = lambda path, query: None
    if meanwhile == "tokens expire":
        registry.tokens.clear()
    else:
        del registry.studies["NCT00000001"]
        registry.publish(release="2026-03-11")
    sync()
    assert stored(empty).keys() == {1, 2, 3, 4, 5}


def test_a_release_in_the_middle_of_a_pass_loses_no_trial(sync, empty, registry):
    def withdraw_the_first(path, query):
        if "pageToken" in query and registry.studies.pop("NCT00000001", None):
            registry.release = "2026-03-11"

    registry.interfere = withdraw_the_first
    sync()
    assert stored(empty).keys() == {1, 2, 3, 4, 5}


def test_the_mark_stays_when_an_update_fails(sync, empty, registry, trial):
    sync()
    registry.publish(*(trial(number, posted="2026-03-20") for number in range(6, 12)), release="2026-04-01")
    registry.interfere = fail_from(3)
    sync(status=1)
    assert data_date(empty) == "2026-03-10"


def test_a_killed_sync_resumes_after_the_last_stored_page(sync, empty, registry, study):
    registry.page_size = 1000
    registry.publish(*(study(number, posted="2026-01-01") for number in range(1, 2501)))
    reached, killed = threading.Event(), threading.Event()

    def stall_at_the_last_page(path, query):
        if len(registry.sent) == 2000 and not killed.is_set():
            reached.set()
            killed.wait()
            return "hang up", ""
        return None

    registry.interfere = stall_at_the_last_page
    with empty.spawn("sync", "--registry", registry.url, "--pace", 0, "--workers", 1) as process:
        assert reached.wait(120)
        process.kill()
    killed.set()
    assert len(stored(empty)) == 2000
    assert "500 added, 0 updated, 0 unchanged" in sync().stdout
    assert len(stored(empty)) == len(registry.sent) == 2500
    assert "Indexes" not in empty("db", "status").stdout


def test_a_rejected_study_is_asked_for_until_it_loads(sync, empty, registry, trial):
    registry.publish(trial(2, sex="OTHER"))
    for _ in range(2):
        assert "Rejected NCT00000002: the sex 'OTHER'" in sync(status=1).stderr
    assert "Rejected by sync: 1" in empty("db", "status").stdout
    registry.publish(trial(2))
    assert "1 added" in sync().stdout
    assert "Read 0" in sync().stdout


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((403, "Forbidden\nby policy"), "answered 403: Forbidden by policy"),
        ((200, "<html>Log in</html>"), "not JSON"),
        ((200, "{}"), "not the next page"),
        ((200, '{"studies": 3}'), "studies should be a list"),
        ((200, '{"studies": [], "nextPageToken": "same"}'), "not the next page"),
        ((429, "", ("Retry-After", 86400)), "answered 429"),
    ],
)
def test_a_wrong_answer_is_one_line_and_sets_no_mark(sync, empty, registry, answer, message):
    registry.interfere = fail_from(2, answer)
    [line] = sync(status=1).stderr.splitlines()
    assert message in line
    assert len(registry.requests) <= 3
    assert data_date(empty) == "unknown;"


def test_a_condition_that_the_registry_refuses_is_not_followed(sync, empty):
    assert "answered 400" in sync("--condition", "(asthma", status=1).stderr
    assert "Follows" not in empty("db", "status").stdout


@pytest.mark.parametrize(
    "options",
    [
        ["--all", "--condition", "x"],
        ["--condition", " "],
        ["--status", "busy"],
        ["--forget"],
        ["--since", "2999-01-01"],
    ],
)
def test_wrong_usage_asks_nothing(sync, registry, options):
    sync(*options, status=2)
    assert registry.requests == []
