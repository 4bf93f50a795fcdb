"""The model that lists come from, and where they go: the terminal, a file, a page, a table or a cluster."""

import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whyrec.cli import naming
from whyrec.cli.inputs import Inputs
from whyrec.cli.output import say, show_table, show_text
from whyrec.errors import InputError, require
from whyrec.files import check_not_input, check_writable, replacing

if TYPE_CHECKING:
    import pandas as pd

    from whyrec.models import Model

_BETWEEN_THEMES = re.compile(r"(?<=\d%\)) ")
_ONE_FILE = (".csv", ".tsv", ".jsonl", ".html")


def current_model(path: Path, database: str | None, threads: int | None = None, users: Any = None) -> "Model":
    """Return the model with what its event store knows, if it has one. `users` gives the ids whose events matter."""
    from whyrec import load
    from whyrec.models.model import fitted_of, model_of

    model = load(path, threads=threads)
    if (store := Inputs(database=database).beside(path).store()) is None:
        return model
    from whyrec.models.fitting.sources import caught_up

    fitted = fitted_of(model)
    with closing(store):
        return model_of(caught_up(fitted, store, users and naming.users(fitted.known, users)))


@dataclass(frozen=True)
class Target:
    output: Path | None
    table: str | None
    database: str | None
    scheduler: str | None
    as_json: bool

    @property
    def is_page(self) -> bool:
        return self.output is not None and self.output.suffix.lower() == ".html"

    def check(self, *inputs: Path | None) -> None:
        """Refuse an output that can't be written, before any work is done."""
        from whyrec.data import check_table_path

        if self.output and self.as_json:
            raise InputError(
                "--json prints, and -o writes a file. For JSON in a file, give only -o, as lists.jsonl."
            )
        if self.table is not None and (self.output or self.as_json or self.scheduler or not self.database):
            raise InputError("--table goes with --database URL, and without -o, --json and --scheduler.")
        if self.output:
            check_not_input(self.output, inputs)
        if self.output and not self.scheduler:
            (check_writable if self.is_page else check_table_path)(self.output)

    def write(
        self, model: "Model", users: list[str] | None, shelves: int | None, options: dict[str, Any]
    ) -> None:
        from whyrec import Query
        from whyrec.models.model import fitted_of

        person = users[0] if users and len(users) == 1 else users
        if self.is_page:
            self._write_page(model, person, options)
        elif shelves is not None:
            self._write_tables([model.shelves(person, shelves=shelves, **options)])
        else:
            self._write_tables(each.frame() for each in fitted_of(model).batches(Query(users, **options)))
        if self.output:
            say(f"Wrote {self.output}.")

    def _write_page(self, model: "Model", person: Any, options: dict[str, Any]) -> None:
        from whyrec.report.user_page import user_page

        assert self.output is not None
        html = user_page(
            model, person, **{name: value for name, value in options.items() if name != "explain"}
        )
        with replacing(self.output) as file:
            file.write(html.encode())

    def _write_tables(self, tables: "Iterable[pd.DataFrame]") -> None:
        from whyrec.data import write_table

        if self.output:
            write_table(tables, self.output)
        elif self.table is None:
            show_all(tables, self.as_json)
        else:
            require("sqlalchemy", "serve")
            from whyrec.data.database.sql import write_lists

            write_lists(tables, str(self.database), self.table)
            say(f"Wrote the table {self.table}.")

    def write_on_cluster(self, model: "Model", histories: Path | None, options: dict[str, Any]) -> None:
        from whyrec import cluster

        if histories is None or self.output is None or self.output.suffix.lower() in _ONE_FILE:
            raise InputError("--scheduler takes a folder of Parquet files as --history, and a folder as -o.")
        cluster.recommend(model, histories, self.output, scheduler=self.scheduler, **options)
        say(f"Wrote {self.output}.")


def show_lists(lists: "pd.DataFrame") -> None:
    """Show a table, with reasons under each row instead of in a column."""
    if lists.empty:
        say(
            "There is nothing to recommend: every item was rated or filtered out, or the person is forgotten."
        )
        return
    dull = []
    if "user" in lists:
        if not lists["personal"].all():
            strangers = ", ".join(map(repr, lists["user"][~lists["personal"]].dropna().unique()[:3].tolist()))
            say(
                f"The model has no history to go by for {strangers or 'this person'}, so they get popular items."
            )
        dull = ["personal"] * bool(lists["personal"].all()) + ["user"] * bool(lists["user"].isna().all())
    if "reason" not in lists:
        show_table(lists.drop(columns=dull))
        return
    for row in lists.to_dict("records"):
        if row["rank"] == lists["rank"].iat[0] and ("shelf" in row or ("user" in row and "user" not in dull)):
            show_text(f"{row['shelf']}:" if "shelf" in row else f"For user {row['user']}:")
        name = f"{row['title']} [{row['item']}]" if "title" in row else row["item"]
        show_text(
            f"{row['rank']:2}. {name}, score {row['score']:.4g}{', promoted' * row.get('promoted', False)}"
        )
        show_text("\n".join(f"    {line}" for line in _BETWEEN_THEMES.split(row["reason"])))


def show_all(tables: "Iterable[pd.DataFrame]", as_json: bool) -> None:
    import pandas as pd

    lists = pd.concat(tables, ignore_index=True)
    show_table(lists, as_json=True) if as_json else show_lists(lists)
