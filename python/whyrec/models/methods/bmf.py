from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse

from whyrec import fca, kernels
from whyrec.domain.catalog import Catalog
from whyrec.domain.histories import Histories
from whyrec.errors import InputError, counted
from whyrec.fca.algorithms.graded import GradedTable
from whyrec.fca.factorizing import factorization_of
from whyrec.fca.grades import MAX_STEPS, places_of, values_of
from whyrec.models.fitting.fitted import Fitted
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.user_based import UserBased, UserBasedMethod, rating_matrix
from whyrec.models.model import fitted_of
from whyrec.scoring.pooled import Pooled
from whyrec.scoring.user_neighbors import UserNeighbors, rating_values
from whyrec.store.schema import ensure


@dataclass(kw_only=True, eq=False, repr=False)
class BMF(UserBased):
    """Compares users by the formal concepts that they share, in a Boolean factorization of who rated what.

    >>> import whyrec
    >>> ratings = whyrec.datasets.load("sample").ratings
    >>> whyrec.BMF(coverage=0.8, neighbors=30).fit(ratings).predict(ratings.head(3)).shape
    (3,)

    Args:
        coverage: The share of the ones that the factors cover: 0.8, unless `factors` is given.
        factors: Stop at this many factors, if that comes first.
        threshold: A cell is 1 where the rating exceeds this. The default, 0, means rated.
        min_users, min_items: The least size of a factor.
        filtering: Compare users by those of their ratings that the factors cover, instead of by factors.
        logic: "lukasiewicz" or "goedel" factorizes the ratings as grades, and compares users by their grades in
            the factors. By default a cell is only 1 or 0.
    """

    coverage: float | None = setting(None, least=1e-9, most=1)
    factors: int | None = setting(None, least=1)
    threshold: float = setting(0.0)
    min_users: int = setting(1, least=1)
    min_items: int = setting(1, least=1)
    filtering: bool = False
    logic: Literal["lukasiewicz", "goedel"] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.logic and (self.filtering or self.min_users > 1 or self.min_items > 1):
            raise InputError(
                "logic doesn't go with filtering, min_users or min_items. Leave out the one or the others."
            )

    @property
    def factorization(self) -> fca.Factorization:
        """The factors, with the users that the model holds as objects and the items as attributes."""
        fitted = fitted_of(self)
        assert isinstance(fitted.method, BMFMethod)
        return fitted.method.factorization(fitted)


