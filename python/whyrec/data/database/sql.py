"""Tables from any SQL query, and lists into a table of any database that SQLAlchemy reaches."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import sqlalchemy as sa

from whyrec.data.tables.table import Table, as_table, distinct_names, listed
from whyrec.domain.ids import id_key
from whyrec.errors import InputError, require

_CHUNK = 100_000
# The other columns of lists are text.
_TYPES = {
    "rank": sa.Integer,
    "score": sa.Double,
    "personal": sa.Boolean,
    "promoted": sa.Boolean,
}
_LOGIN = re.compile(r"(?P<user>[\w+]+://[^:/]*:)(?P<password>[^@]*(?:@(?:(?!\?\w+=)[^@])*)*)(?=@)")
_MISTYPED = re.compile(r"^postgres(ql)?(\+\w+)?:|(^|[\s;])(host|dbname|password)\s*=", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_NO_URL = "The database is no URL. Give an SQLite file, or postgresql://user:password@host/name."


def _url(database: str) -> sa.URL:
    """No message quotes `database`, which may hold a password."""
    if "://" not in database:
        if _MISTYPED.search(database):
            raise InputError(_NO_URL)
        return sa.URL.create("sqlite", database=database)
    # A password runs to the last @ before the options. SQLAlchemy would take its end for the host, and print it.
    if login := _LOGIN.match(database):
        database = login["user"] + login["password"].replace("@", "%40") + database[login.end() :]
    try:
        return sa.make_url(database)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(_NO_URL) from None


def _with_password(url: sa.URL, change: Callable[[str], str]) -> sa.URL:
    """Change the password, whether it stands before the host or among the options."""
    if isinstance(option := url.query.get("password"), str):
        url = url.update_query_dict({"password": change(option)})
    return url.set(password=change(str(url.password))) if url.password else url


def _from_environment(password: str) -> str:
    """A password such as ${DB_PASSWORD} names a variable, so that a project file need not hold it."""
    if (variable := _VARIABLE.fullmatch(password)) is None:
        return password
    if variable[1] not in os.environ:
        raise InputError(
            f"The database's password is to come from {variable[1]}. Set that environment variable."
        )
    return os.environ[variable[1]]


def without_password(database: str, variable: str) -> str:
    """Return the same URL, but with this variable in the place of any password."""
    url, stand_in = _url(database), f"${{{variable}}}"
    hidden = _with_password(url, lambda password: password if _VARIABLE.fullmatch(password) else stand_in)
    if hidden == url:
        return database
    return hidden.render_as_string(hide_password=False).replace(quote(stand_in), stand_in)


def address(database: str, existing: bool = False) -> sa.URL:
    """Read a URL, or the path of an SQLite file."""
    url = _with_password(_url(database), _from_environment)
    # The URL may be an app's own, and name its driver. Only pg8000 takes options that psycopg doesn't.
    if url.get_backend_name() in ("postgres", "postgresql") and not url.drivername.endswith("+pg8000"):
        require("psycopg", "serve")
        return url.set(drivername="postgresql+psycopg")
    if existing and url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        raise InputError(f"There is no database file {url.database}. Check the path.")
    return url


def driver_options(url: sa.URL) -> dict[str, Any]:
    if url.drivername != "postgresql+psycopg":
        return {}
    # Behind PgBouncer, a prepared statement may be in another session. An SQL_ASCII database would give bytes.
    return {"prepare_threshold": None, "client_encoding": "utf8"}


def name_of(url: sa.URL) -> str:
    """Name a database without its password."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string(hide_password=True)


def cause(error: Exception) -> str:
    """Return the database's own words, without the statement, whose values may be personal."""
    return (str(getattr(error, "orig", None) or error).strip() or type(error).__name__).splitlines()[0]


@contextmanager
def _connected(url: sa.URL) -> Iterator[sa.Connection]:
    try:
        with sa.create_engine(
            url, poolclass=sa.NullPool, connect_args=driver_options(url)
        ).connect() as connection:
            yield connection
    except ImportError as error:
        raise InputError(f"{name_of(url)} needs the driver {error.name}. Install it.") from error
    except sa.exc.SQLAlchemyError as error:
        raise InputError(f"{name_of(url)}: {cause(error)}") from error


