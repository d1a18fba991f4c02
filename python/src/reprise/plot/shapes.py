"""The outline of a shape, and points on it."""

import numpy as np
import pandas as pd
import xarray as xr
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from reprise.plot.axes import add_legend, given_or_new
from reprise.plot.style import GREY, OKABE_ITO
from reprise.text import for_plot

# Okabe and Ito's, then Tol's: dots this small cannot be told apart by their markers.
COLOURS = [*OKABE_ITO, "#332288", "#999933", "#882255", "#000000", "#44AA99", "#DDCC77"]
MOST_ELONGATED = 8  # a longer shape is drawn stretched
MARGIN = 0.02  # of each range, so that the axes hide no part of the outline


def draw_outline(field: xr.Dataset, ax: Axes) -> Path:
    """Draws the edge of the shape that a field of two free variables lies on, and returns it."""
    x, y = (field[name].values for name in field["level"].dims)
    level = field["level"].values.T
    lines = contour_generator(x, y, level.clip(-1, 1), fill_type="OuterCode").filled(-2, 1e-12)
    outline = Path.make_compound_path(*map(Path, *lines))
    ax.add_patch(PathPatch(outline, facecolor="none", edgecolor="black", linewidth=0.6, zorder=2))
    width, height = np.ptp(x), np.ptp(y)
    ax.set_xlim(x[0] - MARGIN * width, x[-1] + MARGIN * width)
    ax.set_ylim(y[0] - MARGIN * height, y[-1] + MARGIN * height)
    if "t" not in field["level"].dims and 1 / MOST_ELONGATED <= width / height <= MOST_ELONGATED:
        ax.set_aspect("equal")
    return outline


def reaching_outline(heights: NDArray[np.float64]) -> NDArray[np.float64]:
    """A grid's values, continued two cells into the NaN outside, so that contours fill a shape."""
    for axis in (0, 1, 0, 1):
        padded = np.pad(heights.swapaxes(0, axis), ((1, 1), (0, 0)), constant_values=np.nan)
        beside = np.where(np.isnan(padded[:-2]), padded[2:], padded[:-2]).swapaxes(0, axis)
        heights = np.where(np.isnan(heights), beside, heights)
    return heights


def places(
    points: pd.DataFrame,
    ax: Axes | None = None,
    *,
    field: xr.Dataset | None = None,
    conditions: list[str] | None = None,
    legend: bool = True,
) -> Axes:
    """What `reprise.points` gives, seen along all but the first two variables.

    A `field` from `reprise.evaluate` adds the outline. The colours follow the order of
    `conditions`, or else that of the points.
    """
    ax = given_or_new(ax)
    order = conditions or [text for text in points.index.unique() if text]
    for text, own in points.groupby(level=0, sort=False):
        x, y = own.iloc[:, 0], own.iloc[:, 1] if own.shape[1] > 1 else np.zeros(len(own))
        colour = COLOURS[order.index(str(text)) % len(COLOURS)] if text else GREY
        ax.plot(
            x,
            y,
            linestyle="none",
            markersize=2.2 if text else 1.3,
            markeredgewidth=0,
            label=for_plot(str(text), 60) or "equations",
            rasterized=len(own) > 5000,
            clip_on=False,
            zorder=3 if text else 1,
            color=colour,
            marker="o",
        )
    labels = dict(zip(("xlabel", "ylabel"), map(for_plot, points.columns), strict=False))
    ax.set(**labels)
    ax.locator_params(nbins=4)
    if points.shape[1] == 1:
        ax.set_yticks([])
    elif field is not None and "level" in field:
        draw_outline(field, ax)
    add_legend(ax, legend)
    return ax
