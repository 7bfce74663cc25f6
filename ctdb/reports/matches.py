"""A patient's ranked trials, in each output format."""

from collections.abc import Sequence
from dataclasses import astuple, fields
from typing import TextIO

from rich.text import Text

from ctdb.matching.results import Hidden, Hit, Match
from ctdb.patient import Patient
from ctdb.reports import terminal
from ctdb.reports.facts import describe_person
from ctdb.reports.safe import json_line, printable, write_csv
from ctdb.reports.terminal import cell, humane, lines, quoted

_SCORE_STEP = 0.0001


def write_table(out: TextIO, patient: Patient, matches: Sequence[Match], hidden: Hidden) -> None:
    console = terminal.console(out)
    console.print(cell(f"{patient.id}: {describe_person(patient)}", "bold"))
    rows = [(each.rank, each.nct_id, terminal.verdict_cell(each.verdict), _description(each)) for each in matches]
    console.print(terminal.table(["#", "Trial", "Verdict", "Title"], rows, ["Title"]) if rows else "No trial matches.")
    for count, cause, option in (
        (hidden.by_status, "status", "--status any"),
        (hidden.by_age_or_sex, "age or sex limit", "--any-age-sex"),
    ):
        if count:
            subject, them = ("trial is hidden by its", "it") if count == 1 else ("trials are hidden by their", "them")
            console.print(f"{count} well-matching {subject} {cause}: {option} shows {them}.")
    console.print()


def _description(match: Match) -> Text:
    notes = [humane(match.status), humane(match.phase) if match.phase != "NA" else ""]
    notes.append(f"for {', '.join(match.matched)}" if match.matched else "")
    notes.append(f"{match.left_to_check} left to check" if match.verdict == "possible" else "")
    because = f"Fails: {match.reason}" + (f" (note: {quoted(match.evidence)})" if match.evidence else "")
    return lines(
        cell(match.title), cell("; ".join(filter(None, notes)), "dim"), cell(because, "red") if match.reason else None
    )


def write_json(out: TextIO, patient: Patient, matches: Sequence[Match]) -> None:
    print(json_line({"patient": printable(patient.id), "matches": matches}), file=out)


def write_csv_header(out: TextIO) -> None:
    write_csv(out, [["patient", *(field.name for field in fields(Match))]])


def write_csv_rows(out: TextIO, patient: Patient, matches: Sequence[Match]) -> None:
    rows = ([patient.id, *astuple(match)] for match in matches)
    write_csv(out, (["; ".join(value) if isinstance(value, (list, tuple)) else value for value in row] for row in rows))


def write_trec(out: TextIO, patient: Patient, hits: Sequence[Hit], run: str) -> None:
    """trec_eval sorts by score, so equal scores are nudged apart to keep the order."""
    topic = "_".join(printable(patient.id).split())
    score = float("inf")
    for rank, hit in enumerate(hits, 1):
        score = round(min(hit.score, score - _SCORE_STEP), 4)
        print(f"{topic} Q0 {hit.nct_id} {rank} {score:.4f} {run}", file=out)
