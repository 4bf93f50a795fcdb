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


@pytest.mark.parametrize("role", ["user", "item"])
@pytest.mark.parametrize(("before", "after"), [(6, 0), (0, 6)])
def test_ids_that_lose_or_gain_zeros_stop_a_refit(role, before, after):
    def padded(width):
        return LOG[["user", "item"]].drop_duplicates().assign(**{role: LOG[role].str[1:].str.zfill(width)})

    model = whyrec.EASE().fit(padded(before))
    with pytest.raises(whyrec.InputError, match=f"{role}s differ from the model's by leading zeros"):
        model.refit(padded(after))


def test_a_few_respelled_ids_are_only_warned_of():
    events = pd.DataFrame({"user": [str(at // 3) for at in range(60)], "item": list("abc") * 20})
    strays = pd.DataFrame({"user": ["01", "02", "03"], "item": "a"})
    with pytest.warns(whyrec.InputWarning, match="3 users differ from the model's by leading zeros"):
        whyrec.EASE().fit(events).refit(pd.concat([events, strays]))


def test_an_export_that_was_cut_short_is_warned_of():
    events = LOG[["user", "item"]].drop_duplicates()
    with pytest.warns(whyrec.InputWarning, match=f"has 9 pairs .* the model had {len(events)}"):
        whyrec.EASE().fit(events).refit(events.head(9))


@pytest.mark.filterwarnings("error")
def test_a_new_status_is_named_once_and_its_advice_works(tmp_path):
    first = export(tmp_path, {"status": some("zz", "gebucht")})
    plan = read_dataset(first, status_column="status", skip={"status": ["zz"]}).plan
    assert len(read_dataset(first, like=plan).ratings) == 96
    tonight = export(tmp_path, {"status": some("geplatzt", "gebucht")})
    with pytest.warns(whyrec.InputWarning, match=r"new, 'geplatzt'.*skip=\{'status': \['zz', 'geplatzt'\]"):
        later = read_dataset(tonight, like=plan)
    assert len(read_dataset(tonight, like=later.plan).ratings) == 120
    assert len(read_dataset(tonight, like=plan, skip={"status": ["zz", "geplatzt"]}).ratings) == 96
