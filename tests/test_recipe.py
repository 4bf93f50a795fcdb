"""The manual's recipe for vectors, in an environment of its own. It downloads the encoder."""

import shlex
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest
from tests import examples

import whyrec
from whyrec.data import as_events
from whyrec.evaluation import measure

PAGE = Path(__file__).parent.parent / "docs" / "vectors.md"


@pytest.mark.slow
def test_the_recipes_vectors_rank_new_products_better(data, tmp_path):
    rows = pd.read_csv(data / "online-retail/orders.csv.xz", dtype={"InvoiceNo": str, "CustomerID": str})
    rows = rows[rows["CustomerID"].notna() & (rows["Quantity"] >= 1)]
    catalog = rows.groupby("StockCode", as_index=False)["Description"].first()
    catalog.set_axis(["item", "title"], axis=1).to_csv(tmp_path / "products.csv", index=False)

    install, recipe = [each["text"] for each in examples.FENCE.finditer(PAGE.read_text(encoding="utf-8"))][:2]
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    python = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    subprocess.run([python, "-m", *shlex.split(install), "-q"], check=True)
    subprocess.run([python, "-c", recipe], check=True, cwd=tmp_path)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", whyrec.InputWarning)
        events, new, found = as_events(rows), catalog[::5], []
        held = events["item"].isin(new["StockCode"])
        wanted = events[held & events["user"].isin(events["user"][~held])]
        for vectors in (None, tmp_path / "vectors.parquet"):
            model = whyrec.EASE().fit(events[~held], catalog.drop(new.index), vectors=vectors).add_items(new)
            found.append(
                measure(model.recommend(wanted["user"].unique(), allow=new["StockCode"]), wanted)["ndcg"]
            )
    assert found[1] >= 1.03 * found[0], found
