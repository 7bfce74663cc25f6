"""How often verdicts agree with labelled cases. Each subcommand takes its data as arguments."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ctdb.language.notes import read_note
from ctdb.matching.judgments import read_qrels
from ctdb.matching.matcher import Matcher
from ctdb.matching.verdicts import judge
from ctdb.patient import Patient
from ctdb.patients import read_patients
from ctdb.store.connection import Database
from ctdb.store.loader import load

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
listing = click.option("--list", "lists", is_flag=True, help="Print each disagreement.")


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def study(number: int, title: str, conditions: Sequence[str], eligibility: dict[str, Any]) -> dict[str, Any]:
    return {
        "protocolSection": {
            "identificationModule": {"nctId": f"NCT{number:08}", "briefTitle": title},
            "conditionsModule": {"conditions": list(conditions)},
            "eligibilityModule": {key: value for key, value in eligibility.items() if value},
        }
    }


@contextmanager
def scratch_matcher(studies: Sequence[dict[str, Any]]) -> Iterator[Matcher]:
    """The cases go into a database of their own on the embedded server."""
    database = Database.open_embedded("ctdb_benchmark")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.jsonl")
        path.write_text("".join(json.dumps(each) + "\n" for each in studies))
        assert not load(database, [path]).rejected
    with Matcher(database) as matcher:
        yield matcher


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})"


@click.group()
def main() -> None:
    """Measure verdicts."""


@main.command()
@click.argument("cases", type=FILE)
@listing
def pairs(cases: Path, lists: bool) -> None:
    """Trials with a note each, labelled excluded or not_excluded."""
    rows = read_lines(cases)
    names = {"eligibility": "eligibilityCriteria", "min_age": "minimumAge", "max_age": "maximumAge", "sex": "sex"}
    studies = [
        study(number, "A study", [row["condition"]], {name: row.get(key) for key, name in names.items()})
        for number, row in enumerate(rows)
    ]
    outcomes: Counter[tuple[bool, bool]] = Counter()
    with scratch_matcher(studies) as matcher:
        for number, row in enumerate(rows):
            check = matcher.check(read_note(row["id"], row["note"]), f"NCT{number:08}")
            called, labelled = check.verdict == "excluded", row["expected"] == "excluded"
            outcomes[called, labelled] += 1
            if lists and called != labelled:
                click.echo(f"{row['id']} {check.verdict}: {row['eligibility']!r}\n    {row['note']!r}")
    click.echo(f"Right: {share(outcomes[True, True] + outcomes[False, False], len(rows))}")
    click.echo(f"False exclusions: {outcomes[True, False]}")


@main.command()
@click.argument("labels", type=FILE)
@listing
def criteria(labels: Path, lists: bool) -> None:
    """TrialGPT's physician-labelled pairs of a patient and one criterion."""
    rows = [row for row in read_lines(labels) if row["criterion_text"]]
    studies = [
        study(
            number,
            row["trial_title"],
            [],
            {"eligibilityCriteria": f"{row['criterion_type'].title()} Criteria:\n\n* {row['criterion_text']}"},
        )
        for number, row in enumerate(rows)
    ]
    outcomes: Counter[tuple[bool, bool]] = Counter()
    with scratch_matcher(studies) as matcher:
        for number, row in enumerate(rows):
            check = matcher.check(read_note(row["patient_id"], row["note"]), f"NCT{number:08}")
            called = any(each.verdict == "fail" and not each.depth for each in check.criteria)
            labelled = row["expert_eligibility"] in ("not included", "excluded")
            outcomes[called, labelled] += 1
            if lists and called != labelled:
                click.echo(f"{row['expert_eligibility']}: {row['criterion_text']!r} {check.evidence}")
    click.echo(f"False fail: {share(outcomes[True, False], len(rows))}")
    click.echo(f"Failures found: {share(outcomes[True, True], outcomes[True, True] + outcomes[False, True])}")


@main.command()
@click.argument("topics")
@click.argument("qrels", type=FILE)
@click.option("--list", "listed", type=int, help="Print the pairs of this grade that a criterion excludes.")
def trec(topics: str, qrels: Path, listed: int | None) -> None:
    """The share of judged pairs called excluded, in the database that ctdb is set to use."""
    grades = read_qrels(qrels)
    patients = [each for each in read_patients([topics]) if isinstance(each, Patient) and each.id in grades]
    counts: Counter[tuple[int, str]] = Counter()
    with Matcher(Database.open()) as matcher, matcher.reading() as connection:
        for patient in patients:
            for nct_id, judgment in sorted(judge(connection, patient, list(grades[patient.id])).items()):
                grade, reason = grades[patient.id][nct_id], judgment.reason or ""
                is_by_field = reason.startswith(("Age: from", "Age: to", "Sex: "))
                counts.update([(grade, "all"), (grade, judgment.verdict), *[(grade, "field")] * is_by_field])
                if grade == listed and reason and not is_by_field:
                    click.echo(f"{patient.id} {nct_id} {reason} {judgment.evidence}")
    for grade in (1, 2):
        excluded, by_field = (share(counts[grade, name], counts[grade, "all"]) for name in ("excluded", "field"))
        click.echo(f"Grade {grade}: excluded {excluded}; by the age and sex fields {by_field}")


if __name__ == "__main__":
    main()
