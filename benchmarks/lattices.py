"""Race concepts and implications against pyfim, concepts, odis and mondher, and GreConD against NumPy's SVD.

    WHYREC_DATA=... python benchmarks/lattices.py [--threads 2]

Each time is the best of a few runs, from data in memory: whyrec's includes building its Context. pyfim only
counts (it reports a spectrum), and neither it nor concepts can use a second thread. No peer has graded
concepts, so they get the Boolean table with the same lattice, made outside their time.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

import concepts
import fim
import mondher
import numpy as np
import odis
from common import best, in_turn, report
from scipy import sparse
from threadpoolctl import threadpool_limits

from whyrec.fca import Context, GradedContext, factorize, read_context, write_context


def race_pyfim(data: Path, threads: int) -> None:
    matrix = read_context(data / "contexts/fimi/mushroom.dat").matrix
    rows = [row.tolist() for row in np.split(matrix.indices, matrix.indptr[1:-1])]
    peers = {}
    for miner, variant in ((fim.fpgrowth, "c"), (fim.fpgrowth, "d"), (fim.eclat, "a"), (fim.eclat, "o")):
        mine = partial(miner, rows, target="c", supp=-1, report="#", algo=variant)
        peers[f"{miner.__name__} {variant}"] = best(mine, runs=3)
    fastest = min(peers, key=lambda name: peers[name][0])
    theirs, spectrum = peers[fastest]
    for used in sorted({1, threads}):
        ours, count = best(lambda used=used: Context(matrix).count_concepts(threads=used))
        assert count == sum(spectrum.values()) + 2  # The package pyfim leaves out the top and the bottom.
        report(f"Count mushroom's concepts, threads={used}", ours, f"pyfim {fastest}", theirs)


def race_concepts(data: Path) -> None:
    table = read_context(data / "contexts/formats/conexp-clj/zoo.ctx").matrix.toarray()
    names = [[f"{side}{at}" for at in range(size)] for side, size in zip("gm", table.shape, strict=True)]
    rows = list(map(tuple, table.tolist()))
    theirs, listed = best(lambda: list(concepts.Context(*names, rows).lattice), runs=1)
    # Its lattice comes with the order, so whyrec finds each concept's neighbors too.
    ours, found = best(lambda: [each.upper_neighbors() for each in Context(table, *names).concepts()], runs=1)
    assert len(found) == len(listed)
    report("Zoo's concepts with their neighbors", ours, "concepts", theirs)


def race_svd(data: Path, threads: int) -> None:
    matrix = Context.from_pairs(np.loadtxt(data / "ml-100k/u1.base", dtype=int, usecols=(0, 1))).matrix
    with threadpool_limits(threads):
        theirs, _ = best(partial(np.linalg.svd, matrix.toarray().astype(float), full_matrices=False))
    ours, factors = best(lambda: factorize(matrix, threads=threads))
    report(f"GreConD of u1.base ({len(factors):,} factors)", ours, "NumPy SVD", theirs)


def for_peers(context: Context) -> tuple[odis.FormalContext, mondher.Context]:
    with tempfile.TemporaryDirectory() as folder:
        write_context(context, path := Path(folder) / "context.cxt")
        return odis.FormalContext.from_file(str(path)), mondher.parse_context(path.read_bytes())


def report_fastest(task: str, ours: float, count: int, peers: dict) -> None:
    timed = {name: best(work, runs=1) for name, work in peers.items()}
    assert all(found == count for _, found in timed.values()), timed
    fastest = min(timed, key=lambda name: timed[name][0])
    report(task, ours, fastest, timed[fastest][0])


def race_basis(data: Path) -> None:
    tables = {
        "zoo": read_context(data / "contexts/formats/conexp-clj/zoo.ctx").matrix,
        "random 100 x 30": np.random.default_rng(0).random((100, 30)) < 0.3,
    }
    for name, table in tables.items():
        first, second = for_peers(Context(table))
        ours, basis = best(lambda table=table: list(Context(table).implications()))
        peers = {
            "odis": lambda peer=first: len(peer.canonical_basis_optimised()),
            "mondher": lambda peer=second: len(mondher.compute_implications(peer)),
        }
        report_fastest(f"Basis of {name} ({len(basis):,})", ours, len(basis), peers)


def race_graded_concepts() -> None:
    top = 4
    table = np.random.default_rng(0).integers(0, top + 1, (30, 14))
    a, b = np.ogrid[1 : top + 1, 1 : top + 1]
    for logic, both in (("lukasiewicz", a + b - top), ("goedel", np.minimum(a, b))):
        crosses = (both[None, :, None, :] <= table[:, None, :, None]).reshape(30 * top, -1)
        first, second = for_peers(Context(crosses))
        ours, count = best(lambda logic=logic: GradedContext(table, top, logic).count_concepts(threads=1))
        peers = {"odis": lambda peer=first: len(peer.concepts())}
        for way in mondher.supported_algorithms():
            peers[f"mondher {way}"] = lambda peer=second, way=way: len(mondher.compute_concepts(peer, way))
        report_fastest(f"Count {logic} concepts ({count:,})", ours, count, peers)
        rows = [np.flatnonzero(row).tolist() for row in crosses]
        miners = (
            partial(miner, rows, target="c", supp=-1, report="#") for miner in (fim.fpgrowth, fim.eclat)
        )
        report(f"Count {logic} concepts ({count:,})", ours, "pyfim", min(best(mine)[0] for mine in miners))


def race_graded_factors(data: Path, threads: int) -> None:
    users, items, stars, _ = np.loadtxt(data / "ml-100k/u1.base", dtype=int).T
    table = sparse.csr_array((stars, (users, items)))
    for logic in ("lukasiewicz", "goedel"):
        graded, boolean = in_turn(
            lambda logic=logic: factorize(GradedContext(table, logic=logic), 0.8, threads=threads),
            lambda: factorize(table > 0, 0.8, threads=threads),
            runs=3,
        )
        print(
            f"Factors of u1.base to 80%, {logic}: {graded:.2f} s, {graded / boolean:.1f} times Boolean GreConD's"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if not os.environ.get("WHYREC_DATA"):
        parser.error("set WHYREC_DATA to the folder that holds contexts/ and ml-100k/")
    data = Path(os.environ["WHYREC_DATA"])
    race_pyfim(data, options.threads)
    race_concepts(data)
    race_svd(data, options.threads)
    race_basis(data)
    race_graded_concepts()
    race_graded_factors(data, options.threads)


if __name__ == "__main__":
    main()
