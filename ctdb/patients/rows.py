"""One row of a list, or one line of JSON, as a patient. Its columns override its note."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import cast

from ctdb.errors import CtdbError
from ctdb.language.facts import Interval, TimeUnit
from ctdb.language.intervals import overlap
from ctdb.language.notes import read_note
from ctdb.patient import Patient
from ctdb.patients import typed
from ctdb.patients.birth import age_on, birth_days
from ctdb.patients.columns import Column
from ctdb.patients.corrections import MOST_CORRECTIONS, Corrections, check_agreement, correct
from ctdb.patients.sheet import Line, one_line

LONGEST_ID = 100


@dataclass(frozen=True, slots=True)
class Row:
    """`decimal_comma` is true where a point may group thousands. `warnings` are about the list as a whole."""

    cells: tuple[tuple[Column, str], ...]
    decimal_comma: bool = False
    warnings: tuple[str, ...] = ()

    def read(self, id: str) -> Patient:
        warnings = list(self.warnings)
        lines = [*self._person(warnings), *self._findings(), *self._values(warnings)]
        check_agreement(lines)
        texts = [cell for _, cell in self._filled("note")]
        texts += (f"{column.header}: {cell}" for column, cell in self._filled("text"))
        patient = read_note(id, "\n\n".join(texts)) if texts or not lines else Patient(id, "")
        sex = [cell for _, cell in self._filled("sex")]
        corrected = correct(patient, Corrections(tuple(lines), forgets_sex=bool(sex)))
        # A column that was sorted apart from the others shows in this way.
        if patient.sex and corrected.sex and patient.sex != corrected.sex:
            warnings.append("the note and the sex column disagree; the column is used")
        if patient.age_years and corrected.age_years and not _are_close(patient.age_years, corrected.age_years):
            warnings.append("the note and the columns disagree on the age; the columns are used")
        return replace(corrected, warnings=tuple(warnings))

    def _filled(self, *roles: str) -> list[tuple[Column, str]]:
        return [(column, cell) for column, cell in self.cells if column.role in roles and not _is_blank(column, cell)]

    def _person(self, warnings: list[str]) -> Iterator[Line]:
        ages = []
        for column, cell in self._filled("age", "age in months", "age in weeks", "age in days"):
            unit = column.role.removeprefix("age in ").removesuffix("s") if column.role != "age" else "year"
            ages.append(typed.read_age(cell, cast(TimeUnit, unit)))
        for column, cell in self._filled("birth date"):
            layout = re.fullmatch(r"(d)d?\W?(m)m?\W?y+|(m)m?\W?(d)d?\W?y+", column.aside.lower())
            first, last = birth_days(one_line(cell), "".join(filter(None, layout.groups())) if layout else "")
            ages.append(age_on(date.today(), first, last))
            if re.match(r"\d\d?\D\d\d?\D", cell) and age_on(date.today(), first, first) != ages[-1]:
                warnings.append(
                    "the birth date may have the day or the month first, so the age covers both;"
                    f' name the column "{column.header} (dd/mm/yyyy)" or "{column.header} (mm/dd/yyyy)"'
                )
        if not all(_are_close(ages[0], each) for each in ages):
            raise CtdbError("the age and the birth date disagree")
        if ages:
            yield typed.age_line(ages[-1])
        for _, cell in self._filled("sex"):
            if sex := typed.read_sex(cell):
                yield typed.sex_line(sex)

    def _findings(self) -> Iterator[Line]:
        for column, cell in self._filled("present", "past", "absent"):
            names = [name for name in re.split(r"[;|\n]|, (?!type\b)", cell, maxsplit=MOST_CORRECTIONS) if name.strip()]
            for number, name in enumerate(names, 1):
                try:
                    yield typed.read_finding(name, cast(typed.State, column.role))
                except CtdbError as error:
                    raise CtdbError(f'column "{column.header}", item {number}: {error}') from None

    def _values(self, warnings: list[str]) -> Iterator[Line]:
        units = {column.variables: one_line(cell) for column, cell in self._filled("unit")}
        for column, cell in self._filled("lab"):
            unit = units.get(column.variables, column.aside)
            try:
                yield from typed.read_values(list(column.variables), cell, unit, self.decimal_comma)
            except CtdbError as error:
                warnings.append(f'column "{column.header}" is left out: {error}')


def _is_blank(column: Column, cell: str) -> bool:
    # "Allergies: none" says something.
    return not cell.strip() or (typed.is_blank(cell) and (column.role != "text" or cell.lower() != "none"))


def _are_close(one: Interval, other: Interval) -> bool:
    """Within two years, as a note is older than its list."""
    return overlap([[Interval((one.low or 0) - 2, one.high and one.high + 2)], [other]])


def identifier(cells: Sequence[tuple[Column, str]]) -> str | None:
    """None when there is no such column. Raises CtdbError."""
    found = next((one_line(cell[: 2 * LONGEST_ID]) for column, cell in cells if column.role == "id"), None)
    if found == "":
        raise CtdbError("the identifier is missing")
    if found and (len(found) > LONGEST_ID or len(found.split()) > 6):
        raise CtdbError("the identifier reads like part of a note; put a note that has line breaks in quotation marks")
    return found
