"""`ctdb load`, `ctdb remove` and `ctdb reread`: what is stored, and what the summary says."""

import gzip
import json
import os
import random
import zipfile
from decimal import Decimal

import pytest
from psycopg.types.range import NumericRange

from ctdb import demo
from ctdb.sources import parse, records
from ctdb.store import loader, preparation, upkeep
from ctdb.store.rereading import stored_trials

from .snapshot import contents

XML = """<clinical_study><id_info><nct_id>NCT00000001</nct_id></id_info><brief_title>Tea for gout</brief_title>
<eligibility><criteria><textblock>Inclusion Criteria:\n\n - Gout</textblock></criteria></eligibility>
</clinical_study>"""
CRITERIA = """Inclusion Criteria:
* Non-smoker
* One of the following:
  * Asthma
  * Heart attack
* Platelets >= 100,000/uL

Exclusion Criteria:
* Family history of breast cancer
* History of stroke
* Planned surgery
"""
DISEASES = ("gout", "asthma", "stroke", "HIV", "anemia", "melanoma", "epilepsy", "psoriasis", "migraine")


def summary(added=0, updated=0, unchanged=0, rejected=0):
    read = added + updated + unchanged + rejected
    return f"Read {read}: {added} added, {updated} updated, {unchanged} unchanged, {rejected} rejected.\n"


def test_every_format_and_packing_loads_in_one_call(empty, study, tmp_path):
    (tmp_path / "deep/er").mkdir(parents=True)
    (tmp_path / "deep/er/a.xml").write_text(XML)
    (tmp_path / "study.json").write_text(json.dumps(study(2), indent=2))
    (tmp_path / "page.json").write_text(json.dumps({"studies": [study(3)], "nextPageToken": "x"}))
    (tmp_path / "export.json.gz").write_bytes(gzip.compress(json.dumps([study(4), study(5)]).encode()))
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("lines.jsonl", f"{json.dumps(study(6))}\n{json.dumps(study(7))}\n")
        archive.writestr("corpus.jsonl", json.dumps({"_id": "NCT00000008", "title": "Tea", "text": "Summary: Tea"}))
        archive.writestr("Contents.txt", "8 studies")
    result = empty("load", tmp_path)
    assert result.stdout == summary(added=8)
    assert result.stderr.startswith(f"Skipped {tmp_path}/all.zip:Contents.txt: not a trial")
    assert empty.column("SELECT nct_id FROM ctdb.trials ORDER BY 1") == [f"NCT{n:08}" for n in range(1, 9)]


def test_a_trial_is_stored_with_its_parts_typed_limits_nesting_and_context(empty, study, jsonl):
    record = study(1, CRITERIA, conditions=["Asthma"], sex="FEMALE", minimumAge="6 Months", maximumAge="65 Years")
    record["protocolSection"] |= {
        "armsInterventionsModule": {"interventions": [{"type": "DRUG", "name": "Tea"}]},
        "contactsLocationsModule": {"locations": [{"facility": "Clinic", "geoPoint": {"lat": 1.5, "lon": 2}}]},
    }
    empty("load", jsonl([record]))
    assert empty.rows("SELECT sex, min_age_years, max_age_years, age_range FROM ctdb.trials") == [
        ("FEMALE", Decimal("0.5"), 65, NumericRange(Decimal("0.5"), 66))
    ]
    assert empty.rows(
        "SELECT c.name, i.name, s.name, s.latitude FROM ctdb.conditions c, ctdb.interventions i, ctdb.sites s"
    ) == [("Asthma", "Tea", "Clinic", 1.5)]
    assert empty.rows(
        "SELECT child.text, parent.logic FROM ctdb.criteria child"
        " JOIN ctdb.criteria parent ON parent.id = child.parent_id ORDER BY child.position"
    ) == [("Asthma", "any"), ("Heart attack", "any")]
    assert empty.rows("SELECT kind, count(*) FROM ctdb.criteria GROUP BY 1 ORDER BY 1") == [
        ("exclusion", 3),
        ("inclusion", 5),
    ]
    assert empty.rows("SELECT variable, allowed_min, decisive FROM ctdb.ranges") == [("platelets", 100, True)]
    for flag, word in {
        "negated": "smoker",
        "family": "breast",
        "historical": "stroke",
        "hypothetical": "surgery",
    }.items():
        assert word in " ".join(empty.column(f"SELECT text FROM ctdb.entities WHERE {flag}"))
    assert empty.column(
        "SELECT lower(name) FROM ctdb.entities JOIN ctdb.concepts USING (concept_id)"
        " JOIN ctdb.concept_parents USING (concept_id) WHERE text = 'Heart attack' LIMIT 1"
    ) == ["myocardial infarction"]


