"""Runs, ranking and verdicts."""
