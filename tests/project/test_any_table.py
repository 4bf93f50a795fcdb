"""Whatever the columns hold, reading gives rows or an InputError, and the draft is a project file."""

import random

import pandas as pd
import pytest

from whyrec import InputError
from whyrec.data import read_dataset
from whyrec.errors import unvoiced
from whyrec.project import parse_project
from whyrec.project.drafting import find_out
from whyrec.project.writing import written

NAMES = """
user_id customer email device_id sku item_name product_id items order_id session date time created_at year qty
event type status state is_refund cancelled_at rating score hours total unit_price country paid zz
""".split()  # noqa: SIM905
CELLS = [
    ["", ""],
    ["a", "b", "c", "d", "e"],
    ["0", "1"],
    ["1", "2", "3", "5", "-1", ""],
    ["4.5", "1,234", "$3", "NULL"],
    ["2024-01-05", "2024-02-01 10:00", ""],
    ["01/02/2024", "03/02/2024"],
    ["10:30", "9:15 PM"],
    ["1700000000", "1700000500"],
    ["view", "purchase", "refund", "zap"],
    ["paid", "cancelled", "pending", ""],
    ["p1|p2", "p2", "2 x p3|p1"],
    ['[{"sku": "a", "qty": 2}]', '{"id": 7}', "[]"],
    ["guest", "u1", "u2", 'say "hi"\n#'],
    [["p1", "p2"], [], None, {"sku": "a"}, [{"sku": "b"}]],
]


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(n, marks=pytest.mark.slow) for n in range(12, 300))]
)
def test_any_table(tmp_path, seed):
    draw = random.Random(seed)
    rows = draw.choice([1, 3, 12, 60])
    columns = {"customer_id": CELLS[1], "product": CELLS[1]} if draw.random() < 0.7 else {}
    columns |= {name: draw.choice(CELLS) for name in draw.sample(NAMES, draw.randint(2, 6))}
    table = pd.DataFrame({name: draw.choices(cells, k=rows) for name, cells in columns.items()})
    path = tmp_path / draw.choice(["t.csv", "t.jsonl"])
    if path.suffix == ".csv":
        table.to_csv(path, index=False, header=draw.random() < 0.9)
    else:
        table.to_json(path, orient="records", lines=True)
    with unvoiced():
        for source in (path, table):
            try:
                assert {"user", "item"} <= set(read_dataset(source).ratings)
            except InputError as error:
                assert str(error).endswith((".", "?"))
        try:
            found = find_out(path, [], {})
        except InputError:
            return
        project = parse_project(written(found, tmp_path / "whyrec.toml", {}))
        # A table that describes each item once is a new shop's catalog.
        sources = [project.events.source] if found.source else project.catalog.source
        assert [each.name for each in sources] == [path.name]
