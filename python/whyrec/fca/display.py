"""Short forms of contexts, concepts and factorizations, as text and for notebooks."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from rich.cells import cell_len, set_cell_size


def label(name: object, width: int = 40) -> str:
    """Put a name on one line, without characters that could drive a terminal."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(name))
    return text if len(text) <= width else text[: width - 1] + "…"


def some(names: Sequence[object] | Mapping[object, float], most: int = 8) -> str:
    """List the first few names, as in 'a, b and 40 more'. With grades, the highest come first, as 'a (0.5)'."""
    if isinstance(names, Mapping):
        ranked = sorted(names.items(), key=lambda member: -member[1])
        names = [f"{label(name, 32)} ({grade:.3g})" for name, grade in ranked]
    if len(names) <= most + 1:
        return ", ".join(map(label, names))
    return f"{', '.join(map(label, names[:most]))} and {len(names) - most:,} more"


def text_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    body = ("  ".join(map(set_cell_size, line, widths)).rstrip() for line in lines)
    return "\n".join([title, *body]) if len(lines) > 1 else title


def html_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)

    body = "".join(f"<tr>{line('th', row[:1])}{line('td', row[1:])}</tr>" for row in rows)
    head = f"<thead><tr>{line('th', header)}</tr></thead>" if header and body else ""
    # The classes keep a notebook from reading the dollar signs in names as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(title)}</p>'
        f"<table>{head}<tbody>{body}</tbody></table></div>"
    )
