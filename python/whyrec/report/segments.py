"""The page of segments, with the matrix of likes reordered so that they show as blocks."""

import base64
import io
from typing import TYPE_CHECKING, Any

import numpy as np

from whyrec.errors import require
from whyrec.files import PathLike
from whyrec.report.pages import render, write_page

if TYPE_CHECKING:
    from whyrec.segments import Segments

_TONES = ("#2563b8", "#c2700c", "#12897a", "#b4432f", "#8a4fbf", "#5c7f14", "#c03a86", "#0f7fa8")
_OTHER = "#aeb6c2"
_PIXELS = 900  # The picture has at most this many rows or columns. More are averaged.
_DRAWN, _CARDS, _TITLES = 40, 200, 8


def write_segments(segments: "Segments", path: PathLike) -> None:
    cards = [
        {
            "segment": each,
            "tone": _TONES[at % len(_TONES)],
            "titles": segments.titles[each.items].tolist(),
            "share": len(each.users) / len(segments.users),
        }
        for at, each in enumerate(segments.groups[:_CARDS])
    ]
    matrix = _matrix(segments) if cards else None
    page = render(
        "segments.html",
        summary=segments.summary,
        total=len(segments),
        cards=cards,
        matrix=matrix,
        shown=_TITLES,
    )
    write_page(path, page)


def _matrix(segments: "Segments") -> dict[str, Any]:
    """Each segment has its own band of columns, so an item may come twice. A person comes once, by their best fit."""
    groups, likes = segments.groups[:_DRAWN], segments.likes
    fit = np.zeros((likes.shape[0], len(groups)))
    for at, each in enumerate(groups):
        fit[each.users, at] = likes[each.users][:, each.items].sum(axis=1) / np.sqrt(
            len(each.items) * len(each.users)
        )
    people = np.flatnonzero(fit.any(axis=1))
    home = fit[people].argmax(axis=1)
    order = np.lexsort((-fit[people].max(axis=1), home))
    people, home = people[order], home[order]
    # A band's width grows with the root of its items, so that small segments stay visible.
    widths = np.sqrt([len(each.items) for each in groups])
    edges = np.round(np.r_[0, widths.cumsum()] / widths.sum() * _PIXELS).astype(int)
    starts = np.unique(np.linspace(0, len(people), _PIXELS, endpoint=False).astype(int))
    bands = []
    for at, each in enumerate(groups):
        columns = np.linspace(0, len(each.items), edges[at + 1] - edges[at], endpoint=False).astype(int)
        cells = likes[people][:, each.items[columns]].toarray()[:, :, None]
        inks = np.where((fit[people, at] > 0)[:, None], _ink(_TONES[at % len(_TONES)]), _ink(_OTHER))
        bands.append(
            np.add.reduceat(cells * inks[:, None], starts)
            / np.diff(starts, append=len(people))[:, None, None]
        )
    picture = io.BytesIO()
    require("matplotlib.image", "report").imsave(picture, (1 - np.hstack(bands)).clip(0, 1), format="png")
    tops = np.searchsorted(home, np.arange(len(groups) + 1)) / len(people)
    boxes = [
        {"left": left, "width": right - left, "top": top, "height": bottom - top}
        for left, right, top, bottom in 100
        * np.c_[edges[:-1] / _PIXELS, edges[1:] / _PIXELS, tops[:-1], tops[1:]]
    ]
    return {"png": base64.b64encode(picture.getvalue()).decode(), "boxes": boxes, "people": len(people)}


def _ink(color: str) -> np.ndarray:
    return (1 - np.frombuffer(bytes.fromhex(color[1:]), np.uint8) / 255).astype(np.float32)
