"""The figures across a family: errors against each varied parameter, and chains."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from reprise import plot
from reprise.kinds import from_scratch
from reprise.parameters import naming_parameters, parameter_at
from reprise.report.figure import ReportFigure
from reprise.report.focus import MOST_LINES, MOST_TARGETS, Focus, evenly
from reprise.report.layout import (
    draw_by_method,
    width_for,
)

SECTION = "Across a family"
_BAND = "Lines are medians over the seeds, and a band holds the middle half of the runs."


def _along(focus: Focus, kinds: pd.DataFrame, others: list[str]) -> tuple[pd.DataFrame, str]:
    """The kinds whose other parameters have their middle values, and a sentence on those."""
    held = []
    for other in others:
        own = parameter_at(focus.results, other, kinds["setting_index"], kinds["target_index"])
        if len(known := np.unique(own[np.isfinite(own)])):
            kinds = kinds[own == (middle := known[(len(known) - 1) // 2])]
            held.append(f"{other} = {middle:g}")
    return kinds, f" The members have {', '.join(held)}." if held else ""


def _few_starts(kinds: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    is_one_source = kinds["has_source"] & ~kinds["in_chain"]
    kept = list(kinds["series"][~is_one_source].unique()[: MOST_LINES - 2])
    named = kinds[is_one_source].sort_values("source_rank", kind="stable")["series"].unique()
    kept += list(named[evenly(len(named), max(2, MOST_LINES - 2 - len(kept)))])
    stored = kinds["series"].nunique()
    note = f" {len(kept)} of {stored:,} starts are drawn." if len(kept) < stored else ""
    return kinds[kinds["series"].isin(kept)], note


def _error_figures(focus: Focus) -> Iterator[ReportFigure]:
    families = focus.in_setting.groupby("family", sort=False).filter(
        lambda kinds: kinds["target"].nunique() > 1
    )
    for family, members in islice(families.groupby("family", sort=False), MOST_TARGETS):
        varied = naming_parameters(focus.results, members["target_index"].unique())
        for parameter in varied[:MOST_TARGETS]:
            kinds, held = _along(focus, members, [name for name in varied if name != parameter])
            kinds, left_out = _few_starts(kinds)
            kinds = kinds[kinds.groupby("method")["target"].transform("nunique") > 1]
            if len(kinds):
                yield ReportFigure(
                    SECTION,
                    f"errors {family} {parameter}",
                    f"Final errors of {family} against {parameter}",
                    f"Lower is better. {_BAND}{held}{left_out}",
                    2.8,
                    partial(
                        draw_by_method,
                        focus=focus,
                        kinds=kinds,
                        plot=partial(plot.parameter_errors, parameter=parameter),
                        subject=str(family),
                        shared=True,
                    ),
                    width_for(kinds["method"].nunique()),
                )


def _chain_figures(focus: Focus) -> Iterator[ReportFigure]:
    kinds = focus.in_setting
    linked = kinds[kinds["in_chain"] & kinds["has_source"]]
    for _, links in islice(linked.groupby("block"), MOST_TARGETS):
        scratch = from_scratch(kinds[kinds["method"].isin(links["method"])])
        first, last = links["source"].iloc[0], links["target"].iloc[-1]
        yield ReportFigure(
            SECTION,
            f"chain {links['name'].iloc[0] or links['family'].iloc[0]}",
            f"The chain from {first} to {last}",
            "Each link starts from the weights that the one before it ended with, so it has had "
            f"the work of all earlier links too. {_BAND}",
            2.6 * links["method"].nunique(),
            partial(
                draw_by_method,
                focus=focus,
                kinds=pd.concat([scratch, links]),
                plot=plot.chain,
                columns=1,
            ),
        )


def family_figures(focus: Focus, has_curves: bool) -> Iterator[ReportFigure]:
    yield from _error_figures(focus)
    if has_curves:
        yield from _chain_figures(focus)
