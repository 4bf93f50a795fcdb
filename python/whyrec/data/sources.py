"""Opening users' files, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO, TypeGuard, cast

from whyrec.errors import InputError, counted, spelled
from whyrec.files import PathLike

MAX_GROWTH = 200  # A file may unpack to this many times its size. Real data stays under 50.

_FREE, _FREE_LINES = 32_000_000, 300_000  # A file that unpacks to less has no limit.
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".bzip2": bz2.open, ".xz": lzma.open}
_COMPRESSIONS = (*_OPENERS, ".zst", ".zip")


def suffix(path: PathLike) -> str:
    """Return the lower-case extension, under that of any compression: '.csv' for 'Ratings.CSV.gz'."""
    name = Path(Path(path).name.lower())
    return name.with_suffix("").suffix if name.suffix in _COMPRESSIONS else name.suffix


@contextmanager
def open_binary(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file for its bytes, decompressed if its extension is .gz, .bz2, .xz, .zst or .zip."""
    try:
        with ExitStack() as stack:
            packed = stack.enter_context(Path(path).expanduser().open("rb"))
            file = _decompressed(path, packed, stack)
            yield packed if file is packed else io.BufferedReader(_Limited(file, packed, path), 2**16)
    except FileNotFoundError as error:
        web = "://" in str(path)
        raise InputError(f"There is no file {path}. {'Download it' if web else 'Check the path'}.") from error
    except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Name a file that you may read.") from error
    except EOFError as error:
        raise InputError(f"{path} is cut off. Copy or download it again.") from error
    except (OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Can't read {path}: {error}. Check that it is whole, and that its extension says what it is."
        ) from error


def seekable(file: BinaryIO) -> BinaryIO:
    return file if isinstance(getattr(file, "raw", None), io.FileIO) else io.BytesIO(file.read())


def check_growth(path: PathLike, unpacked: int, packed: int, lines: int = 0) -> None:
    if (unpacked > _FREE or lines > _FREE_LINES) and unpacked > MAX_GROWTH * packed:
        raise InputError(
            f"{path} unpacks to over {MAX_GROWTH} times its size, which is the limit. If it is sound, unpack it first."
        )


class _Limited(io.RawIOBase):
    """Stops a small file from unpacking without end."""

    def __init__(self, file: BinaryIO, packed: BinaryIO, path: PathLike) -> None:
        self.file, self.packed, self.path = file, packed, path
        self.size = self.lines = 0

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.packed.fileno()

    def readinto(self, buffer: Any) -> int:
        data = self.file.read(len(buffer))
        buffer[: len(data)] = data
        self.size += len(data)
        self.lines += data.count(b"\n") if self.lines <= _FREE_LINES else 0
        check_growth(self.path, self.size, self.packed.tell(), self.lines)
        return len(data)


def _decompressed(path: PathLike, file: BinaryIO, stack: ExitStack) -> BinaryIO:
    extension = Path(path).suffix.lower()
    if extension == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(file))
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"{path} holds {counted(len(names), 'file')}. Unpack it, and name one.")
        try:
            return cast(BinaryIO, stack.enter_context(archive.open(names[0])))
        except RuntimeError as error:  # It has a password, or a method that Python lacks.
            raise InputError(f"Can't unpack {path}: {error}. Unpack it with another program.") from error
    if extension == ".zst":
        import pyarrow as pa

        return stack.enter_context(io.BufferedReader(pa.CompressedInputStream(file, "zstd")))
    return stack.enter_context(_OPENERS[extension](file)) if extension in _OPENERS else file


@contextmanager
def open_text(path: PathLike, encoding: str = "utf-8", newline: str | None = None) -> Iterator[TextIO]:
    """Open a file for its text, without a byte-order mark and, unless `newline` says, with line ends as '\\n'."""
    with open_binary(path) as file:
        try:
            codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            text = io.TextIOWrapper(file, codec, newline=newline)
        except LookupError as error:
            raise InputError(
                f"There is no encoding {encoding!r}. Give one such as utf-8, cp1252, latin-1 or utf-16."
            ) from error
        try:
            yield text
        except UnicodeError as error:
            raise InputError(
                f"{path} is not {encoding} text{_near(error)}. Name its encoding with {spelled(encoding=...)}"
                ", such as cp1252, cp932 (Japanese) or utf-16. Graphs and their links must be UTF-8."
            ) from error


def _near(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f", near {repr(error.object[max(error.start - 20, 0) : error.end + 10])[1:]}"


def read_text(path: PathLike, encoding: str = "utf-8") -> str:
    """Read a whole file, as `open_text` reads it."""
    with open_text(path, encoding) as file:
        return file.read()


def is_path(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike)
