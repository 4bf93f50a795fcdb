"""The Rust core as Python sees it."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import whyrec
from whyrec import _core, kernels
from whyrec.models.model import fitted_of

RATES = (0.05, 0.1, 0.2, 0.3)


def objective(user, positive, negative, biases):
    margin = user @ (positive - negative) + biases[0] - biases[1]
    penalties = [
        rate * vector @ vector for rate, vector in zip(RATES[1:], (user, positive, negative), strict=True)
    ]
    return -np.logaddexp(0, -margin) - sum(penalties) / 2


def gradient(user, positive, negative, biases):
    slope = 1 / (1 + np.exp(user @ (positive - negative) + biases[0] - biases[1]))
    return (
        slope * (positive - negative) - RATES[1] * user,
        slope * user - RATES[2] * positive,
        -slope * user - RATES[3] * negative,
        slope * np.array([1, -1]),
    )


@given(st.integers(0, 2**32))
def test_the_plain_gradient_agrees_with_finite_differences(seed):
    random = np.random.default_rng(seed)
    point, way = ([random.normal(size=size) for size in (5, 5, 5, 2)] for _ in range(2))
    up, down = (objective(*(x + step * d for x, d in zip(point, way, strict=True))) for step in (1e-6, -1e-6))
    along = sum(g @ d for g, d in zip(gradient(*point), way, strict=True))
    assert along == pytest.approx((up - down) / 2e-6, abs=1e-6)


@given(st.integers(1, 8), st.integers(2, 150), st.integers(1, 90), st.floats(0.02, 1), st.integers(0, 2**32))
def test_the_simd_loop_agrees_with_numpy(users, items, factors, density, seed):
    random = np.random.default_rng(seed)
    likes = kernels.raw(sparse.csr_array(random.random((users, items)) < density))
    u, v, b = (
        random.normal(0, 0.2, (users, factors)),
        random.normal(0, 0.2, (items, factors)),
        np.zeros(items),
    )
    found = kernels.padded(u), kernels.padded(v), b.astype(np.float32)
    _core.train_epochs(likes, *found, RATES, seed, (0, 2), 2, None)
    for epoch in range(2):
        for user, positive, negative in _core.sample_epoch(likes, found[0].shape[1], seed, epoch):
            pair = [positive, negative]
            steps = gradient(u[user], v[positive], v[negative], b[pair])
            u[user] += RATES[0] * steps[0]
            v[pair] += RATES[0] * np.array(steps[1:3])
            b[pair] += RATES[0] * steps[3]
    for ours, theirs in zip((found[0][:, :factors], found[1][:, :factors], found[2]), (u, v, b), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_every_simd_path_runs_and_agrees(tmp_path):
    code = (
        "import sys, numpy, whyrec; from whyrec import _core\n"
        "assert _core.simd() == sys.argv[1]\n"
        "ratings, facts, _ = whyrec.datasets.load('sample')\n"
        "lists = whyrec.KaHFM(epochs=3, scoring='dot').fit(ratings, facts).recommend('1', n=150)\n"
        "numpy.save(sys.argv[1], lists.sort_values('item')['score'].to_numpy())"
    )
    for path in _core.simd_paths():
        subprocess.run(
            [sys.executable, "-c", code, path],
            cwd=tmp_path,
            env={**os.environ, "WHYREC_SIMD": path},
            check=True,
        )
        np.testing.assert_allclose(
            np.load(tmp_path / f"{path}.npy"), np.load(tmp_path / f"{_core.simd_paths()[0]}.npy"), atol=1e-3
        )


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_stops_endless_training_and_other_threads_run_meanwhile():
    likes = kernels.raw(sparse.csr_array(np.eye(300)))
    started = threading.Event()
    sender = threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT))
    sender.start()
    vectors = kernels.zero_vectors(300, 64), kernels.zero_vectors(300, 64), np.zeros(300, np.float32)
    with pytest.raises(KeyboardInterrupt):
        _core.train_epochs(likes, *vectors, RATES, 0, (0, 2**60), 2, lambda done: started.set())
    sender.join()


def test_the_first_call_runs_no_python_in_which_ctrl_c_would_become_a_panic():
    code = (
        "import sys, numpy; from whyrec import _core\n"
        "vectors = numpy.ones((2, 16), numpy.float32)\n"
        "def ctrl_c(frame, event, _):\n"
        "    if event == 'call': raise KeyboardInterrupt\n"
        "sys.setprofile(ctrl_c); found = _core.dots(vectors, vectors, 0); sys.setprofile(None)\n"
        "assert found.sum() == 64"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_malformed_arrays_are_errors_and_never_panics():
    good = kernels.raw(sparse.csr_array(np.eye(3)))
    offsets, indices, values, _ = good
    vectors, allowed, at = kernels.zero_vectors(3, 16), np.ones(3, bool), np.array([3])
    rows, weighing = good[:2], (None, 1, 0, "hyperbolic", None, 0, 1, 0, 2**64 - 1)
    history, sieve = (rows, *[None] * 6), (rows, "exclude", allowed)
    one = ((np.array([0, 3]), indices), *[None] * 6)

    def blend(width=3, scales=((0, 0),)):
        return _core.Blend((_core.Term(good, weighing),), scales, [[[1, 1], [1, 1]]], [0, 1], width)

    narrator = fitted_of(whyrec.Popular().fit(sparse.csr_array(np.eye(3)))).narrator().native

    def told(history=indices, items=indices, cells=9, about="person", groups=()):
        lists = np.array([3]), items, np.zeros(3), np.zeros(cells)
        return narrator.account(((one[0][0], history), None, None, *lists, about, False, 5), list(groups), 1)

    assert blend().rank(history, sieve, np.zeros(3), 1, True, 0, None)[0][0].tolist() == [1, 1, 1]
    assert len(blend().amounts(one, indices)) == 9 and len(told()) == 3
    calls = [
        lambda: _core.Term((offsets, indices, values, 2), weighing),
        lambda: _core.Term((vectors, kernels.zero_vectors(3, 32)), weighing),
        lambda: _core.strengths((rows, np.zeros(2), *[None] * 5), weighing),
        lambda: _core.strengths(history, (None, 1, 0, "other", 1.0, 0, 1, 0, 2**64 - 1)),
        lambda: blend(width=2),
        lambda: blend(scales=()),
        lambda: blend().scores(history, np.zeros((2, 3)), 0),
        lambda: blend().scores(((offsets, indices + 1), *[None] * 6), np.zeros((3, 3)), 0),
        lambda: blend().sampled(history, indices[:, None] + 1, 0),
        lambda: blend().amounts(history, indices),
        lambda: blend().rank(history, (rows, "exclude", allowed[:2]), np.zeros(3), 1, False, 0, None),
        lambda: blend().rank(history, (rows, "other", None), np.zeros(3), 1, False, 0, None),
        lambda: blend().rank(history, sieve, np.zeros(4), 1, False, 0, None),
        lambda: blend().rank(one, sieve, np.zeros(3), 1, False, 0, None),
        lambda: _core.cooccurrences(good, good, indices[:2], 1, 1, 0, None),
        lambda: told(history=indices + 1),
        lambda: told(items=indices - 1),
        lambda: told(cells=8),
        lambda: told(cells=10),
        lambda: told(about="other"),
        lambda: told(groups=[(0, 1, ("concept", [3], [5], 0))]),
        lambda: told(groups=[(0, 1, ("fact", [], [], 0))]),
        lambda: _core.sample_epoch((offsets, indices, values, 2), 16, 0, 0),
        lambda: _core.sample_epoch((offsets[::-1].copy(), indices, values, 3), 16, 0, 0),
        lambda: _core.sample_epoch((np.array([0, 3]), indices[::-1].copy(), values, 3), 16, 0, 0),
        lambda: _core.top_n(np.zeros((2, 3)), sieve, 1, 1),
        lambda: _core.dots(vectors, np.zeros((3, 5), np.float32), 1),
        lambda: _core.dots(np.asfortranarray(vectors), vectors, 1),
        lambda: _core.add_product(good, vectors, np.zeros((3, 3)), 1),
        lambda: _core.cells(good, at, at - 1),
        lambda: _core.sampled_dots(np.eye(3, dtype=np.float32), good, at - 4, at - 1),
        lambda: _core.train_epochs(
            good, vectors[:2], vectors.copy(), values.copy(), RATES, 0, (0, 1), 1, None
        ),
    ]
    for call in calls:
        with pytest.raises(ValueError):
            call()


def test_import_and_help_load_no_numerical_stack():
    code = (
        "import sys, whyrec.cli\n"
        "try: whyrec.cli.app(['fit', '--help'])\n"
        "except SystemExit: pass\n"
        "assert not {'numpy', 'pandas', 'scipy', 'rdflib', 'pyarrow'} & set(sys.modules)\n"
        "whyrec.Auto, whyrec.fca, whyrec.evaluation, whyrec.experiments\n"
        "assert not {'matplotlib', 'jinja2', 'sklearn', 'dask', 'openpyxl'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
