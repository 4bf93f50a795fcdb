"""One small log, from which the tests make exports of many shapes."""

import json
import random

import pandas as pd


def _log():
    draw, rows = random.Random(0), []
    for order in range(40):
        user = f"c{draw.randrange(12)}"
        when = pd.Timestamp("2024-03-10") + pd.Timedelta(minutes=order * 997)
        for item in draw.sample(range(15), 3):
            rows.append((user, f"P{100 + item}", when, 5000 + order, draw.choice([1, 1, 2, 3])))
    return pd.DataFrame(rows, columns=["user", "item", "when", "order", "quantity"])


LOG = _log()  # 120 lines, in 40 orders
SOME = LOG["order"] % 5 == 0  # 24 of them
SECONDS = (LOG["when"] - pd.Timestamp(0)).dt.total_seconds()
PLAIN = {"customer_id": LOG["user"], "sku": LOG["item"], "created_at": LOG["when"], "order_id": LOG["order"]}


def some(these, others=""):
    """A column with one value in a fifth of the orders, and another in the rest."""
    return pd.Series(others, LOG.index, object).mask(SOME, these)


def export(folder, columns, without=(), name="export.csv"):
    """The plain columns, and these."""
    table = pd.DataFrame({**PLAIN, **columns}).drop(columns=list(without))
    table.to_csv(folder / name, index=False)
    return folder / name


def json_lines(folder, records):
    (folder / "export.jsonl").write_text("".join(json.dumps(each, default=str) + "\n" for each in records))
    return folder / "export.jsonl"


def pairs(table):
    return sorted(zip(table["user"].fillna(""), table["item"], strict=True))
