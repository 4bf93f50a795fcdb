import bz2
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest
from tests.data.files import refused, saved

from whyrec.data.sources import read_text, suffix

TEXT = "".join(f"{number},Zoë\n" for number in range(5000))


def zipped(content, names=("table.csv",)):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


COMPRESSIONS = {
    "gz": gzip.compress,
    "BZ2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("extension", COMPRESSIONS)
def test_a_compressed_file_is_read_whole_or_refused(tmp_path, extension):
    name, content = f"table.csv.{extension}", COMPRESSIONS[extension](TEXT.encode())
    assert read_text(saved(tmp_path, content, name)) == TEXT
    for damaged in (content[: len(content) // 2], TEXT):
        with refused(name):
            read_text(saved(tmp_path, damaged, name))


def test_an_archive_of_several_files_is_refused(tmp_path):
    with refused("2 files", "Unpack"):
        read_text(saved(tmp_path, zipped(TEXT, ("a.csv", "b.csv")), "all.zip"))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with refused("no file", "absent.csv"):
        read_text(tmp_path / "absent.csv")
    with refused(str(tmp_path)):
        read_text(tmp_path)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_are_named_and_never_guessed(tmp_path, encoding):
    path = saved(tmp_path, TEXT, encoding=encoding)
    with refused("table.csv", "encoding="):
        read_text(path)
    assert read_text(path, encoding) == TEXT


@pytest.mark.parametrize("encoding", ["klingon", "rot13"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    with refused(encoding):
        read_text(saved(tmp_path, TEXT), encoding)


def test_suffix_looks_under_the_compression():
    names = ["a.b/Ratings.CSV.gz", "u.data", "ratings.gz", "ratings", "graph.nt.bz2"]
    assert [suffix(name) for name in names] == [".csv", ".data", "", "", ".nt"]
