"""Picks the runs whose solutions and points a report draws."""

import numpy as np
import pandas as pd

from reprise.kinds import final_error, from_scratch, with_reuse
from reprise.parameters import problem_ranks
from reprise.report.focus import Focus
from reprise.report.layout import by_method
from reprise.results import values

MOST_PROBLEMS = 12


def _ranked_runs(focus: Focus, kind: int) -> list[int]:
    """The numbers of a kind's runs that did not diverge, from the most accurate."""
    measure = "final_rms" if focus.table["has_reference"][kind] else "final_residual"
    runs = np.flatnonzero(values(focus.results, "kind") == kind)
    errors = values(focus.results, measure)[runs]
    order = np.argsort(errors, kind="stable")[: np.isfinite(errors).sum()]
    return [int(run) for run in runs[order]]


def _middle_runs(focus: Focus, kinds: dict[str, int]) -> dict[str, int]:
    ranked = {label: _ranked_runs(focus, kind) for label, kind in kinds.items()}
    return {label: runs[(len(runs) - 1) // 2] for label, runs in ranked.items() if runs}


def median_runs(focus: Focus, target: str) -> dict[str, int]:
    """For each method, the middle run from scratch."""
    methods = by_method(from_scratch(focus.cases[target]))
    return _middle_runs(focus, {method: own.index[0] for method, own in methods})


def transfer_runs(focus: Focus, target: str) -> dict[str, int]:
    """By their starts, the middle runs of the transfer that ends best and of its scratch."""
    case = focus.cases[target]
    reused = with_reuse(case[case["source"] != "scratch"])
    if reused.empty:
        return {}
    best = reused.loc[[final_error(reused).fillna(np.inf).idxmin()]]
    both = pd.concat([from_scratch(case[case["method"].isin(best["method"])]), best])
    runs = _middle_runs(focus, dict(zip(both["start"], both.index, strict=True)))
    return runs if len(runs) == 2 else {}


def best_runs(focus: Focus) -> dict[int, int]:
    """By their indices, the targets and then their sources, each with its most accurate run."""
    drawn = pd.concat(focus.cases.values())
    wanted = pd.unique(pd.concat([drawn["target_index"], drawn["source_index"]]))
    scratch = from_scratch(focus.in_setting)
    if scratch["target"].nunique() <= MOST_PROBLEMS:
        wanted = pd.unique(scratch["target_index"])
    best, ranks = {}, problem_ranks(focus.results)
    for problem in sorted(wanted[wanted >= 0][:MOST_PROBLEMS], key=lambda index: ranks[index]):
        errors = final_error(scratch[scratch["target_index"] == problem])
        for kind in errors.sort_values().index:
            if runs := _ranked_runs(focus, kind):
                best[int(problem)] = runs[0]
                break
    return best if len(best) > 1 else {}


def runs_with_points(focus: Focus) -> dict[str, int]:
    """For each target, a run whose points are drawn. `penalty` has some on the boundary too."""
    medians = {target: median_runs(focus, target) for target in focus.cases}
    return {target: runs[min(runs)] for target, runs in medians.items() if runs}


def needed_runs(focus: Focus) -> set[int]:
    medians = (
        pick(focus, target).values()
        for target in focus.cases
        for pick in (median_runs, transfer_runs)
    )
    return set(best_runs(focus).values()).union(*medians)
