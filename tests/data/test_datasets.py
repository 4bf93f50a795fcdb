import hashlib
import io
import logging
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pooch
import pytest
from tests.servers import free_port, serving

from whyrec import datasets
from whyrec.errors import InputError


@pytest.fixture(autouse=True)
def web(tmp_path, monkeypatch):
    """Every download goes to loopback, into an empty cache, and WHYREC_DATA is unset."""
    files, asked = {}, []

    def respond(request):
        asked.append(name := request.path[1:])
        return (200, {}, files[name]) if name in files else (404, {}, b"")

    def publish_zip(name, members):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for member, content in members.items():
                archive.writestr(f"{name}/{member}", content)
        files[name] = packed.getvalue()
        downloads[name] = replace(downloads[name], checksum=f"md5:{hashlib.md5(files[name]).hexdigest()}")

    with serving(respond) as url:
        downloads = {name: replace(each, url=f"{url}/{name}") for name, each in datasets._DOWNLOADS.items()}
        monkeypatch.setattr(datasets, "_DOWNLOADS", downloads)
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.delenv("WHYREC_DATA", raising=False)
        yield SimpleNamespace(files=files, asked=asked, publish_zip=publish_zip, downloads=downloads)


ML_1M = {
    "ratings.dat": b"1::1::5::978300760\n1::2::3::978302109\n2::3::4::978301968\n",
    "movies.dat": b"1::L\xe9on (1994)::Crime|Drama\n2::Heat (1995)::Crime\n3::Emma (1996)::Drama|Romance\n",
}


def rows(table):
    return set(table.iloc[:, :3].itertuples(index=False, name=None))


def test_the_sample(web, caplog):
    with caplog.at_level(logging.INFO, "whyrec"):
        ratings, facts, titles = datasets.load("sample")
    assert "model-written" in caplog.text
    assert "simulated" in caplog.text
    assert web.asked == []
    assert len(set(titles.values())) == 150
    assert set(titles) == set(ratings["item"]) == set(facts["item"])
    assert titles["1"] == "Casino (1995)"
    assert {("1", "director", "Martin Scorsese"), ("1", "starring", "Joe Pesci")} <= rows(facts)
    assert ratings["user"].value_counts().agg(["size", "min", "max"]).tolist() == [600, 12, 45]
    assert set(ratings["rating"]) == {1, 2, 3, 4, 5}
    assert not ratings.duplicated(["user", "item"]).any()
    assert ratings["rating"].sum() == 53627  # the same on every machine, since the docs quote results


def test_the_samples_viewers_have_tastes():
    ratings, facts, _ = datasets.load("sample")
    likes = ratings[ratings["rating"] >= 4]
    nolan = facts.loc[facts["object"] == "Christopher Nolan", "item"]
    fans = likes["user"].isin(likes.loc[likes["item"] == nolan.iloc[0], "user"])
    likes_another = likes["item"].isin(nolan.iloc[1:])
    assert likes_another[fans].mean() > 2 * likes_another[~fans].mean()


def test_a_download_shows_the_terms_and_happens_once(web, caplog):
    web.publish_zip("ml-1m", ML_1M)
    ratings, facts, titles = datasets.load("ml-1m")
    assert "ask GroupLens before any commercial use" in caplog.text
    assert rows(ratings) == {("1", "1", 5), ("1", "2", 3), ("2", "3", 4)}
    assert titles["1"] == "Léon (1994)"
    assert {"Crime", "Drama"} <= set(facts.loc[facts["item"] == "1", "object"])
    datasets.load("ml-1m")
    assert web.asked == ["ml-1m"]


def test_a_wrong_checksum_leaves_nothing(web, tmp_path):
    web.publish_zip("ml-1m", ML_1M)
    web.files["ml-1m"] += b"tampered"
    with pytest.raises(InputError, match="checksum"):
        datasets.load("ml-1m")
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_whyrec_data_comes_before_the_cache_and_the_download(web, tmp_path, monkeypatch):
    web.publish_zip("ml-1m", ML_1M)
    (tmp_path / "ml-1m").mkdir()
    (tmp_path / "ml-1m/ratings.dat").write_text("own")
    assert datasets.locate("ml-1m/ratings.dat").read_bytes() == ML_1M["ratings.dat"]
    monkeypatch.setenv("WHYREC_DATA", str(tmp_path))
    assert datasets.locate("ml-1m/ratings.dat").read_text() == "own"


def test_missing_data_says_where_to_get_it_and_where_to_put_it(web, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"http://\S+/ml-100k: .* 404.*FOLDER/ml-100k/u\.data.*WHYREC_DATA"):
        datasets.load("ml-100k")
    monkeypatch.setenv("WHYREC_DATA", str(tmp_path))
    web.downloads["ml-1m"] = replace(web.downloads["ml-1m"], url=f"http://127.0.0.1:{free_port()}/")
    for name, cause in [("ml-1m/ratings.dat", "connection failed"), ("benchmarks/a.tsv", "no public source")]:
        with pytest.raises(InputError, match=cause) as raised:
            datasets.locate(name)
        assert f"Put it at {tmp_path / name}." in str(raised.value)


def test_a_wrong_name_or_folder_is_refused(web, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="sample, ml-100k"):
        datasets.load("movielens")
    monkeypatch.setenv("WHYREC_DATA", str(tmp_path / "typo"))
    with pytest.raises(InputError, match="typo, which is no folder"):
        datasets.load("ml-100k")
    assert web.asked == []


@pytest.fixture
def published(web, data):
    """The real files on loopback, under their real checksums."""
    web.files.update({name: (data / name).read_bytes() for name in web.downloads if "/" in name})
    web.publish_zip("ml-100k", {path.name: path.read_bytes() for path in (data / "ml-100k").iterdir()})


def test_ml_100k_is_the_same_from_a_download_as_from_whyrec_data(published, data, monkeypatch):
    downloaded = datasets.load("ml-100k")
    assert datasets.locate("ml-100k/u1.test").read_bytes() == (data / "ml-100k/u1.test").read_bytes()
    monkeypatch.setenv("WHYREC_DATA", str(data))
    ratings, facts, titles = datasets.load("ml-100k")
    assert (len(ratings), facts["item"].nunique(), len(titles)) == (100_000, 1411, 1682)
    assert titles["543"] == "Misérables, Les (1995)"
    pd.testing.assert_frame_equal(downloaded.facts, facts)
    pd.testing.assert_frame_equal(downloaded.ratings, ratings)


@pytest.mark.parametrize("name", ["train", "test", pytest.param("features", marks=pytest.mark.slow)])
def test_the_papers_split_is_made_from_its_download(published, data, name):
    place = f"benchmarks/yahoo-paper/{name}.tsv.gz"
    made, given = (pd.read_csv(path, sep="\t", dtype=str) for path in (datasets.locate(place), data / place))
    assert (list(made.columns), len(made)) == (list(given.columns), len(given))
    assert rows(made) == rows(given)


@pytest.mark.parametrize(
    ("name", "count", "item", "title"),
    [
        ("ml-latest-small", 100_836, "2", "Jumanji (1995)"),
        ("yahoo-movies", 69_846, "1800096627", "Monkey Shines"),
    ],
)
def test_other_real_data_sets(web, data, monkeypatch, name, count, item, title):
    monkeypatch.setenv("WHYREC_DATA", str(data))
    ratings, facts, titles = datasets.load(name)
    assert (len(ratings), titles[item], web.asked) == (count, title, [])
    assert ratings["item"].isin(set(facts["item"])).mean() > 0.99
