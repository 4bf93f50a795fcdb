"""Every name, argument, default and flag of a release is still there."""

from pathlib import Path

import pytest
from tests import surface

import whyrec

RELEASES = sorted((Path(__file__).parent / "released").glob("*.tsv"))


def lost(release):
    now, missing = surface.flags(), []
    for line in release.read_text(encoding="utf-8").splitlines():
        name, _, words = line.partition("\t")
        if name not in now and name[0] != "$":
            now |= surface.offered(name)
        # A parameter that had to be given may gain a default.
        kept = {*now[name], *(word.partition("=")[0] for word in now[name])}
        missing += [(name, word) for word in words.split() if word not in kept]
    return missing


def test_nothing_that_was_released_is_lost():
    assert [release.stem for release in RELEASES] == ["0.1.0", "f70ad84"]
    assert [each for release in RELEASES for each in lost(release)] == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_a_changed_default_or_a_lost_name_is_noticed(monkeypatch, release):
    monkeypatch.setattr(whyrec.Model.describe, "__defaults__", (5,))
    assert lost(release) == [("whyrec.Model.describe", "2:n=10")]
    monkeypatch.delattr(whyrec.evaluation, "kfold")
    with pytest.raises(AttributeError, match="kfold"):
        lost(release)
