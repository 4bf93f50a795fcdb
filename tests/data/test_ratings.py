import datetime
import gzip
import logging

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from tests.data.files import refused, rows, saved

from whyrec.data import as_ratings, read_ratings
from whyrec.errors import InputWarning

pytestmark = pytest.mark.filterwarnings("error")

BODY = "ann,007,4.5,1700000000\nann,12,3,1700000001\nbob,007,1,1700000002\n"
CLEAN = "user,item,rating,timestamp\n" + BODY
ROWS = [("ann", "007", 4.5, 1700000000), ("ann", "12", 3, 1700000001), ("bob", "007", 1, 1700000002)]
JANUARY_31 = 1706659200
DAY = 86400


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: read_ratings(saved(tmp_path, text), **options)


@pytest.mark.parametrize("header", ["user,item\n", ""])
def test_ids_are_kept_as_typed(read, header):
    ids = [
        "007",
        "7",
        "1e3",
        "1000",
        "NA",
        "null",
        "None",
        "nan",
        "1234567890123456789",
        "1234567890123456788",
    ]
    assert rows(read(header + "".join(f"{one},{one}\n" for one in ids))) == list(zip(ids, ids, strict=True))


@pytest.mark.parametrize("text", [CLEAN, BODY])
@pytest.mark.parametrize("space", ["", " "])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "::", " "])
def test_every_separator_gives_the_same_table(read, text, separator, space):
    assert rows(read(text.replace(",", separator + space))) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
        "My ratings\n\n" + CLEAN,
        "My ratings,,,\n,,,\n" + CLEAN,
        "2024 ratings, exported by me\nExported:,today\n" + CLEAN,
        "My ratings\n" + BODY,
        "# made by a script, today\n" + BODY,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", ",\n"),
        BODY.replace("\n", ",,\n"),
        CLEAN.replace("\n", ",\n", 1),
        "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.split()),
        CLEAN.replace("bob", "user,item,rating,timestamp\nbob"),
        ",user,item,rating,timestamp\n" + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.split())),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_table(read, text):
    assert rows(read(text)) == ROWS


def test_a_title_as_wide_as_the_table_is_no_row(read):
    assert rows(read("Purchases, last year\ncustomer,product\nann,tea\n")) == [("ann", "tea")]


def test_quotes_between_spaces(read):
    assert rows(read('"user" "item"\n ann  "Green tea" \nbob "a ""b"""\n')) == [
        ("ann", "Green tea"),
        ("bob", 'a "b"'),
    ]


def test_gzip(tmp_path):
    assert rows(read_ratings(saved(tmp_path, gzip.compress(CLEAN.encode()), "ratings.csv.gz"))) == ROWS


@pytest.mark.parametrize(
    "header",
    [
        "userId,movieId,rating,timestamp",
        "User ID,Item ID,Stars,Date",
        "user_id:token,item_id:token,rating:float,timestamp:float",
        "customer,product,score,time",
        "reviewerID,asin,overall,unixReviewTime",
        "User-ID,ISBN,Book-Rating,TIMESTAMP",
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_usual_headers_in_any_order(read, header, step):
    lines = [",".join(line.split(",")[::step]) for line in [header, *BODY.split()]]
    ratings = read("\n".join(lines))
    assert list(ratings.columns) == ["user", "item", "rating", "timestamp"]
    assert rows(ratings) == ROWS


def test_an_ambiguous_header_lists_the_columns_and_the_option(read):
    text = "user,track_id,artist_id\n1,2,3\n"
    with refused("item_column='track_id'", "item_column='artist_id'"):
        read(text)
    for column in ("artist_id", "Artist ID", 3, "3"):
        assert rows(read(text, item_column=column)) == [("1", "3")]


@pytest.mark.parametrize("text", ["who,what\n1,2\n", "V1,V2\n1,2\n", "who,what\nu1,b1\nu2,b2\nu3,b3\n"])
def test_an_unknown_header_is_not_taken_for_a_rating(read, text):
    with refused("user_column="):
        read(text)


def test_picked_names_show_the_header(read):
    assert rows(read("what,who\ntea,ann\n", user_column="who", item_column="what")) == [("ann", "tea")]


def test_bad_picks_are_refused(read):
    with refused("no column 'usr'", "Did you mean 'user'"):
        read(CLEAN, user_column="usr")
    with refused("from 1 to 4"):
        read(CLEAN, user_column=0)
    with refused("twice"):
        read(CLEAN, user_column=1, item_column="user")


@pytest.mark.parametrize("text", [CLEAN, BODY])
def test_none_leaves_a_column_out(read, text):
    assert list(read(text, rating_column="none").columns) == ["user", "item", "timestamp"]


def test_choices_are_logged(read, caplog):
    with caplog.at_level(logging.INFO, "whyrec"):
        read("customer,product,price\nann,tea,3\n")
    assert "user from 'customer', item from 'product'; left out 'price'" in caplog.text


def test_without_a_header_a_time_is_no_rating(read):
    assert list(read("1,2,1700000000\n").columns) == ["user", "item", "timestamp"]
    assert rows(read("1,2,2024-01-31,5\n")) == [("1", "2", 5, JANUARY_31)]


def test_many_columns_without_a_header_must_be_picked(read):
    with refused("5 columns", "user_column=", "item_lists="):
        read("1,2,3,4,5\n")
    assert rows(read("1,2,3,4,5\n", user_column=5, item_column=1, rating_column=2)) == [("5", "1", 2)]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["4,5", "3"], [4.5, 3]),
        (["4.5", "1.234"], [4.5, 1.234]),
        (["4,5", "1.234"], [4.5, 1234]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["(4)", "2-"], [-4, -2]),
        (["1 234", "\u22121"], [1234, -1]),
    ],
)
@pytest.mark.parametrize("header", ["user;item;rating\n", ""])
def test_numbers_in_a_semicolon_file(read, header, cells, numbers):
    assert (
        read(header + "".join(f"1;{n};{cell}\n" for n, cell in enumerate(cells)))["rating"].tolist()
        == numbers
    )