def test_non_smoker_included_and_smoker_excluded_are_one_requirement(empty, study, jsonl):
    empty("load", jsonl([study(1, "Inclusion Criteria:\n* Non-smoker"), study(2, "Exclusion Criteria:\n* Smoker")]))
    included, excluded = empty.rows("SELECT concept_id, required, negated FROM ctdb.entities ORDER BY nct_id")
    assert (included[1:], excluded) == ((False, True), (included[0], False, False))


def test_trials_without_headings_or_criteria_are_kept(empty, study, jsonl):
    assert empty("load", jsonl([study(1, "Confirmed melanoma\n\nNo brain metastases"), study(2)])).stdout == summary(2)
    assert empty.column("SELECT text FROM ctdb.criteria ORDER BY position") == [
        "Confirmed melanoma",
        "No brain metastases",
    ]


def test_loading_again_writes_and_reads_nothing(changeable, monkeypatch):
    before = changeable.rows(
        "SELECT nct_id, xmin::text FROM ctdb.trials UNION SELECT '', xmin::text FROM ctdb_internal.batches"
    )
    monkeypatch.setattr(preparation, "read_trials", None)
    assert changeable("load", demo.TRIALS).stdout == summary(unchanged=40)
    after = changeable.rows(
        "SELECT nct_id, xmin::text FROM ctdb.trials UNION SELECT '', xmin::text FROM ctdb_internal.batches"
    )
    assert sorted(after) == sorted(before)


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("together", [False, True])
def test_the_newer_record_wins_in_any_order(empty, study, jsonl, newest_first, together):
    old, new = study(1, "Gout", "Gout", posted="2020-01-01"), study(1, "Asthma", "Asthma", posted="2021-01-01")
    files = [jsonl([each]) for each in ([new, old] if newest_first else [old, new])]
    said = [empty("load", *paths).stdout for paths in ([files] if together else [files[:1], files[1:]])]
    assert ("1 unchanged (1 older than" if together or newest_first else "1 updated") in said[-1]
    assert empty.column("SELECT text FROM ctdb.criteria") == ["Asthma"]
    assert empty.rows("SELECT (SELECT count(*) FROM ctdb.search('gout')), count(*) FROM ctdb.search('asthma')") == [
        (0, 1)
    ]


def test_bad_records_are_named_the_others_load_and_the_summary_adds_up(empty, study, jsonl):
    empty("load", jsonl([study(1), study(2)]))
    path = jsonl([study(1), study(2, title="New"), study(3, sex="\x1b[2JOTHER"), {"a": 1}, study(4)])
    result = empty("load", path, status=1)
    assert result.stdout == summary(added=1, updated=1, unchanged=1, rejected=2)
    first, second = result.stderr.splitlines()
    assert first.startswith(f"Rejected {path}:3: the sex") and "\x1b" not in first
    assert second.startswith(f"Rejected {path}:4: not a trial")


def test_workers_store_what_one_process_does(empty, loaded, monkeypatch):
    monkeypatch.setattr(loader, "CHUNK_RECORDS", 3)
    monkeypatch.setattr(loader, "usable_cores", lambda: 2)
    monkeypatch.setattr(preparation, "read_trials", None)  # in this process only
    assert empty("load", demo.TRIALS).stdout == summary(added=40)
    assert contents(empty) == contents(loaded)


def test_a_load_streams_and_reports_progress(empty, study, monkeypatch):
    monkeypatch.setattr(loader, "CHUNK_RECORDS", 1)
    read, seen = [], []

    def pieces():
        for number in range(25):
            seen.append(empty.column("SELECT count(*) FROM ctdb.trials")[0])
            yield loader.Record("", json.dumps(study(number)).encode())

    with loader.loading(empty.database, loader.Progress(advance=read.append), workers=1) as session:
        session.store(pieces())
    assert (seen[-1], sum(read)) == (20, 25)


def test_a_terminal_shows_progress(empty):
    screen, terminal = os.openpty()
    with empty.spawn(
        "load", demo.TRIALS, preexec_fn=lambda: os.dup2(terminal, 2), env={**os.environ, "TERM": "xterm"}
    ) as process:
        assert process.stdout.read() == summary(added=40)
    assert b"40 read" in os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("seed", range(2))
