"""Keeps the words of a note out of error messages."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DBAPIError, OperationalError, ProgrammingError

from ctdb.errors import CtdbError
from ctdb.store.connection import explained


@contextmanager
def discreet() -> Iterator[None]:
    """An error that may quote a value is reported by its kind and place alone."""
    with explained():
        try:
            yield
        except CtdbError:
            raise
        except DBAPIError as error:
            state = getattr(error.orig, "sqlstate", None) or ""
            # These speak of connections, resources, rights and names. Class P0 is a function's own message.
            if isinstance(error, (OperationalError, ProgrammingError)) and not state.startswith("P0"):
                raise
            raise CtdbError(f"PostgreSQL: {type(error.orig).__name__} (SQLSTATE {state or 'none'}).") from None
        except OSError:
            raise
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            raise CtdbError(f"A fault in ctdb: {type(error).__name__} in {place}.") from None
