"""`reprise.save_weights`, and transfers from what it writes."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from rod import POINTS, perceptron, trained

import reprise

pytestmark = pytest.mark.filterwarnings("ignore:.*disagree at the corner")

IMPORT = {"from": "w.h5", "sources": ["theirs"], "targets": ["rod"]}


def random_layers(widths, seed: int):
    random = np.random.default_rng(seed)
    return [
        (random.normal(0, 0.1, (units, inputs)), random.normal(0, 1, units))
        for inputs, units in zip(widths, widths[1:])
    ]


@pytest.mark.parametrize(("hidden", "activation"), [([7], "sigmoid"), ([6, 5], "tanh")])
def test_saved_weights_start_as_the_same_function(hidden: list, activation: str) -> None:
    theirs = [random_layers([2, *hidden, 1], seed) for seed in range(2)]
    reprise.save_weights("w.h5", {"theirs": theirs}, activation=activation)
    keys = {"hidden": hidden, "activation": activation}
    results = trained(keys, ranks=2, study={"seeds": 2, "epochs": 0}, transfer=[IMPORT])
    Path("w.h5").unlink()
    x, t = POINTS.T
    for seed, layers in enumerate(theirs):
        expected = perceptron(layers, [activation] * len(hidden), POINTS)
        penalty, trial = (
            reprise.network(reprise.select(results, source="theirs", seed=seed, method=method))
            for method in ("penalty", "trial")
        )
        np.testing.assert_allclose(penalty(POINTS), expected, atol=1e-11)
        np.testing.assert_allclose(
            trial(POINTS)[:, 0], 300 + (x - 2) * (x - 5) * (t * expected[:, 0] - 20), atol=1e-9
        )
        assert penalty.formula == "T = N"
        for ours, given in zip(trial.layers, layers, strict=True):
            np.testing.assert_allclose(ours[0], given[0], atol=1e-12)
            np.testing.assert_allclose(ours[1], given[1], atol=1e-12)


def test_training_goes_on_from_saved_layers() -> None:
    study = {"seeds": 2, "epochs": 30, "methods": ["penalty"]}
    first = trained({}, study=study)
    layers = reprise.network(first).layers
    layers[-1] = (layers[-1][0], layers[-1][1] + 0.5)
    reprise.save_weights("w.h5", {"theirs": [layers]}, activation="sigmoid")
    block = IMPORT | {"reuse": ["copy", "refit", "guarded", "auto", "basis"]}
    results = trained({}, "b.h5", study=study, transfer=[block])
    assert np.isfinite(results.final_rms).all()
    copied = reprise.select(results, reuse="copy")
    assert (abs(copied.rms[:, 0] - first.rms[0, -1].item()) < 0.5).all()
    # What `eval` reads back is what was trained.
    field = reprise.evaluate(results, copied["number"].values[0])
    assert float((field["error"] ** 2).mean() ** 0.5) == pytest.approx(
        copied.final_rms.values[0], 0.05
    )

    Path("w.h5").rename("gone.h5")
    again = trained({}, "b.h5", study=study, transfer=[block, IMPORT | {"freeze": [0]}])
    assert again.sizes["run"] > results.sizes["run"]
    reprise.save_weights("w.h5", {"theirs": [random_layers([2, 10, 1], 0)]}, activation="sigmoid")
    with pytest.raises(reprise.InputError, match="have changed since the output took them"):
        trained({}, "b.h5", study=study, transfer=[block])


class Module:
    """What `save_weights` uses of a PyTorch module."""

    new_tensor = staticmethod(np.array)

    def __init__(self, layers, activation: str) -> None:
        self.layers, self.activation = layers, activation

    def __call__(self, points):
        return perceptron(self.layers, [self.activation], points)

    def parameters(self):
        yield self

    def state_dict(self) -> dict:
        return {
            f"{2 * index}.{name}": part
            for index, layer in enumerate(self.layers)
            for name, part in zip(("weight", "bias"), layer)
        }


def test_forms_of_a_network_are_saved_alike() -> None:
    def saved(networks):
        reprise.save_weights(Path("w.h5"), {"a": networks}, activation="sigmoid")
        return xr.load_dataset("w.h5")

    network = reprise.network(trained({}))
    layers = network.layers
    module, lists = Module(layers, "sigmoid"), [(w.tolist(), b.tolist()) for w, b in layers]
    for form in (layers, lists, [lists], network, [network], module, [module.state_dict()]):
        assert saved(form).equals(saved([layers]))
    with pytest.raises(reprise.InputError, match="gives other values than its linear layers"):
        saved(Module(layers, "tanh"))


def test_bad_weights() -> None:
    layers = random_layers([2, 10, 1], 0)
    for networks, cause in [
        ({"a": []}, "has no network"),
        ({"a": [[part for layer in layers for part in layer]]}, "is no pair"),
        ({"a": [[(w.T, b) for w, b in layers]]}, "go in as W.T"),
        ({"a": [layers, random_layers([2, 9, 1], 0)]}, r"\[2, 9, 1\] for seed 1"),
        ({"a": [[(w * np.nan, b) for w, b in layers]]}, "not finite"),
    ]:
        with pytest.raises(reprise.InputError, match=cause):
            reprise.save_weights("w.h5", networks, activation="sigmoid")
    Path("notes").write_text("mine")
    with pytest.raises(reprise.InputError, match="something other than saved weights"):
        reprise.save_weights("notes", {"a": [layers]}, activation="sigmoid")

    reprise.save_weights("w.h5", {"theirs": [layers, layers]}, activation="sigmoid")
    for keys, tables, cause in [
        ({"hidden": [9]}, {}, "another shape of network"),
        ({"activation": "tanh"}, {}, "sigmoid.*tanh"),
        ({}, {"study": {"seeds": 3}}, "no weights for seed 2"),
    ]:
        with pytest.raises(reprise.InputError, match=cause):
            trained(keys, transfer=[IMPORT], **tables)
    with pytest.raises(reprise.InputError, match="saved weights"):
        reprise.open("w.h5")
