import gzip
import random
import warnings

import numpy as np
import pytest
from hypothesis import given
from tests.fca.contexts import tables

from whyrec.errors import InputError, InputWarning
from whyrec.fca import Context, read_context, write_context

CELLS = [[1, 0, 1], [0, 1, 1]]
NAMED = Context(CELLS, ["ann", "007"], ["Heat", "Fargo", "Up"])
NUMBERED = Context(CELLS, "12", "123")
BURMEISTER = "B\n\n2\n3\n\nann\n007\nHeat\nFargo\nUp\nX.X\n.XX\n"
TABLE = ",Heat,Fargo,Up\nann,X,,X\n007,,X,X\n"
PAIRS = "ann,Heat\n007,Fargo\nann,Up\n007,Up\n"
FIMI = "1 3\n2 3 10\n7\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="context.txt", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_context(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        BURMEISTER,
        BURMEISTER.replace("B\n\n", "B\nMy films\n"),
        BURMEISTER.replace("B\n\n", "b\n2024\n"),
        BURMEISTER.replace("\n\n", "\n").replace("X", "x").replace("\n", " \r\n"),
        TABLE,
        "\ufeff" + TABLE.replace(",", ";").replace("\n", ";;\r\n"),
        "Films we saw,,,\n,,,\n" + TABLE.replace("\n007", "\n\n007"),
        "Films we saw\nwho" + TABLE.replace(",", "\t"),
        '"Heat","Fargo","Up"\n"ann",TRUE,FALSE,TRUE\n"007",FALSE,TRUE,TRUE\n',
        "name, Heat, Fargo, Up\nann, 1, 0, 1\n007, 0, 1, 1\n",
        ",,Heat,,Fargo,Up\n,ann,X,,,X\n,007,,,X,X\n",
        "Heat,Fargo,Up,who\nX,,X,ann\n,X,X,007\n",
        PAIRS,
        "Object;Attribute\n" + PAIRS.replace(",", ";"),
        "attribute,object\nHeat,ann\nFargo,007\nUp,ann\nUp,007\n",
        PAIRS.replace(",", "   "),
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == NAMED


def test_tables_without_names(read):
    assert read("1 0 1\n0 1 1\n") == NUMBERED
    assert read("Heat,Fargo,Up\n1,0,1\n0,1,1\n") == Context(CELLS, "12", NAMED.attributes)
    assert read("ann,1,0,1\n007,0,1,1\n") == Context(CELLS, NAMED.objects, "123")
    assert read(",0,1,2\n0,1,0,1\n1,0,1,1\n") == Context(CELLS, "01", "012")


def test_transactions(read):
    context = read(gzip.compress(b"# baskets\n1 3 \n\n2 3 10\n7\n\n"), "baskets.dat.gz")
    assert context.attributes.tolist() == ["1", "2", "3", "7", "10"]
    assert [context.intent(row) for row in context.objects] == [("1", "3"), (), ("2", "3", "10"), ("7",)]
    assert read("milk,rye bread\ntea\n", format="fimi").intent("1") == ("milk", "rye bread")


def test_pairs_and_transactions_are_not_guessed(read):
    with pytest.raises(InputError, match="format='pairs' or format='fimi'"):
        read("1 3\n2 3\n")
    assert read("1 3\n2 3\n", format="fimi") == read("1 3\n2 3\n", "context.fimi") == NUMBERED
    assert read("1 3\n2 3\n", format="pairs") == Context([[1], [1]], "12", "3")
    assert read("  1   3\n  3   3\n") == Context([[1], [1]], "13", "3")


def test_ratings_are_not_taken_for_transactions(read):
    ratings = "196\t242\t3\t881250949\n186\t302\t4\t891717742\n"
    assert read(ratings) == Context([[1]], ["186"], ["302"])
    with pytest.warns(InputWarning, match="left out 2 columns"):
        assert read(ratings, format="pairs").attributes.tolist() == ["242", "302"]


