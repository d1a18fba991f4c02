"""Plots across the members of a family: errors against a parameter, and a chain link by link."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from reprise.errors import InputError, require_one_of
from reprise.kinds import UNSOLVED_ERROR, from_scratch, summary
from reprise.parameters import naming_parameters, parameter_at, varied_parameters
from reprise.plot.axes import (
    add_legend,
    given_or_new,
    logarithmic,
    loggable,
    number_axis,
    quartile_band,
    remark_diverged,
)
from reprise.plot.curves import CURVE_NAMES, draw_curve, read_curves
from reprise.plot.style import GREY, Look, as_line, kind_labels, kind_looks
from reprise.results import runs_of, values
from reprise.text import counted, for_plot

_MOST_MARKERS = 40  # on one line
_MOST_LINKS = 24
_MOST_LINK_NAMES = 12


def _quartiles(results: xr.Dataset, measure: str) -> pd.DataFrame:
    """Over the seeds, by kind. A diverged run counts as an infinite error."""
    errors = pd.Series(values(results, measure)).fillna(np.finfo(float).max)
    by_kind = errors.groupby(values(results, "kind"))
    table = pd.DataFrame({"median": by_kind.median()})
    for name, part in (("low", 0.25), ("high", 0.75)):
        table[name] = by_kind.quantile(part, interpolation="nearest")
    return table.mask(table > 1e300, np.inf)


def _with_first_link(line: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """A chain begins with a run from scratch."""
    scratch, link = from_scratch(table), line.iloc[0]
    is_first = (scratch["target_index"] == link["source_index"]) & (
        scratch[["setting", "method"]] == link[["setting", "method"]]
    ).all(axis=1)
    return pd.concat([scratch[is_first], line])


def parameter_errors(
    results: xr.Dataset,
    ax: Axes | None = None,
    *,
    parameter: str | None = None,
    legend: bool = True,
) -> Axes:
    """The final relative error against a parameter of the targets, with a line for each start.

    Lines are medians over the seeds, in a band of the quartiles, and a chain is one line. Without a
    reference, the residual stands for the error. By default the first varied parameter is taken.
    """
    table = summary(results)
    named_by = {
        family: naming_parameters(results, members.unique())
        for family, members in table.groupby("family", sort=False)["target_index"]
    }
    # Problems that `extends` made differ in their parameters too, but their names do not say so.
    varied = [name for names in named_by.values() for name in names]
    varied += varied_parameters(results, table["target_index"].unique())
    if not varied:
        raise InputError("no parameter differs between the targets of these runs.")
    parameter = parameter or varied[0]
    require_one_of(parameter, dict.fromkeys(varied), "varied parameter")
    ax = given_or_new(ax)

    def at(name: str, kinds: pd.DataFrame) -> Any:
        return parameter_at(results, name, kinds["setting_index"], kinds["target_index"])

    table = table.assign(x=at(parameter, table)).dropna(subset="x")
    has_reference = table["has_reference"].any()
    table = table[table["has_reference"] == has_reference]
    table = table.join(
        _quartiles(results, f"final_{'relative_rms' if has_reference else 'residual'}")
    )
    # A line keeps all else the same, and is named by that in place of a target.
    names = pd.Series("", table.index)
    for family, own in table.groupby("family"):
        if parameter in named_by[family]:
            others = [name for name in named_by[family] if name != parameter]
            parts = [[f"{name}={value:g}" for value in at(name, own)] for name in others]
            if table["family"].nunique() > 1 or not parts:
                parts.insert(0, list(own["family"]))
            names.loc[own.index] = np.array([", ".join(each) for each in zip(*parts, strict=True)])
    table = table.assign(target=names, start=table["series"])

    lines = table.groupby(["setting", "target", "method", "start"], sort=False)
    firsts = lines.head(1)
    looks = kind_looks(results, firsts)
    for (_, line), label, look in zip(lines, kind_labels(firsts), looks, strict=True):
        line = _with_first_link(line, table) if line["in_chain"].iloc[0] else line.sort_values("x")
        thinned: Look = {"markevery": 0.05} if len(line) > _MOST_MARKERS else {}
        ax.plot(line["x"], loggable(line["median"]), label=label, **look | thinned)
        quartile_band(ax, line["x"], loggable(line["low"]), loggable(line["high"]), look["color"])
    number_axis(ax, table["x"].to_numpy(), for_plot(parameter))
    logarithmic(ax, "y", "Final relative error" if has_reference else "Final residual")
    if has_reference and ax.get_ylim()[0] < UNSOLVED_ERROR < ax.get_ylim()[1]:
        label = f"not solved above {UNSOLVED_ERROR:g}"
        ax.axhline(UNSOLVED_ERROR, color=GREY, linewidth=0.7, linestyle=":", label=label)
    remark_diverged(ax, table["median"])
    add_legend(ax, legend)
    return ax


def chain(results: xr.Dataset, ax: Axes | None = None, *, legend: bool = True) -> Axes:
    """The learning curves of a chain's links, end to end, each beside its problem's from scratch.

    Lines are medians, in a band of the quartiles. Of a long chain, evenly spaced links are drawn.
    """
    table = summary(results)
    linked = table[table["in_chain"] & table["has_source"]]
    if (count := len(linked[["setting", "method", "block"]].drop_duplicates())) != 1:
        raise InputError(
            f"these results hold {counted(count, 'chain')}, counting each method and setting. Pick "
            'one, as in select(results, method="trial", block=[-1, 0]). The block -1 is scratch.'
        )
    ax = given_or_new(ax)
    same = (table[["setting", "method"]] == linked.iloc[0][["setting", "method"]]).all(axis=1)
    scratch = from_scratch(table[same])
    ways = [links for _, links in linked.groupby("reuse", sort=False)]
    members = [ways[0]["source_index"].iloc[0], *ways[0]["target_index"]]
    drawn = np.unique(np.linspace(0, len(members) - 1, _MOST_LINKS).round().astype(int))
    curve = "rms" if linked["has_reference"].all() else "e_de"
    length = max(1, values(results, "epoch")[-1])

    for starts in [scratch, *ways]:
        if starts.empty:
            continue
        look = as_line(kind_looks(results, starts.iloc[:1])[0])
        label = for_plot(starts["series"].iloc[0])
        for place, link in enumerate(drawn):
            is_scratch = starts is scratch
            own = (
                starts[starts["target_index"] == members[link]]
                if is_scratch
                else starts[link - 1 : link]
            )
            for kind in own.index:
                epochs, held = read_curves(runs_of(results, kind), curve)
                draw_curve(ax, place + epochs / length, held, "median", look | {"label": label})
                label = "_"  # which a legend leaves out

    _link_axis(ax, values(results, "problems")[np.array(members)[drawn]].tolist(), length)
    logarithmic(ax, "y", f"Median {CURVE_NAMES[curve]}")
    add_legend(ax, legend)
    return ax


def _link_axis(ax: Axes, names: list[str], epochs: int) -> None:
    """Gives each link a unit of the x axis, named by its parameter's value or else in full."""
    prefix = f"{names[0].partition('=')[0]}="
    is_one_parameter = all(name.startswith(prefix) and name.count("=") == 1 for name in names)
    if is_one_parameter:
        names = [name.removeprefix(prefix).removesuffix("]") for name in names]
    step = -(-len(names) // _MOST_LINK_NAMES)
    slant: dict[str, Any] = {} if is_one_parameter else {"rotation": 30, "ha": "right"}
    ticks = [for_plot(name, 28) for name in names[::step]]
    ax.set_xticks(np.arange(0, len(names), step) + 0.5, ticks, **slant)
    ax.set_xticks(range(len(names) + 1), minor=True)
    ax.tick_params(axis="x", length=0)
    ax.grid(axis="x", which="minor", color="#BBBBBB", linewidth=0.5)
    what = for_plot(prefix[:-1].partition("[")[2]) if is_one_parameter else "Problem"
    ax.set(xlim=(0, len(names)), xlabel=f"{what} of each link ({counted(epochs, 'epoch')} each)")