def _plain(cell: Any) -> Any:
    """A NUMERIC 101.00 is the id 101."""
    if not isinstance(cell, Decimal):
        return cell
    return int(cell) if cell.is_finite() and cell == cell.to_integral_value() else float(cell)


def _typed(cells: pd.Series) -> pd.Series:
    """Whole numbers stay objects where they would become floats, as long ids don't survive that."""
    typed = cells.infer_objects()
    return cells if typed.dtype.kind == "f" and any(type(cell) is int for cell in cells) else typed


def read_query(database: str, query: str, name: str = "The query") -> Table:
    """Return a query's rows, to be read as a file's are. Nothing is committed."""
    url = address(database, existing=True)
    with _connected(url) as connection:
        if url.get_backend_name() == "sqlite":  # Its driver commits a DROP by itself.
            connection.exec_driver_sql("PRAGMA query_only = ON")
        result = connection.execution_options(no_parameters=True, stream_results=True).exec_driver_sql(query)
        names = distinct_names(list(result.keys()))
        pieces = [
            pd.DataFrame([tuple(map(_plain, row)) for row in rows], columns=names, dtype=object)
            for rows in result.partitions(_CHUNK)
        ]
    if not pieces:
        raise InputError(f"{name} gave no rows. Check its conditions.")
    frame = pd.DataFrame(
        {name: _typed(cells) for name, cells in pd.concat(pieces, ignore_index=True).items()}
    )
    return replace(as_table(frame.set_axis(frame.index + 1), name), from_file=True)


def _text(cell: Any) -> str | None:
    if isinstance(cell, list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return None if pd.isna(cell) else id_key(cell)


def write_lists(chunks: Iterable[pd.DataFrame], database: str, name: str) -> None:
    """Replace a table's rows in one transaction, so that its readers see the old lists or the new."""
    chunks = iter(chunks)
    with _connected(address(database)) as connection:
        if (first := next(chunks, None)) is None:
            return
        table = _table_of_lists(connection, name, list(first.columns))
        if connection.dialect.name == "sqlite":
            # It has one write lock for all tables, which events need too. A temporary table takes no part in that.
            columns = (sa.Column[Any](each.name, each.type) for each in table.columns)
            staged = sa.Table("whyrec_new_lists", sa.MetaData(), *columns, prefixes=["TEMPORARY"])
            staged.create(connection)
            _fill(connection, staged, chain([first], chunks))
            connection.commit()
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            _empty(connection, table)
            connection.execute(table.insert().from_select(table.columns.keys(), staged.select()))
        else:
            _empty(connection, table)
            _fill(connection, table, chain([first], chunks))
        connection.commit()


def _table_of_lists(connection: sa.Connection, name: str, columns: list[str]) -> sa.Table:
    """Describe the table of lists. Raise InputError if a table of that name holds something else."""
    schema, _, name = name.rpartition(".")
    inspector = sa.inspect(connection)
    if inspector.has_table(name, schema or None):
        found = [each["name"] for each in inspector.get_columns(name, schema or None)]
        if set(found) != set(columns):
            raise InputError(
                f"The table {name} has the columns {listed(found)}, and these lists have {listed(columns)}. "
                "Name another table, or drop this one."
            )
    own = (sa.Column[Any](each, _TYPES.get(each, sa.Text), index=each == "user") for each in columns)
    return sa.Table(name, sa.MetaData(), *own, schema=schema or None)


def _empty(connection: sa.Connection, table: sa.Table) -> None:
    table.create(connection, checkfirst=True)
    connection.execute(table.delete())


def _fill(connection: sa.Connection, table: sa.Table, chunks: Iterable[pd.DataFrame]) -> None:
    for chunk in chunks:
        columns = (c.tolist() if key in _TYPES else map(_text, c.tolist()) for key, c in chunk.items())
        if rows := [dict(zip(chunk.columns, row, strict=True)) for row in zip(*columns, strict=True)]:
            connection.execute(table.insert(), rows)
