"""What the report's tables hold."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from reprise.kinds import HELPER_COLUMNS, final_error, from_scratch, with_reuse
from reprise.parameters import parameter_names
from reprise.report.constants import constant_rows, in_full
from reprise.report.focus import Focus
from reprise.report.names import verdict_text
from reprise.report.table import Table
from reprise.results import names_in, swept_keys, values, written_domain
from reprise.text import listed, number


def _numbers(column: "pd.Series[float]") -> list[str]:
    return [number(value) for value in column.tolist()]


def _counts(column: "pd.Series[float]") -> list[str]:
    return [f"{value:,.0f}" for value in column.tolist()]


def _with_intervals(kinds: pd.DataFrame, name: str) -> list[str]:
    bounds = kinds.get(f"{name}_bound", pd.Series(0, kinds.index))
    columns = [kinds[name], kinds[f"{name}_low"], kinds[f"{name}_high"], bounds]
    return [
        ("> " if bound > 0 else "< " if bound < 0 else "")
        + number(value)
        + ("" if math.isnan(low) or math.isnan(value) else f" [{number(low)}, {number(high)}]")
        for value, low, high, bound in zip(*(each.tolist() for each in columns), strict=True)
    ]


def _names(kinds: pd.DataFrame) -> dict[str, list[str]]:
    headers = {"setting": "Setting", "target": "Problem", "method": "Method", "start": "Start"}
    return {
        header: kinds[name].tolist() for name, header in headers.items() if kinds[name].ne("").any()
    }


def _errors(focus: Focus) -> Table:
    kinds = focus.table
    numbers = {"Seeds": _counts(kinds["seeds"]), "Diverged": _counts(kinds["diverged"])}
    for header, name in {
        "Median RMS": "median_final_rms",
        "Mean RMS": "mean_final_rms",
        "Relative error": "relative_error",
        "Residual": "median_final_residual",
    }.items():
        if name in kinds and kinds[name].notna().any():
            numbers[header] = _numbers(kinds[name])
    return Table(
        "summary",
        "Final errors",
        "Each kind of run, on the final grid. The relative error and the residual are medians. A "
        "relative error above 0.1 means that the problem is not solved. The "
        "CSV file has every column of reprise summary.",
        kinds.drop(columns=HELPER_COLUMNS),
        _names(kinds),
        numbers,
    )


def _comparisons(kinds: pd.DataFrame) -> Table:
    headers = {
        "early_speedup": "Early speed-up",
        "final_speedup": "Final speed-up",
        "target_speedup": "Target speed-up",
        "error_ratio": "Error ratio",
        "control_error_ratio": "Over the control's",
    }
    names = ["setting", "method", "target", "source", "reuse", "block", "name", "training"]
    shown = [
        name
        for name in kinds
        if str(name).startswith((*headers, "gain", "control_")) or "verdict" in str(name)
    ]
    verdicts = kinds[["early_verdict", "final_verdict", "verdict"]].itertuples()
    return Table(
        "comparisons",
        "Reuse against scratch",
        "Brackets hold 95% intervals; < and > mark bounds. Reuse is better where a speed-up is "
        "over 1 and the ratio of final errors under 1.",
        kinds[[*names, *shown]],
        _names(kinds) | {"Verdict": [verdict_text(kind) for kind in verdicts]},
        {header: _with_intervals(kinds, name) for name, header in headers.items() if name in kinds},
    )


def _constants(rows: pd.DataFrame) -> Table:
    headers = {"bias": "Bias", "spread": "Spread", "ratio": "Error ratio"}
    headers["standard_error"] = "Standard error"
    measured = rows.columns[rows.notna().any()]
    numbers = {
        name.title(): [in_full(value) for value in rows[name]]
        for name in ("true", "mean", "value")
        if name in measured
    } | {header: _numbers(rows[name]) for name, header in headers.items() if name in measured}
    words = _names(rows) | {"Constant": rows["constant"].tolist()}
    return Table(
        "constants",
        "Fitted constants",
        "The standard error includes the numerical error."
        if "value" in rows
        else "The bias is the mean over the seeds less the true value, and the spread is their "
        "standard deviation. A transfer's median error is also given over scratch's.",
        rows,
        words | ({"Verdict": rows["verdict"].tolist()} if "p" in measured else {}),
        numbers,
    )


def _shape(problem: dict[str, Any], variables: int) -> str:
    """The tests that follow the ranges of a domain, and what the regions in them stand for."""
    tests = np.atleast_1d(problem["domain"]).tolist()[variables:]
    regions = [f"{name} is {test}" for name, test in problem["regions"].items()]
    text = "".join(f", {test}" for test in tests)
    return f"{text}, where {listed(regions, len(regions))}" if tests and regions else text


def _problems(focus: Focus) -> Table:
    results, setting = focus.results, focus.in_setting["setting_index"].iloc[0]
    parameters = parameter_names(results)
    rows = []
    for problem in focus.in_setting.sort_values("target_rank")["target_index"].unique():
        own = {
            name: values(results, name)[setting, problem]
            for name in ("problem_low", "problem_high", "reference_kind", "reference_error")
        }
        variables = names_in(results, "problem_variable", setting, problem)
        ranges = zip(own["problem_low"], variables, own["problem_high"], strict=False)
        texts = values(results, "parameter_text")[setting, problem] if len(parameters) else []
        given = zip(parameters, texts, strict=True)
        domain = [f"{low:g} ≤ {name} ≤ {high:g}" for low, name, high in ranges]
        rows.append(
            {
                "problem": str(values(results, "problems")[problem]),
                "unknowns": ", ".join(names_in(results, "problem_unknown", setting, problem)),
                "domain": ", ".join(domain)
                + _shape(written_domain(results, setting, problem), len(variables)),
                "parameters": ", ".join(f"{name} = {text}" for name, text in given if text),
                "reference": str(own["reference_kind"]),
                "reference_error": own["reference_error"],
            }
        )
    data = pd.DataFrame(rows)
    return Table(
        "problems",
        "Problems",
        "What each problem's errors are measured against, and that reference's own estimated RMS "
        "error." + (f" For the setting {focus.setting}." if focus.setting else ""),
        data,
        {name.title(): data[name].tolist() for name in data.columns[:-1]},
        {"Reference's error": _numbers(data["reference_error"])},
    )


def _settings(focus: Focus) -> Table:
    scratch = from_scratch(focus.table)
    scratch = scratch.assign(median_final_error=final_error(scratch))
    ranked = scratch.sort_values(["target_index", "method", "median_final_error"], kind="stable")
    texts = values(focus.results, "setting_text")[ranked["setting_index"]]
    swept = {key: texts[:, column].tolist() for column, key in enumerate(swept_keys(focus.results))}
    return Table(
        "settings",
        "Settings",
        "For each problem and method, from the lowest median final RMS from scratch to the "
        "highest. Without a reference, the residual stands for it.",
        ranked[["target", "method"]].assign(
            **swept, median_final_error=ranked["median_final_error"]
        ),
        {"Problem": ranked["target"].tolist(), "Method": ranked["method"].tolist()} | swept,
        {"Final error": _numbers(ranked["median_final_error"])},
    )


def _classes(classes: pd.DataFrame) -> Table:
    members = classes.drop_duplicates(["setting", "method", "target"])
    data = members[["setting", "method", "target", "representative", "target_class"]]
    data = data.rename(columns={"target": "problem", "target_class": "class"})
    data = data.sort_values(["setting", "method", "class"], kind="stable")
    return Table(
        "classes",
        "Classes",
        "A class's representative is the problem whose weights start the others best. "
        "reprise classes --csv gives every pair's score.",
        data,
        {
            name.title(): data[name].tolist()
            for name in data.columns[:-1]
            if data[name].ne("").any()
        },
        {"Class": _counts(data["class"])},
    )


def tables(focus: Focus, classes: pd.DataFrame | None) -> Iterator[Table]:
    if len(reused := with_reuse(focus.table)):
        yield _comparisons(reused)
    if len(constants := constant_rows(focus)):
        yield _constants(constants)
    yield _errors(focus)
    if from_scratch(focus.table)["setting"].nunique() > 1:
        yield _settings(focus)
    yield _problems(focus)
    if classes is not None:
        yield _classes(classes)
