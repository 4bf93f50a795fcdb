"""The user's names for objects or attributes, and their numbers in the core."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from whyrec.caching import cached_property
from whyrec.domain.ids import id_key, id_keys
from whyrec.errors import InputError, counted, did_you_mean, warn
from whyrec.fca.display import some


class Names:
    def __init__(self, names: Iterable[Any] | None, count: int, kind: str) -> None:
        self.kind = kind
        if names is None:
            self.index = pd.RangeIndex(count)
        elif isinstance(names, pd.Index | pd.Series | np.ndarray):
            self.index = pd.Index(names, copy=True, tupleize_cols=False)
        else:
            self.index = pd.Index(list(names), tupleize_cols=False)
        if len(self.index) != count:
            raise InputError(
                f"There are {counted(len(self.index), 'name')} for {counted(count, kind)}. Give one for each."
            )
        mixed = self.index.dtype == object
        keys = pd.Index([id_key(name) for name in self.index]) if mixed else self.index
        if keys.has_duplicates:
            name = id_key(keys[keys.duplicated()][0])
            raise InputError(f"The {kind} {name!r} occurs twice. Give each {kind} a name of its own.")

    @cached_property
    def by_key(self) -> dict[str, int]:
        return {id_key(name): number for number, name in enumerate(self.index)}

    @cached_property
    def _array(self) -> np.ndarray:
        return np.fromiter(self.index.tolist(), dtype=object, count=len(self.index))

    def numbers(self, names: Any) -> np.ndarray:
        """Return the numbers of some names, or of a single one."""
        single = isinstance(names, str | bytes) or not isinstance(names, Iterable)
        keys = [id_key(name) for name in ([names] if single else names)]
        for key in keys:
            if key not in self.by_key:
                raise InputError(f"The context has no {self.kind} {key!r}.{did_you_mean(key, self.by_key)}")
        return np.array([self.by_key[key] for key in keys], dtype=np.uint32)

    def places(self, names: Iterable[Any]) -> np.ndarray:
        """Return the number of each name of new rows, or -1. Some may be unknown, but not all."""
        names = list(names)
        places = np.array([self.by_key.get(id_key(name), -1) for name in names], dtype=int)
        if unknown := [name for name, place in zip(names, places, strict=True) if place < 0]:
            if len(unknown) == len(places):
                raise InputError(
                    f"The rows' names ({some(unknown, 3)}) are none of the context's {self.kind}s "
                    f"({some(self.index, 3)}). Rename them, or give a matrix."
                )
            warn(f"Skipped {counted(len(unknown), self.kind)} that the context lacks: {some(unknown, 3)}.")
        return places

    def at(self, numbers: np.ndarray) -> tuple[Any, ...]:
        return tuple(self._array[numbers].tolist())


def told_apart(names: list[tuple[int, str]], kind: str, file: str) -> list[str]:
    """Return the names in a file, given with their lines. A repeat becomes 'name (2)', so that nothing is lost."""
    taken = {name for _, name in names}
    copies: dict[str, int] = {}
    distinct, renamed = [], []
    for line, name in names:
        own = name
        if name in copies:
            while own in taken:
                copies[name] += 1
                own = f"{name} ({copies[name]})"
            taken.add(own)
            renamed.append((line, own))
        copies.setdefault(name, 1)
        distinct.append(own)
    if renamed:
        line, own = renamed[0]
        repeats = counted(len(renamed), f"repeated {kind} name")
        warn(f"{file}: numbered {repeats}, such as {own!r} on line {line}.")
    return distinct


def numbered(names: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Return a number for each name, and the distinct names. 42 and "42" are one."""
    numbers, _ = pd.factorize(id_keys(names) if names.dtype == object else names)
    _, first = np.unique(numbers, return_index=True)
    return numbers, pd.Index(names.iloc[first], tupleize_cols=False)
