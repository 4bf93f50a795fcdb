"""A refit or an update whose tables are no longer as they were at the fit."""

import pandas as pd
import pytest
from tests.data.logs import LOG, export, some

import whyrec
from whyrec.data import read_dataset

ITEMS, USERS = LOG["item"].unique(), LOG["user"].unique()
CATALOG = pd.DataFrame(
    {"item": ITEMS, "brand": ["Acme", "Birch", "Cole"] * 5, "style": ["old"] * 7 + ["new"] * 8}
)
PEOPLE = pd.DataFrame({"user": USERS, "club": ["north", "south"] * 6})


@pytest.mark.filterwarnings("error")
def test_a_refit_names_the_columns_that_are_gone():
    events = LOG[["user", "item"]].drop_duplicates()
    model = whyrec.EASE().fit(events, CATALOG, users=PEOPLE)
    model.refit(events, CATALOG.rename(columns={"brand": "Brand"}), users=PEOPLE)
    with pytest.warns(whyrec.InputWarning, match="table of users has changed .* it lacks 'club'"):
        model.refit(events, CATALOG, users=PEOPLE.rename(columns={"club": "team"}))
    with pytest.warns(whyrec.InputWarning, match="catalog has changed .* it lacks 'brand'"):
        model.refit(events, CATALOG.rename(columns={"brand": "marque"}))


@pytest.mark.filterwarnings("ignore:.*cancelled or failed")
def test_cancelled_orders_under_a_new_name_stop_the_reading(tmp_path):
    plan = read_dataset(export(tmp_path, {"status": some("cancelled", "paid")})).plan
    tonight = export(tmp_path, {"fulfil": some("cancelled", "paid")})
    with pytest.raises(whyrec.InputError, match=r"it lacks 'status', and adds 'fulfil'.*skip="):
        read_dataset(tonight, like=plan)
    assert len(read_dataset(tonight, like=plan, skip={"fulfil": ["cancelled"]}).ratings) == 96
