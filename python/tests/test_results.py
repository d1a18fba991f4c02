"""Reading a result file, and drawing from it."""

import io
import subprocess
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
from conftest import AWKWARD
from matplotlib.figure import Figure

import reprise


def test_one_line_picks_the_stored_curves(transfer: Path) -> None:
    with netCDF4.Dataset(transfer) as raw:
        rows = (raw["source"][:] == AWKWARD) & (raw["method"][:] == "trial")
        stored = raw["rms"][:][rows]
    results = reprise.open(transfer)
    picked = reprise.select(results, source=AWKWARD, target="slow", method="trial").rms
    np.testing.assert_array_equal(results.rms.sel({"source": AWKWARD, "method": "trial"}), stored)
    with pytest.raises(reprise.InputError, match="Did you mean 'trial'"):
        reprise.select(results, method="trail")
    assert picked.shape == (8, 201)
    np.testing.assert_array_equal(picked, stored)
    np.testing.assert_array_equal(picked["number"], np.flatnonzero(rows))


def test_summary_is_the_programs(transfer: Path) -> None:
    printed = subprocess.check_output(["reprise", "summary", transfer, "--csv"])
    theirs, ours = pd.read_csv(io.BytesIO(printed)), reprise.summary(reprise.open(transfer))
    np.testing.assert_allclose(ours["gain"], theirs["gain"])
    assert list(ours["reuse"]) == list(theirs["reuse"])


def test_evaluate_gives_network_and_reference(transfer: Path) -> None:
    results = reprise.open(transfer)
    run = reprise.select(results, source="scratch", target="slow", method="trial")["number"].values[
        0
    ]
    field = reprise.evaluate(results, run)
    np.testing.assert_allclose(field["reference"][0], np.exp(-field["t"]), atol=1e-6)
    rms = np.sqrt((field["error"] ** 2).mean())
    assert float(rms) == pytest.approx(results["final_rms"].values[run])


def test_run_0_of_a_selection_is_its_first(transfer: Path) -> None:
    results = reprise.open(transfer)
    chosen = reprise.select(results, method="trial", seed=3)
    first = reprise.evaluate(results, chosen["number"][0], points=5)
    assert reprise.evaluate(chosen, points=5).equals(first)
    with pytest.raises(reprise.InputError, match="no run 1 in these results"):
        reprise.evaluate(chosen, 1)


def test_plots_name_what_they_cannot_draw(transfer: Path) -> None:
    results, ax = reprise.open(transfer), Figure().add_subplot()
    with pytest.raises(reprise.InputError, match="Give it reprise.evaluate"):
        reprise.plot.solution(results, ax)
    with pytest.raises(reprise.InputError, match="none of these runs reuses weights"):
        reprise.plot.comparisons(reprise.select(results, source="scratch"), ax)


def test_curves_are_means_and_a_source_keeps_its_colour(transfer: Path) -> None:
    results = reprise.select(reprise.open(transfer), target="slow", method="trial")
    ax, other = Figure().subplots(2)
    assert reprise.plot.learning_curves(results, ax, statistic="mean") is ax
    scratch, reused = ax.lines
    expected = results.rms.sel(source="scratch").values.mean(axis=0)
    np.testing.assert_allclose(scratch.get_ydata(), expected, rtol=1e-5)
    reprise.plot.final_errors(results.sel(source=AWKWARD), other)
    assert other.lines[0].get_color() == reused.get_color() != scratch.get_color()


def test_evaluate_refuses_a_study_that_is_being_extended(transfer: Path, tmp_path: Path) -> None:
    copy = tmp_path / "copy.h5"
    copy.write_bytes(transfer.read_bytes())
    (tmp_path / "copy.h5.journal").write_bytes(b"reprise")
    with pytest.raises(reprise.ProgramError, match="being extended"):
        reprise.evaluate(reprise.open(copy), 0)
