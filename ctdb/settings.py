"""Settings that come from the environment."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder of the embedded server and of trained models. It may not exist yet."""
    chosen = os.environ.get("CTDB_HOME")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("ctdb", appauthor=False)
