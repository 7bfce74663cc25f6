"""Where the process starts. It imports next to nothing before it is ready for Ctrl-C."""

import sys


def start() -> None:
    try:
        from .main import main

        main()
    except KeyboardInterrupt:
        sys.exit("\nAborted!")  # as click does, once it is imported


if __name__ == "__main__":
    start()
