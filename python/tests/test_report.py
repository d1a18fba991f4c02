"""`reprise-report`, on studies of many forms."""

import re
import subprocess

import numpy as np
import pytest
from conftest import DECAY, Make, report_of

import reprise
from reprise.kinds import with_reuse
from reprise.report.focus import choose

SMALL = "[study]\nseeds = 6\nepochs = 40\nmethods = ['trial']\n"
FAMILY = SMALL + DECAY.replace("parameters = { k = 1 }", "vary = { k = [1, 2, 3] }")
ALL_PAIRS = "[[transfer]]\nsources = ['slow']\ntargets = ['slow[k=1]']\n"
SYSTEM = """
[problem.wave]
unknowns = ["u", "v"]
domain = ["0 <= x <= 1", "0 <= y <= 1", "0 <= t <= 1"]
equations = ["u_t = v", "v_t = -u"]
conditions = ["u(x, y, 0) = x", "v(x, y, 0) = y"]
exact = ["x*cos(t) + y*sin(t)", "y*cos(t) - x*sin(t)"]
points = 4
"""
BLOW_UP = DECAY.replace("u_t + k*u = 0", "u_t = u^2")
DIVERGING = "[optimizer]\nname = 'adam'\nlearning_rate = 1000\n" + FAMILY.replace(
    "u_t + k*u = 0", "u_t + k*sqrt(u) = 0"
).replace("0 <= t <= 2", "0 <= t <= 0.5")

STUDIES = {
    "ways": (
        FAMILY + ALL_PAIRS + "reuse = ['guarded', 'refit', 'auto', 'evolve']\n",
        "Of 7 comparisons",
        "comparisons",
    ),
    "basis": (FAMILY + ALL_PAIRS + "reuse = 'basis'\n", "basis", "curves-mean-slow-k-1"),
    "chain": (
        FAMILY + "[[transfer]]\nchain = ['slow[k=1]', 'slow[k=2]', 'slow[k=3]']\n",
        "in a chain",
        "curves-mean-slow-k-3",
    ),
    "sweep": (
        SMALL + DECAY + "[sweep]\n'network.hidden' = [[3], [5]]\n'optimizer.grow' = [1.1, 1.3]\n",
        "Of 4 settings",
        "sweep-network-hidden-slow",
    ),
    "system": (SMALL + SYSTEM, "The slice at t = 0.5", "networks-wave-v"),
    "no reference": (SMALL + BLOW_UP, "no reference solution for slow", "networks-slow"),
    "diverged": (DIVERGING + ALL_PAIRS, "Every run diverged", "final-errors-slow-k-1"),
}


@pytest.mark.parametrize("name", STUDIES)
def test_suits_the_study(make: Make, name: str) -> None:
    study, sentence, figure = STUDIES[name]
    folder, page = report_of(make(study))
    assert sentence in page
    assert "not drawn:" not in page
    assert (folder / f"{figure}.pdf").read_bytes().startswith(b"%PDF")


def test_repeats_the_programs_diagnosis(make: Make) -> None:
    _, page = report_of(make(DIVERGING))
    assert "sqrt(u) has no value, since its argument u went negative" in page


def test_draws_the_targets_that_end_best_and_worst(make: Make) -> None:
    many = FAMILY.replace("[1, 2, 3]", "[1, 2, 3, 4, 5, 6, 7, 8, 9]")
    results = reprise.open(make(many + "[[transfer]]\nsources = ['slow[k=1]']\ntargets = ['slow']"))
    reused = with_reuse(reprise.summary(results))
    ratios, gains = np.ones(results.sizes["kinds"]), np.zeros(results.sizes["kinds"])
    # By their gains, these two would be in the middle, and so left out.
    gains[reused.index] = np.arange(8)
    ratios[reused.index[[3, 4]]] = 1 / 127, 9
    results = results.assign(
        summary_error_ratio=("kinds", ratios),
        summary_gain=("kinds", gains),
        summary_verdict=("kinds", np.full(len(ratios), "unclear")),
    )
    drawn = list(choose(results, None, []).cases)
    assert {"slow[k=5]", "slow[k=6]"} < set(drawn)
    assert drawn == sorted(drawn)


def test_solve(make: Make) -> None:
    folder, page = report_of(make(DECAY, command="solve"))
    assert "against a classical reference" in page
    assert "own estimate of the relative error" in page
    assert (folder / "networks-slow.png").exists()


def test_solve_of_a_family(make: Make) -> None:
    folder, page = report_of(make(FAMILY, command="solve"))
    assert "3 problems, solved" in page
    assert "not drawn:" not in page
    assert (folder / "networks-slow-k-2.png").exists()


def test_shard_without_the_program(make: Make, capsys: pytest.CaptureFixture[str]) -> None:
    folder, page = report_of(make(SMALL + DECAY, "--shard", "0/2"), "--program", "absent")
    assert "only shard 0/2" in page
    assert "`absent` is not on PATH" in capsys.readouterr().err
    assert not list(folder.glob("networks-*"))


def test_says_that_the_seeds_are_too_few_as_the_program_does(make: Make) -> None:
    results = make(FAMILY + ALL_PAIRS)
    printed = " ".join(subprocess.check_output(["reprise", "summary", results], text=True).split())
    (remedy,) = re.findall(r"Raise study.seeds to \d+ or more", printed)
    assert remedy in report_of(results, "--program", "absent")[1]
