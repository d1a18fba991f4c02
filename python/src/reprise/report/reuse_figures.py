"""The figures of reuse as a whole: the comparisons with scratch, and the transfer map."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from reprise import plot
from reprise.kinds import is_training_control, with_reuse
from reprise.plot.transfers import MOST_NAMES, measured_pairs
from reprise.report.figure import ReportFigure
from reprise.report.focus import Focus
from reprise.report.layout import by_method, draw_by_method, entitle, panels
from reprise.report.names import verdict_text

MOST_ROWS = 40

_MEASURES = {
    "early_speedup": "Early\nspeed-up",
    "final_speedup": "Final\nspeed-up",
    "error_ratio": "Final error\n/ scratch's",
}
_EARLY = (
    "Blue starts better than scratch and red worse, whatever the end: a gain of 0.3 halves the "
    "early error."
)
_MAPS = {
    "final_gain": (
        "final",
        "Blue ends better than scratch and red worse: a gain of 0.3 halves the final error.",
    ),
    "gain": ("measured", _EARLY),
    "score": ("predicted", _EARLY),
}


def _draw_rows(focus: Focus, kinds: pd.DataFrame, figure: Figure) -> None:
    runs = focus.runs(kinds)
    measures = [name for name in _MEASURES if kinds[name].notna().any()] or ["error_ratio"]
    axes = panels(figure, len(measures), len(measures), sharey=True)
    for ax, measure in zip(axes, measures, strict=True):
        plot.comparisons(runs, ax, measure=measure)
        ax.set_xlabel(_MEASURES[measure])
        ax.tick_params(labelsize=7)
        changes = kinds[["setting", "method", "target"]].apply(tuple, axis=1)
        for row in (changes != changes.shift()).to_numpy().nonzero()[0][1:]:
            ax.axhline(row - 0.5, color="#E6E6E6", linewidth=0.5)
    place = axes[-1].get_yaxis_transform()
    for row, is_control in enumerate(is_training_control(kinds)):
        word = "control" if is_control else verdict_text(kinds.iloc[row])
        axes[-1].text(1.04, row, word, transform=place, va="center", size=7)


def comparison_figures(focus: Focus) -> Iterator[ReportFigure]:
    kinds = with_reuse(focus.table)
    if kinds.empty or not (kinds["pairs"] > 0).any():
        return
    kinds = kinds[kinds["pairs"] > 0]
    section = "Reuse against scratch"
    rows = kinds[kinds["setting"] == focus.setting]
    if 0 < len(rows) <= MOST_ROWS:
        yield ReportFigure(
            section,
            "comparisons",
            "Speed-ups and final errors",
            "Speed-ups are taken at the error that scratch reaches after 10% (early) and 100% "
            "(final) of the epochs, and left out if that relative error is above 0.1. Blue helps "
            "and red harms. Lines are 95% intervals. An arrowhead is a bound, since most runs of "
            "one side never stayed under that error.",
            0.8 + 0.19 * len(rows),
            partial(_draw_rows, focus, rows),
        )
    if len(rows) > MOST_ROWS or len(kinds) > len(rows):
        yield ReportFigure(
            section,
            "verdicts",
            "Gains and final errors",
            "Each mark is one comparison with scratch. The gain is how many powers of ten lower "
            "the error is, on average over the first 10% of the epochs. Reuse is better to the "
            "right and below.",
            3.0,
            partial(draw_by_method, focus=focus, kinds=kinds, plot=plot.verdicts),
        )


def map_figures(focus: Focus, classes: pd.DataFrame | None) -> Iterator[ReportFigure]:
    boxes = "" if classes is None else " A box holds a class of similar problems."
    for method, kinds in by_method(focus.in_setting):
        pairs = {name: measured_pairs(kinds).dropna(subset=name) for name in ("final_gain", "gain")}
        if classes is not None:
            own = classes[(classes["method"] == method) & (classes["setting"] == focus.setting)]
            pairs["score"] = own[own["source"] != own["target"]].dropna(subset="score")
        for measure, shown in pairs.items():
            if len(shown) < 2:
                continue

            def draw(figure: Figure, kinds: pd.DataFrame = kinds, measure: str = measure) -> None:
                ax = figure.add_subplot()
                plot.transfer_map(focus.runs(kinds), ax, classes=classes, measure=measure)
                entitle(ax, kinds["method"].iloc[0])

            word, meaning = _MAPS[measure]
            width, height = _map_size(shown)
            yield ReportFigure(
                "Transfer map",
                f"map {word} {method}",
                f"The {word} gain of copying weights, under {method}",
                f"{meaning} Grey has no value.{boxes}",
                height,
                draw,
                width,
            )


def _map_size(pairs: pd.DataFrame) -> tuple[float, float]:
    """Room for the cells along each axis, and for the names along the other."""
    cells, names = [], []
    for end in ("source", "target"):
        count = pairs[end].nunique()
        cells.append(min(4.4, max(1.3, 0.27 * count)))
        names.append(0.3 if count > MOST_NAMES else 0.06 * min(32, pairs[end].str.len().max()))
    return cells[0] + names[1] + 1.3, cells[1] + names[0] + 0.6
