"""Errors at the end of training: by seed, by problem and by swept value."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from numpy.typing import NDArray

from reprise.errors import InputError, require_one_of
from reprise.kinds import final_error, from_scratch, summary
from reprise.plot.axes import (
    add_legend,
    given_or_new,
    logarithmic,
    loggable,
    number_axis,
    remark_diverged,
    rows,
)
from reprise.plot.style import GREY, Look, kind_labels, kind_looks
from reprise.results import swept_keys, values
from reprise.text import brief_tables, for_plot

MOST_NAMED_PROBLEMS = 30
_METHOD_LOOKS: dict[str, Look] = {
    "penalty": {"color": GREY, "marker": "s", "markerfacecolor": "none"},
    "trial": {"color": "black", "marker": "o"},
}


def _error_name(table: pd.DataFrame) -> str:
    has = table["has_reference"]
    return "RMS error" if has.all() else "RMS error or residual" if has.any() else "residual"


def final_errors(results: xr.Dataset, ax: Axes | None = None) -> Axes:
    """A row for each kind of run, with a dot for each seed and a bar at the median.

    The error is `final_rms`, or `final_residual` for a problem that has no reference.
    """
    table = summary(results)
    ax = given_or_new(ax)
    looks, medians = kind_looks(results, table), loggable(final_error(table))
    for row, (kind, has_reference) in enumerate(table["has_reference"].items()):
        own = values(results, "kind") == kind
        errors = values(results, "final_rms" if has_reference else "final_residual")[own]
        dots = loggable(errors)
        # Multiples of the golden ratio spread the dots evenly, and alike on every call.
        heights = row + 0.56 * ((0.5 + np.arange(len(dots)) * 0.618034) % 1 - 0.5)
        look: Look = looks[row] | {"linestyle": "none", "markeredgewidth": 0, "markersize": 3.6}
        if len(dots) > 300:
            look |= {"markersize": 1.8, "rasterized": True}
        ax.plot(dots, heights, alpha=0.75 if len(dots) <= 100 else 0.45, **look)
        for colour, width in (("white", 2.2), ("black", 1)):  # the rim shows it among black dots
            ax.plot([medians[row]] * 2, [row - 0.34, row + 0.34], color=colour, linewidth=width)
        unseen = {"diverged": np.sum(values(results, "status")[own] == "diverged")}
        unseen["at 0"] = np.sum(errors == 0)
        if text := ", ".join(f"{count:,} {what}" for what, count in unseen.items() if count):
            place = ax.get_yaxis_transform()
            ax.text(1.01, row, text, transform=place, va="center", size="small")
    rows(ax, kind_labels(table))
    logarithmic(ax, "x", f"Final {_error_name(table)}")
    return ax


def problem_errors(results: xr.Dataset, ax: Axes | None = None, *, legend: bool = True) -> Axes:
    """How well each method solves each problem from scratch, in one setting.

    The error is the median relative RMS, or the residual if no problem has a reference. Many
    problems are ranked and not named.
    """
    table = from_scratch(summary(results))
    if table["setting_index"].nunique() > 1:
        raise InputError("these results hold several settings. Pick one with `select`.")
    ax = given_or_new(ax)
    measure, name = "median_final_residual", "Median final residual"
    if table["has_reference"].any():
        table = table[table["has_reference"]]
        measure, name = "relative_error", "Median final relative error"
    problems = pd.Index(table.sort_values("target_rank")["target"].unique())
    is_named = len(problems) <= MOST_NAMED_PROBLEMS
    for method, kinds in table.groupby("method"):
        errors, look = loggable(kinds[measure]), _METHOD_LOOKS[str(method)]
        if is_named:
            heights = problems.get_indexer(pd.Index(kinds["target"]))
            ax.plot(errors, heights, linestyle="none", label=method, **look)
        else:
            ranks = np.arange(1, len(errors) + 1)
            ax.plot(np.sort(errors), ranks, label=method, markevery=0.1, **look)
    if is_named:
        rows(ax, [for_plot(problem) for problem in problems])
        ax.grid(axis="y", color="#F0F0F0", linewidth=0.5)
    else:
        ax.set_ylabel("Problems at or under this error")
    remark_diverged(ax, table[measure])
    logarithmic(ax, "x", name)
    add_legend(ax, legend)
    return ax


def sweep(
    results: xr.Dataset,
    ax: Axes | None = None,
    *,
    key: str | None = None,
    measure: str | None = None,
    legend: bool = True,
) -> Axes:
    """The median final error, or another column of `summary`, against the values of a swept key.

    Each kind of run has a line, for each combination of the other keys that `results` holds.
    """
    keys = swept_keys(results)
    if not keys:
        raise InputError("the study has no sweep, so there is nothing to draw.")
    key = key or keys[0]
    require_one_of(key, keys, "swept key")
    table = summary(results)
    if measure is not None:
        require_one_of(measure, list(table.select_dtypes("number").columns), "measure")
    ax = given_or_new(ax)

    texts = values(results, "setting_text")[table["setting_index"]]
    others = [", ".join(row) for row in np.delete(texts, keys.index(key), axis=1)]
    table = table.assign(
        setting=others,
        x=_swept_axis(ax, results, key)[table["setting_index"]],
        y=loggable(final_error(table)) if measure is None else table[measure],
    )
    line_keys = ["setting", "target", "method", "start"]
    lines = table.groupby(line_keys, sort=False)
    firsts = lines.head(1)
    for (_, line), label, look in zip(
        lines, kind_labels(firsts), kind_looks(results, firsts), strict=True
    ):
        if line["y"].notna().any():
            line = line.sort_values("x")
            ax.plot(line["x"], line["y"], label=label, **look)
    if measure is None:
        logarithmic(ax, "y", f"Median final {_error_name(table)}")
        remark_diverged(ax, final_error(table))
    else:
        ax.set_ylabel(measure.replace("_", " ").capitalize())
    if measure == "gain":
        ax.axhline(0, color="black", linewidth=0.6)
    add_legend(ax, legend)
    return ax


def _swept_axis(ax: Axes, results: xr.Dataset, key: str) -> NDArray[Any]:
    """Labels the axis, and gives each setting's place on it."""
    column = swept_keys(results).index(key)
    numbers = values(results, "setting_value")[:, column]
    if np.isfinite(numbers).all():
        number_axis(ax, numbers, for_plot(key))
        return numbers
    ax.set_xlabel(for_plot(key))
    places, texts = pd.factorize(values(results, "setting_text")[:, column])
    step = -(-len(texts) // 12)
    lines = [brief_tables(text.strip('"'), "\n").split("\n") for text in texts[::step]]
    labels = ["\n".join(for_plot(line, 24) for line in label) for label in lines]
    slant: dict[str, Any] = {}
    if len(labels) * max(map(len, labels)) > 32:
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(0, len(texts), step), labels, **slant)
    ax.set_xlim(-0.4, len(texts) - 0.6)
    return places
