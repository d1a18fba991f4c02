"""Panels, titles and legends, as the figures of the report lay them out."""

import textwrap
from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reprise.report.figure import WIDTH
from reprise.report.focus import Focus
from reprise.text import for_plot

NARROW_WIDTH = 4.6  # inches, for a single panel


def panels(figure: Figure, count: int, columns: int, **sharing: Any) -> list[Axes]:
    columns = min(count, columns)
    axes = list(figure.subplots(-(-count // columns), columns, squeeze=False, **sharing).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def width_for(columns: int) -> float:
    return WIDTH if columns > 1 else NARROW_WIDTH


def entitle(ax: Axes, text: str, width: int = 40) -> None:
    lines = textwrap.wrap(text, width, max_lines=3, placeholder="…")
    ax.set_title("\n".join(for_plot(line, width + 1) for line in lines))


def by_method(kinds: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return [(str(method), own) for method, own in kinds.groupby("method")]


def legend_below(figure: Figure, **look: Any) -> None:
    """One legend for all panels, clear of the data. The figure grows by its height."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries = entries | dict(zip(labels, handles, strict=True)) | entries
    for columns in range(min(len(entries), 4), 0, -1):
        legend = figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=columns, **look
        )
        box = legend.get_window_extent()
        if columns == 1 or box.width <= figure.bbox.width:
            figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)
            return
        legend.remove()


def draw_by_method(
    figure: Figure,
    *,
    focus: Focus,
    kinds: pd.DataFrame,
    plot: Callable[..., Axes],
    subject: str = "",
    columns: int = 2,
    shared: bool = False,
) -> None:
    """A panel for each method, drawn by a function of `reprise.plot`, above one legend."""
    methods = by_method(kinds)
    axes = panels(figure, len(methods), columns, sharex=shared, sharey=shared)
    for ax, (method, own) in zip(axes, methods, strict=True):
        plot(focus.runs(own), ax, legend=False)
        entitle(ax, f"{subject}, {method}" if subject else method)
        if shared:
            ax.label_outer()
    legend_below(figure)
