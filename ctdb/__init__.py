"""Match patients to clinical trials, criterion by criterion, in PostgreSQL. Start with `ctdb.connect`."""

from importlib import import_module

# Importing typing would lengthen the time in which the command is not yet ready for Ctrl-C.
TYPE_CHECKING = False

__all__ = [
    "Check",
    "Client",
    "CtdbError",
    "Match",
    "MatchOptions",
    "Patient",
    "Summary",
    "connect",
    "read_note",
    "read_patients",
]

if TYPE_CHECKING:
    from ctdb.api import Client, MatchOptions, connect, read_note, read_patients
    from ctdb.errors import CtdbError
    from ctdb.matching.results import Check, Match
    from ctdb.patient import Patient
    from ctdb.store.loader import Summary
else:
    # Every command imports this package, and most need little of what the API does.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'ctdb' has no attribute {name!r}")
        return getattr(import_module("ctdb.api"), name)

    def __dir__() -> list[str]:
        return __all__
