"""Colours, markers and labels: a source looks the same in every plot of one file."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.colors import to_hex

from reprise.results import values
from reprise.text import brief_tables, for_plot

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.formatter.limits": (-3, 4),
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "font.size": 8.5,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "xtick.labelsize": 8,
    "xtick.major.width": 0.6,
    "ytick.labelsize": 8,
    "ytick.major.width": 0.6,
}

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREY = "#0072B2", "#D55E00", "#777777"
OKABE_ITO = [BLUE, VERMILION, "#009E73", "#E69F00", "#56B4E9", "#CC79A7"]
_MARKERS = "os^DvP<X>p"
_UNNAMED = {"scratch": "black", "auto": "#332288", "evolve": "#882255", "basis": "#117733"}
_CHAIN = "#CC3311"
_DASHES: dict[str, Any] = {"guarded": (0, (4, 1.5)), "refit": (0, (5, 1.2, 1, 1.2))}
_VARIANTS: list[Any] = [(0, (1, 1)), (0, (2.5, 2.5)), (0, (4, 1, 1, 1, 1, 1)), (0, (8, 2))]

Look = dict[str, Any]


def _ranked(rank: int) -> Look:
    turn, colour = divmod(rank, len(OKABE_ITO))
    return {"color": OKABE_ITO[colour], "marker": _MARKERS[turn % len(_MARKERS)]}


def problem_looks(results: xr.Dataset) -> list[Look]:
    """Only problems of one shape meet in a plot, so each shape starts the colours anew."""
    sizes = [(values(results, f"problem_{of}")[0] != "").sum(1) for of in ("variable", "unknown")]
    is_source = np.isin(np.arange(len(sizes[0])), values(results, "kind_source"))
    problems = pd.DataFrame({"variables": sizes[0], "unknowns": sizes[1], "source": is_source})
    sources_first = problems.sort_values("source", ascending=False, kind="stable")
    ranks = sources_first.groupby(["variables", "unknowns"]).cumcount().sort_index()
    return [_ranked(rank) for rank in ranks]


def kind_looks(results: xr.Dataset, table: pd.DataFrame) -> list[Look]:
    """Colour and marker tell the source, and dashes the way of reuse.

    The links of a chain look alike. A block with a label has a colour of its own, which its
    control shares with a dotted line.
    """
    problems = problem_looks(results)
    imported: list[str] = []
    if "kind_source_name" in results:
        is_imported = values(results, "kind_imported") >= 0
        imported = list(pd.unique(values(results, "kind_source_name")[is_imported]))

    def look(kind: Any) -> Look:
        dashes = _DASHES.get(kind.reuse, "-")
        if kind.label:
            is_control = kind.source == "scratch"
            return _ranked(kind.block) | {"linestyle": _VARIANTS[0] if is_control else dashes}
        own: Look
        if kind.in_chain and kind.has_source:
            own = {"color": _CHAIN, "marker": "o"}
        elif kind.source_index >= 0:
            own = problems[kind.source_index]
        elif kind.has_source:
            own = _ranked(imported.index(kind.source))
        else:
            own = {"color": _UNNAMED[kind.source], "marker": "o"}
        return own | {"linestyle": dashes}

    return told_apart(map(look, table.itertuples()))


def told_apart(looks: Iterable[Look]) -> list[Look]:
    """A look that has been used before gets other dashes."""
    distinct, seen = [], Counter[str]()
    for look in looks:
        repeat = seen[str(look)]
        seen[str(look)] += 1
        variant = {"linestyle": _VARIANTS[(repeat - 1) % len(_VARIANTS)]} if repeat else {}
        distinct.append(look | variant)
    return distinct


def line_looks(results: xr.Dataset, table: pd.DataFrame) -> list[Look]:
    """As `kind_looks`, unless all the kinds start alike and something else must tell them apart."""
    if table["start"].nunique() == 1 and table["setting_index"].nunique() > 1:
        shades = mpl.colormaps["viridis"](np.linspace(0, 0.85, len(table)))
        return [
            {"color": to_hex(shade), "marker": _MARKERS[place % len(_MARKERS)]}
            for place, shade in enumerate(shades)
        ]
    if table["series"].nunique() == 1 and table["target_index"].nunique() > 1:
        problems = problem_looks(results)
        return told_apart(problems[index] for index in table["target_index"])
    return kind_looks(results, table)


def as_line(look: Look) -> Look:
    """Only sources past the first round of colours need markers along their lines."""
    return look | ({"marker": "none"} if look["marker"] == _MARKERS[0] else {"markevery": 0.15})


def kind_labels(table: pd.DataFrame) -> list[str]:
    """Each kind's name, by what differs between the kinds."""
    differing = [name for name in ("setting", "target", "method") if table[name].nunique() > 1]
    if table["start"].nunique() > 1 or not differing:
        differing.append("start")
    rows = table.assign(setting=table["setting"].map(brief_tables))[differing]
    return [for_plot(", ".join(filter(None, row)), 60) for row in rows.itertuples(index=False)]
