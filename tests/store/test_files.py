"""Model files: damaged ones, lying ones, and those of earlier releases."""

import json
import random
import signal
import struct
import subprocess
import sys
import warnings
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from tests.models.world import NEW_FACTS, SPECS, make, shop, world

import whyrec
from whyrec import InputError
from whyrec.models.fitting.method import method_of
from whyrec.models.model import fitted_of
from whyrec.store import archive

RATINGS, FACTS, TITLES = world(users=14, items=12)
pytestmark = pytest.mark.filterwarnings("ignore:No fact links")

RELEASED = Path(__file__).parent / "released"


ORDERS = "auto-orders"  # stands for Auto, fitted on an order log


def saved(spec, path):
    if spec == ORDERS:
        events, facts, titles = shop(users=24, items=12)
        model = whyrec.Auto().fit(events, facts, titles=titles)
    else:
        model = make(spec).fit(RATINGS, FACTS, titles=TITLES)
    (model.add_items(NEW_FACTS) if method_of(model).uses_facts else model).save(path)
    return path.read_bytes()


def taken_apart(content):
    size = struct.unpack_from("<Q", content, 16)[0]
    return json.loads(content[32 : 32 + size]), content[32 + size :]


def put_together(tree, body):
    """With a checksum that is right, as a forger's would be."""
    header = tree if isinstance(tree, bytes) else json.dumps(tree).encode()
    header += b" " * (-(32 + len(header)) % 64)
    rest = header + body
    return b"\x89WHYREC\n" + struct.pack("<IIQQ", 1, zlib.crc32(rest), len(header), 32 + len(rest)) + rest


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    return saved("kahfm", tmp_path_factory.mktemp("files") / "m.whyrec")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: b"", "cut off"),
        (lambda content: content[:20], "cut off"),
        (lambda content: content[:-1], "cut off"),
        (lambda content: content + b"x", "damaged"),
        (lambda content: content[:-70] + b"\xff" + content[-69:], "damaged: its checksum"),
        (lambda content: content[:8] + b"\x63" + content[9:], "newer whyrec: it has format 99"),
        (lambda content: content[:16] + b"\xff" * 8 + content[24:], "damaged"),
        (lambda content: b"user,item\n1,2\n", "not a whyrec model"),
        (lambda content: b"\x80\x04cos\nsystem\n", "not a whyrec model"),
        (lambda content: put_together(b"[" * 100_000, b""), "damaged"),
        (lambda content: put_together([], b""), "damaged"),
        (
            lambda content: put_together(
                {**taken_apart(content)[0], "model": "Future"}, taken_apart(content)[1]
            ),
            "'Future'",
        ),
    ],
)
def test_a_bad_file_says_how_it_is_bad(content, tmp_path, spoil, message):
    (tmp_path / "bad").write_bytes(spoil(content))
    with pytest.raises(InputError, match=message):
        whyrec.load(tmp_path / "bad")


@pytest.mark.parametrize("later", [{"model": "Future"}, {"settings": {"future": 1}}])
@pytest.mark.parametrize("in_a_part", [False, True])
def test_what_a_later_release_adds_is_not_called_damage(tmp_path, later, in_a_part):
    tree, body = taken_apart((RELEASED / "format-1/auto.whyrec").read_bytes())
    (tree["parts"][0] if in_a_part else tree).update(later)
    (tmp_path / "later").write_bytes(put_together(tree, body))
    with pytest.raises(InputError, match=r"(?i)'future'.*Upgrade whyrec"):
        whyrec.load(tmp_path / "later")


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(InputError, match="Can't read"):
            whyrec.load(path)


@pytest.mark.parametrize("mapped", [None, True])
def test_arrays_are_aligned_and_survive_a_new_save(content, tmp_path, mapped):
    (tmp_path / "m").write_bytes(content)
    model = whyrec.load(tmp_path / "m", mapped=mapped)
    vectors, weights = (fitted_of(model).learned[name] for name in ("vectors", "weights"))
    for array in (vectors, weights.data, weights.indices, fitted_of(model).known.histories.items):
        assert not array.flags.writeable and array.ctypes.data % 64 == 0
    before = model.recommend()
    whyrec.Popular().fit(RATINGS).save(tmp_path / "m")
    assert model.recommend().equals(before)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the maps")
def test_only_a_large_file_is_mapped_and_another_survives_a_copy_over_it(content, tmp_path, monkeypatch):
    def is_mapped():
        return str(path) in {each.path for each in psutil.Process().memory_maps()}

    (path := tmp_path / "m").write_bytes(content)
    model = whyrec.load(path)
    before = model.recommend(explain=True)
    assert not is_mapped()
    path.write_bytes(b"short")
    assert model.recommend(explain=True).equals(before)
    path.write_bytes(content)
    monkeypatch.setattr(archive, "_LARGE", len(content))
    model = whyrec.load(path)
    assert is_mapped()


