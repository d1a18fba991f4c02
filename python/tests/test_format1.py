"""The files of tests/data/format1, which release 0.1.0 wrote, give the numbers that it gave."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reprise

DATA = Path(__file__).parents[2] / "tests" / "data" / "format1"
LABELS = ["setting", "method", "target", "source", "reuse", "block"]


def test_a_study_has_the_same_errors() -> None:
    results = reprise.open(DATA / "study.h5")
    released = pd.read_csv(DATA / "study.summary.csv")
    assert results.sizes["run"] == released["seeds"].sum()
    for kind in released.to_dict("records"):
        runs = reprise.select(results, **{label: kind[label] for label in LABELS})
        assert float(runs["final_rms"].median()) == pytest.approx(kind["median_final_rms"], 1e-12)
    np.testing.assert_allclose(
        reprise.summary(results)["median_final_rms"], released["median_final_rms"], rtol=1e-12
    )


def test_a_solution_has_the_same_values() -> None:
    released = np.loadtxt(DATA / "solution.eval.csv", delimiter=",").reshape(-1, 3)
    found = reprise.evaluate(reprise.open(DATA / "solution.h5"), 0, points=4)
    np.testing.assert_allclose(found["network"][0], released[:, 1], rtol=1e-9)


def test_an_unfinished_study_is_called_so() -> None:
    with pytest.raises(reprise.InputError, match="unfinished"):
        reprise.open(DATA / "unfinished.h5")
