"""Plots as PNG, drawn without pyplot so that no window opens and no global state changes."""

import io
import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from whyrec.errors import require
from whyrec.experiments.report import Bars, Lines

_COLORS = ("#2563b8", "#d9730d", "#1a7f4b", "#b4432f", "#7a55b3", "#5b6575", "#c2559c", "#2a9db5")
_MUTED = "#b7c2d4"
_STYLE = {
    "font.size": 9.5,
    "text.parse_math": False,  # A label with dollar signs stays text.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "grid.color": "#e6eaf0",
    "legend.frameon": False,
}
_DPI = 110


def png(plots: Sequence[Lines | Bars]) -> bytes:
    """Draw the plots in one picture, two to a row."""
    matplotlib, figures = require("matplotlib", "report"), require("matplotlib.figure", "report")
    columns = min(2, len(plots))
    rows = -(-len(plots) // columns)
    height = max(0.8 + 0.3 * len(each.values) if isinstance(each, Bars) else 3.3 for each in plots)
    with matplotlib.rc_context(_STYLE):
        figure = figures.Figure(figsize=(7 if columns == 1 else 9.6, rows * height), layout="constrained")
        names = dict.fromkeys(name for each in plots if isinstance(each, Lines) for name in each.values)
        styles = dict(zip(names, zip(cycle(_COLORS), cycle("osD^v")), strict=False))
        lines: dict[str, Any] = {}
        for place, plot in enumerate(plots, 1):
            axes = figure.add_subplot(rows, columns, place, title=plot.title)
            if isinstance(plot, Bars):
                _draw_bars(axes, plot)
            else:
                lines |= _draw_lines(axes, plot, styles)
        if lines:
            figure.legend(lines.values(), lines.keys(), loc="outside right upper")
        full, small = io.BytesIO(), io.BytesIO()
        figure.savefig(full, format="png", dpi=_DPI)
    images = require("PIL.Image", "report")  # Matplotlib brings it.
    images.open(full).convert("RGB").quantize(method=images.Quantize.MAXCOVERAGE).save(small, "png")
    return small.getvalue()


def _draw_lines(axes: Any, plot: Lines, styles: dict[str, tuple[str, str]]) -> dict[str, Any]:
    axes.set_xlabel(plot.values.index.name)
    axes.grid()
    return {
        name: axes.plot(values.dropna(), color=styles[name][0], marker=styles[name][1], markersize=3.5)[0]
        for name, values in plot.values.items()
    }


def _draw_bars(axes: Any, plot: Bars) -> None:
    table, places = plot.values, np.arange(len(plot.values))
    errors = [table["value"] - table["low"], table["high"] - table["value"]] if "low" in table else None
    colors = np.where(table.get("muted", False), _MUTED, _COLORS[0]).tolist()
    spans = None if errors is None else np.nan_to_num(errors).clip(0)
    axes.barh(places, table["value"], 0.65, xerr=spans, color=colors, error_kw={"lw": 1, "capsize": 2.5})
    axes.set_yticks(places, [textwrap.fill(label, 40, max_lines=2) for label in table.index])
    axes.tick_params(axis="y", length=0)
    axes.invert_yaxis()
    axes.grid(axis="x")
