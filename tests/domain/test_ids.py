import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from whyrec.data import id_key, id_keys


def test_numbers_and_their_text_are_one_id():
    assert {id_key(value) for value in (42, np.int64(42), 42.0, np.float32(42), "42", np.str_("42"))} == {
        "42"
    }
    assert [id_key(value) for value in ("007", "42.0", 1.5, 2**63 + 1)] == [
        "007",
        "42.0",
        "1.5",
        str(2**63 + 1),
    ]


@pytest.mark.parametrize("repeats", [0, 1, 100])
@pytest.mark.parametrize(
    "kind", [list, iter, np.array, pd.Series, pd.Index, pd.Categorical, pa.array, pl.Series]
)
@pytest.mark.parametrize("values", [[3, 2**62 + 1], [3.0, 0.5], ["007", "7"]])
def test_many_keys_are_those_of_each(values, kind, repeats):
    keys = id_keys(kind(values * repeats))
    assert keys.dtype == object
    assert keys.tolist() == [id_key(value) for value in values] * repeats


def test_a_mixed_list_keeps_each_id_exact():
    assert id_keys([2**62 + 1, 0.5, "007", 7] * 50)[:4].tolist() == [str(2**62 + 1), "0.5", "007", "7"]
