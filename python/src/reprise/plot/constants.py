"""Fitted constants against the epoch."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from reprise.errors import InputError, require_one_of
from reprise.kinds import summary
from reprise.plot.axes import add_legend, given_or_new, quartile_band
from reprise.plot.curves import epoch_axis, read_curves
from reprise.plot.style import as_line, kind_labels, line_looks
from reprise.results import runs_of, values
from reprise.text import for_plot


def constant_curves(
    results: xr.Dataset,
    ax: Axes | None = None,
    *,
    constant: str | None = None,
    log_epochs: bool = True,
    legend: bool = True,
) -> Axes:
    """A line for each kind of run: a fitted constant's median, in a band of the quartiles.

    `constant` is by default the first that these runs fit. A dotted line marks a true value.
    """
    if "fitted" not in results:
        raise InputError("these results fit no constant. A problem's `fit` names them.")
    names = [str(name) for name in values(results, "constants")]
    finals = values(results, "fitted").reshape(-1, len(names))
    constant = constant or names[int(np.argmax(np.isfinite(finals).any(axis=0)))]
    require_one_of(constant, names, "constant")
    own = results.isel(constants=names.index(constant))
    table = summary(results)
    ax = given_or_new(ax)
    looks = line_looks(results, table)
    for kind, label, look in zip(table.index, kind_labels(table), looks, strict=True):
        epochs, held = read_curves(runs_of(own, kind), "fitted_by_epoch")
        held = held[:, np.isfinite(held).all(axis=0)]
        if held.size:
            low, middle, high = np.quantile(held, [0.25, 0.5, 0.75], axis=1)
            ax.plot(epochs, middle, label=label, **as_line(look))
            quartile_band(ax, epochs, low, high, look["color"])
    truths = values(own, "fitted_truth")
    for place, truth in enumerate(np.unique(truths[np.isfinite(truths)])):
        ax.axhline(truth, color="black", linestyle=":", label=None if place else "true value")
    epoch_axis(ax, results, log_epochs)
    ax.set_ylabel(for_plot(constant))
    add_legend(ax, legend)
    return ax
