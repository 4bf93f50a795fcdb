"""The caller's ids, and the row numbers that stand for them. They match by text, so 42 is "42"."""

from collections.abc import Hashable, Iterable
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from whyrec.caching import cached_property

Id = Hashable  # An id comes back in the type that it was given in.

_FEW = 64  # Below this many ids, a loop is quicker than hashing.


def id_key(value: object) -> str:
    """Spell an id in its one way: '42' for 42, 42.0 and a database's 42.00. Text is its own key, so '007' stays."""
    if type(value) is str:
        return value
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, Decimal) and value.is_finite():
        digits = format(value, "f")
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    return _spelled_bytes(value) if isinstance(value, bytes) else str(value)


def _spelled_bytes(value: bytes) -> str:
    """Read bytes as text, unless they are the 16 in which Parquet and databases keep a UUID."""
    text = value.decode(errors="backslashreplace")
    is_text = text.isprintable() and text.encode() == value
    return str(UUID(bytes=value)) if len(value) == 16 and not is_text else text


def id_keys(values: Iterable[Any]) -> np.ndarray:
    """Return the key of each id, as an array of objects."""
    if not isinstance(values, np.ndarray | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        listed = values.to_pylist() if hasattr(values, "to_pylist") else values
        values = np.fromiter(listed, dtype=object)
    if len(values) <= _FEW:
        return np.array([id_key(value) for value in values], dtype=object)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    spell = str if isinstance(distinct.dtype, np.dtype) and distinct.dtype.kind in "iu" else id_key
    return np.array(list(map(spell, distinct.tolist())), dtype=object)[codes]


def is_single(ids: Any) -> bool:
    return isinstance(ids, str | int | bytes) or not isinstance(ids, Iterable)


def listed(ids: Any) -> Any:
    """Return one id or many, as something with a length."""
    if is_single(ids):
        return [ids]
    if hasattr(ids, "to_pylist"):
        return ids.to_pylist()
    return ids if isinstance(ids, list | np.ndarray | pd.Series | pd.Index) else list(ids)


def _natural_order(keys: np.ndarray) -> np.ndarray:
    if len(keys) <= _FEW:
        return np.array(sorted(range(len(keys)), key=lambda at: (len(keys[at]), keys[at])), np.int64)
    texts = pd.Series(keys, dtype="string[pyarrow]")
    order = texts.argsort().to_numpy()
    return order[np.argsort(texts.str.len().to_numpy(np.int64)[order], kind="stable")]


class Ids:
    def __init__(self, values: Any):
        index = pd.Index(values, tupleize_cols=False)
        self.values: pd.Index = (
            index.astype(index.categories.dtype) if hasattr(index, "categories") else index
        )

    @classmethod
    def of(cls, column: pd.Series) -> tuple["Ids", np.ndarray]:
        """Return the distinct ids, in an order that owes nothing to that of the rows; and each row's number.

        Shorter text comes first, so that numbers are in their natural order whether or not they are text.
        """
        codes, distinct = pd.factorize(column)
        order = _natural_order(id_keys(distinct))
        numbers = np.empty(len(order), np.int32)
        numbers[order] = np.arange(len(order))
        return cls(distinct.take(order)), numbers[codes]

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def keys(self) -> list[str]:
        return id_keys(self.values).tolist()

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.keys, range(len(self)), strict=True))

    def number(self, value: Any) -> int:
        """Return an id's number, or -1 for an unknown one."""
        return self._numbers.get(id_key(value), -1)

    @cached_property
    def plain(self) -> list[Any]:
        """The ids as plain Python values."""
        return self.values.tolist()

    def numbers(self, values: Any) -> np.ndarray:
        get = self._numbers.get
        return np.fromiter((get(key, -1) for key in id_keys(values)), np.int64, len(values))

    def including(self, others: "Ids") -> "Ids":
        """Append those of the others that are not among these."""
        if not len(self):
            return others
        new = self.numbers(others.values) < 0
        return self.extended(Ids(others.values[new])) if new.any() else self

    def extended(self, new: "Ids") -> "Ids":
        """New ids take the type of the old ones, where that leaves their text as it is."""
        try:
            values = new.values.astype(self.values.dtype)
        except (ValueError, TypeError, OverflowError):
            values = new.values.astype(object)
        return Ids(self.values.append(values if Ids(values).keys == new.keys else new.values.astype(object)))
