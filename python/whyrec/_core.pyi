"""The Rust core. `threads=0` runs short work on the calling thread; `progress` gets the units done."""

from collections.abc import Callable
from typing import Any

import numpy as np

_Csr = tuple[np.ndarray, np.ndarray, np.ndarray, int]  # int64 indptr, int32 indices, float32 data, columns
_Lists = tuple[np.ndarray, np.ndarray, np.ndarray]  # lengths, indices, scores
_Rows = tuple[np.ndarray, np.ndarray]  # int64 offsets, int32 indices
_Filter = tuple[_Rows, str, np.ndarray | None]  # seen items, what becomes of them, allowed items
_Rates = tuple[float, float, float, float]  # learning; regularization of user, positive, negative
_Progress = Callable[[float], None] | None

def simd() -> str: ...
def simd_paths() -> list[str]: ...

# BPR

def sample_epoch(likes: _Csr, width: int, seed: int, epoch: int) -> list[list[int]]: ...
def train_epochs(
    likes: _Csr,
    users: np.ndarray,
    items: np.ndarray,
    biases: np.ndarray,
    rates: _Rates,
    seed: int,
    epochs: tuple[int, int],
    threads: int,
    progress: _Progress,
) -> None: ...
def fold_in(
    likes: _Csr,
    users: np.ndarray,
    items: np.ndarray,
    biases: np.ndarray,
    rates: _Rates,
    seed: int,
    epochs: int,
    traced: bool,
    threads: int,
) -> list[tuple[float, np.ndarray, np.ndarray, np.ndarray]]: ...

# Products, neighbors and top-N

def top_n(scores: np.ndarray, filter: _Filter, n: int, threads: int) -> _Lists: ...
def select(
    candidates: _Lists, pinned: _Lists | None, rules: tuple[Any, ...], n: int, threads: int
) -> _Lists: ...
def dots(left: np.ndarray, right: np.ndarray, threads: int) -> np.ndarray: ...
def add_product(left: _Csr, right: _Csr | np.ndarray, out: np.ndarray, threads: int) -> None: ...
def sampled_dots(left: np.ndarray, right: _Csr, rows: np.ndarray, columns: np.ndarray) -> np.ndarray: ...
def cells(matrix: _Csr, rows: np.ndarray, columns: np.ndarray) -> np.ndarray: ...
def embed(likes: _Csr, seeds: list[int], draws: int, threads: int, progress: _Progress) -> np.ndarray: ...
def nearest_dense(
    queries: np.ndarray, first: int, vectors: np.ndarray, k: int, threads: int, progress: _Progress
) -> _Lists: ...
def nearest_sparse(
    left: _Csr,
    first: int,
    right: _Csr,
    scaling: tuple[np.ndarray, np.ndarray, float],
    k: int,
    threads: int,
    progress: _Progress,
) -> _Lists: ...
def neighbor_means(
    similarities: np.ndarray, raters: _Csr, rows: np.ndarray, items: np.ndarray, k: int, threads: int
) -> np.ndarray: ...

# Settling events

class Kinds:
    def __init__(self, rows: list[tuple[list[int], bool, bool, bool]]) -> None: ...

def settle(table: Any, rules: Kinds, marked: np.ndarray | None, single: bool) -> tuple[np.ndarray, ...]: ...

# The linear scorer and the blend

_Histories = tuple[Any, ...]  # rows; and ratings, times, weights, counts, boosted and kinds, each or None
_Weighing = tuple[float | None, float, float, str, float | None, float, float, float, int]

EMBEDDING_WIDTH: int
LISTED: float

def strengths(histories: _Histories, settings: _Weighing) -> np.ndarray: ...

class Term:
    def __init__(self, weights: Any, settings: _Weighing | None, /) -> None: ...

class Blend:
    def __init__(
        self, terms: tuple[Term | None, ...], scales: Any, weights: Any, ends: Any, width: int, /
    ) -> None: ...
    def multipliers(self, histories: _Histories) -> np.ndarray: ...
    def scores(self, histories: _Histories, out: np.ndarray, threads: int) -> None: ...
    def sampled(self, histories: _Histories, candidates: np.ndarray, threads: int) -> np.ndarray: ...
    def amounts(self, history: _Histories, candidates: np.ndarray) -> np.ndarray: ...
    def rank(
        self,
        histories: _Histories,
        filter: _Filter,
        fallback: np.ndarray,
        n: int,
        explained: bool,
        threads: int,
        repeats: np.ndarray | None,
    ) -> tuple[_Lists, np.ndarray]: ...

