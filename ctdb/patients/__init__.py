"""Patients from files: plain notes, TREC topics and BEIR queries."""

from ctdb.patients.files import read_patients
from ctdb.patients.records import Unreadable

__all__ = ["Unreadable", "read_patients"]
