"""On a real scheduler and worker processes, on loopback."""

import logging
import os
import socket
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from tests.models.world import clicks, shop
from tests.town import town, vectors

import whyrec
from whyrec.cluster.workers import Workers
from whyrec.errors import InputError, InputWarning
from whyrec.models.auto.transitions import Transitions
from whyrec.models.methods.ease import EASEMethod
from whyrec.models.model import fitted_of

distributed = pytest.importorskip("distributed")

import dask  # noqa: E402

from whyrec import cluster  # noqa: E402
from whyrec.cluster import fitting, partitions  # noqa: E402
from whyrec.cluster.workers import connected  # noqa: E402


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def sample():
    return whyrec.datasets.load("sample")


def test_workers_that_keep_dying_get_one_message(client):
    with pytest.raises(InputError, match="more memory"), connected(client, None):
        raise distributed.KilledWorker("task", None, 3)


def test_a_scheduler_without_whyrec_is_named(client, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)  # the scheduler runs in this process
    with pytest.raises(InputError, match="not installed on the scheduler"), connected(client, None):
        pass


def write_files(table, folder, files=3, **options):
    folder.mkdir(parents=True)
    for number, rows in enumerate(np.array_split(np.arange(len(table)), files)):
        table.iloc[rows].to_parquet(folder / f"{number}.parquet", index=False, **options)
    return folder


@pytest.fixture(scope="module")
def histories(sample, tmp_path_factory):
    """Each user's rows are spread over the files."""
    shuffled = sample.ratings.sample(frac=1, random_state=0)
    return write_files(shuffled, tmp_path_factory.mktemp("cluster") / "histories", row_group_size=500)


@pytest.fixture(scope="module")
def ease(sample):
    return whyrec.EASE(recency=10).fit(sample.ratings, sample.facts, titles=sample.titles)


def assert_lists(folder, expected):
    def rows(table):
        return table.astype(object).sort_values(["user", "rank"]).to_dict("list")

    assert all(path.name.startswith("part-") for path in folder.iterdir())
    assert rows(pd.read_parquet(folder)) == rows(expected)


def assert_same_scores(model, local, ratings):
    ours, theirs = (
        each.recommend(history=ratings, n=1000).set_index(["user", "item"])["score"].sort_index()
        for each in (model, local)
    )
    assert fitted_of(model).catalog.items.keys == fitted_of(local).catalog.items.keys
    assert ours.index.equals(theirs.index)
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)


def test_lists_and_reasons_equal_one_machines(client, ease, histories, tmp_path):
    options = {"n": 3, "explain": True, "deny": ease.recommend("1")["item"].tolist()}
    cluster.recommend(ease, histories, tmp_path / "lists", scheduler=client.scheduler.address, **options)
    assert len(list((tmp_path / "lists").iterdir())) > 1
    assert_lists(tmp_path / "lists", ease.recommend(**options))


@pytest.mark.parametrize("model", [whyrec.UserKNN(), whyrec.KaHFM(epochs=1, scoring="dot")], ids=repr)
def test_lists_of_a_loaded_model(model, client, sample, histories, tmp_path):
    model.fit(sample.ratings, sample.facts).save(tmp_path / "model")
    cluster.recommend(whyrec.load(tmp_path / "model"), histories, tmp_path / "lists", client=client)
    assert_lists(tmp_path / "lists", model.recommend())


@pytest.mark.parametrize(
    "model",
    [
        whyrec.EASE(dislike_weight=0.5, user_damping=0.5),
        whyrec.EASE(dislike_weight=0.5, solver="sparse"),
        whyrec.ItemKNN(similarity="pearson", neighbors=200),
        whyrec.RP3Beta(min_rating=4),
        Transitions(),
        whyrec.KaHFM(epochs=2),
    ],
    ids=repr,
)
def test_fit_equals_one_machines(model, client, sample, histories):
    local = replace(model).fit(sample.ratings, sample.facts)
    assert cluster.fit(model, histories, sample.facts, client=client) is model
    assert_same_scores(model, local, sample.ratings)
    with pytest.raises(InputError, match="holds no users' histories"):
        model.recommend("1")


