"""The container of a model file: JSON, and aligned arrays. See docs/model-files.md."""

import json
import math
import mmap
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from whyrec.errors import InputError
from whyrec.files import PathLike, replacing

VERSION = 3

_MAGIC = b"\x89WHYREC\n"
# It packs the magic, the version, a CRC-32 of all that follows, and the sizes of the header and the file.
_PREFIX = struct.Struct("<8sIIQQ")
_ALIGNMENT = 64
_TYPES = ("<f4", "<f8", "|i1", "<i4", "<i8", "<u8", "|b1")
_LARGE = 2**28  # A file of this many bytes is mapped, unless the caller says otherwise.


def _aligned(offset: int) -> int:
    return -(-offset // _ALIGNMENT) * _ALIGNMENT


def write(path: PathLike, tree: dict[str, Any]) -> None:
    """`tree` is what JSON can hold, with arrays among the leaves."""
    chunks: list[Any] = []
    size = 0

    def place(array: np.ndarray) -> dict[str, Any]:
        nonlocal size
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        offset, size = size, _aligned(size + array.nbytes)
        chunks.extend([array.reshape(-1).view(np.uint8), bytes(size - offset - array.nbytes)])
        return {"$array": array.dtype.str, "shape": array.shape, "offset": offset}

    header = json.dumps(
        tree, default=place, separators=(",", ":"), allow_nan=False, ensure_ascii=False
    ).encode()
    chunks.insert(0, header.ljust(_aligned(_PREFIX.size + len(header)) - _PREFIX.size))
    checksum = 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    with replacing(path) as file:
        file.write(
            _PREFIX.pack(_MAGIC, VERSION, checksum, len(chunks[0]), _PREFIX.size + len(chunks[0]) + size)
        )
        file.writelines(chunks)


def damaged(path: PathLike, fault: object) -> InputError:
    return InputError(f"{path} is damaged: {fault}. Restore it from a copy, or fit the model again.")


def read(path: PathLike, mapped: bool | None = None) -> Any:
    """Return the tree that `write` was given, with read-only arrays."""
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            checksum, header_size = _check_prefix(path, file.read(_PREFIX.size), size)
            if size >= _LARGE if mapped is None else mapped:
                memory = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            else:
                memory = memoryview(mmap.mmap(-1, size))  # Unlike bytes, a map is aligned.
                file.readinto(memory[_PREFIX.size :])
                memory = memory.toreadonly()
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Name a file that whyrec saved.") from error
    if zlib.crc32(memory[_PREFIX.size :]) != checksum:
        raise damaged(path, "its checksum is wrong")
    start = _PREFIX.size + header_size
    body, used = memory[start:], 0

    def view(node: dict[str, Any]) -> Any:
        nonlocal used
        if "$array" not in node:
            return node
        shape, offset = node["shape"], node["offset"]
        if node["$array"] not in _TYPES or len(shape) > 2 or not all(0 <= length < 2**48 for length in shape):
            raise ValueError("an array has an impossible type or shape")
        # Arrays may not overlap, or a small file could stand for any amount of data.
        if offset < used or offset % _ALIGNMENT:
            raise ValueError("an array is out of place")
        array = np.frombuffer(body, node["$array"], math.prod(shape), offset).reshape(shape)
        used = offset + array.nbytes
        return array

    try:
        if start % _ALIGNMENT or start > size:
            raise ValueError("its header has an impossible size")
        return json.loads(bytes(memory[_PREFIX.size : start]), object_hook=view)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise damaged(path, error) from error


def _check_prefix(path: PathLike, prefix: bytes, size: int) -> tuple[int, int]:
    if not _MAGIC.startswith(prefix[: len(_MAGIC)]):
        raise InputError(f"{path} is not a whyrec model. Name a file made by save() or whyrec fit.")
    cut_off = f"{path} is cut off: it has only {size:,} bytes. Copy it again, or fit the model again."
    if len(prefix) < _PREFIX.size:
        raise InputError(cut_off)
    _, version, checksum, header_size, whole = _PREFIX.unpack(prefix)
    if version > VERSION:
        raise InputError(
            f"{path} is from a newer whyrec: it has format {version}, and this one reads up to {VERSION}. "
            "Upgrade whyrec."
        )
    if size < whole:
        raise InputError(cut_off)
    if size > whole or version < 1:
        raise damaged(path, "its size or version is wrong")
    return checksum, header_size
