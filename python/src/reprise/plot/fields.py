"""Solutions and their errors over the domain, from the dataset that `reprise.evaluate` gives."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reprise.errors import InputError, require_one_of
from reprise.plot.axes import given_or_new, remark
from reprise.plot.shapes import draw_outline, reaching_outline
from reprise.text import for_plot, number

Limits = tuple[float, float]

_NODES_AREA = 12_000  # square points, which the dots of a reference share
_LEAST_PLAIN = 0.01  # ticks below this are written with powers of ten


def solution(
    field: xr.Dataset,
    ax: Axes | None = None,
    *,
    unknown: str | None = None,
    of: str = "network",
    limits: Limits | None = None,
    colorbar: bool = True,
    **line: Any,
) -> Axes:
    """An unknown (by default the first) of the "network" or of the "reference".

    One free variable gives a line, which takes matplotlib's keywords. Two give filled contours,
    between `limits` if there are any. A reference from a file is drawn as dots at its own points.
    """
    require_one_of(of, ("network", "reference"), "solution")
    name = _chosen(field, unknown)
    shown = solution_values(field, name, of)
    return _draw(ax, field, shown, name, "viridis", limits, colorbar, line)


def solution_values(field: xr.Dataset, unknown: str, of: str) -> xr.DataArray:
    at_nodes = of == "reference" and "node" in field.dims
    return field["node_reference" if at_nodes else of].sel(unknown=unknown)


def error(
    field: xr.Dataset,
    ax: Axes | None = None,
    *,
    unknown: str | None = None,
    limits: Limits | None = None,
    colorbar: bool = True,
    **line: Any,
) -> Axes:
    """The network minus the reference, or without a reference the residual, drawn as `solution`."""
    shown, label = error_values(field, _chosen(field, unknown))
    return _draw(ax, field, shown, label, "RdBu_r", limits or about_zero(shown), colorbar, line)


def error_values(field: xr.Dataset, unknown: str) -> tuple[xr.DataArray, str]:
    """With their label. Without a reference, the nth unknown gets the nth equation's residual."""
    if has_reference(field, unknown):
        errors = field["node_error" if "node" in field.dims else "error"]
        return errors.sel(unknown=unknown), f"Error in {unknown}"
    count = field.sizes["equation"]
    place = min(list(field["unknown"].values).index(unknown), count - 1)
    label = "Residual" if count == 1 else f"Residual of equation {place + 1}"
    return field["residual"].isel(equation=place), label


def about_zero(*arrays: xr.DataArray) -> Limits:
    reach = max(map(abs, value_range(*arrays)))
    return -reach, reach


def has_reference(field: xr.Dataset, unknown: str) -> bool:
    """Whether there is one to draw."""
    return bool(solution_values(field, unknown, "reference").notnull().any())


def value_range(*arrays: xr.DataArray) -> Limits:
    finite = np.concatenate([array.values[np.isfinite(array.values)] for array in arrays])
    return (finite.min(), finite.max()) if finite.size else (0, 0)


def _chosen(field: xr.Dataset, unknown: str | None) -> str:
    if "unknown" not in field.coords:
        raise InputError("this draws values on a grid. Give it reprise.evaluate(results, run).")
    names = [str(name) for name in field["unknown"].values]
    require_one_of(unknown or names[0], names, "unknown")
    return unknown or names[0]


def _draw(
    ax: Axes | None,
    field: xr.Dataset,
    shown: xr.DataArray,
    label: str,
    colours: str,
    limits: Limits | None,
    colorbar: bool,
    line: dict[str, Any],
) -> Axes:
    names = field["network"].dims[1:]
    if not names:
        raise InputError("every variable is held, so there is nothing to draw. Leave one free.")
    ax = given_or_new(ax)
    shown = shown.where(np.isfinite(shown))
    ax.set(xlabel=for_plot(str(names[0])), xlim=field[names[0]].values[[0, -1]])
    ax.set_ylabel(for_plot(label if len(names) == 1 else str(names[1])))
    ax.locator_params(nbins=4)
    if shown.isnull().all():
        remark(ax, "No finite value", middle=True)
    elif len(names) == 1:
        _draw_line(ax, field, shown, line)
    else:
        low, high = limits or value_range(shown)
        filled = _draw_colours(ax, field, shown, colours, (low, high))
        if colorbar:
            # Beside the axes themselves, which keep a shape's proportions and so may be low.
            beside = ax.inset_axes((1.05, 0, 0.05, 1)) if "level" in field else None
            ticks = MaxNLocator(4, steps=[1, 2, 5, 10])
            bar = ax.figure.colorbar(filled, beside, ax, label=for_plot(label), ticks=ticks)
            if 0 < max(abs(low), abs(high)) < _LEAST_PLAIN:
                bar.formatter = _with_powers_of_ten()
    return ax


def _with_powers_of_ten() -> FuncFormatter:
    return FuncFormatter(lambda value, _: number(value))


def _draw_line(ax: Axes, field: xr.Dataset, shown: xr.DataArray, line: dict[str, Any]) -> None:
    line = {"color": "black"} | line
    if "node" in shown.dims:
        dots: dict[str, Any] = line | {"linestyle": "none", "marker": "o"}
        ax.plot(field["node_place"].values[0], shown.values, **dots)
    else:
        ax.plot(field[shown.dims[0]].values, shown.values, **line)
    if abs(shown).max() < _LEAST_PLAIN:
        ax.yaxis.set_major_formatter(_with_powers_of_ten())


def _draw_colours(
    ax: Axes, field: xr.Dataset, shown: xr.DataArray, colours: str, limits: Limits
) -> Collection:
    x, y = (field[name].values for name in field["network"].dims[1:])
    low, high = limits
    levels = MaxNLocator(16).tick_values(*((low, high) if low < high else (low - 1, low + 1)))
    filled: Collection
    if "node" in shown.dims:
        area = float(np.clip(_NODES_AREA / shown.size, 0.5, 30))
        nodes = field["node_place"].values
        filled = ax.scatter(nodes[0], nodes[1], area, shown.values, cmap=colours, linewidths=0)
        filled.set_rasterized(True)
        filled.set_clim(levels[0], levels[-1])
        ax.set_ylim(y[0], y[-1])
    else:
        heights = reaching_outline(shown.values) if "level" in field else shown.values
        filled = ax.contourf(x, y, heights.T, levels, cmap=colours)
        filled.set_edgecolor("face")  # or else seams show in a PDF
    if "level" in field:
        filled.set_clip_path(draw_outline(field, ax), ax.transData)
    return filled
