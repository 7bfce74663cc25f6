"""Times each query of sql/examples/ on a loaded database: python benchmarks/examples.py [--db URL]

Each run has a new connection, so that the time includes planning. Rows are fetched to the client.
"""

import argparse
import statistics
import time
from importlib.resources import files

from ctdb.store.connection import Database


def timed(database: Database, query: bytes) -> tuple[float, int]:
    with database.connect() as connection:
        start = time.perf_counter()
        rows = connection.execute(query).fetchall()
        return time.perf_counter() - start, len(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="PostgreSQL URL; by default, the one that ctdb uses")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    database = Database.open(arguments.db)
    print("| Example | Rows | Median, ms |\n|---|---|---|")
    for example in sorted(files("ctdb.sql.examples").iterdir(), key=lambda file: file.name):
        if example.name.endswith(".sql"):
            seconds, rows = zip(*(timed(database, example.read_bytes()) for _ in range(arguments.runs)), strict=True)
            print(f"| `{example.name}` | {rows[0]:,} | {1000 * statistics.median(seconds):,.0f} |", flush=True)


if __name__ == "__main__":
    main()
