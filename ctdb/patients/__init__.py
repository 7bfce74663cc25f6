"""Patients from files: notes, lists, FHIR bundles, saved facts and TREC topics. docs/patients.md has the formats."""

from ctdb.patients.corrections import Corrections
from ctdb.patients.files import read_patients, read_records
from ctdb.patients.records import Record, Unreadable, to_patient

__all__ = ["Corrections", "Record", "Unreadable", "read_patients", "read_records", "to_patient"]