def test_co_ratings_count_everyone_whatever_the_sample(client, sample, histories, ease, monkeypatch):
    monkeypatch.setattr(fitting, "_RATINGS", 100)
    model = cluster.fit(
        whyrec.EASE(recency=10), histories, sample.facts, titles=sample.titles, client=client, sample=5
    )
    assert fitted_of(model).catalog.like_from == fitted_of(ease).catalog.like_from == 4
    assert_same_scores(model, ease, sample.ratings)


def test_the_sample_is_stated_and_owes_nothing_to_the_files(client, sample, histories, tmp_path, caplog):
    folders = histories, write_files(sample.ratings, tmp_path / "other", files=1)
    with caplog.at_level(logging.INFO, "whyrec"):
        models = [cluster.fit(whyrec.BPRFM(epochs=1), each, client=client, sample=50) for each in folders]
    assert f"trained on a random 50 of the {sample.ratings['user'].nunique():,} users" in caplog.text
    assert_same_scores(*models, sample.ratings)


@pytest.mark.slow
def test_auto(client, sample, histories, tmp_path):
    model = cluster.fit(whyrec.Auto(), histories, sample.facts, client=client)
    assert_same_scores(model, whyrec.Auto().fit(sample.ratings, sample.facts), sample.ratings)
    cluster.fit(model, histories, sample.facts, client=client, sample=100).save(tmp_path / "model")
    assert "a random 100 of the" in whyrec.load(tmp_path / "model").summary()
    cluster.recommend(model, histories, tmp_path / "lists", client=client, explain=True)
    assert_lists(tmp_path / "lists", model.recommend(history=sample.ratings, explain=True))


def returning():
    """A return is in another file than its purchase."""
    events, facts, titles = shop()
    returns = (
        events.dropna()
        .head(40)
        .assign(
            quantity=-1.0, timestamp=events["timestamp"].max() - 1, basket=lambda rows: "C" + rows["basket"]
        )
    )
    return pd.concat([events, returns], ignore_index=True), facts, titles


@pytest.mark.parametrize(
    ("spec", "log"),
    [
        ("ease:recency=2", returning),
        ("itemknn:leave_out=POST+i5", clicks),
        pytest.param(
            "itemknn:recency=2",
            lambda: (shop()[0].drop(columns="timestamp"), *shop()[1:]),
            marks=pytest.mark.slow,
        ),
        pytest.param("auto", returning, marks=pytest.mark.slow),
    ],
)
@pytest.mark.filterwarnings("ignore:leave_out names", "ignore:Skipped")
def test_an_order_log_gives_what_it_gives_on_one_machine(spec, log, client, tmp_path):
    events, facts, titles = log()
    folder, local = (
        write_files(events, tmp_path / "in"),
        whyrec.models.named(spec).fit(events, facts, titles=titles),
    )
    model = cluster.fit(whyrec.models.named(spec), folder, facts, titles=titles, client=client)
    assert_same_scores(model, local, events)
    for ask in (
        lambda m: m.together(["i1"], explain="short"),
        lambda m: m.recommend(history=[], explain="short"),
        lambda m: m.recommend(history=["i1"], explain="short"),
    ):
        pd.testing.assert_frame_equal(ask(model), ask(local), check_dtype=False, rtol=1e-3)
    options = {"seen": "include", "explain": "short", "diversity": 0.3}
    cluster.recommend(local, folder, tmp_path / "lists", client=client, **options)
    found, expected = (
        each.sort_values(["user", "rank"])
        .assign(
            reason_items=lambda t: t["reason_items"].map(list),
            reason_facts=lambda t: t["reason_facts"].map(lambda facts: list(map(tuple, facts))),
        )
        .to_dict("list")
        for each in (pd.read_parquet(tmp_path / "lists"), local.recommend(**options))
    )
    assert found == expected


def test_several_rounds_keep_users_whole_and_the_last_of_a_pair(client, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "_FAN_OUT", 3)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers([40, 5, 1000], size=(900, 3)), columns=["user", "item", "rating"])
    files = partitions.Files.of(write_files(table, tmp_path / "in", files=9))
    parts = client.compute(files.partitions(), sync=True)
    assert sum(part["user"].nunique() for part in parts) == 40 > max(p["user"].nunique() for p in parts)
    found, expected = pd.concat(parts).astype(int), table.drop_duplicates(["user", "item"], keep="last")
    assert sorted(found.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())