@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_a_mark_that_may_group_thousands_is_not_guessed(read, cell):
    with refused("line 3", cell, "thousands"):
        read(f"user;item;plays\n1;1;7\n1;2;{cell}\n")


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["2024-01-31", "2024-02-01 00:00:30"], [0, DAY + 30]),
        (["2024-01-31T01:00:00+01:00", "2024-01-31T00:00:01Z"], [0, 1]),
        (["31/01/2024", "01/02/2024 00:01"], [0, DAY + 60]),
        (["1/31/2024", "2/1/2024 1:00 PM"], [0, DAY + 13 * 3600]),
        (["1/31/24", "2/1/24"], [0, DAY]),
        (["31.01.2024", "01.02.2024"], [0, DAY]),
        (["2024/1/31", "2024/02/01"], [0, DAY]),
        (["31-Jan-2024", "February 1, 2024"], [0, DAY]),
        (["02/02/2024"], [2 * DAY]),
        (["20240131", "20240201"], [0, DAY]),
        (["45322", "45323.5"], [0, 1.5 * DAY]),
        ([JANUARY_31, JANUARY_31 + 1], [0, 1]),
        ([JANUARY_31 * 1000, JANUARY_31 * 1000 + 500], [0, 0.5]),
    ],
)
def test_times(read, cells, seconds):
    ratings = read("user;item;date\n" + "".join(f"1;{n};{cell}\n" for n, cell in enumerate(cells)))
    assert (ratings["timestamp"] - JANUARY_31).tolist() == seconds


def test_day_and_month_are_never_guessed(read):
    text = "user,item,date\n1,1,02/02/2024\n1,2,01/02/2024\n"
    with refused("line 3", "01/02/2024", "day_first=True", "day_first=False"):
        read(text)
    assert read(text, day_first=True)["timestamp"][1] == JANUARY_31 + DAY
    assert read(text, day_first=False)["timestamp"][1] == JANUARY_31 - 29 * DAY


@pytest.mark.parametrize("cell", ["", "yesterday", "10:30", "01/31/2024", "2024-02-30", "March"])
def test_a_bad_time_names_its_line(read, cell):
    with refused("line 4", "time_column='none'"):
        read(f"user,item,date\n1,1,31/01/2024\n1,2,30/01/2024\n1,3,{cell}\n")


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "good", "4.5.1", "1_0"])
def test_a_bad_rating_names_its_line(read, cell):
    with refused("table.csv", "line 6: the rating", cell):
        read(f'Title\nuser,item,rating\n"two\nlines",1,5\n\n1,2,{cell}\n1,3,4\n')


def test_a_bad_first_rating_is_no_header(read):
    with refused("line 1", "'good'"):
        read("u1,i1,good\nu2,i2,4\nu3,i3,5\n")


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("", ["empty"]),
        ("user,item\n", ["no ratings"]),
        ("1\n2\n", ["two columns"]),
        ("user,item\n1,2\n,3\n", ["line 3", "user is missing"]),
        ("1,2\n1,3,4\n1,4,4\n", ["line 1", "2 cells"]),
        ("user,item\n1,Shining, The\n", ["line 2", "3 cells", "Quote"]),
        ('user,item\n1,"a\n2,b\n', ["line 2", "quote"]),
        ("user,item\n1,2\n".encode("utf-16-le"), ["encoding="]),
    ],
)
def test_broken_files(read, text, phrases):
    with refused("table.csv", *phrases):
        read(text)


def test_a_user_and_their_items_on_each_line(read):
    pairs = [("a", "1"), ("a", "2"), ("a", "3"), ("b", "2"), ("d", "1"), ("d", "4")]
    assert rows(read("a 1 2 3\nb 2\nc\nd 1 4\n")) == pairs
    assert rows(read("user,items\na,1,2,3\nb,2\nd,1,4\n", item_lists=True)) == pairs
    assert rows(read("a 1 2\nb 2 3\n", item_lists=True)) == [("a", "1"), ("a", "2"), ("b", "2"), ("b", "3")]
    with refused("line 2", "item_lists="):
        read("a 1 2 3\nb 2\n")


