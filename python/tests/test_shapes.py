"""Values, points and pictures on shapes."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import Make, report_of
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import reprise
from reprise.grids import evaluate_together

SHORT = "study = { seeds = 1, epochs = 5 }\n[problem.p]\nunknowns = ['u']\nsample.interior = 60\n"
PLATE = (
    SHORT
    + """
domain = ["-1 <= x <= 1", "-1 <= y <= 1", "not hole"]
regions.hole = "(x - 0.3)^2 + y^2 < 0.4^2"
equations = ["u_xx + u_yy = 0"]
conditions = ["u_n = n_x on hole", "u = x on rest"]
"""
)
EXACT = "exact = 'x'\n"


def corner_in(names: str) -> str:
    """A simplex, which the middle of its box misses."""
    domain = [f"0 <= {name} <= 1" for name in names] + [" + ".join(names) + " <= 0.5"]
    laplacian = " + ".join(f"u_{name}{name}" for name in names)
    keys = f"domain = {domain}\nequations = ['{laplacian} = 0']\nconditions = ['u = x on boundary']"
    return f"{SHORT}{keys}\n{EXACT}"


@pytest.fixture(scope="module")
def plate(make: Make) -> Path:
    return make(PLATE + EXACT)


def test_nothing_is_drawn_outside_the_outline(plate: Path) -> None:
    field = reprise.evaluate(reprise.open(plate), 0)
    radius = np.hypot(field["x"] - 0.3, field["y"])
    assert (field["network"].isnull() == (radius < 0.4 - 1e-9)).all()

    figure = Figure((4, 4), 150)
    canvas = FigureCanvasAgg(figure)
    ax = reprise.plot.solution(field, figure.add_subplot())
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    angles = np.linspace(0, 2 * np.pi, 60)
    for distance, is_white in ((0.38, True), (0.42, False)):
        circle = np.c_[0.3 + distance * np.cos(angles), distance * np.sin(angles)]
        x, y = ax.transData.transform(circle).astype(int).T
        assert ((pixels[y, x, :3].min(axis=1) == 255) == is_white).all()


def test_runs_of_one_problem_share_its_reference(plate: Path) -> None:
    results = reprise.open(plate)
    _, second = evaluate_together(results, [0, 1], count=9)
    assert second.identical(reprise.evaluate(results, 1, points=9))
    assert second["reference"].notnull().any()


def test_points_name_their_conditions(plate: Path) -> None:
    results = reprise.open(plate)
    penalty, trial = (reprise.points(results, run) for run in (0, 1))
    assert len(trial) == 60
    assert penalty.loc[""].equals(trial.loc[""])
    for points in (penalty, reprise.points(results, 1, of="conditions")):
        hole, rest = points.loc["u_n = n_x on hole"], points.loc["u = x on rest"]
        assert np.hypot(hole["x"] - 0.3, hole["y"]).to_numpy() == pytest.approx(0.4)
        assert (rest.abs().max(axis=1) == 1).all()
    assert "The points and conditions of p" in report_of(plate)[1]


def test_table_of_problems_gives_the_shape(make: Make) -> None:
    variant = "[problem.q]\nextends = 'p'\nexact = 'x'\n"
    sweep = "[sweep]\n'problem.q.regions.hole' = ['x^2 + y^2 < 0.01']\n"
    folder, _ = report_of(make(PLATE + EXACT + variant + sweep), "--program", "absent")
    assert pd.read_csv(folder / "problems.csv")["domain"].tolist() == [
        "'-1 ≤ x ≤ 1, -1 ≤ y ≤ 1, not hole, where hole is (x - 0.3)^2 + y^2 < 0.4^2",
        "'-1 ≤ x ≤ 1, -1 ≤ y ≤ 1, not hole, where hole is x^2 + y^2 < 0.01",
    ]


@pytest.mark.parametrize("names", ["xyz", "xyzabcdf"])
def test_finds_a_slice_that_cuts_the_shape(make: Make, names: str) -> None:
    results = make(corner_in(names))
    assert reprise.evaluate(reprise.open(results), 0, points=51)["network"].notnull().any()
    page = report_of(results)[1]
    assert "projected on the plane of x and y" in page
    assert "not drawn" not in page


def test_errors_against_a_file_are_drawn_at_its_points(tmp_path: Path) -> None:
    (tmp_path / "fem.csv").write_text("% x,y,u\n-1,0,-0.75\n1,0.5,1.5\n0.3,0,NaN\n")
    (tmp_path / "s.toml").write_text(PLATE + "reference = 'fem.csv'")
    subprocess.run(["reprise", "run", "s.toml", "-o", "s.h5"], cwd=tmp_path, check=True)
    field = reprise.evaluate(reprise.open(tmp_path / "s.h5"), 1)
    assert sorted(field["node_error"].values[0]) == pytest.approx([-0.5, -0.25])
    assert "and its error. RMS:" in report_of(tmp_path / "s.h5")[1]
