"""`reprise.network`."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from rod import POINTS, ROD, perceptron, trained

import reprise

pytestmark = pytest.mark.filterwarnings("ignore:.*disagree at the corner")


def test_values_are_those_of_eval() -> None:
    results = trained({"hidden": [6, 6], "activation": "tanh"})
    chosen = reprise.select(results, method="trial", seed=1)
    pd.DataFrame(POINTS, columns=["x", "t"]).to_csv("points.csv", index=False)
    words = ["eval", "a.h5", "--run", str(chosen["number"].item()), "--points", "points.csv"]
    printed = subprocess.check_output(["reprise", *words, "--show", "T_t - k*T_xx"])
    theirs = pd.read_csv(io.BytesIO(printed))
    network = reprise.network(chosen)
    np.testing.assert_allclose(network(POINTS), theirs[["T"]], 1e-13)
    np.testing.assert_allclose(network(POINTS, ["T", "T_t - k*T_xx"]), theirs.iloc[:, 2:], 1e-9)
    np.testing.assert_allclose(network(theirs[["t", "x"]]), network(np.asfortranarray(POINTS)))
    slope = reprise.network(results, chosen["number"].item(), show="T_x")
    np.testing.assert_array_equal(slope(POINTS), network(POINTS, show="T_x"))
    assert network(POINTS.reshape(50, 100, 2)).shape == (50, 100, 1)
    np.testing.assert_array_equal(network({"t": 7, "x": [3, 4]}), network([[3, 7], [4, 7]]))
    np.testing.assert_array_equal(reprise.network(chosen, run=0)(POINTS), network(POINTS))
    assert network(POINTS[:0]).shape == (0, 1)


def test_refusals_and_warnings() -> None:
    results = trained({"activation": "gaussian"})
    network = reprise.network(results)
    with pytest.raises(reprise.InputError, match=r"Give \(n, 2\), with a column for each of x and"):
        network(POINTS.T)
    with pytest.raises(reprise.InputError, match="show.*'q'"):
        network(POINTS, "q")
    with pytest.raises(reprise.InputError, match="radial units"):
        _ = network.layers
    with pytest.raises(reprise.InputError, match="no run 9"):
        reprise.network(results, 9)
    with pytest.warns(UserWarning, match="1 of 2 points lie outside"):
        network([[2, 0], [1, 0]])
    assert network.inside([[2, 0], [1, 0]]).tolist() == [True, False]
    reprise.run({"problem": {"rod": ROD}}, "a.h5", set={"study.epochs": 1}, force=True, quiet=True)
    with pytest.raises(reprise.InputError, match="has changed since it was opened"):
        reprise.network(results)


@pytest.mark.parametrize(
    "keys", [{}, {"hidden": [5, 4], "activation": "tanh", "fourier": {"count": 3}}]
)
def test_layers_and_formula_give_the_values(keys: dict) -> None:
    results = trained(keys)
    for method in ("penalty", "trial"):
        network = reprise.network(reprise.select(results, method=method))
        x, t = POINTS.T
        names = {"x": x, "t": t, "N": perceptron(network.layers, network.activations, POINTS)[:, 0]}
        by_hand = eval(network.formula.removeprefix("T = ").replace("^", "**"), names)
        np.testing.assert_allclose(network(POINTS)[:, 0], by_hand, 1e-12)
        assert (network.formula == "T = N") == (method == "penalty")


def test_a_combination_is_one_function() -> None:
    family = ROD | {"parameters": None, "vary": {"k": [0.01, 0.02, 0.03]}}
    block = {"sources": ["rod"], "targets": ["rod[k=0.02]"], "reuse": "basis"}
    results = trained({}, problem={"rod": family}, transfer=[block])
    chosen = reprise.select(results, source="basis", method="penalty", seed=0)
    field = reprise.evaluate(results, chosen["number"].item(), points=5)
    mesh = np.stack(np.meshgrid(field["x"], field["t"], indexing="ij"), axis=-1)
    np.testing.assert_allclose(reprise.network(chosen)(mesh)[..., 0], field["network"][0], 1e-14)
    with pytest.raises(reprise.InputError, match="several networks"):
        _ = reprise.network(chosen).layers
