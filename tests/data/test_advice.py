"""A doubtful file gets a message, and the option in that message settles it."""

import re
import shlex
import warnings

import pytest
from tests.data.files import saved
from tests.data.test_dataset import load

from whyrec import InputError, InputWarning

PAIRS = [(user, (user + step) % 6) for user in range(6) for step in range(4)]  # 24 rows, 6 users, 6 items


def lines(form, header=""):
    return header + "".join(form(row, user, item) + "\n" for row, (user, item) in enumerate(PAIRS))


def complaint(*arguments):
    with warnings.catch_warnings(), pytest.raises((InputError, InputWarning)) as caught:
        warnings.simplefilter("error", InputWarning)
        load(*arguments)
    return str(caught.value)


def size(ratings):
    return len(ratings), ratings["user"].nunique(), ratings["item"].nunique()


BASKETS = "tea,jam,,\njam,oats,tea,\ntea,rice,oats,jam\nrice,tea,,\njam,tea,,\noats,rice,,\n"


@pytest.mark.parametrize(
    ("text", "cause", "advice", "right"),
    [
        (
            lines(lambda n, u, i: f"{n},{u},{100 + i},5"),
            "counts the rows",
            "--user-column 2 --item-column 3",
            (24, 6, 6),
        ),
        (
            lines(lambda n, u, i: f"{u if u < 3 else 'NULL'},{n},4", "user,item,rating\n"),
            "'NULL', in 12 of 24",
            "--missing-user NULL",
            (12, 3, 12),
        ),
        (
            lines(lambda n, u, i: f"{u},{i},{n % 5 + 6 if n % 2 else 0}"),
            "12 of the 24 ratings are 0",
            "--no-rating 0",
            (12, 6, 6),
        ),
        (
            lines(lambda n, u, i: f"{u},{i},{n % 10 + 1}", "user,item,Feedback\n"),
            "looks like a rating",
            "--rating-column Feedback",
            (24, 6, 6),
        ),
        (
            lines(lambda n, u, i: f"{u},{i}" + ",x" * (n == 3), "user,item\n"),
            "line 5: 3 cells",
            "--skip-bad-lines",
            (23, 6, 6),
        ),
        (BASKETS, "line", "--layout baskets", (15, 6, 4)),
        (",a,b,c,d\nann,1,2,3,4\nbo,4,3,2,1\n", "user column", "--layout matrix", (8, 2, 4)),
    ],
)
def test_the_advice_works(tmp_path, text, cause, advice, right):
    said = complaint(path := saved(tmp_path, text))
    assert cause in said and advice in said
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert size(load(path, *shlex.split(advice)).ratings) == right
    assert all(re.search("[sS]kipped", str(each.message)) for each in caught)


@pytest.mark.parametrize(
    ("text", "options", "phrases"),
    [
        (lines(lambda n, u, i: f"{u},2024-01-1{i},{i}"), [], ["holds dates", "--item-column"]),
        (
            lines(lambda n, u, i: f"{n // 2},{'9.78E+12' if n % 2 else i},4"),
            [],
            ["spreadsheet", "9.78E+12", "as text"],
        ),
        (
            lines(lambda n, u, i: f"{n},{i},{u}", "user,item,who\n").replace(",who", ",price"),
            [],
            ["no user has two", "--user-column"],
        ),
        (BASKETS, ["--item-lists"], ["are also items", "--layout baskets"]),
    ],
)
def test_a_doubtful_guess_is_named(tmp_path, text, options, phrases):
    said = complaint(saved(tmp_path, text), *options)
    assert all(phrase in said for phrase in phrases), said


def test_a_catalog_shows_that_users_and_items_are_swapped(tmp_path):
    given = [saved(tmp_path, lines(lambda n, u, i: f"i{i},u{u}")), "--facts"]
    given.append(saved(tmp_path, "id,brand\n" + "".join(f"i{i},X\n" for i in range(6)), "c.csv"))
    assert (advice := "--user-column 2 --item-column 1") in complaint(*given)
    assert load(*given, *advice.split()).ratings["item"][0] == "i0"


def test_kinds_of_event_are_weighed_on_the_command_line(tmp_path):
    path = saved(tmp_path, lines(lambda n, u, i: f"{u},{i},{'view' if n % 4 else 'buy'}", "user,item,type\n"))
    assert len(load(path, "--weight", "view=0").ratings) == 6
    assert list(load(path, "--no-events").ratings) == ["user", "item"]
    assert "view=0.1" in complaint(path, "--weight", "view")
