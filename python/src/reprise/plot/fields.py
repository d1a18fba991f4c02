"""Solutions and their errors over the domain, from the dataset that `reprise.evaluate` gives."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reprise.errors import InputError, require_one_of
from reprise.plot.axes import given_or_new, remark
from reprise.text import for_plot, number

Limits = tuple[float, float]


def solution(
    field: xr.Dataset,
    ax: Axes | None = None,
    *,
    unknown: str | None = None,
    of: str = "network",
    limits: Limits | None = None,
    **line: Any,
) -> Axes:
    """An unknown (by default the first) of the "network" or of the "reference".

    One free variable gives a line, which takes matplotlib's keywords. Two give filled contours,
    between `limits` if there are any.
    """
    require_one_of(of, ("network", "reference"), "solution")
    name = _chosen(field, unknown)
    return _draw(ax, field[of].sel(unknown=name), name, "viridis", limits, line)


def error(
    field: xr.Dataset, ax: Axes | None = None, *, unknown: str | None = None, **line: Any
) -> Axes:
    """The network minus the reference. Without a reference, the residual of the equation that has
    the unknown's place in the study."""
    name = _chosen(field, unknown)
    shown, label = field["error"].sel(unknown=name), f"Error in {name}"
    if field["reference"].isnull().all():
        count = field.sizes["equation"]
        place = min(list(field["unknown"].values).index(name), count - 1)
        shown = field["residual"].isel(equation=place)
        label = "Residual" if count == 1 else f"Residual of equation {place + 1}"
    reach = max(map(abs, value_range(shown)))
    return _draw(ax, shown, label, "RdBu_r", (-reach, reach), line)


def value_range(*arrays: xr.DataArray) -> Limits:
    finite = np.concatenate([array.values[np.isfinite(array.values)] for array in arrays])
    return (finite.min(), finite.max()) if finite.size else (0, 0)


def _chosen(field: xr.Dataset, unknown: str | None) -> str:
    names = [str(name) for name in field["unknown"].values]
    require_one_of(unknown or names[0], names, "unknown")
    return unknown or names[0]


def _draw(
    ax: Axes | None,
    shown: xr.DataArray,
    label: str,
    colours: str,
    limits: Limits | None,
    line: dict[str, Any],
) -> Axes:
    if shown.ndim == 0:
        raise InputError("every variable is held, so there is nothing to draw. Leave one free.")
    ax = given_or_new(ax)
    axes = [shown[name].values for name in shown.dims]
    heights = np.where(np.isfinite(shown.values), shown.values, np.nan)
    ax.set(xlabel=for_plot(str(shown.dims[0])), xlim=(axes[0][0], axes[0][-1]))
    ax.set_ylabel(for_plot(label if shown.ndim == 1 else str(shown.dims[1])))
    ax.locator_params(nbins=4)
    if np.isnan(heights).all():
        remark(ax, "No finite value", middle=True)
    elif shown.ndim == 1:
        line.setdefault("color", "black")
        ax.plot(axes[0], heights, **line)
        if np.nanmax(np.abs(heights)) < 0.01:
            ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    else:
        low, high = limits or value_range(shown)
        levels = MaxNLocator(16).tick_values(*((low, high) if low < high else (low - 1, low + 1)))
        filled = ax.contourf(*axes, heights.T, levels, cmap=colours)
        filled.set_edgecolor("face")  # or else seams show in a PDF
        bar = ax.figure.colorbar(filled, ax=ax, label=for_plot(label), ticks=MaxNLocator(4))
        if 0 < max(abs(low), abs(high)) < 0.01:
            bar.formatter = FuncFormatter(lambda value, _: number(value))
    return ax
