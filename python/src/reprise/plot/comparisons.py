"""Each kind of reuse against scratch."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from reprise.errors import InputError, require_one_of
from reprise.kinds import is_training_control, summary, with_reuse
from reprise.plot.axes import add_legend, given_or_new, logarithmic, loggable, rows
from reprise.plot.style import BLUE, GREY, VERMILION, kind_labels

_RATIOS = {
    "early_speedup": "Early speed-up",
    "final_speedup": "Final speed-up",
    "target_speedup": "Speed-up to the target error",
    "error_ratio": "Final error / scratch's",
}
# Only a clear difference at the end has a colour.
_VERDICTS = {
    "unclear": (GREY, "o"),
    "helps early": (GREY, ">"),
    "harms early": (GREY, "<"),
    "helps": (BLUE, "^"),
    "harms": (VERMILION, "v"),
}


def _reused(results: xr.Dataset) -> pd.DataFrame:
    table = with_reuse(summary(results))
    if table.empty:
        raise InputError("none of these runs reuses weights, so there is nothing to compare.")
    return table


def comparisons(
    results: xr.Dataset, ax: Axes | None = None, *, measure: str = "early_speedup"
) -> Axes:
    """A row for each kind of reuse: a speed-up or `error_ratio`, with its 95% interval.

    An arrowhead is a bound, and points to where the true value lies. An interval without an end
    runs to the edge. Blue helps and red harms, by the verdict. A control is grey.
    """
    table = _reused(results)
    require_one_of(measure, [name for name in _RATIOS if name in table], "measure")
    ax = given_or_new(ax)
    words = table["verdict"].mask(is_training_control(table), "unclear")
    colours = [_VERDICTS.get(word, _VERDICTS["unclear"])[0] for word in words]
    centres = loggable(table[measure])
    ends = (
        table[[f"{measure}_low", f"{measure}_high"]]
        .where(table[measure].notna(), axis=0)
        .to_numpy()
    )
    bounds = table.get(f"{measure}_bound", np.zeros(len(table)))
    for row, (centre, bound) in enumerate(zip(centres, bounds, strict=True)):
        marker = ">" if bound > 0 else "<" if bound < 0 else "o"
        ax.plot(centre, row, color=colours[row], marker=marker, markersize=5 if bound else 4)
    shown = loggable([1, *ends.ravel()])
    ax.update_datalim(np.column_stack([shown, shown]), updatey=False)
    logarithmic(ax, "x", _RATIOS[measure], plain=True)
    ends = ends.clip(*ax.get_xlim())
    ax.hlines(range(len(table)), ends[:, 0], ends[:, 1], colours, linewidth=1)
    ax.axvline(1, color="black", linewidth=0.6)
    rows(ax, kind_labels(table))
    return ax


def verdicts(results: xr.Dataset, ax: Axes | None = None, *, legend: bool = True) -> Axes:
    """A mark for each kind of reuse, by its gain and its final error: legible for thousands."""
    table = _reused(results)
    ax = given_or_new(ax)
    table = table.assign(ratio=loggable(table["error_ratio"]))
    drawn = table[np.isfinite(table["gain"]) & table["ratio"].notna()]
    drawn = drawn[drawn["verdict"].isin(_VERDICTS)]
    is_crowded = len(drawn) > 500
    for verdict, (colour, marker) in _VERDICTS.items():
        kinds = drawn[drawn["verdict"] == verdict]
        if len(kinds):
            ax.plot(
                kinds["gain"],
                kinds["ratio"],
                marker,
                color=colour,
                markersize=2.5 if is_crowded else 4,
                markeredgewidth=0,
                alpha=0.5 if is_crowded else 0.8,
                rasterized=is_crowded,
                label=verdict,
            )
    ax.axvline(0, color="black", linewidth=0.6)
    ax.axhline(1, color="black", linewidth=0.6)
    ax.set_xlabel("Early gain, in powers of ten")
    logarithmic(ax, "y", _RATIOS["error_ratio"], plain=True)
    if missing := len(table) - len(drawn):
        ax.set_title(f"{missing:,} unsolved or unmeasured", loc="right", size="small")
    add_legend(ax, legend)
    return ax
