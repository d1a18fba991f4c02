"""The kinds of run in a dataset, with the statistics that the program stored for them."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from reprise.errors import InputError
from reprise.results import kind_names, resolved_study, values

# What `summary` adds to the columns of `reprise summary --csv`.
HELPER_COLUMNS = ["start", "setting_index", "target_index", "source_index", "has_reference"]


def summary(results: xr.Dataset) -> pd.DataFrame:
    """A row for each kind of run in `results`, with the columns of `reprise summary --csv`.

    The statistics are the file's, so they cover all seeds even if `results` holds only some.
    `start` says in words where a kind's weights come from.
    """
    kinds = np.unique(values(results, "kind"))
    columns = kind_names(results, kinds)
    if "solve_request" in results.attrs:
        columns |= _of_only_run(results)
    elif "summary_seeds" not in results:
        raise InputError("the file holds no statistics. Run its study again to add them.")
    for name in map(str, results.variables):
        if name.startswith("summary_"):
            columns[name.removeprefix("summary_")] = values(results, name)[kinds]
    for name in ("setting", "target", "source"):
        columns[f"{name}_index"] = values(results, f"kind_{name}")[kinds]
    table = pd.DataFrame(columns, index=pd.Index(kinds, name="kind"))
    references = values(results, "reference_code")
    table["has_reference"] = references[columns["setting_index"], columns["target_index"]] > 0
    table["start"] = _starts(results, table)
    return table


def _of_only_run(results: xr.Dataset) -> dict[str, Any]:
    """`solve` stores one run, and no statistics of it."""
    return {
        "seeds": 1,
        "diverged": (values(results, "status") == "diverged").astype(int),
        "median_final_rms": values(results, "final_rms"),
        "relative_error": values(results, "final_relative_rms"),
        "median_final_residual": values(results, "final_residual"),
        "verdict": "",
    }


def _starts(results: xr.Dataset, table: pd.DataFrame) -> "pd.Series[str]":
    blocks = resolved_study(results).get("transfer", [])
    details = {-1: ""}
    for number, block in enumerate(blocks):
        phrases = {"source_epochs": " at epoch {}", "source_method": " under {}"}
        details[number] = "".join(
            phrase.format(block[key]) for key, phrase in phrases.items() if key in block
        ) + (" in a chain" if "chain" in block else "")

    def start(source: str, reuse: str, block: int) -> str:
        if source == "scratch":
            return "scratch" if reuse == "scratch" else f"scratch, {reuse}"
        if source == reuse and reuse in ("auto", "evolve"):
            return reuse + details[block]
        return f"from {source}{details[block]}" + ("" if reuse == "copy" else f", {reuse}")

    starts = pd.Series(
        list(map(start, *(table[name].tolist() for name in ("source", "reuse", "block")))),
        index=table.index,
        dtype=str,
    )
    keys = table[["setting_index", "method", "target_index"]].assign(start=starts)
    repeated = keys.duplicated(keep=False)
    starts[repeated] += " (block " + table["block"][repeated].astype(str) + ")"
    return starts


def final_error(table: pd.DataFrame) -> "pd.Series[float]":
    """What ranks each kind: the median final RMS, or without a reference the median residual."""
    return table["median_final_rms"].where(table["has_reference"], table["median_final_residual"])


def judged_ratios(table: pd.DataFrame) -> "pd.Series[float]":
    """Each kind's final error over scratch's; NaN where those errors allow no verdict."""
    withheld = table["verdict"].isin(["not solved", "under-resolved", "other branch"])
    return table["error_ratio"].mask(withheld)


def from_scratch(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["reuse"] == "scratch"]


def with_reuse(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["reuse"] != "scratch"]
