"""What the commands for neural parts share: options, and progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click

from ctdb.neural import models

from .options import warn

_LOG_SECONDS = 15

extractor_option = click.option(
    "--extractor",
    type=click.Choice(list(models.EXTRACTORS)),
    help="Read with the rules alone, or also with the trained ner or negation model, or both (neural). "
    "The database keeps the choice. [default: the last choice, or rules]",
)
hold_out_option = click.option(
    "--hold-out",
    type=click.IntRange(0),
    metavar="N",
    default=10,
    show_default=True,
    help="Keep one document in N out of training, and score on those. 0 trains on all.",
)


def training_options(base: str, epochs: int, rate: float) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds the options of a training run, and passes them on as `schedule`."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--base", metavar="MODEL", default=base, show_default=True, help="Hub name or folder to start from."
        )
        @click.option("--epochs", type=click.IntRange(1, 1000), default=epochs, show_default=True)
        @click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True), default=rate, show_default=True)
        @click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
        @wraps(function)
        def run(base: str, epochs: int, learning_rate: float, seed: int, **others: Any) -> None:
            models.require_extra()
            with shown_progress() as progress:
                function(schedule=models.Schedule(base, epochs, learning_rate, seed, progress), **others)

        return run

    return decorate


@contextmanager
def shown_progress() -> Iterator[models.Progress]:
    """A live line in a terminal, and a line now and then in a log. Ends with the processor time."""
    current, started, logged = "", 0.0, 0.0
    live = sys.stderr.isatty()

    def show(stage: str, done: int, total: int) -> None:
        nonlocal current, started, logged
        now = time.monotonic()
        if stage != current:
            current, started, logged = stage, now, 0.0
        left = (now - started) * (total - done) / max(1, done)
        line = f"{stage}: {done:,} of {total:,}" + (f", about {left / 60:.0f} min left" if left > 60 else "")
        if live:
            click.echo(f"\r{line:78}", nl=done == total, err=True)
        elif done == total or now - logged > _LOG_SECONDS:
            warn(line)
            logged = now

    before = time.process_time()
    yield show
    warn(f"Took {time.process_time() - before:,.0f} s of processor time.")