def test_files_as_other_programs_write_them(client, ease, tmp_path):
    first, second = fitted_of(ease).catalog.items.keys[:2]
    folder = tmp_path / "in"
    tables = {
        "day=1/000000_0": {"userId": [7, 8], "movieId": [first, "new"], "Rating": 5, "time": 20},
        "day=2/000000_0": {"userId": ["7", "7"], "movieId": [first, second], "Rating": 1, "time": 10},
        "day=3/empty.parquet": {},
    }
    for name, columns in tables.items():
        (folder / name).parent.mkdir(parents=True)
        pd.DataFrame(columns).to_parquet(folder / name)
    (folder / "_SUCCESS").touch()
    (tmp_path / "lists").mkdir()
    with pytest.warns(InputWarning) as caught:
        cluster.recommend(ease, folder, tmp_path / "lists", client=client)
    assert [str(each.message) for each in caught if each.category is InputWarning] == [
        "Merged 1 repeated pair of user and item. The latest of each counts.",
        "Skipped 1 unknown item in the histories, such as 'new'.",
    ]
    tidy = {
        "user": ["7", "7", "8"],
        "item": [first, second, "new"],
        "rating": [5, 1, 5],
        "time": [20, 10, 20],
    }
    with pytest.warns(InputWarning):
        assert_lists(tmp_path / "lists", ease.recommend(history=pd.DataFrame(tidy)))
        fitted = cluster.fit(whyrec.ItemKNN(), folder, client=client)
    assert fitted.recommend(history=[first], n=1)["item"].tolist() == [second]


def test_ratings_in_folder_names_are_not_lost_silently(sample, tmp_path):
    sample.ratings.to_parquet(tmp_path / "in", partition_cols=["rating"])
    with pytest.warns(InputWarning, match="Left out 'rating'"):
        partitions.Files.of(tmp_path / "in")


def test_a_bad_row_is_named_and_leaves_no_output(client, ease, sample, tmp_path):
    table = sample.ratings.head(600).copy()
    table.loc[560, "rating"] = np.nan
    folder = write_files(table, tmp_path / "in", row_group_size=50)
    with pytest.raises(InputError, match=r"2\.parquet, row 161"):
        cluster.recommend(ease, folder, tmp_path / "lists", client=client)
    assert not (tmp_path / "lists").exists()


def test_refusals(client, ease, sample, histories, tmp_path):
    def refused(message, source=histories, output=tmp_path / "lists", **options):
        with pytest.raises(InputError, match=message):
            cluster.recommend(ease, source, output, **options or {"client": client})

    refused("exists already", output=histories)
    refused("no folder", output=tmp_path / "no" / "lists")
    refused("no file or folder", tmp_path / "nothing")
    refused("no ratings", tmp_path)
    refused("not DataFrame", sample.ratings)
    refused("client=", n=3)
    refused("No fact matches", client=client, only="genre: Nonesuch")
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        refused("Can't reach", scheduler=f"127.0.0.1:{closed.getsockname()[1]}")
    assert not list(tmp_path.iterdir())
    sample.ratings[["user", "item"]].to_parquet(tmp_path / "bare.parquet")
    refused("the same columns", [histories, tmp_path / "bare.parquet"])
    sample.ratings.to_csv(tmp_path / "ratings.csv")
    refused("only Parquet", tmp_path)
    with pytest.raises(InputError, match="one machine must hold them all"):
        cluster.fit(whyrec.UserKNN(), histories, client=client)