def test_repeats_are_counted_in_a_warning(read):
    with pytest.warns(InputWarning, match="'ann \\(2\\)' on line 7"):
        assert read(BURMEISTER.replace("007", "ann")).shape == (2, 3)
    with pytest.warns(InputWarning, match="1 repeated pair"):
        assert read(PAIRS + "ann,Up\n") == NAMED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.cxt", TABLE, "line 1: .* starts with 'B'"),
        ("a.cxt", BURMEISTER.replace("3", "three"), "line 4: found 'three'"),
        ("a.cxt", BURMEISTER.replace("2", "9" * 12), "line 12: the file ends"),
        ("a.cxt", BURMEISTER.replace(".XX", ".X"), "line 12: 2 marks for 3 attributes"),
        ("a.cxt", BURMEISTER.replace("X.X", "X?X"), "line 11: '\\?'"),
        ("a.cxt", BURMEISTER + "XXX\n", "line 13: there is more"),
        ("a.csv", TABLE + "bo,X,maybe,\n", "line 4: 'maybe' under 'Fargo'"),
        ("a.csv", TABLE + "bo,X\n", "line 4: 2 cells"),
        ("a.csv", TABLE + ",X,,\n", "line 4: the object has no name"),
        ("a.csv", TABLE.replace("Fargo", ""), "line 1: column 3 has no name"),
        ("a.csv", PAIRS + "bo,\n", "line 5: the attribute is missing"),
        ("a.csv", PAIRS + "bo,Up,Heat\n", "line 5: 3 cells"),
        ("a.dat", FIMI * 2 + "4 five\n", "line 7: .* whole numbers"),
        ("a.dat", "\n", "is empty"),
        ("a.csv", TABLE.replace("ann", "René").encode("cp1252"), "encoding="),
    ],
)
def test_a_malformed_file_names_its_line(read, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(text, name)


@pytest.mark.parametrize("extension", ["cxt", "csv", "tsv"])
@given(table=tables)
def test_round_trip(tmp_path, extension, table):
    names = ["x", "=1+1", 'a,;"b"', "é", "0", "object", "+high", "B"]
    context = Context(table, names[: table.shape[0]], names[: table.shape[1]])
    write_context(context, tmp_path / f"context.{extension}")
    assert read_context(tmp_path / f"context.{extension}") == context


def test_writing_keeps_formulas_as_text_and_leaves_no_partial_file(tmp_path):
    context = Context(np.eye(2), ["=A1", "two\nlines"], ["@a", "b"])
    for name in ("context.cxt", "context.png"):
        with pytest.raises(InputError):
            write_context(context, tmp_path / name)
    assert not list(tmp_path.iterdir())
    write_context(context, tmp_path / "context.csv")
    assert (tmp_path / "context.csv").read_text().startswith("object,'@a,b\n'=A1,X,\n")


def test_damaged_files_raise_only_input_errors(read):
    generator = random.Random(0)
    pieces = [*'\n\n ,,;\t"#XxB.01-²\0', "9" * 30, "", "", "", "\r", "::", "name"]
    outcomes = set()
    for _ in range(1000):
        text = generator.choice([BURMEISTER, TABLE, PAIRS, FIMI, "1 0\n0 1\n", ""])
        for _ in range(generator.randint(1, 4)):
            at = generator.randint(0, len(text))
            text = text[:at] + generator.choice(pieces) + text[at + generator.choice([0, 1, 1, 3, 30]) :]
        format = generator.choice([None, None, None, "burmeister", "table", "fimi", "pairs"])
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", InputWarning)
                outcomes.add(type(read(text, format=format)))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {Context, InputError}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("animal,trait\nduck,flies\nduck,swims\nowl,flies\n", "line 1: read 'animal', 'trait' as data"),
        ("milk\ntea\nmilk,tea\ntea,jam\n", "start on line 3.*fimi"),
        ("ann\nbo,X,,X\ncy,,X,X\n", "skipped 1 line .*'ann'"),
    ],
)
def test_doubtful_first_lines_are_named(read, text, message):
    with pytest.warns(InputWarning, match=message):
        read(text)


@pytest.mark.parametrize("format", [None, "table", "fimi"])
def test_other_tools_documents_get_advice_that_works(read, format):
    for name, text in (
        ("a.json", '[{"ObjNames": ["a", "b"]}, {"Count": 2}]'),
        ("a.cex", "<?xml?>\n<a>\n</a>"),
    ):
        with pytest.raises(InputError, match=r"holds (JSON|XML).*\.cxt"):
            read(text, name, format=format)


def test_an_ordinary_table_is_pointed_to_scaling(read):
    with pytest.raises(InputError, match="scales='auto'"):
        read("name,light,height\nfern,shade,low\nivy,shade,tall\n")


def test_triples(read):
    text = "ann,tea,Mon\nann,tea,Tue\nbo,tea,Mon\n"
    assert (
        read(text, format="triples").shape == read("Object,Attribute,Condition\n" + text).shape == (2, 1, 2)
    )
    with pytest.raises(InputError, match="line 4: the condition is missing"):
        read(text + "bo,jam,\n", format="triples")
    with pytest.raises(InputError, match="line 4: 2 cells"):
        read(text + "bo,jam\n", format="triples")


@pytest.mark.parametrize(
    "text",
    [
        ",Heat,Up\nann,0.5,1\nbo,,0.25\n",
        "who;Heat;Up\r\nann;0,5;1\r\nbo;0;0,25\r\n",
        "user,item,rating\nann,Heat,0.5\nann,Up,1\nbo,Up,0.25\n",
        "ann,Heat,0.5\nann,Up,1\nbo,Up,0.25\n",
    ],
)
def test_grades(read, text):
    cells = read(text, logic="goedel").to_frame().to_dict()
    assert cells == {"Heat": {"ann": 0.5, "bo": 0}, "Up": {"ann": 1, "bo": 0.25}}
    with pytest.raises(
        InputError, match=f"line {text.count(chr(10))}.*: the grade 0.25 is not on the scale 0, 0.5, 1"
    ):
        read(text, grades=[0, 0.5, 1])
