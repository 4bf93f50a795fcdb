"""Kills, full disks, closed pipes and Ctrl-C: earlier files stay whole, and no partial one passes for whole."""

import random
import signal
import subprocess
import sys
import time

import pytest
from tests.command import WHYREC, whyrec

import whyrec as library

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /dev/full")

FIT = ["fit", "--dataset", "sample", "--model", "bprfm:factors=20000,epochs=1", "-o", "m.whyrec"]
RECOMMEND = ["recommend", "m.whyrec", "--all", "--explain", "-n", "20", "-o", "lists.csv"]


@pytest.fixture
def folder(tmp_path):
    library.ItemKNN().fit(library.datasets.load("sample").ratings).save(tmp_path / "m.whyrec")
    (tmp_path / "lists.csv").write_text("earlier")
    return tmp_path


def start(folder, arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*WHYREC, *arguments], cwd=folder, text=True, **pipes)


def check_whole(folder):
    assert len(library.load(folder / "m.whyrec").recommend("1")) == 10
    assert (text := (folder / "lists.csv").read_text()) == "earlier" or text.count("\n") == 600 * 20 + 1
    assert {path.name for path in folder.glob("[!.]*")} == {"m.whyrec", "lists.csv"}


@pytest.mark.parametrize(
    "how", [signal.SIGKILL, signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("arguments", [FIT, RECOMMEND], ids=["fit", "recommend"])
def test_stopped_while_writing(folder, arguments, how):
    process = start(folder, arguments)
    while process.poll() is None and not list(folder.glob(".*.partial")):
        time.sleep(0.0005)
    process.send_signal(how)
    assert "Traceback" not in process.communicate()[1]
    check_whole(folder)
    assert how == signal.SIGKILL or not list(folder.glob(".*"))


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [FIT, RECOMMEND], ids=["fit", "recommend"])
def test_killed_at_random_moments(folder, arguments):
    began = time.monotonic()
    whyrec(*arguments, cwd=folder)
    chance, whole = random.Random(0), time.monotonic() - began
    for _ in range(25):
        process = start(folder, arguments)
        time.sleep(chance.uniform(0.3, 1) * whole)
        process.send_signal(chance.choice([signal.SIGKILL, signal.SIGINT]))
        process.communicate()
        check_whole(folder)


@pytest.mark.parametrize("arguments", [FIT, RECOMMEND], ids=["fit", "recommend"])
def test_a_full_disk(folder, arguments):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    before = (folder / "m.whyrec").read_bytes()
    assert (
        f"Error: {arguments[-1]}: File too large"
        in whyrec(*arguments, cwd=folder, code=1, preexec_fn=cap).stderr
    )
    assert (folder / "m.whyrec").read_bytes() == before and (folder / "lists.csv").read_text() == "earlier"
    assert not list(folder.glob(".*"))


def test_a_closed_pipe_and_a_full_output(folder):
    process = start(folder, ["recommend", "m.whyrec", "--all", "--explain"])
    process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == "" and process.wait() != 0
    command = " ".join([*WHYREC, "recommend m.whyrec --user 1 > /dev/full"])
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "No space" in done.stderr
