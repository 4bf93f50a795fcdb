"""whyrec demo"""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from whyrec.cli.lists import show_lists
from whyrec.cli.options import Port
from whyrec.cli.output import say, show_text
from whyrec.cli.serve import check_extra

_VIEWER = "42"


def demo(
    dataset: Annotated[
        str, typer.Option(help="The bundled sample, or real data such as ml-100k.", metavar="NAME")
    ] = "sample",
    model: Annotated[str, typer.Option(help="As for whyrec fit.", metavar="NAME")] = "auto",
    serve: Annotated[bool, typer.Option("--serve", help="Open the explorer in a browser instead.")] = False,
    port: Port = 8000,
) -> None:
    """Fit a model, and show one viewer's list with its reasons."""
    from whyrec import datasets, models

    if serve:
        check_extra()
    fitted = models.named(model)
    ratings, facts, titles = datasets.load(dataset)
    summary = fitted.fit(ratings, facts, titles=titles).summary().splitlines()
    # Auto's tables and their headings are left out.
    say("\n".join(line for line in summary if not line.startswith(" ") and not line.endswith(":")))
    if serve:
        from whyrec.serve.running import run

        with tempfile.TemporaryDirectory() as folder:
            fitted.save(path := Path(folder, f"{dataset}.whyrec"))
            run({"model": str(path), "request_log": False}, "127.0.0.1", port, browse=True)
        return

    viewer = _VIEWER if (ratings["user"] == _VIEWER).any() else ratings["user"].iloc[0]
    best = ratings[ratings["user"] == viewer].nlargest(5, "rating")["item"]
    show_text(
        f"\nViewer {viewer} gave top marks to: {'; '.join((titles or {}).get(item, item) for item in best)}.\n"
    )
    lists = fitted.recommend(viewer, n=5, explain="short")
    show_lists(lists)
    show_text(f"\nThe first one in full:\n{fitted.explain(viewer, lists['item'][0])}")
    show_text("\nOn your own data: whyrec fit ratings.csv --facts catalog.csv -o my.whyrec")
