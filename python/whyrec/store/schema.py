"""What a saved value must be, so that a file that opens also works.

A form is a type and the names of its dimensions, as in "f4 items width". The first use of a name fixes
its size. "i8<features n" bounds the values, "sparse" is a CSR matrix, "matrix" is that or "f4", "text" is a
list of strings, "word" is one string, "number" is one finite number, "raw" is "f8" that may hold NaN or
infinity, and a final "?" allows None, or a file from before the field was added.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from whyrec.domain.ids import Ids
from whyrec.kernels import csr

Sizes = dict[str, int]
Tree = dict[str, Any]


def ensure(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def encode(values: Mapping[str, Any], forms: Mapping[str, str]) -> dict[str, Any]:
    return {name: _encode(values.get(name)) for name in forms}


def fields_of(source: object, forms: Mapping[str, str], **instead: Any) -> Tree:
    """Return the attributes that these forms name, encoded."""
    return encode(
        {name: instead[name] if name in instead else getattr(source, name) for name in forms}, forms
    )


def _encode(value: Any) -> Any:
    if not sparse.issparse(value):
        return value
    arrays = {"offsets": value.indptr.astype(np.int64), "indices": value.indices.astype(np.int32, copy=False)}
    return {**arrays, "values": value.data.astype(np.float32, copy=False), "columns": value.shape[1]}


def check_offsets(offsets: np.ndarray, indices: np.ndarray) -> None:
    """Check the offsets of compressed rows, within which the indices must rise."""
    ensure(len(offsets) and offsets[0] == 0 and offsets[-1] == len(indices), "rows are out of bounds")
    ensure((offsets[1:] >= offsets[:-1]).all(), "rows are out of order")
    falls = np.flatnonzero(indices[1:] <= indices[:-1]) + 1
    ensure(np.isin(falls, offsets).all(), "indices are out of order")


def check_text(texts: Iterable[str]) -> None:
    """JSON can spell half of a surrogate pair, which no table can hold."""
    "".join(texts).encode()


def decode(tree: dict[str, Any], forms: Mapping[str, str], sizes: Sizes) -> dict[str, Any]:
    return {
        name: _decode(name, tree.get(name) if form.endswith("?") else tree[name], form, sizes)
        for name, form in forms.items()
    }


def _decode(name: str, value: Any, form: str, sizes: Sizes) -> Any:
    if value is None and form.endswith("?"):
        return None
    kind, *dimensions = form.rstrip("?").split()
    kind, _, bound = kind.partition("<")
    if kind == "number":
        return _number(name, value)
    if kind == "word":
        ensure(type(value) is str, f"{name} is not text")
        check_text([value])
        return value
    if kind == "text":
        ensure(type(value) is list and set(map(type, value)) <= {str}, f"{name} is not a list of text")
        check_text(value)
    elif kind == "sparse" or (kind == "matrix" and isinstance(value, dict)):
        value = _sparse(name, value)
    else:
        _check_array(name, value, kind, bound, sizes)
    shape = (len(value),) if kind == "text" else value.shape
    ensure(len(shape) == len(dimensions), f"{name} has the wrong number of dimensions")
    for dimension, size in zip(dimensions, shape, strict=True):
        ensure(sizes.setdefault(dimension, size) == size, f"{name} has the wrong size")
    return value


def _number(name: str, value: Any) -> float:
    ensure(type(value) in (int, float), f"{name} is not a number")
    ensure(abs(value) < (2**63 if type(value) is int else 1e30), f"{name} is out of range")
    return value


def _sparse(name: str, tree: Tree) -> sparse.csr_array:
    ensure(type(tree["columns"]) is int and 0 <= tree["columns"] < 2**31, f"{name} is too wide")
    forms = {"offsets": "i8 rows", "indices": "i4<columns cells", "values": "f4 cells"}
    arrays = decode(tree, forms, {"columns": tree["columns"]})
    check_offsets(arrays["offsets"], arrays["indices"])
    return csr(arrays["values"], arrays["indices"], arrays["offsets"], tree["columns"])


def _check_array(name: str, value: Any, kind: str, bound: str, sizes: Sizes) -> None:
    dtype = {"matrix": "f4", "raw": "f8"}.get(kind, kind)
    ensure(isinstance(value, np.ndarray) and value.dtype == dtype, f"{name} is not an array of {dtype}")
    if value.size and kind != "raw":
        low, high = (0, sizes[bound]) if bound else (-1e30, 1e30)
        ensure(low <= value.min() and value.max() < high, f"{name} has a value out of range")


def ids_tree(ids: Ids) -> dict[str, Any]:
    """Numbers and text keep their type. Any other id is saved as its text."""
    dtype = getattr(ids.values.dtype, "numpy_dtype", ids.values.dtype)
    plain = [v.item() if isinstance(v, np.number) else v for v in ids.plain]
    kept = [
        v if type(v) is int or (type(v) is float and np.isfinite(v)) else key
        for v, key in zip(plain, ids.keys, strict=True)
    ]
    return {"values": kept, "dtype": dtype.name if dtype.kind in "iuf" else None}


def ids_from(tree: dict[str, Any]) -> Ids:
    values, dtype = tree["values"], tree["dtype"]
    ensure(
        type(values) is list and set(map(type, values)) <= {str, int, float}, "ids are not text or numbers"
    )
    ensure(
        dtype is None or (type(dtype) is str and dtype.isalnum() and np.dtype(dtype).kind in "iuf"),
        "ids have no type",
    )
    check_text(map(str, values))
    return Ids(values if dtype is None else np.array(values, dtype))
