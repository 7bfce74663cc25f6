"""Garbage collection in the processes that ctdb owns. A program that imports ctdb keeps its own settings."""

import atexit
import gc


def collect_rarely() -> None:
    """Imports and rows make many objects and few cycles. Collecting them, and at exit, is a quarter of a match."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
