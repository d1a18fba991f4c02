"""Fitted constants in figures and reports."""

import pandas as pd
import pytest
from conftest import DECAY, Make, report_of
from matplotlib.figure import Figure

import reprise

MEASURED = f"""
study = {{ seeds = 3, epochs = 30 }}
optimizer.name = "lm"
{DECAY}
[problem.measured]
extends = "slow"
fit = {{ k = 0.25 }}
data = {{ count = 20, noise = 0.02 }}

[[transfer]]
sources = ["slow"]
targets = ["measured"]
"""


def test_report_gives_bias_and_spread(make: Make) -> None:
    path = make(MEASURED)
    folder, page = report_of(path, "--class-seconds", "0")
    assert (folder / "constants-measured.png").exists()
    assert "k of measured under trial has a mean of" in page
    runs = reprise.select(reprise.open(path), target="measured", source="scratch", method="trial")
    table = pd.read_csv(folder / "constants.csv").set_index(["method", "start"])
    assert len(table) == 4
    assert table["bias"]["trial", "scratch"] == pytest.approx(runs["fitted"].values.mean() - 1)
    assert table["spread"]["trial", "scratch"] == pytest.approx(runs["fitted"].values.std(ddof=1))

    line = reprise.plot.constant_curves(runs, Figure().add_subplot()).lines[0].get_xydata()
    assert (line[0, 1], line[-1, 1]) == (0.25, pytest.approx(1, abs=0.05))


def test_report_of_solve_gives_the_standard_error(make: Make) -> None:
    path = make(MEASURED, "--problem", "measured", command="solve")
    assert "with a standard error of" in report_of(path)[1]