def test_an_incremental_load_once_compacted_equals_a_fresh_one(empty, clone, study, jsonl, seed, monkeypatch):
    chance, final = random.Random(seed), {}

    def record(number):
        title, wanted, unwanted = chance.sample(DISEASES, 3)
        return study(number, f"Inclusion Criteria:\n* {wanted}\nExclusion Criteria:\n* {unwanted}", title, [title])

    # Compaction waits, so that stale postings and the merging of small batches both come into play.
    monkeypatch.setattr(upkeep, "_CHANGED_SHARE", 100)
    monkeypatch.setattr(upkeep, "_MOST_BATCHES", 3)
    for _ in range(8):
        if final and chance.random() < 0.3:
            gone = chance.choice(sorted(final))
            empty("remove", f"NCT{gone:08}")
            del final[gone]
        else:
            batch = [(number, record(number)) for number in chance.choices(range(15), k=6)]
            empty("load", jsonl(each for _, each in batch))
            final.update(batch)
    assert empty.column("SELECT count(*) <= 3 FROM ctdb_internal.batches") == [True]
    search = f"SELECT * FROM ctdb.search('{' '.join(DISEASES)}')"
    sizes = "SELECT term, cardinality(entries) FROM ctdb_internal.postings ORDER BY 1"
    with clone("empty") as fresh:
        fresh("load", jsonl(final.values()))
        assert (contents(empty), empty.rows(search)) == (contents(fresh), fresh.rows(search))
        with empty.database.engine.begin() as connection:
            upkeep.compact(connection)
        assert (contents(empty), empty.rows(sizes)) == (contents(fresh), fresh.rows(sizes))


def test_small_loads_leave_the_rest_of_the_database_alone(changeable, study, jsonl, monkeypatch):
    monkeypatch.setattr(upkeep, "_MOST_BATCHES", 2)
    untouched = """SELECT (SELECT count(*) FROM ctdb_internal.postings WHERE batch = 1),
        (SELECT reltuples FROM pg_class WHERE oid = 'ctdb.trials'::regclass), max(xmin::text) FROM ctdb.variables"""
    before = changeable.rows(untouched)
    for number in range(3):
        changeable("load", jsonl([study(number, "Gout")]))
    assert changeable.rows(untouched) == before
    assert changeable.column("SELECT added FROM ctdb_internal.batches ORDER BY id") == [40, 3]


def test_remove_takes_a_trial_out_of_every_table_and_the_index(changeable, loaded):
    assert changeable("remove", "nct99000001", "NCT99000002").stdout == "Removed 2 trials.\n"
    assert "NCT99000001" not in str(contents(changeable))
    assert changeable("load", demo.TRIALS).stdout == summary(added=2, unchanged=38)
    assert contents(changeable) == contents(loaded)


def test_remove_by_status_asks_first(changeable):
    closed = changeable("remove", "--status", "closed", "--dry-run").stdout.split()
    assert f"would remove {len(closed)} trials" in changeable("remove", "--status", "closed", status=2).stderr
    changeable("remove", "--status", "closed", "--yes")
    left = dict(changeable.rows("SELECT nct_id, overall_status FROM ctdb.trials"))
    assert len(left) == 40 - len(closed) < 40 and "COMPLETED" not in left.values()
    changeable("remove", "--all", "--yes")
    assert {name: rows for name, rows in contents(changeable).items() if rows} == {"total": [0]}
    assert changeable("load", demo.TRIALS).stdout == summary(added=40)


@pytest.mark.parametrize(
    ("arguments", "status"), [(["NCT99000001", "NCT1"], 1), ([], 2), (["NCT99000001", "--all"], 2)]
)
def test_a_doubtful_remove_removes_nothing(changeable, arguments, status):
    changeable("remove", *arguments, status=status)
    assert changeable.column("SELECT count(*) FROM ctdb.trials") == [40]


def test_reread_mends_what_older_rules_read_without_the_files(changeable, study, jsonl):
    ages = ["12 Months", "1 Year", "24 Months", "2 Years", "14 Days", "2 Weeks", "48 Hours", "0 Years", "30 Minutes"]
    odd = jsonl(study(n, "Gout", minimumAge=ages[n - 1], maximumAge=ages[n]) for n in range(len(ages)))
    changeable("load", odd)
    changeable.rows("INSERT INTO ctdb_internal.embeddings (nct_id, embedding) VALUES ('NCT99000001', '[0.6,0.8]')")
    before = contents(changeable)
    assert changeable("reread").stdout == "The current rules have read every trial.\n"
    changeable.rows("DELETE FROM ctdb.entities; UPDATE ctdb_internal.documents SET reader_version = 'old'")
    assert "Read by other rules: 49; run `ctdb reread`" in changeable("db", "status").stdout
    assert changeable("reread").stdout == summary(updated=49)
    assert contents(changeable) == before
    assert changeable("load", demo.TRIALS, odd).stdout == summary(unchanged=49)


def test_the_tables_give_back_the_trial_that_was_loaded(loaded):
    trials = [parse(record) for record in records([demo.TRIALS])]
    with loaded.database.engine.connect() as connection:
        stored = list(stored_trials(connection, [trial.nct_id for trial in trials]))
    for name in set(trials[0].__slots__) - {"min_age", "max_age", "sites"} | {"age_years"}:
        assert [getattr(each, name) for each in stored] == [getattr(each, name) for each in trials]
