"""Selecting and drawing by a family's parameters."""

from pathlib import Path

import numpy as np
import pytest
from conftest import DECAY, Make, report_of
from matplotlib.figure import Figure

import reprise

STUDY = f"""
study = {{ seeds = 3, epochs = 40, methods = ["trial"] }}
optimizer.stages = [{{ name = "adam", epochs = 30 }}, {{ name = "lm" }}]
{DECAY.replace("parameters = { k = 1 }", "vary = { k = [10, 0.3333333333, 2] }")}
{DECAY.replace("slow", "other")}
[[transfer]]
chain = ["slow[k=0.333333]", "slow[k=2]", "slow[k=10]"]

[[transfer]]
sources = ["other"]
targets = ["slow"]
reuse = "refit"
"""


@pytest.fixture(scope="module")
def family(make: Make) -> Path:
    return make(STUDY)


def targets(runs) -> set[str]:
    return set(runs["target"].values)


def test_select_by_parameter_or_family(family: Path) -> None:
    results = reprise.open(family)
    assert targets(reprise.select(results, k=2)) == {"slow[k=2]"}
    assert targets(reprise.select(results, k=[1 / 3, 1])) == {"slow[k=0.333333]", "other"}
    assert targets(reprise.select(results, k=0.333333)) == {"slow[k=0.333333]"}
    assert len(targets(reprise.select(results, target="slow"))) == 3
    assert len(targets(reprise.select(results, family="slow"))) == 3
    assert targets(reprise.select(results, source="slow")) == {"slow[k=2]", "slow[k=10]"}
    assert targets(reprise.select(results, source_k=2)) == {"slow[k=10]"}
    assert results.final_rms.groupby("k").median()["k"].values[-1] == 10
    assert targets(reprise.select(results, k={2, np.float32(10)})) == {"slow[k=2]", "slow[k=10]"}
    assert targets(reprise.select(results, k=slice(None, 0.333333))) == {"slow[k=0.333333]"}
    assert set(reprise.select(results, seed=slice(1, 2))["seed"].values) == {1, 2}
    ended = reprise.select(results, status=["finished", "converged", "stalled"])
    assert ended.sizes["run"] == results.sizes["run"]
    with pytest.raises(reprise.InputError, match="There are 'target', 'source', 'method'"):
        reprise.select(results, problem="slow")
    with pytest.raises(reprise.InputError, match="this DataArray is not the results of a study"):
        reprise.select(results.rms, k=2)
    with pytest.raises(reprise.InputError, match="Its values are 0.333333, 1, 2 and 10"):
        reprise.select(results, k=3)
    with pytest.raises(reprise.InputError, match="Did you mean 'slow'"):
        reprise.select(results, target="slo")


def test_select_by_swept_key(make: Make) -> None:
    sweep = "[sweep]\n'network.hidden' = [[3], [5]]\n'optimizer.grow' = [1.1, 1.3]\n"
    results = reprise.open(make(f"study = {{ seeds = 1, epochs = 1 }}\n{DECAY}{sweep}"))
    for hidden in ("[5]", [5], np.array([5]), [[5]]):
        chosen = reprise.select(results, **{"network.hidden": hidden, "optimizer.grow": 1.3})
        assert set(chosen["setting_index"].values) == {3}


def test_errors_against_the_parameter(family: Path) -> None:
    results = reprise.select(reprise.open(family), family="slow")
    ax = reprise.plot.parameter_errors(results, Figure().add_subplot())
    lines = {line.get_label(): line.get_xydata() for line in ax.lines}
    assert {"scratch", "chain", "from other, refit"} < lines.keys()
    np.testing.assert_allclose(lines["scratch"][:, 0], [1 / 3, 2, 10])
    np.testing.assert_array_equal(lines["chain"][0], lines["scratch"][0])
    last = reprise.select(results, source_k=2).final_relative_rms.median()
    np.testing.assert_allclose(lines["chain"][-1], [10, last])


def test_chain_lies_end_to_end(family: Path) -> None:
    results = reprise.open(family)
    ax = reprise.plot.chain(results, Figure().add_subplot())
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.333333", "2", "10"]
    assert [line.get_xdata()[0] for line in ax.lines] == [0, 1, 2, 1, 2]
    last = reprise.select(results, source_k=2).rms.median("run")
    np.testing.assert_allclose(ax.lines[-1].get_ydata(), last)


def test_work_counts_stages_and_set_up(family: Path) -> None:
    runs = reprise.select(reprise.open(family), source="other", k=2)
    ax = reprise.plot.learning_curves(runs, Figure().add_subplot(), against="work")
    work, kind = ax.lines[0].get_xdata(), runs["kind"].values[0]
    adam, lm = runs["stage_operations"].values[kind]
    np.testing.assert_allclose(np.diff(work), [adam] * 30 + [lm] * 10)
    setup = runs.setup_epochs.median() * runs["kind_epoch_operations"].values[kind]
    assert work[0] == pytest.approx(float(setup))


def test_report_has_the_figures_of_a_family(family: Path) -> None:
    folder, page = report_of(family)
    for figure in ("errors-slow-k", "chain-slow", "curves-work-slow-k-2", "transfer-slow-k-10"):
        assert (folder / f"{figure}.pdf").exists()
    places = [page.index(f"Final errors of slow[k={k}]") for k in ("0.333333", "2", "10")]
    assert places == sorted(places)


def test_classes_that_would_take_too_long_are_not_begun(family: Path) -> None:
    results = reprise.open(family)
    with pytest.raises(reprise.ProgramError, match="would take about"):
        reprise.classes(results, seconds=0.001)
