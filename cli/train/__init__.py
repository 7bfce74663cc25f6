"""ctdb train"""

import click

from .._discovery import add_commands


@click.group("train")
def command() -> None:
    """Train a model on your own data."""


add_commands(command, __name__)
