"""Hasse diagrams, as SVG."""

from dataclasses import dataclass, field
from html import escape
from itertools import pairwise
from pathlib import Path

import numpy as np
from rich.cells import cell_len

from whyrec.errors import InputError, counted
from whyrec.fca.display import label, some
from whyrec.fca.lattice import Lattice
from whyrec.files import PathLike, replacing

# These lengths are in pixels.
_RADIUS, _LINE, _CHARACTER, _GAP, _MARGIN = 7, 15, 7.2, 16, 14
_MOST_NAMES = 4
_SWEEPS = 12
_INK, _ATTRIBUTE, _OBJECT, _EDGE = "#24292f", "#1f5fbf", "#24292f", "#9aa4b1"


@dataclass(frozen=True)
class Diagram:
    """A picture that a notebook shows. `svg` is its text."""

    svg: str = field(repr=False)

    def save(self, path: PathLike) -> None:
        """Write it as an SVG file."""
        if Path(path).suffix.lower() != ".svg":
            raise InputError(f"A diagram is written as SVG. End the name {path} with .svg.")
        with replacing(path) as file:
            file.write(self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(eq=False)
class _Spot:
    """A concept, or a place that an edge keeps for itself in a layer that it crosses."""

    layer: int
    over: list[str] = field(default_factory=list)
    under: list[str] = field(default_factory=list)
    radius: float = 0
    near: list["_Spot"] = field(default_factory=list)
    x: float = 0
    y: float = 0

    @property
    def width(self) -> float:
        return max([2 * self.radius, *(_CHARACTER * cell_len(line) for line in self.over + self.under)])


def hasse_diagram(lattice: Lattice) -> Diagram:
    """An attribute holds for every concept down from its label, and an object for every one up."""
    depths = _depths(len(lattice.concepts), lattice.edges)
    nodes = [
        _Spot(depth, _lines(attributes), _lines(objects), _RADIUS)
        for depth, attributes, objects in zip(depths, lattice.attributes, lattice.objects, strict=True)
    ]
    paths = [
        [nodes[upper], *map(_Spot, range(depths[upper] + 1, depths[lower])), nodes[lower]]
        for upper, lower in lattice.edges
    ]
    spots = nodes + [spot for path in paths for spot in path[1:-1]]
    for path in paths:
        for upper, lower in pairwise(path):
            upper.near.append(lower)
            lower.near.append(upper)
    layers = [[spot for spot in spots if spot.layer == depth] for depth in range(max(depths, default=-1) + 1)]
    width, height = _spread(layers), _stack(layers)
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="sans-serif" font-size="12" '
        'text-anchor="middle">',
        f"<title>Hasse diagram of {counted(len(nodes), 'concept')}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        *map(_edge, paths),
    ]
    for node, concept in zip(nodes, lattice.concepts, strict=True):
        elements.append(_node(node, f"Attributes: {some(concept.intent)}\nObjects: {some(concept.extent)}"))
    return Diagram("\n".join([*elements, "</svg>\n"]))


def _lines(names: tuple) -> list[str]:
    shown = names if len(names) <= _MOST_NAMES else names[: _MOST_NAMES - 1]
    rest = [f"and {len(names) - len(shown):,} more"] if len(shown) < len(names) else []
    return [label(name, 30) for name in shown] + rest


def _depths(count: int, edges: list[tuple[int, int]]) -> list[int]:
    """Each concept lies midway between the highest and the lowest layer that it could take."""
    highest = [0] * count
    for upper, lower in sorted(edges):
        highest[lower] = max(highest[lower], highest[upper] + 1)
    lowest = [max(highest, default=0)] * count
    for upper, lower in sorted(edges, reverse=True):
        lowest[upper] = min(lowest[upper], lowest[lower] - 1)
    return [(high + low) // 2 for high, low in zip(highest, lowest, strict=True)]


def _spread(layers: list[list[_Spot]]) -> float:
    """Move each spot toward the mean of its neighbors, which uncrosses edges. Returns the width."""
    for layer in layers:
        _place(layer, [0.0] * len(layer))
    for sweep in range(2 * _SWEEPS):
        side = 1 if sweep % 2 else -1
        for layer in layers[::-side]:
            # The first sweeps look one way and find the order. The others look both ways, for balance.
            sides = (side,) if sweep < _SWEEPS else (-1, 1)
            _place(layer, [_pull(spot, sides) for spot in layer])
    spots = [spot for layer in layers for spot in layer]
    left = min((spot.x - spot.width / 2 for spot in spots), default=0) - _MARGIN
    for spot in spots:
        spot.x -= left
    return max((spot.x + spot.width / 2 for spot in spots), default=0) + _MARGIN


def _pull(spot: _Spot, sides: tuple[int, ...]) -> float:
    """Average the places of a spot's neighbors in the layer above (-1), the one below (1), or both."""
    xs = [each.x for each in spot.near if each.layer - spot.layer in sides]
    return sum(xs) / len(xs) if xs else spot.x


def _place(layer: list[_Spot], wishes: list[float]) -> None:
    """Put the spots as near to their wishes as they can be without touching."""
    from scipy.optimize import isotonic_regression

    order = np.argsort(np.round(wishes, 6), kind="stable")
    layer[:] = [layer[at] for at in order]
    room = np.array([max(spot.width, 4 * spot.radius) + _GAP for spot in layer])
    packed = np.cumsum(room) - room / 2
    shifts = isotonic_regression(np.array(wishes)[order] - packed).x
    for spot, x in zip(layer, packed + shifts, strict=True):
        spot.x = x


def _stack(layers: list[list[_Spot]]) -> float:
    """Set each layer under the one before, and return the height."""
    gap = min(max([24, *(5 * len(layer) for layer in layers)]), 120)
    y: float = _MARGIN - gap
    for layer in layers:
        y += gap + _RADIUS + _LINE * max(len(spot.over) for spot in layer)
        for spot in layer:
            spot.y = y
        y += _RADIUS + _LINE * max(len(spot.under) for spot in layer)
    return max(y, 0) + _MARGIN


def _edge(path: list[_Spot]) -> str:
    points = " ".join(f"{spot.x:.1f},{spot.y:.1f}" for spot in path)
    return f'<polyline points="{points}" fill="none" stroke="{_EDGE}" stroke-width="1.2"/>'


def _node(node: _Spot, tip: str) -> str:
    """By custom, the upper half is filled where an attribute enters and the lower where an object does."""
    elements = [f"<title>{escape(tip)}</title>", f'<circle r="{_RADIUS}" fill="white" stroke="{_INK}"/>']
    sides = (
        (node.over, _ATTRIBUTE, 1, -_RADIUS - 5 - _LINE * (len(node.over) - 1)),
        (node.under, _OBJECT, 0, _RADIUS + _LINE - 1),
    )
    for lines, color, sweep, top in sides:
        if lines:
            elements.append(
                f'<path d="M-{_RADIUS} 0A{_RADIUS} {_RADIUS} 0 0 {sweep} {_RADIUS} 0" fill="{color}"/>'
            )
        elements += (
            f'<text y="{top + _LINE * at}" fill="{color}" stroke="white" stroke-width="4" '
            f'stroke-linejoin="round" paint-order="stroke">{escape(line)}</text>'
            for at, line in enumerate(lines)
        )
    return f'<g transform="translate({node.x:.1f} {node.y:.1f})">{"".join(elements)}</g>'
