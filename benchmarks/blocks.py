"""EASE in blocks beside SANSA, a sparse approximate inverse, on a seventh held out of a training file.

    WHYREC_DATA=... python benchmarks/blocks.py [NAME]

It needs the package sansa, which builds against SuiteSparse. Neither side has facts or damping, and SANSA may
keep as many weights as the blocks do.
"""

import sys
import time

import numpy as np
from common import machine, split
from sansa import SANSA, ICFGramianFactorizerConfig, SANSAConfig, UMRUnitLowerTriangleInverterConfig
from scipy import sparse

import whyrec
from whyrec import kernels
from whyrec.models.auto.validation import DISCOUNTS, N, cut_folds
from whyrec.models.fitting.method import method_of

CASES = 4000

if __name__ == "__main__":
    print(machine())
    data, _ = method_of(whyrec.EASE()).reader.read(
        split(sys.argv[1] if sys.argv[1:] else "amazon-book")[0], None, None
    )
    [fold] = cut_folds(data, 0, 1)
    likes, cases = sparse.csr_matrix(fold.data.histories.matrix()), fold.first.histories.between(0, CASES)

    def report(name: str, seconds: float, *factors: sparse.csr_array) -> None:
        scores = cases.matrix()
        for factor in factors:
            scores = scores @ sparse.csr_array(factor)
        scores = scores.toarray()
        scores[cases.rows, cases.items] = -np.inf
        lists = kernels.top_n(scores, N, None)
        hits = kernels.cells(fold.first.relevant, lists.rows(), lists.indices) * DISCOUNTS[lists.ranks() - 1]
        ndcg = (hits / fold.first.ideal[lists.rows()]).sum() / CASES
        print(
            f"{name:<22}nDCG@10 {ndcg:.4f}, {seconds:4.0f} s, {sum(f.nnz for f in factors):,} weights",
            flush=True,
        )

    for ridge in (30, 100):
        fold.data.forget()
        start = time.perf_counter()
        weights = method_of(whyrec.EASE(ridge=ridge)).learn(fold.data)["weights"]
        report(f"Blocks, ridge {ridge}", time.perf_counter() - start, weights)
        inverter = UMRUnitLowerTriangleInverterConfig(scans=1, finetune_steps=5)
        density = weights.nnz / 2 / likes.shape[1] ** 2
        peer, start = (
            SANSA(SANSAConfig(ridge, density, ICFGramianFactorizerConfig(), inverter)),
            time.perf_counter(),
        )
        peer.fit(likes.copy())
        report(f"SANSA, ridge {ridge}", time.perf_counter() - start, *peer.weights)
