"""Fictional trials and notes for `ctdb demo`."""

from pathlib import Path

DATABASE = "ctdb_demo"
TRIALS = Path(__file__).with_name("trials.jsonl")
NOTES = ("lung-cancer", "diabetes", "heart-failure", "child-asthma")


def note_path(name: str) -> Path:
    return TRIALS.with_name(f"{name}.txt")
