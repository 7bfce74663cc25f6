"""Fictional trials and notes for `ctdb demo`."""