@pytest.mark.parametrize("threads", [0, 2.5, "2"])
def test_a_bad_number_of_threads_is_not_called_damage(threads):
    with pytest.raises(InputError, match=r"^threads is"):
        whyrec.load(RELEASED / "format-1/ease.whyrec", threads=threads)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_a_hangup_during_a_save_leaves_the_earlier_file_alone(content, tmp_path):
    (tmp_path / "m").write_bytes(content)
    code = (
        "import os, signal, whyrec\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "os.fsync = lambda _: signal.raise_signal(signal.SIGHUP)\n"
        "whyrec.load('m').save('m', histories=False)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGHUP
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


@pytest.mark.parametrize("number", [2**70, 1e300, float("nan")])
def test_a_number_that_no_array_can_hold_is_refused(content, tmp_path, number):
    tree, body = taken_apart(content)
    tree["catalog"]["like_from"] = number
    (tmp_path / "bad").write_bytes(put_together(tree, body))
    with pytest.raises(InputError, match="damaged"):
        whyrec.load(tmp_path / "bad")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory")
def test_a_file_that_lies_about_its_sizes_is_refused_under_a_memory_cap(content, tmp_path):
    lies = [
        lambda tree: tree["learned"]["vectors"].update(shape=[2**31, 2**16]),
        lambda tree: tree["learned"]["weights"].update(columns=2**31 - 1),
        lambda tree: tree["facts"]["holds"].update(columns=2**31 - 1),
        lambda tree: tree["learned"]["biases"].update(offset=0),
        lambda tree: tree["learned"]["vectors"].update(shape=[0, 2**40]),
    ]
    for number, lie in enumerate(lies):
        tree, body = taken_apart(content)
        lie(tree)
        (tmp_path / f"{number}.whyrec").write_bytes(put_together(tree, body))
    code = (
        "import glob, resource, psutil, pytest, whyrec.models\n"
        "cap = psutil.Process().memory_info().vms + 2**28\n"
        "resource.setrlimit(resource.RLIMIT_AS, (cap, cap))\n"
        "for path in glob.glob('*.whyrec'):\n"
        "    print(pytest.raises(whyrec.InputError, whyrec.load, path).value)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True, text=True
    )
    assert done.stdout.count("is damaged") == len(lies)


def places(node):
    for key, value in list(node.items() if isinstance(node, dict) else enumerate(node[:3])):
        yield node, key
        if isinstance(value, dict | list):
            yield from places(value)


def forged(content, chance):
    tree, body = taken_apart(content)
    if chance.random() < 0.4:
        at = 4 * chance.randrange(len(body) // 4)
        word = chance.choice([b"\xff\xff\xff\x7f", b"\xff" * 4, bytes(4), b"\x01\0\0\0", chance.randbytes(4)])
        return put_together(tree, body[:at] + word + body[at + 4 :])
    node, key = chance.choice(list(places(tree)))
    other, other_key = chance.choice(list(places(taken_apart(content)[0])))
    near = [node[key] + 1, node[key] - 1] if type(node[key]) is int else []
    node[key] = chance.choice(
        [None, 0, -1, 2**70, 0.5, "", "\ud800", "<i4", [], {}, True, other[other_key], *near]
    )
    return put_together(tree, body)


@pytest.mark.parametrize("rounds", [25, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("spec", [*SPECS, ORDERS, "format-1/auto.whyrec", "format-1/ease.whyrec"])
def test_a_forged_file_is_refused_or_works(spec, rounds, tmp_path):
    content = (RELEASED / spec).read_bytes() if "/" in spec else saved(spec, tmp_path / "m")
    chance, opened, rounds = random.Random(spec), 0, rounds * (6 if spec == ORDERS else 1)
    for number in range(rounds):
        path = tmp_path / f"{number}.whyrec"
        path.write_bytes(forged(content, chance))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                model = whyrec.load(path)
                opened += 1
                model.summary(), model.recommend(["u0", "u1"], explain=True), model.explain("u0", "i5")
                model.similar("i1"), model.describe("i1"), model.profile("u1")
                model.recommend("u0", seen="include", explain="short", diversity=0.5)
                model.together(["i1"], explain="short"), model.recommend("stranger", explain="short")
        except InputError:
            path.unlink()
    assert 0 < opened < rounds


def lists_of(model):
    lists = model.recommend(
        ["u0", "u1"], n=20, seen="include" if fitted_of(model).catalog.calendar else "exclude"
    )
    return lists.drop(columns="title").astype({"user": object, "item": object})


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/*.whyrec")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_file_of_an_earlier_release_opens_and_gives_the_same_lists(path):
    model = whyrec.load(path)
    expected = pd.read_csv(path.parent / "lists.csv").query("model == @path.stem")
    found = lists_of(model)
    assert found["user"].tolist() == expected["user"].tolist()
    # Items whose scores differ only by rounding may change places between processors.
    np.testing.assert_allclose(found["score"], expected["score"], rtol=1e-4, atol=1e-6)
    paired = found.merge(expected, on=["user", "item"])
    assert len(paired) == len(found)
    np.testing.assert_allclose(paired["score_x"], paired["score_y"], rtol=1e-4, atol=1e-6)
    why = model.explain("u0", found["item"][0])
    assert why.reasons["contribution"].sum() == pytest.approx(why.score, rel=1e-4)


def answers(model):
    """Every number that a model gives for a few requests, by a name."""
    found = {}
    requests = {
        "known": {"user": ["u0", "nobody"]},
        "listed": {"history": ["i7", "i0", "i4"]},
        "steered": {"user": "u1", "boost": "comedy"},
    }
    for name, request in requests.items():
        found |= {
            f"{name} {row.user} {row.item}": row.score
            for row in model.recommend(n=99, **request).itertuples()
        }
    found |= {f"similar {row.item}": row.score for row in model.similar("i0", n=99).itertuples()}
    found |= {f"profile {row.feature}": row.weight for row in model.profile("u0", n=99).itertuples()}
    for item in ("i6", "i10"):
        parts = (
            model.explain("u2", item)
            .reasons.fillna("")
            .groupby(["kind", "because_of", "predicate", "object"])
        )
        found |= {" ".join(["part", item, *key]): value for key, value in parts["contribution"].sum().items()}
    return found


@pytest.mark.parametrize("path", sorted(RELEASED.glob("format-1/*.whyrec")), ids=lambda path: path.stem)
def test_a_file_of_format_1_gives_its_recorded_scores_and_parts(path, tmp_path):
    """The release itself recorded `answers`. They hold after a save in today's format, too."""
    recorded = json.loads((path.parent / "answers.json").read_text())[path.stem]
    whyrec.load(path).save(tmp_path / "m")
    for model in map(whyrec.load, (path, tmp_path / "m")):
        found = answers(model)
        names = sorted(found.keys() | recorded.keys())
        assert {name: found.get(name, 0) for name in names} == pytest.approx(
            {name: recorded.get(name, 0) for name in names}, rel=1e-4, abs=1e-5
        )
        assert all(model.recommend(["u0", "nobody"], explain="short")["reason"])


@pytest.mark.parametrize("name", ["auto", "ease", "kahfm"])
def test_a_file_of_format_1_can_be_updated_refitted_and_added_to(name):
    model = whyrec.load(RELEASED / f"format-1/{name}.whyrec")
    rows = pd.DataFrame({"user": ["late"], "item": ["i0"], "rating": [5.0], "timestamp": [2e9]})
    newer = NEW_FACTS.head(3).assign(item="newer")
    for changed in (
        model.update(rows),
        model.refit(pd.concat([RATINGS, rows])),
        model.add_items(newer).update(rows),
    ):
        assert len(changed.recommend("late", allow=["new"])) == 1
        best = changed.recommend("late", explain="short").iloc[0]
        assert best["personal"] and changed.explain("late", best["item"]).reasons[
            "contribution"
        ].sum() == pytest.approx(best["score"], rel=1e-4)


def test_every_model_has_a_file_in_the_current_format():
    """If this fails, add the missing files with `python -m tests.store.test_files`. Never replace one."""
    files = (RELEASED / f"format-{archive.VERSION}").glob("*.whyrec")
    models = {path.stem: whyrec.load(path) for path in files}
    assert set(map(type, models.values())) == set(whyrec.models.ALL) and ORDERS in models


if __name__ == "__main__":
    folder = RELEASED / f"format-{archive.VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for spec in [
        *(model.__name__ for model in whyrec.models.ALL),
        "kahfm:scoring=dot",
        "ease:solver=dense",
        ORDERS,
    ]:
        name = spec.lower().replace(":", "-").replace("=", "-")
        if not (path := folder / f"{name}.whyrec").exists():
            saved(spec, path)
            table = lists_of(whyrec.load(path)).assign(model=name)
            table.to_csv(
                folder / "lists.csv", mode="a", index=False, header=not (folder / "lists.csv").exists()
            )
