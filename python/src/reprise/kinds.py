"""The kinds of run in a dataset, with the statistics that the program stored for them."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from reprise.errors import InputError
from reprise.parameters import families_of, problem_ranks
from reprise.results import block_names, kind_names, require_results, resolved_study, values

UNSOLVED_ERROR = 0.1  # relative; above it the program's verdict is "not solved"

# What `summary` adds to the columns of `reprise summary --csv`.
HELPER_COLUMNS = [
    "start",
    "series",
    "label",
    "family",
    "in_chain",
    "setting_index",
    "target_index",
    "source_index",
    "target_rank",
    "source_rank",
    "has_reference",
    "has_source",
]


def summary(results: xr.Dataset) -> pd.DataFrame:
    """A row for each kind of run in `results`, with the columns of `reprise summary --csv`.

    The statistics are the file's, so they cover all seeds even if `results` holds only some.
    `start` says in words where a kind's weights come from. It ends with the `label` of its block:
    the name, or else what the block changes in the training. `series` is the same, but one for all
    the links of a chain. A family's members come in the order of their values.
    """
    require_results(results)
    kinds = np.unique(values(results, "kind"))
    columns = kind_names(results, kinds)
    columns["name"] = block_names(results)[columns["block"]]
    is_tuned = "kind_training" in results
    columns["training"] = values(results, "kind_training")[kinds] if is_tuned else ""
    if "solve_request" in results.attrs:
        columns |= _of_solve(results)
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
    table["has_source"] = table["source_index"] >= 0
    if "kind_imported" in results:
        table["has_source"] |= values(results, "kind_imported")[kinds] >= 0
    table["label"] = _labels(results)[columns["block"]]
    table["family"] = families_of(columns["target"])
    chains = [
        number
        for number, block in enumerate(resolved_study(results).get("transfer", []))
        if "chain" in block
    ]
    table["in_chain"] = table["block"].isin(chains)
    table["start"] = _starts(results, table)
    table["series"] = table["start"]
    links = table[table["in_chain"] & table["has_source"]]
    table.loc[links.index, "series"] = [
        ", ".join(filter(None, ["chain", "" if reuse == "copy" else reuse, label]))
        + (f" (block {block})" if len(chains) > 1 and not label else "")
        for reuse, label, block in zip(links["reuse"], links["label"], links["block"], strict=True)
    ]
    return _in_numerical_order(table, problem_ranks(results))


def _in_numerical_order(table: pd.DataFrame, ranks: NDArray[Any]) -> pd.DataFrame:
    """Within each block, unless that is a chain."""
    for end in ("target", "source"):
        table[f"{end}_rank"] = np.append(ranks, -1)[table[f"{end}_index"]]
    if (np.diff(ranks) > 0).all():
        return table
    groups = table.groupby(["setting_index", "method", "block", "reuse"], sort=False).ngroup()
    keys = [table[f"{end}_rank"].mask(table["in_chain"], 0) for end in ("source", "target")]
    return table.iloc[np.lexsort([*keys, groups])]


def _of_solve(results: xr.Dataset) -> dict[str, Any]:
    """`solve` stores one run for each problem, and no statistics."""
    return {
        "seeds": 1,
        "diverged": (values(results, "status") == "diverged").astype(int),
        "median_final_rms": values(results, "final_rms"),
        "relative_error": values(results, "final_relative_rms"),
        "median_final_residual": values(results, "final_residual"),
        "verdict": "",
    }


def _labels(results: xr.Dataset) -> NDArray[Any]:
    """For each block. One whose training is swept keeps the same label in every setting."""
    labels = block_names(results)
    if "kind_training" in results:
        trainings = pd.Series(values(results, "kind_training"))
        for block, own in trainings.groupby(values(results, "kind_block")):
            number = int(str(block))
            labels[number] = labels[number] or (
                own.iloc[0] if own.nunique() == 1 else f"block {number}"
            )
    return labels


def _starts(results: xr.Dataset, table: pd.DataFrame) -> "pd.Series[str]":
    blocks = resolved_study(results).get("transfer", [])
    details = {-1: ""}
    for number, block in enumerate(blocks):
        phrases = {"from": " in {}", "source_epochs": " at epoch {}", "source_method": " under {}"}
        details[number] = "".join(
            phrase.format(block[key]) for key, phrase in phrases.items() if key in block
        ) + (" in a chain" if "chain" in block else "")

    def start(source: str, reuse: str, block: int, label: str) -> str:
        way = "" if reuse in ("scratch", "copy") else reuse
        if source == "scratch":
            parts = ["scratch", way]
        elif source == reuse and reuse in ("auto", "evolve", "basis"):
            parts = [reuse + details[block]]
        else:
            parts = [f"from {source}{details[block]}", way]
        return ", ".join(filter(None, [*parts, label]))

    columns = (table[name].tolist() for name in ("source", "reuse", "block", "label"))
    starts = pd.Series(list(map(start, *columns)), index=table.index, dtype=str)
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


def is_training_control(table: pd.DataFrame) -> "pd.Series[bool]":
    """Such a kind reuses nothing. It trains as its block does, but from random weights."""
    return (table["source"] == "scratch") & (table["training"] != "")


def from_scratch(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["reuse"] == "scratch"]


def with_reuse(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["reuse"] != "scratch"]
