"""The pieces of Markdown that all reference pages use."""

import re
from collections.abc import Iterable, Sequence

_CODE_SPAN = re.compile(r"(`[^`]*`)")


def code(text: object) -> str:
    return f"`{text}`"


def prose(text: str) -> str:
    """A docstring's words on one line, with the marks that Markdown would act on made harmless."""
    pieces = _CODE_SPAN.split(" ".join(text.split()))
    pieces[::2] = [piece.replace("<", "&lt;").replace("*", r"\*") for piece in pieces[::2]]
    return "".join(pieces)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Columns that are empty in every row are left out, and so is a table without rows."""
    cells = [[text.replace("|", r"\|") for text in row] for row in rows]
    filled = [place for place in range(len(header)) if any(row[place] for row in cells)]
    lines = [header, ["---"] * len(header), *cells] if cells else []
    return "\n".join(f"| {' | '.join(line[place] for place in filled)} |" for line in lines)