def test_ids_from_typed_files_are_text(tmp_path):
    big = 2**62 + 1
    pd.DataFrame({"user": [big, 2], "item": [7.0, 8.0]}).to_parquet(tmp_path / "r.parquet")
    lines = saved(tmp_path, f'{{"user": {big}, "item": 7.0}}\n\n{{"item": "8", "user": 2}}\n', "r.jsonl")
    for path in (tmp_path / "r.parquet", lines):
        assert rows(read_ratings(path)) == [(str(big), "7"), ("2", "8")]


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me first"
    sheet = book.create_sheet("Ratings")
    for row in (
        ["My ratings"],
        [],
        ["User", "Item", "Rating", "Date"],
        [1, 7, 4.5, datetime.date(2024, 1, 31)],
    ):
        sheet.append([None, *row])
    sheet["C4"].number_format = "000"
    book.save(path := tmp_path / "r.xlsx")
    assert rows(read_ratings(path)) == [("1", "007", 4.5, JANUARY_31)]
    sheet.append([None, 1, 8, "good", "2024-01-31"])
    book.save(path)
    with refused("r.xlsx, row 5"):
        read_ratings(path)


@pytest.mark.parametrize("name", ["r.parquet", "r.xlsx", "r.xls", "r.jsonl"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name):
    with refused(name):
        read_ratings(saved(tmp_path, CLEAN, name))


@pytest.mark.parametrize(
    "kind", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.RecordBatch.from_pydict, dict]
)
def test_tables_in_memory_keep_the_types_of_their_ids(kind):
    when = datetime.datetime(2024, 1, 31)
    ratings = as_ratings(kind({"userId": [2**62 + 1], "movieId": ["007"], "stars": [4], "date": [when]}))
    assert rows(ratings) == [(2**62 + 1, "007", 4, JANUARY_31)]
    assert [ratings[name].dtype for name in ("user", "rating", "timestamp")] == [np.int64, float, float]


def test_ids_in_an_index_or_as_categories():
    frame = pd.DataFrame({"user": [1, 2], "item": pd.Categorical([5, 6], [4, 5, 6])}).set_index("user")
    ratings = as_ratings(frame)
    assert rows(ratings) == [(1, 5), (2, 6)]
    assert ratings["item"].dtype == np.int64


@pytest.mark.parametrize("kind", [scipy.sparse.coo_matrix, scipy.sparse.csc_array])
def test_a_matrix_has_row_and_column_numbers_as_ids(kind):
    matrix = kind(([5, 0, 3], ([0, 1, 2], [3, 1, 0])))
    assert rows(as_ratings(matrix)) == [(0, 3, 5), (2, 0, 3)]
    assert matrix.nnz == 3


def test_the_latest_of_a_pair_counts_in_any_order_and_once():
    frame = pd.DataFrame(
        {"user": [42, "42", 42, 7], "item": 1, "rating": [1, 5, 2, 3], "time": [10, 30, 20, 5]}
    )
    before = frame.copy()
    for shuffled in (frame, frame[::-1]):
        with pytest.warns(InputWarning, match="2 repeated pairs") as caught:
            ratings = as_ratings(shuffled)
        assert len(caught) == 1
        assert set(rows(ratings)) == {("42", 1, 5, 30), (7, 1, 3, 5)}
        pd.testing.assert_frame_equal(as_ratings(ratings), ratings)
    pd.testing.assert_frame_equal(frame, before)


def test_without_times_the_last_of_a_pair_counts(read):
    with pytest.warns(InputWarning, match="1 repeated pair"):
        assert rows(read("1,1,5\n1,2,4\n1,1,2\n")) == [("1", "2", 4), ("1", "1", 2)]


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"user": [1, None]}, "row 11: the user is missing"),
        ({"item": ["a", ""]}, "row 11: the item is missing"),
        ({"item": [[1], [2]]}, "lists"),
        ({"rating": [1, np.nan]}, "row 11: the rating"),
        ({"rating": [np.inf, 1]}, "row 10: the rating"),
        ({"timestamp": pd.to_datetime(["2024-01-31", None])}, "row 11: the time"),
    ],
)
def test_a_bad_frame_names_its_row(change, phrase):
    with refused(phrase):
        as_ratings(pd.DataFrame({"user": [1, 2], "item": [1, 2]} | change, index=[10, 11]))


def test_no_rows_and_no_table():
    empty = pd.DataFrame(columns=["user", "item", "rating", "timestamp"])
    with refused("no ratings"):
        as_ratings(empty)
    assert as_ratings(empty, allow_empty=True).shape == (0, 4)
    with refused("read_ratings"):
        as_ratings("ratings.csv")


def test_real_files(data):
    movielens = read_ratings(data / "ml-100k/u.data")
    assert (len(movielens), rows(movielens)[0]) == (100_000, ("196", "242", 3, 881250949))
    pd.testing.assert_frame_equal(read_ratings(data / "ml-100k-recbole/ml-100k.inter"), movielens)
    books = pd.concat(read_ratings(data / f"amazon-book/{part}.txt.gz") for part in ("train", "test"))
    assert (len(books), books["user"].nunique(), books["item"].nunique()) == (846_434, 70_679, 24_915)
