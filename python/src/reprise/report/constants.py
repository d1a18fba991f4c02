"""What a report says of fitted constants."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from reprise import plot
from reprise.report.figure import ReportFigure
from reprise.report.focus import Focus
from reprise.report.layout import (
    by_method,
    entitle,
    legend_below,
    panels,
    width_for,
)
from reprise.results import values
from reprise.text import counted, listed, number

MOST_DRAWN = 4  # constants of one problem
MOST_NAMED = 6  # in the findings


def constant_rows(focus: Focus) -> pd.DataFrame:
    """A row for each kind of run and each constant that it fits. Empty if there are none."""
    results, table = focus.results, focus.table
    parts = []
    for column, name in enumerate(values(results, "constants") if "fitted" in results else []):
        by_kind = partial(pd.Series, index=values(results, "kind"))
        own = table[["setting", "method", "target", "start", "reuse", "seeds"]].assign(
            constant=str(name),
            true=by_kind(values(results, "fitted_truth")[:, column]).groupby(level=0).first(),
        )
        if focus.is_solve:
            own["value"] = by_kind(values(results, "fitted")[:, column])
            own["standard_error"] = by_kind(values(results, "fitted_error")[:, column])
        else:
            for statistic in ("mean", "bias", "spread", "ratio", "p", "verdict"):
                own[statistic] = table[f"fitted_{statistic}_{name}"]
        parts.append(own[own["value" if focus.is_solve else "mean"].notna()])
    return pd.concat(parts).sort_index(kind="stable") if parts else pd.DataFrame()


def in_full(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.7g}"


def constant_findings(focus: Focus) -> Iterator[str]:
    rows = constant_rows(focus)
    if rows.empty:
        return
    if focus.is_solve:
        for name, value, error in rows[["constant", "value", "standard_error"]].to_numpy():
            if np.isinf(error):
                yield f"The data do not determine {name}."
            else:
                known = "" if np.isnan(error) else f", with a standard error of {number(error)}"
                yield f"The fit gives {name} = {in_full(value)}{known}."
        return
    drawn = rows[(rows["setting"] == focus.setting) & rows["target"].isin(list(focus.cases))]
    for row in drawn[drawn["reuse"] == "scratch"].head(MOST_NAMED).to_dict("records"):
        parts = [f"a mean of {in_full(row['mean'])}"] + [
            f"a {name} of {number(row[name])}"
            for name in ("bias", "spread")
            if not np.isnan(row[name])
        ]
        yield (
            f"From scratch, {row['constant']} of {row['target']} under {row['method']} has "
            f"{listed(parts)}, over {counted(row['seeds'], 'seed')}."
        )
    if len(tested := rows[rows["p"].notna()]):
        helps, harms = (int((tested["verdict"] == word).sum()) for word in ("helps", "harms"))
        yield (
            f"Reuse finds a constant clearly better than scratch in {helps:,} of "
            f"{counted(len(tested), 'comparison')}, and clearly worse in {harms:,}."
        )


def _draw(focus: Focus, kinds: pd.DataFrame, names: list[str], figure: Figure) -> None:
    methods = by_method(kinds)
    axes = iter(panels(figure, len(names) * len(methods), len(methods)))
    for name in names:
        for (method, own), ax in zip(methods, axes, strict=False):
            plot.constant_curves(focus.runs(own), ax, constant=name, legend=False)
            entitle(ax, f"{own['target'].iloc[0]}, {method}")
    legend_below(figure)


def constant_figures(focus: Focus) -> Iterator[ReportFigure]:
    rows = constant_rows(focus)
    for target, kinds in {} if rows.empty else focus.cases.items():
        names = list(rows["constant"][rows.index.isin(kinds.index)].unique())
        if not names:
            continue
        left_out = f" The first {MOST_DRAWN} constants are drawn." * (len(names) > MOST_DRAWN)
        yield ReportFigure(
            "Fitted constants",
            f"constants {target}",
            f"The constants of {target}",
            f"The median over the seeds; a band holds the middle half of the runs.{left_out}",
            2.2 * len(names[:MOST_DRAWN]),
            partial(_draw, focus, kinds, names[:MOST_DRAWN]),
            width_for(kinds["method"].nunique()),
        )