def watched(folder, kill_at=None):
    """An EASE that notes each process that receives it. One worker is killed after `kill_at` calls of it."""
    tester = os.getpid()

    def die_once(calls):
        if calls == kill_at:
            with suppress(FileExistsError):
                (folder / "killed").mkdir()
                psutil.Process().kill()

    def received():
        with (folder / "received").open("a") as file:
            print(os.getpid(), file=file)
        die_once(0)
        return SimpleNamespace(calls=0)

    class Witness:
        def __reduce__(self):
            return received, ()

    def called(witness):
        if os.getpid() != tester:
            witness.calls += 1
            die_once(witness.calls)

    class Watched(whyrec.EASE):
        pass

    class WatchedMethod(EASEMethod, of=Watched):
        def __init__(self, settings):
            super().__init__(settings)
            self.witness = Witness()

        def values(self, catalog, histories):
            called(self.witness)
            return super().values(catalog, histories)

        def build(self, learned, catalog, others=None):
            return WatchedScorer(super().build(learned, catalog, others), self.witness)

    class WatchedScorer:
        def __init__(self, scorer, witness):
            self.scorer, self.witness, self.width, self.parts = scorer, witness, scorer.width, scorer.parts

        def scores(self, histories):
            called(self.witness)
            return self.scorer.scores(histories)

    return Watched(recency=10)


def test_the_model_goes_to_each_worker_once(client, sample, histories, tmp_path):
    cluster.recommend(watched(tmp_path).fit(sample.ratings), histories, tmp_path / "lists", client=client)
    receivers = map(int, (tmp_path / "received").read_text().split())
    assert sorted(receivers) == sorted(client.run(os.getpid).values())
    assert "whyrec" not in str(client.run(lambda dask_worker: list(dask_worker.plugins)))


def test_the_workers_get_no_histories_that_the_model_holds(client, sample, histories, tmp_path, monkeypatch):
    shared, sharing = [], Workers.sharing
    monkeypatch.setattr(Workers, "sharing", lambda self, job: shared.append(job) or sharing(self, job))
    cluster.recommend(whyrec.ItemKNN().fit(sample.ratings), histories, tmp_path / "lists", client=client)
    assert [job.fitted.known for job in shared] == [None]


def test_a_worker_is_killed_while_fitting(client, sample, histories, ease, tmp_path):
    model = cluster.fit(
        watched(tmp_path, kill_at=2), histories, sample.facts, titles=sample.titles, client=client
    )
    assert (tmp_path / "killed").exists()
    assert_same_scores(model, ease, sample.ratings)


@pytest.mark.parametrize(
    "kill_at", [2, pytest.param(0, marks=pytest.mark.slow)], ids=["recommending", "receiving the model"]
)
def test_a_worker_is_killed_while(kill_at, client, sample, histories, tmp_path):
    client.wait_for_workers(2)
    model = watched(tmp_path, kill_at).fit(sample.ratings)
    cluster.recommend(model, histories, tmp_path / "lists", client=client)
    assert (tmp_path / "killed").exists()
    assert_lists(tmp_path / "lists", model.recommend())


def test_attributes_context_and_vectors_are_those_of_one_machine(client, tmp_path):
    orders, users = town()
    write_files(orders.drop(columns="till"), tmp_path / "orders")
    given = {"users": users, "context": ["store"], "vectors": vectors()}
    alone = whyrec.ItemKNN().fit(orders.drop(columns="till"), **given)
    spread = cluster.fit(whyrec.ItemKNN(), tmp_path / "orders", client=client, **given)
    assert spread.summary().splitlines()[1:] == alone.summary().splitlines()[1:]
    asked = {"attributes": users, "context": {"store": 367}}
    cluster.recommend(spread, tmp_path / "orders", tmp_path / "lists", client=client, **asked)
    lists = pd.read_parquet(tmp_path / "lists").sort_values(["user", "rank"])
    expected = alone.recommend(orders["user"].unique(), **asked).sort_values(["user", "rank"])
    assert lists["score"].tolist() == pytest.approx(expected["score"].tolist())


@pytest.mark.slow
def test_a_family_is_pooled_as_on_one_machine(client, tmp_path):
    events, facts, titles = shop()
    handles = pd.DataFrame({"item": ["i0", "i3", "i1", "i7"], "predicate": "handle", "object": list("aabb")})
    facts, folder = pd.concat([facts, handles]), write_files(events, tmp_path / "in")
    local = whyrec.EASE(family="handle", ridge=10).fit(events, facts, titles=titles)
    model = cluster.fit(whyrec.EASE(family="handle", ridge=10), folder, facts, titles=titles, client=client)
    for ask in (lambda m: m.together(["i7"]), lambda m: m.recommend(history=["i3"], explain="short")):
        pd.testing.assert_frame_equal(ask(model), ask(local), check_dtype=False, rtol=1e-3)