class BMFMethod(UserBasedMethod, of=BMF):
    settings: BMF

    FIELDS: ClassVar = {"intents": "sparse factors rated", "grades": "f8 grades?"}

    def factorization(self, fitted: Fitted) -> fca.Factorization:
        scorer = fitted.scorer.scorer if isinstance(fitted.scorer, Pooled) else fitted.scorer
        assert fitted.known is not None and isinstance(scorer, UserNeighbors)
        names = {
            "objects": fitted.known.users.values,
            "attributes": fitted.catalog.items.values[: fitted.catalog.rated],
        }
        learned, others, logic = fitted.learned, scorer.others, self.settings.logic
        if logic is None:
            return factorization_of(fca.Context(self._ones(others).matrix(), **names), learned["intents"])
        cells = values_of(self._levels(learned, fitted.catalog.like_from, others), learned["grades"])
        context = fca.GradedContext(cells, learned["grades"], logic, **names)
        return factorization_of(context, learned["intents"])

    def _ones(self, histories: Histories) -> Histories:
        if histories.ratings is None or self.settings.threshold == 0:
            return histories
        return histories.where(~(histories.ratings <= self.settings.threshold))

    def learn(self, data: Training) -> Learned:
        ones = self._ones(data.histories)
        if not len(ones.items):
            raise InputError(f"No rating exceeds threshold={self.settings.threshold:g}. Lower it.")
        sizes: dict[str, Any] = {
            "min_objects": self.settings.min_users,
            "min_attributes": self.settings.min_items,
        }
        coverage = self.settings.coverage or (1 if self.settings.factors else 0.8)
        if self.settings.logic is None:
            found = fca.factorize(
                fca.Context(ones.matrix()),
                coverage,
                factors=self.settings.factors,
                threads=self.threads,
                **sizes,
            )
            return {"intents": sparse.csr_array(found.intents, dtype=np.float32).sorted_indices()}
        try:
            context = fca.GradedContext(
                rating_matrix(ones, data.catalog.like_from), logic=self.settings.logic
            )
        except InputError as error:
            raise InputError(
                f"logic needs ratings on an even scale of up to {MAX_STEPS} steps above 0, such as stars or half "
                "stars. Round them to one, or leave it out."
            ) from error
        found = fca.factorize(context, coverage, factors=self.settings.factors, threads=self.threads)
        grades = np.array(context.grades)
        return {"intents": places_of(found.intents, grades).astype(np.float32), "grades": grades}

    def build(self, learned: Learned, catalog: Catalog, others: Histories | None = None) -> UserNeighbors:
        cores = learned["intents"]
        if self.settings.logic:
            grades = learned["grades"]
            ensure(grades is not None and 1 < len(grades) <= MAX_STEPS + 1, "its scale of grades is wrong")
            ensure(grades[0] == 0 and (np.diff(grades) > 0).all(), "its grades are out of order")
            ensure(np.isin(cores.data, np.arange(1, len(grades))).all(), "a grade is not on its scale")
            # A graded intent may hold every item a little. Its core is the items of its highest grade.
            highest = np.repeat(cores.max(axis=1).toarray().ravel(), np.diff(cores.indptr))
            cores = sparse.csr_array(
                (cores.data == highest, cores.indices, cores.indptr), cores.shape, np.float32, copy=True
            )
            cores.eliminate_zeros()
        scorer = super().build(
            learned | {"cores": cores, "factors_of_items": cores.T.tocsr()}, catalog, others
        )
        return scorer if self.settings.filtering else replace(scorer, intents=cores)

    def _levels(self, learned: Learned, like_from: float | None, histories: Histories) -> sparse.csr_array:
        """Return each rating's place on the scale, or that of the nearest grade."""
        levels = places_of(rating_matrix(self._ones(histories), like_from), learned["grades"])
        levels.eliminate_zeros()
        return levels

    def _held(self, learned: Learned, histories: Histories, whole: bool) -> sparse.csr_array:
        """Return the share of each intent that a history holds or, with `whole`, 1 where it holds all."""
        size, blocks = max(1, 2**22 // max(1, learned["intents"].shape[0])), []
        for start in range(0, max(1, len(histories)), size):
            held = self._ones(histories.between(start, start + size)).matrix() @ learned["factors_of_items"]
            held.data /= np.diff(learned["cores"].indptr)[held.indices]
            if whole:
                held.data = np.floor(held.data)
                held.eliminate_zeros()
            blocks.append(held.sorted_indices())
        return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")

    def profiles(
        self, learned: Learned, like_from: float | None, histories: Histories, for_list: bool = False
    ) -> Any:
        """A short history contains almost no intent whole, so lists go by the shares that it holds."""
        if self.settings.logic:
            levels, top = self._levels(learned, like_from, histories), len(learned["grades"]) - 1
            if not for_list:
                return (
                    GradedTable(levels, top, self.settings.logic)
                    .extents(learned["intents"])
                    .astype(np.float32)
                )
            held = (levels.astype(np.float32) @ learned["factors_of_items"]).sorted_indices()
            held.data /= np.diff(learned["cores"].indptr)[held.indices]
            return held
        if not self.settings.filtering:
            return self._held(learned, histories, whole=not for_list)
        values = rating_values(histories, like_from)
        if for_list:
            return histories.matrix(values)
        covered = (self._held(learned, histories, whole=True) @ learned["intents"]).sorted_indices()
        return histories.matrix(values * (kernels.cells(covered, histories.rows, histories.items) > 0))

    def notes(self, learned: Learned) -> list[str]:
        return [f"{counted(learned['intents'].shape[0], 'factor')}."]
