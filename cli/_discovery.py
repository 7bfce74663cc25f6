"""A command is a module with a `command` in it."""

import pkgutil
from importlib import import_module

import click


def add_commands(group: click.Group, package: str) -> None:
    for found in pkgutil.iter_modules(import_module(package).__path__):
        if not found.name.startswith("_") and found.name not in ("main", "options"):
            group.add_command(import_module(f"{package}.{found.name}").command)
