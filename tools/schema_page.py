"""Writes docs/schema.md from the comments of a new database: python tools/schema_page.py"""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import psycopg
from psycopg.rows import namedtuple_row

from ctdb.store import schema
from ctdb.store.connection import Database
from ctdb.store.server import EmbeddedServer

PAGE = Path(__file__).parents[1] / "docs" / "schema.md"

_INTRODUCTION = """\
# The schema

Everything in the schema `ctdb`. [SQL](sql.md) shows how to use it. The schema `ctdb_internal` serves the search and the
migrations, and can change without notice.

This page is made from the database's own comments by `python tools/schema_page.py`. To change it, change them.
"""

_RELATIONS = """
    SELECT oid, relname AS name, relkind IN ('v', 'm') AS is_view, obj_description(oid, 'pg_class') AS comment
    FROM pg_class WHERE relnamespace = 'ctdb'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')
    ORDER BY relname
"""
_COLUMNS = """
    SELECT attname AS name, format_type(atttypid, atttypmod) AS type, attnotnull AS is_required,
        col_description(attrelid, attnum) AS comment,
        attnum IN (SELECT unnest(conkey) FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p') AS is_key,
        (
            SELECT min(relname) FROM pg_constraint JOIN pg_class ON pg_class.oid = confrelid
            WHERE conrelid = attrelid AND attnum = ANY (conkey)
        ) AS target
    FROM pg_attribute WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped
    ORDER BY attnum
"""
_FUNCTIONS = """
    SELECT proname AS name, pg_get_function_arguments(oid) AS arguments, pg_get_function_result(oid) AS result,
        obj_description(oid, 'pg_proc') AS comment
    FROM pg_proc WHERE pronamespace = 'ctdb'::regnamespace
    ORDER BY proname, pronargs
"""


def page(connection: psycopg.Connection[Any]) -> str:
    cursor = connection.cursor(row_factory=namedtuple_row)
    relations: list[Any] = cursor.execute(_RELATIONS).fetchall()
    columns = {each.name: cursor.execute(_COLUMNS, [each.oid]).fetchall() for each in relations}
    tables = [each for each in relations if not each.is_view]
    views = [each for each in relations if each.is_view]
    blocks = [
        _INTRODUCTION,
        "\n".join(_diagram({each.name: columns[each.name] for each in tables})),
        _table(["Relation", "A row is"], ([_link(each.name), each.comment] for each in (*tables, *views))),
        "## Tables",
        *(_relation(each, columns[each.name]) for each in tables),
        "## Views",
        *(_relation(each, columns[each.name]) for each in views),
        "## Functions",
        *map(_function, cursor.execute(_FUNCTIONS)),
    ]
    return "\n\n".join(block.strip() for block in blocks) + "\n"


def _diagram(tables: dict[str, list[Any]]) -> Iterator[str]:
    yield "```mermaid\nerDiagram"
    for name, columns in tables.items():
        is_only_key = sum(column.is_key for column in columns) == 1
        for column in columns:
            if column.target:
                parents = "||" if column.is_required else "|o"
                children = "o|" if column.is_key and is_only_key else "o{"
                yield f"    {column.target} {parents}--{children} {name} : {column.name}"
    yield "```"


def _relation(relation: Any, columns: Sequence[Any]) -> str:
    if relation.is_view:
        table = _table(["Column", "Type", "Meaning"], ([f"`{each.name}`", each.type, each.comment] for each in columns))
    else:
        rows = ([f"`{each.name}`", each.type, _rules(each), each.comment] for each in columns)
        table = _table(["Column", "Type", "Rules", "Meaning"], rows)
    return f"### {relation.name}\n\n{relation.comment}\n\n{table}"


def _rules(column: Any) -> str:
    own = "key" if column.is_key else "not null" if column.is_required else None
    return ", ".join(filter(None, [own, column.target and f"→ {_link(column.target)}"]))


def _function(function: Any) -> str:
    # A default's cast only repeats the argument's type.
    arguments = re.sub(r"::[\w\[\] ]+", "", function.arguments)
    signature = f"ctdb.{function.name}({arguments})\nRETURNS {function.result}"
    return f"### {function.name}()\n\n{function.comment}\n\n```sql\n{signature}\n```"


def _link(name: str) -> str:
    return f"[{name}](#{name})"


def _table(header: Sequence[str], rows: Iterable[Sequence[str | None]]) -> str:
    lines = ("| " + " | ".join((cell or "").replace("|", r"\|") for cell in row) + " |" for row in (header, *rows))
    return "\n".join([next(lines), "|" + "---|" * len(header), *lines])


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        server = EmbeddedServer(Path(home))
        server.start()
        try:
            database = Database(server.url("postgres"))
            schema.upgrade(database)
            with database.connect() as connection:
                PAGE.write_text(page(connection), encoding="utf-8")
        finally:
            server.stop()
    print(f"Wrote {PAGE}")


if __name__ == "__main__":
    main()
