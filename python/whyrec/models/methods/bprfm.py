from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from whyrec import kernels
from whyrec.models.fitting.method import Learned
from whyrec.models.fitting.settings import setting
from whyrec.models.fitting.training import Training
from whyrec.models.methods.bpr import BPR, VECTOR_FIELDS, BPRMethod


@dataclass(kw_only=True, eq=False, repr=False)
class BPRFM(BPR):
    """KaHFM's training from random factors, which have no names. It uses no facts.

    Args:
        factors: The length of the vectors.
    """

    factors: int = setting(64, least=1)
    scoring: Literal["neighbors", "dot"] = "dot"


class BPRFMMethod(BPRMethod, of=BPRFM):
    settings: BPRFM

    FIELDS: ClassVar = VECTOR_FIELDS

    def start(self, data: Training) -> tuple[np.ndarray, np.ndarray, Learned]:
        self.check_memory(data, self.settings.factors, "Lower factors.")
        random = np.random.default_rng(self.settings.seed)
        users, items = (
            kernels.zero_vectors(rows, self.settings.factors) for rows in data.histories.matrix().shape
        )
        for vectors in (users, items):
            # Fill it with uniform values, for an expected length of 0.3 whatever the number of factors.
            random.random(out=vectors, dtype=np.float32)
            vectors -= 0.5
            vectors *= self.settings.factors**-0.5
            vectors[:, self.settings.factors :] = 0
        return users, items, {}