# Themes

def cooccurrences(
    groups: _Rows, holders: _Rows, owners: np.ndarray, least: int, k: int, threads: int, progress: _Progress
) -> tuple[_Lists, np.ndarray]: ...

class Cover:
    def __init__(
        self, facts: _Csr, worth: np.ndarray, citable: np.ndarray, people: _Csr, together: _Csr, /
    ) -> None: ...
    def themes(
        self,
        history: np.ndarray,
        candidates: np.ndarray,
        amounts: np.ndarray,
        carrying: list[int],
        min_people: float,
    ) -> list[list[tuple[int | None, list[int], list[int], float]]]: ...

# Formal concepts

_Pattern = tuple[np.ndarray, np.ndarray]  # uintp indptr, uint32 indices
_MinSize = tuple[int, int]  # objects, attributes
_Goal = tuple[int, int, _MinSize]  # cells, factors
_Factors = tuple[_Pattern, _Pattern, np.ndarray]  # extents, intents, gains
_Found = tuple[_Pattern, list[int]]  # intents, supports
_Rules = tuple[
    _Pattern, _Pattern, list[int], list[int]
]  # premises, conclusions, supports of both, of premises
_Graded = tuple[_Pattern, np.ndarray]  # with uint8 grades
_Sides = tuple[int, int, int]  # objects, attributes, conditions

FEWEST_WORK: int

class Concepts:
    def take(self, count: int) -> _Found: ...

class Basis:
    def take(self, count: int) -> _Rules: ...

class Context:
    def __init__(self, rows: _Pattern, attributes: int) -> None: ...
    def intent(self, objects: np.ndarray) -> np.ndarray: ...
    def extent(self, attributes: np.ndarray) -> np.ndarray: ...
    def simd(self) -> str: ...
    def upper_neighbors(self, intent: np.ndarray) -> _Found: ...
    def lower_neighbors(self, intent: np.ndarray) -> _Found: ...
    def rules(self, intents: _Pattern, min_support: int, min_confidence: float) -> _Rules: ...
    def basis(self, min_support: int) -> Basis: ...
    def stabilities(self, intents: _Pattern, progress: _Progress) -> list[float]: ...
    def tolerant(
        self, goal: _Goal, seconds: float, threads: int, progress: _Progress
    ) -> tuple[_Factors, int, float, bool]: ...
    def count_concepts(self, min_size: _MinSize, limit: int, threads: int, progress: _Progress) -> int: ...
    def concepts(self, min_size: _MinSize) -> Concepts: ...
    def grecond_bytes(self) -> int: ...
    def grecond(self, goal: _Goal, threads: int, progress: _Progress) -> _Factors: ...
    def select(self, intents: _Pattern, goal: _Goal, threads: int) -> _Factors: ...
    def fewest(
        self, intents: _Pattern, seconds: float, threads: int, progress: _Progress
    ) -> tuple[_Pattern, _Pattern, _Pattern, int, bool]: ...

class GradedContext:
    def __init__(self, table: _Graded, attributes: int, top: int, goedel: bool) -> None: ...
    def extents(self, intents: _Graded, threads: int) -> _Graded: ...
    def grecond(
        self, goal: tuple[int, int], threads: int, progress: _Progress
    ) -> tuple[_Graded, _Graded, np.ndarray]: ...

class Triconcepts:
    def take(self, count: int) -> list[_Pattern]: ...

class TriadicContext:
    def __init__(self, triples: np.ndarray, shape: _Sides) -> None: ...
    def concepts(self, min_size: _Sides) -> Triconcepts: ...
    def count_concepts(self, min_size: _Sides, limit: int, progress: _Progress) -> int: ...
    def factorize(
        self, goal: tuple[int, int, _Sides], listed: bool, progress: _Progress
    ) -> tuple[list[_Pattern], np.ndarray]: ...
