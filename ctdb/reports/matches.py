"""A patient's ranked trials: in a terminal, as JSON, and as a TREC run."""

from collections.abc import Sequence
from typing import TextIO

from rich.text import Text

from ctdb.matching.options import Near
from ctdb.matching.results import Hit, Match, Screening
from ctdb.patient import Patient
from ctdb.reports import terminal, wording
from ctdb.reports.facts import describe_person
from ctdb.reports.safe import json_line, printable
from ctdb.reports.terminal import cell, lines

_SCORE_STEP = 0.0001


def write_table(out: TextIO, screening: Screening, near: Near | None = None) -> None:
    console, patient = terminal.console(out), screening.patient
    console.print(cell(f"{patient.id}: {describe_person(patient)}", "bold"))
    if screening.guesses:
        console.print(cell(f"A guess from the findings, not a diagnosis: {', '.join(screening.guesses)}."))
    rows = [
        (each.rank, each.nct_id, terminal.verdict_cell(each.verdict), _description(each, near))
        for each in screening.matches
    ]
    console.print(terminal.table(["#", "Trial", "Verdict", "Title"], rows, ["Title"]) if rows else "No trial matches.")
    if screening.questions:
        console.print(cell("\nFind out next", "bold"))
    for asked in screening.questions:
        console.print(cell(f"  {asked.name}") + cell(f": {wording.question(asked, screening.matches)}", "dim"))
    for each in screening.hidden:
        console.print(cell(wording.hidden(each)))
    console.print()


def _description(match: Match, near: Near | None) -> Text:
    about = wording.listed(
        wording.fit(match), wording.humane(match.status), wording.phase(match.phase), _tally(match), between=" · "
    )
    if match.reason:
        return lines(cell(match.title), cell(about, "dim"), terminal.failure(match.reason, match.evidence))
    contact = wording.whom_to_call(match)
    return lines(
        cell(match.title),
        cell(about, "dim"),
        cell(wording.where(match, near), "dim") if near or match.site else None,
        cell(f"Contact: {wording.contact(contact)}", "dim") if contact else None,
    )


def _tally(match: Match) -> str:
    return wording.tally(match) if match.verdict == "possible" else ""


def write_candidates(out: TextIO, screenings: Sequence[Screening]) -> None:
    """Patients, each with the same one trial."""
    if not screenings:
        print("No patient matches.", file=out)
        return
    console, trial = terminal.console(out), screenings[0].matches[0]
    console.print(cell(f"{trial.nct_id}: {trial.title} ({wording.humane(trial.status) or 'no status'})", "bold"))
    rows = [
        (match.rank, each.patient.id, terminal.verdict_cell(match.verdict), _candidate(each, match))
        for each in screenings
        for match in each.matches
    ]
    console.print(terminal.table(["#", "Patient", "Verdict", "Why"], rows, ["Patient", "Why"]))


def _candidate(screening: Screening, match: Match) -> Text:
    condition = ", ".join(match.matched) or "the trial's condition was not found in the note"
    about = cell(wording.listed(describe_person(screening.patient), condition, _tally(match), between=" · "))
    asked = ", ".join(each.name for each in screening.questions) if match.matched else ""
    return lines(
        about,
        terminal.failure(match.reason, match.evidence) if match.reason else None,
        cell(f"Find out next: {asked}", "dim") if asked else None,
    )


def write_json(out: TextIO, screening: Screening) -> None:
    found = {name: getattr(screening, name) for name in ("matches", "questions", "guesses")}
    print(json_line({"patient": printable(screening.patient.id), **found}), file=out)


def write_trec(out: TextIO, patient: Patient, hits: Sequence[Hit], run: str) -> None:
    """trec_eval sorts by score, so equal scores are nudged apart to keep the order."""
    topic = "_".join(printable(patient.id).split())
    score = float("inf")
    for rank, hit in enumerate(hits, 1):
        score = round(min(hit.score, score - _SCORE_STEP), 4)
        print(f"{topic} Q0 {hit.nct_id} {rank} {score:.4f} {run}", file=out)
