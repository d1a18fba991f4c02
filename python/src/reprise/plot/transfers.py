"""The map of which problem's weights start which."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.patches import Rectangle

from reprise.errors import InputError, require_one_of
from reprise.kinds import judged_ratios, summary
from reprise.parameters import families_of, problem_ranks
from reprise.plot.axes import given_or_new
from reprise.results import values
from reprise.text import for_plot

MOST_NAMES = 40
_MOST_LEVEL_LETTERS = 16  # in all the sources' names; more are turned upright
_MEASURES = {"gain": "Measured gain", "score": "Predicted gain", "final_gain": "Final gain"}


def measured_pairs(table: pd.DataFrame) -> pd.DataFrame:
    """The kinds of a summary that only copy weights within the study, the first of each pair.

    A chain's links are left out, since each starts from more than its source's training.
    `final_gain` is log10 of scratch's final error over the kind's, where those allow a verdict.
    """
    is_plain = (table["source_index"] >= 0) & (table["training"] == "") & ~table["in_chain"]
    copies = table[is_plain & (table["reuse"] == "copy")]
    with np.errstate(divide="ignore"):
        copies = copies.assign(final_gain=-np.log10(judged_ratios(copies)))
    return copies.drop_duplicates(["setting", "method", "source", "target"])


def transfer_map(
    results: xr.Dataset,
    ax: Axes | None = None,
    *,
    classes: pd.DataFrame | None = None,
    measure: str = "gain",
) -> Axes:
    """The gain of `copy` from each source to each target, for one setting and method.

    With the table of `reprise.classes`, problems are ordered by class and each class is boxed, and
    `measure="score"` shows the predicted gain. `measure="final_gain"` shows the powers of ten by
    which the final error lies below scratch's. The members of one family keep the order of their
    values, and then only a class of neighbours is boxed. Grey stands for no value.
    """
    require_one_of(measure, _MEASURES, "measure")
    table = summary(results)
    if len(table[["setting", "method"]].drop_duplicates()) != 1:
        raise InputError("a map shows one setting and method. Pick them with `select`.")
    if classes is None and measure == "score":
        raise InputError("scores come from the program. Pass classes=reprise.classes(results).")
    ax = given_or_new(ax)

    class_of = pd.Series(0, index=values(results, "problems")[np.argsort(problem_ranks(results))])
    pairs = measured_pairs(table)
    if classes is not None:
        own = classes[
            (classes[["setting", "method"]] == table.iloc[0][["setting", "method"]]).all(axis=1)
        ]
        class_of.update(own.groupby("target")["target_class"].first())
        if measure == "score":
            pairs = own[own["source"] != own["target"]]
    if len(set(families_of(pd.concat([pairs["source"], pairs["target"]])))) > 1:
        class_of = class_of.sort_values(kind="stable")
    sources, targets = (class_of[class_of.index.isin(pairs[end])] for end in ("source", "target"))

    gains = np.full((max(1, len(targets)), max(1, len(sources))), np.nan, np.float32)
    places = (
        targets.index.get_indexer(pd.Index(pairs["target"])),
        sources.index.get_indexer(pd.Index(pairs["source"])),
    )
    gains[places] = pairs[measure]
    _draw_cells(ax, gains, _MEASURES[measure])
    _name_axis(ax.xaxis, sources.index, "Source")
    _name_axis(ax.yaxis, targets.index, "Target")
    if len(sources) <= MOST_NAMES and sum(map(len, sources.index)) > _MOST_LEVEL_LETTERS:
        ax.tick_params(axis="x", labelrotation=90)
    for number in set(sources) & set(targets) - {0}:
        across, down = np.flatnonzero(sources == number), np.flatnonzero(targets == number)
        if np.ptp(across) >= len(across) or np.ptp(down) >= len(down):
            continue
        corner = (across[0] - 0.5, down[0] - 0.5)
        ax.add_patch(Rectangle(corner, len(across), len(down), fill=False, lw=0.9, clip_on=False))
    return ax


def _draw_cells(ax: Axes, gains: np.ndarray, label: str) -> None:
    finite = np.abs(gains[np.isfinite(gains)])
    reach = max(0.1, float(np.quantile(finite, 0.98))) if finite.size else 1.0
    colours = colormaps["RdBu"].with_extremes(bad="#C8C8C8")
    image = ax.imshow(
        gains.clip(-reach, reach),
        cmap=colours,
        vmin=-reach,
        vmax=reach,
        aspect="auto",
        interpolation="nearest",
    )
    ax.figure.colorbar(image, ax=ax, label=label, extend="both")
    ax.spines[:].set_visible(False)
    if max(gains.shape) <= 12:
        for row, column in np.argwhere(np.isfinite(gains)):
            gain = gains[row, column]
            ink = "white" if abs(gain) > 0.6 * reach else "black"
            text = f"{round(gain, 1) + 0:.1f}".replace("-", "−")
            ax.text(column, row, text, ha="center", va="center", size=6, color=ink, in_layout=False)


def _name_axis(axis: Axis, names: pd.Index, role: str) -> None:
    if len(names) > MOST_NAMES:
        axis.set_label_text(f"{role} (number among {len(names):,})")
        return
    axis.set_label_text(role)
    size = 8 if len(names) <= 16 else 6.5
    axis.set_ticks(range(len(names)), [for_plot(name, 32) for name in names], size=size)
    axis.set_tick_params(length=0)
