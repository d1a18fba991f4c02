"""The figures of training: curves, final errors and swept settings."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from reprise import plot
from reprise.kinds import from_scratch, with_reuse
from reprise.plot.curves import Statistic
from reprise.plot.finals import MOST_NAMED_PROBLEMS
from reprise.report.figure import ReportFigure
from reprise.report.focus import MOST_LINES, Focus, evenly
from reprise.report.layout import (
    by_method,
    draw_by_method,
    entitle,
    legend_below,
    panels,
    width_for,
)
from reprise.results import swept_keys, values
from reprise.text import counted


def _of_starts(focus: Focus, target: str) -> str:
    drawn = focus.cases[target]["start"].nunique()
    stored = focus.in_setting["start"][focus.in_setting["target"] == target].nunique()
    if drawn == stored:
        return ""
    return f" {drawn} of {stored:,} starts are drawn, from the best final error to the worst."


def _draw_curves(focus: Focus, kinds: pd.DataFrame, statistic: Statistic, figure: Figure) -> None:
    steps = np.diff(values(focus.results, "epoch"))
    is_log_spaced = steps.max() > 4 * steps[0]
    is_log = bool(statistic == "median" or is_log_spaced)
    curves = partial(plot.learning_curves, statistic=statistic, log_epochs=is_log)
    draw_by_method(figure, focus=focus, kinds=kinds, plot=curves, subject=kinds["target"].iloc[0])


def _work_figure(focus: Focus, section: str, name: str, kinds: pd.DataFrame) -> ReportFigure:
    target, curves = kinds["target"].iloc[0], partial(plot.learning_curves, against="work")
    return ReportFigure(
        section,
        f"{name} {target}",
        f"Learning curves of {target} against work",
        "Medians and quartiles, against the operations that each run has done. These include "
        "choosing, repairing or refitting weights, but not the training of a source.",
        2.6,
        partial(draw_by_method, focus=focus, kinds=kinds, plot=curves, subject=target, shared=True),
        width_for(kinds["method"].nunique()),
    )


def curve_figures(focus: Focus) -> Iterator[ReportFigure]:
    for target, kinds in focus.cases.items():
        seeds = counted(kinds["seeds"].max(), "seed")
        captions: dict[Statistic, str] = {
            "mean": f"The mean over {seeds}, which a few poor runs can dominate.",
            "median": f"The median over {seeds}; a band holds the middle half of the runs.",
        }
        if kinds["seeds"].max() == 1:
            captions = {"mean": "One seed."}
        remarks = _of_starts(focus, target)
        if (kinds["setup_epochs"] > 0).any():
            remarks += " Epochs leave out the cost of choosing, repairing or refitting weights."
        if not kinds["has_reference"].any():
            remarks += (
                " With no reference solution, the loss of the equations stands for the error."
            )
        for statistic, caption in captions.items():
            yield ReportFigure(
                "Learning curves",
                f"curves {statistic} {target}",
                f"Learning curves of {target} ({statistic})",
                caption + remarks,
                2.6,
                partial(_draw_curves, focus, kinds, statistic),
                width_for(kinds["method"].nunique()),
            )
        if len(kinds) > 1:
            yield _work_figure(focus, "Learning curves", "curves work", kinds)


def loss_figures(focus: Focus) -> Iterator[ReportFigure]:
    scratch = from_scratch(pd.concat(focus.cases.values()))
    kinds = scratch[scratch["method"] == "penalty"]
    caption = "The two terms of the loss under penalty, from scratch: the mean over seeds."
    if kinds.empty:
        kinds = scratch
        caption = "The mean loss from scratch. Under trial, the conditions hold exactly."
    if kinds.empty:
        return
    columns = 2 if len(kinds) in (2, 4) else min(3, len(kinds))

    def draw(figure: Figure) -> None:
        for place, ax in enumerate(panels(figure, len(kinds), columns)):
            plot.loss_terms(focus.runs(kinds.iloc[[place]]), ax, legend=False)
            entitle(ax, kinds["target"].iloc[place], 78 // max(2, columns))
            if place % columns:
                ax.set_ylabel("")
        legend_below(figure)

    height = 2.3 * -(-len(kinds) // columns)
    section = "Equation and conditions"
    yield ReportFigure(
        section, "loss terms", "Terms of the loss", caption, height, draw, width_for(columns)
    )


def _draw_finals(focus: Focus, kinds: pd.DataFrame, figure: Figure) -> None:
    methods = by_method(kinds)
    heights = [len(own) + 0.2 for _, own in methods]
    axes = panels(figure, len(methods), 1, sharex=True, height_ratios=heights)
    for ax, (method, own) in zip(axes, methods, strict=True):
        plot.final_errors(focus.runs(own), ax)
        entitle(ax, f"{own['target'].iloc[0]}, {method}", 56)
        ax.label_outer()


def final_figures(focus: Focus) -> Iterator[ReportFigure]:
    section = "Final errors"
    for target, kinds in focus.cases.items():
        yield ReportFigure(
            section,
            f"final errors {target}",
            f"Final errors of {target}",
            f"A dot for each seed, and a bar at the median.{_of_starts(focus, target)}",
            0.5 + 0.35 * kinds["method"].nunique() + 0.24 * len(kinds),
            partial(_draw_finals, focus, kinds),
        )
    scratch = from_scratch(focus.in_setting)
    if (problems := scratch["target"].nunique()) > 1:

        def draw(figure: Figure) -> None:
            plot.problem_errors(focus.runs(scratch), figure.add_subplot(), legend=False)
            legend_below(figure)

        caption = "The median over seeds, for each problem and method."
        if scratch["has_reference"].nunique() > 1:
            caption += " Problems without a reference solution are left out."
        height = 0.7 + 0.17 * problems if problems <= MOST_NAMED_PROBLEMS else 2.8
        yield ReportFigure(section, "problems", "Accuracy from scratch", caption, height, draw)


def _draw_sweep(focus: Focus, kinds: pd.DataFrame, key: str, figure: Figure) -> None:
    methods = by_method(kinds)
    measures = [None, "gain"] if np.isfinite(with_reuse(kinds)["gain"]).any() else [None]
    axes = iter(panels(figure, len(measures) * len(methods), len(methods)))
    for measure in measures:
        for method, own in methods:
            ax = plot.sweep(focus.runs(own), next(axes), key=key, measure=measure, legend=False)
            if measure is None:
                entitle(ax, f"{own['target'].iloc[0]}, {method}")
    figure.set_figheight(figure.get_figheight() * len(measures))
    legend_below(figure)


def sweep_figures(focus: Focus, has_curves: bool) -> Iterator[ReportFigure]:
    keys = swept_keys(focus.results)
    if focus.table["setting_index"].nunique() < 2:
        return
    section = "Swept settings"
    texts = values(focus.results, "setting_text")
    held = texts[focus.in_setting["setting_index"].iloc[0]]
    for target, case in focus.cases.items():
        kinds = focus.table[focus.table["target"] == target]
        kinds = kinds[kinds["start"].isin(case["start"])]
        width = width_for(kinds["method"].nunique())
        for column, key in enumerate(keys):
            is_along = np.delete(texts == held, column, axis=1).all(axis=1)
            along = kinds[is_along[kinds["setting_index"]]]
            if along["setting_index"].nunique() < 2:
                continue
            others = ", ".join(f"{k} = {v}" for k, v in zip(keys, held, strict=True) if k != key)
            yield ReportFigure(
                section,
                f"sweep {key} {target}",
                f"Effect of {key} on {target}",
                "The median final error and, where weights are reused, the gain."
                + (f" Held: {others}." if others else ""),
                2.3,
                partial(_draw_sweep, focus, along, key),
                width,
            )
        scratch = from_scratch(kinds)
        settings = scratch["setting_index"].unique()
        drawn = settings[evenly(len(settings), MOST_LINES)]
        scratch = scratch[scratch["setting_index"].isin(drawn)]
        if has_curves and len(drawn) > 1:
            yield ReportFigure(
                section,
                f"sweep curves {target}",
                f"Learning curves of {target} by setting",
                f"From scratch: medians and quartiles, for {len(drawn)} of "
                f"{counted(len(settings), 'setting')}. An epoch's cost may differ between them.",
                2.6,
                partial(_draw_curves, focus, scratch, "median"),
                width,
            )
            yield _work_figure(focus, section, "sweep work", scratch)
