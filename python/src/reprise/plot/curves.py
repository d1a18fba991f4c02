"""Errors against the epoch, or against the work done."""

from typing import Any, Literal

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, StrMethodFormatter
from numpy.typing import NDArray

from reprise.errors import InputError, require_one_of
from reprise.kinds import summary
from reprise.plot.axes import add_legend, given_or_new, logarithmic, loggable, quartile_band, remark
from reprise.plot.style import Look, as_line, kind_labels, line_looks
from reprise.results import runs_of, study_value, values
from reprise.text import counted
from reprise.work import operations_until

Statistic = Literal["mean", "median"]

CURVE_NAMES = {"rms": "RMS error", "e_de": r"$E_\mathrm{DE}$", "e_bc": r"$E_\mathrm{BC}$"}
_MOST_VALUES = 8_000_000  # of one kind's curves, held at once
_MOST_EPOCHS = 2500


def _shown_epochs(epochs: int, runs: int) -> NDArray[np.intp]:
    """All of them if memory allows, or else enough for both a linear and a logarithmic axis."""
    most = int(np.clip(_MOST_VALUES // max(1, runs), 32, _MOST_EPOCHS))
    if epochs <= most:
        return np.arange(epochs)
    spread = [np.linspace(0, epochs - 1, most // 2), np.geomspace(1, epochs - 1, most // 2)]
    return np.unique(np.concatenate(spread).round().astype(np.intp))


def read_curves(runs: xr.Dataset, curve: str) -> tuple[NDArray[Any], NDArray[np.float32]]:
    """The epochs, and the values as [epoch][run]. A run is infinite from where it diverged."""
    stored = runs.variables[curve]
    if stored.ndim == 1:
        stored = xr.Variable(["run", "epoch"], stored.values[np.newaxis])
    count, epochs = stored.shape
    shown = _shown_epochs(epochs, count)
    held = np.empty((len(shown), count), np.float32)
    step = max(1, _MOST_VALUES // 2 // epochs)
    for first in range(0, count, step):
        held[:, first : first + step] = stored[first : first + step].values[:, shown].T
    held[np.isnan(held)] = np.inf
    return values(runs, "epoch")[shown], held


def _centre(held: NDArray[np.float32], statistic: Statistic) -> NDArray[np.float64]:
    require_one_of(statistic, ("mean", "median"), "statistic")
    if statistic == "mean":
        return loggable(held.mean(axis=1, dtype=np.float64))
    with np.errstate(over="ignore"):
        return loggable(np.median(held, axis=1))


def draw_curve(
    ax: Axes, along: NDArray[Any], held: NDArray[np.float32], statistic: Statistic, look: Look
) -> None:
    ax.plot(along, _centre(held, statistic), **look)
    if statistic == "median" and held.shape[1] > 1:
        low, high = loggable(np.quantile(held, [0.25, 0.75], axis=1, method="nearest"))
        quartile_band(ax, along, low, high, look["color"])


def epoch_axis(ax: Axes, results: xr.Dataset, log_epochs: bool) -> None:
    last = max(1, values(results, "epoch")[-1])
    if log_epochs:
        ax.set_xscale("symlog", linthresh=1, linscale=0.35)
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    else:
        ax.locator_params(axis="x", nbins=5, integer=True)
    ax.set(xlabel="Epoch", xlim=(0, last))


def _finish(ax: Axes, results: xr.Dataset, label: str, legend: bool) -> Axes:
    logarithmic(ax, "y", label)
    diverged = int(np.sum(values(results, "status") == "diverged"))
    is_empty = not any(np.isfinite(line.get_xydata()).all(axis=1).any() for line in ax.lines)
    if diverged:
        remark(ax, f"{counted(diverged, 'run')} diverged", middle=is_empty)
    elif is_empty:
        remark(ax, "No value above 0", middle=True)
    add_legend(ax, legend)
    return ax


def learning_curves(
    results: xr.Dataset,
    ax: Axes | None = None,
    *,
    statistic: Statistic = "median",
    curve: str | None = None,
    against: Literal["epoch", "work"] = "epoch",
    log_epochs: bool = False,
    legend: bool = True,
) -> Axes:
    """A line for each kind of run: the mean over seeds, or the median in a band of the quartiles.

    `curve` is "rms", "e_de" or "e_bc"; by default "rms", or "e_de" if there is no reference.
    A diverged run counts as an infinite error, so a mean ends where its first run diverges.
    The "work" is a run's counted operations, with its set-up but without its source's training.
    """
    table = summary(results)
    curve = curve or ("rms" if table["has_reference"].any() else "e_de")
    require_one_of(curve, CURVE_NAMES, "curve")
    require_one_of(against, ("epoch", "work"), "axis")
    ax = given_or_new(ax)
    looks = line_looks(results, table)
    for kind, label, look in zip(table.index, kind_labels(table), looks, strict=True):
        runs = runs_of(results, kind)
        along, held = read_curves(runs, curve)
        if against == "work":
            along = loggable(operations_until(runs, kind, along))
        draw_curve(ax, along, held, statistic, as_line(look) | {"label": label})
    if against == "work":
        logarithmic(ax, "x", "Floating-point operations")
    else:
        epoch_axis(ax, results, log_epochs)
    return _finish(ax, results, f"{statistic.title()} {CURVE_NAMES[curve]}", legend)


def loss_terms(
    results: xr.Dataset,
    ax: Axes | None = None,
    *,
    statistic: Statistic = "mean",
    log_epochs: bool = True,
    legend: bool = True,
) -> Axes:
    """E_DE and E_BC of one kind of run, and their weighted sum where that is what was minimised."""
    table = summary(results)
    if len(table) != 1:
        raise InputError(
            f"these results hold {counted(len(table), 'kind')} of run. Select one, as in "
            'select(results, source="scratch", target=..., method="penalty").'
        )
    ax = given_or_new(ax)
    kind = table.iloc[0]
    epochs, equations = read_curves(results, "e_de")
    lines: list[tuple[str, Any, str, str]] = [(CURVE_NAMES["e_de"], equations, "black", "-")]
    if kind["method"] == "penalty":
        conditions = read_curves(results, "e_bc")[1]
        lines.append((CURVE_NAMES["e_bc"], conditions, "black", ":"))
        is_unscaled = study_value(results, "network.scale", kind["setting_index"]) == "none"
        if is_unscaled and "e_data" not in results:
            eta = study_value(results, "study.penalty", kind["setting_index"])
            with np.errstate(over="ignore", invalid="ignore"):
                total = equations + eta * conditions
            label = rf"$E = E_\mathrm{{DE}} + {eta:g}\,E_\mathrm{{BC}}$"
            lines.insert(0, (label, total, "#AAAAAA", "-"))
    if "e_data" in results and np.isfinite(data := read_curves(results, "e_data")[1]).any():
        lines.append((r"$E_\mathrm{data}$", data, "black", "--"))
    for label, held, colour, dashes in lines:
        ax.plot(epochs, _centre(held, statistic), label=label, color=colour, linestyle=dashes)
    epoch_axis(ax, results, log_epochs)
    return _finish(ax, results, f"{statistic.title()} term of the loss", legend)
