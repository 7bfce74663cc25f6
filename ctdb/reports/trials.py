"""One trial: as it was read, and as it stands against a patient."""

from collections.abc import Mapping, Sequence
from typing import Any, TextIO

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ctdb.matching.options import Options
from ctdb.matching.results import Check
from ctdb.reports import terminal
from ctdb.reports.terminal import cell, lines, verdict_cell
from ctdb.reports.wording import criteria_heading, humane, listed, phase, quoted, standing

_CITIES_SHOWN = 10


def _criterion(text: str, cohort: str | None, depth: int, below: Text | None) -> Padding:
    return Padding(lines(cell(f"[{cohort}] {text}" if cohort else text), below), (0, 0, 0, 2 * depth), expand=False)


def _criteria_table(first_column: str, heading: str) -> Table:
    return terminal.table([first_column, heading], [], [heading])


def write_check(out: TextIO, check: Check, options: Options | None = None) -> None:
    """`options` are those of the match in which the check placed the trial."""
    console = terminal.console(out)
    console.print(cell(f"{check.nct_id}: {check.title}", "bold"))
    console.print(
        cell(f"{check.patient}: ") + verdict_cell(check.verdict) + cell(f" ({humane(check.status) or 'no status'})")
    )
    if check.reason:
        console.print(terminal.failure(check.reason, check.evidence))
    if options:
        console.print(cell(standing(check, options)))
    if not check.criteria:
        console.print("The record has no criteria. Ask the trial's staff.")
    for kind in ("inclusion", "exclusion"):
        table = _criteria_table("Verdict", criteria_heading(kind))
        for each in check.criteria:
            if each.kind == kind:
                evidence = cell(f"note: {quoted(each.evidence)}", "dim") if each.evidence else None
                table.add_row(verdict_cell(each.verdict), _criterion(each.text, each.cohort, each.depth, evidence))
        if table.rows:
            console.print("", table)
    console.print()


def write_trial(out: TextIO, trial: Mapping[str, Any]) -> None:
    console = terminal.console(out)
    console.print(cell(f"{trial['nct_id']}: {trial['brief_title']}", "bold"))
    ages = [
        f"{word} {trial[key]:.4g}" for word, key in (("from", "min_age_years"), ("to", "max_age_years")) if trial[key]
    ]
    for label, value in {
        "Status": humane(trial["overall_status"]),
        "Phase": phase(trial["phase"]),
        "Sex": humane(trial["sex"]),
        "Age": f"{' '.join(ages)} years" if ages else "any",
        "Conditions": "; ".join(each["name"] for each in trial["conditions"]),
        "Interventions": "; ".join(each["name"] for each in trial["interventions"]),
        "Contact": listed(*(trial[f"contact_{part}"] for part in ("name", "phone", "email"))),
        "Sites": _sites(trial["sites"]),
    }.items():
        if value:
            console.print(cell(f"{label}: {value}"))
    for kind in ("inclusion", "exclusion"):
        table = _criteria_table("#", f"{kind.capitalize()} criteria")
        for each in trial["criteria"]:
            if each["kind"] == kind:
                parts = [*map(_entity, each["entities"]), *map(_range, each["ranges"])]
                reading = cell("; ".join(parts), "cyan") if parts else None
                table.add_row(cell(each["position"]), _criterion(each["text"], each["cohort"], each["depth"], reading))
        if table.rows:
            console.print("", table)


def _sites(sites: Sequence[Mapping[str, Any]]) -> str:
    if not sites:
        return ""
    cities = list(dict.fromkeys(listed(each["city"], each["state"] or each["country"]) for each in sites))
    shown = listed(*cities[:_CITIES_SHOWN], "…" if len(cities) > _CITIES_SHOWN else "", between="; ")
    unplaced = sum(each["latitude"] is None for each in sites)
    return listed(f"{len(sites):,}", f"{unplaced:,} not placed" if unplaced else "") + (f" ({shown})" if shown else "")


def _entity(entity: Mapping[str, Any]) -> str:
    if entity["required"] is not None:
        role = "must have" if entity["required"] else "must not have"
    else:
        role = {True: "helps:", False: "counts against:", None: "mentions"}[entity["wanted"]]
    notes = [entity["concept_id"] or "no concept", entity["qualifiers"], "negated" if entity["negated"] else None]
    notes.append(entity["within_days"] and f"within {entity['within_days']:.0f} days")
    return f"{role} {entity['text']} ({', '.join(filter(None, notes))})"


def _range(limit: Mapping[str, Any]) -> str:
    if limit["allowed"] is None:
        return f"{limit['variable']}: limit unclear"
    unit = f"x {limit['relative_to'].upper()}" if limit["relative_to"] else limit["unit"]
    sex = limit["applies_to_sex"] and f"if {limit['applies_to_sex'].lower()}"
    return " ".join(filter(None, [limit["variable"], "in", limit["allowed"].strip("{}"), unit, sex]))
