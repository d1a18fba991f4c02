"""What limits a study's findings, with the keys to change."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from reprise.kinds import UNSOLVED_ERROR
from reprise.report.focus import Focus
from reprise.report.names import kind_name
from reprise.results import values
from reprise.text import counted, listed

MOST_DIAGNOSES = 8
SIGNIFICANCE = 0.05


def _diagnoses(table: pd.DataFrame) -> Iterator[str]:
    """Each of the program's diagnoses once, with the first kind that has it."""
    if "diagnosis" not in table:
        return
    groups = table[table["diagnosis"] != ""].groupby("diagnosis", sort=False)
    for diagnosis, kinds in islice(groups, MOST_DIAGNOSES):
        others = f" and {counted(len(kinds) - 1, 'more kind')}" if len(kinds) > 1 else ""
        yield f"For {kind_name(kinds.iloc[0])}{others}: {diagnosis!s}"


def _too_few_seeds(table: pd.DataFrame) -> Iterator[str]:
    """The least p-value of n pairs is 2 / 2^n, and Holm's method multiplies it by the tests."""
    tests = table.filter(regex="^(control_)?(early|final)_p$").count().sum()
    needed = math.ceil(math.log2(2 * max(1, tests) / SIGNIFICANCE))
    if tests and (seeds := table["pairs"].max()) < needed:
        yield (
            f"There are too few seeds for any verdict. With {counted(seeds, 'seed')}, even a large "
            f"effect cannot be told from chance among {counted(tests, 'test')}. Raise study.seeds "
            f"to {needed} or more."
        )


def _about(kinds: pd.DataFrame, sentence: str) -> Iterator[str]:
    if len(kinds):
        yield sentence.format(listed(list(kinds.sort_values("target_rank")["target"].unique())))


def cautions(focus: Focus) -> Iterator[str]:
    if focus.is_solve:
        return
    table = focus.table
    yield from _too_few_seeds(table)
    yield from _about(
        table[table["verdict"] == "not solved"],
        "Some runs have not solved {}: their median relative error ends above "
        f"{UNSOLVED_ERROR:g}. The command reprise tune looks for a network, points and an "
        "optimiser that do.",
    )
    yield from _about(
        table[table["verdict"] == "under-resolved"],
        "The points are too few for {}. The final error is far above the learning curves' last "
        "value, so the curves look better than the networks are.",
    )
    yield from _diagnoses(table)
    yield from _about(
        table[table["below_reference"] == 1],
        "Some errors of {} are below the accuracy of the reference, so they show only that they "
        "are that small. Give the problem's exact solution to measure them.",
    )
    yield from _about(
        table[~table["has_reference"]],
        "There is no reference solution for {}. The residual on unseen points stands for the "
        "error, and there are no speed-ups.",
    )
    yield from _about(
        table[table["fell_back"] > 0],
        "Some runs of {} rejected every source, and started from random weights.",
    )
    yield from _about(
        table[table["error_ratio"].notna() & table["error_ratio_low"].isna()],
        "There are too few seeds to put intervals on the comparisons for {}. Raise study.seeds.",
    )
    if table["verdict"].isin(["helps early", "harms early"]).any():
        yield 'A verdict with "early" is about the start alone: the ends do not clearly differ.'
    if (table["training"] != "").any():
        yield (
            "A block that changes the training has a control, which trains in the same way from "
            "random weights. Its transfers help only if they beat both scratch and that control. "
            "Speed-ups go by counted work, but final errors by the number of epochs."
        )
    if (table["verdict"] == "unclear").any():
        yield (
            "Verdicts come from paired tests at the 5% level, corrected for their number. An "
            "unclear one does not mean that there is no effect: more seeds may show one."
        )
    if (table["pairs"] > 0).any() and np.diff(values(focus.results, "epoch")).max(initial=1) > 1:
        yield "output.record keeps only some epochs, so speed-ups are rounded to those."
