"""Writes weights that were trained elsewhere, for `transfer.from`."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

from reprise.errors import InputError, require_one_of
from reprise.networks import Network
from reprise.text import counted

Array = NDArray[np.float64]
Layers = list[tuple[Array, Array]]

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "sigmoid": lambda z: (1 + np.tanh(z / 2)) / 2,
    "tanh": np.tanh,
    "sin": np.sin,
}
_MARK = "weights_version"
_NETWORK_DEPTH = 4  # of the numbers in a list of layers: layer, W or b, unit, input
_MODULE_TOLERANCE = 1e-3  # relative; far above the rounding of float32


def save_weights(
    path: str | os.PathLike[str], networks: Mapping[str, Any], *, activation: str
) -> None:
    """Writes a file in which a [[transfer]] block can look up its `sources`.

    Each name has a list with a network for each of the seeds 0, 1, ..., or one network for all. A
    network is a list of layers (W[unit][input], b) of any kind of array, a `reprise.Network`, or a
    PyTorch module of linear layers or its `state_dict()`. It takes the variables in their own
    units, and its last layer has no activation.
    """
    require_one_of(activation, _ACTIVATIONS, "activation")
    if not isinstance(networks, Mapping) or not networks:
        raise InputError('there are no named networks. Give a dict such as {"heat": [layers]}.')
    tables = [_table(name, seeds, activation) for name, seeds in networks.items()]
    file = Path(path).expanduser().resolve()
    _require_writable(file)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        with netCDF4.Dataset(Path(folder, "whole"), "w") as stored:
            stored.setncattr(_MARK, np.int64(1))
            stored.setncattr_string("activation", activation)
            stored.setncattr_string("sources", [str(name) for name in networks])
            for index, (widths, weights) in enumerate(tables):
                _write(stored, f"widths_{index}", ["layer"], np.array(widths, np.int32))
                _write(stored, f"weights_{index}", ["seed", "weight"], weights)
        Path(folder, "whole").replace(file)


def _write(stored: netCDF4.Dataset, name: str, axes: list[str], array: NDArray[Any]) -> None:
    dimensions = [
        stored.createDimension(f"{name}_{axis}", size)
        for axis, size in zip(axes, array.shape, strict=True)
    ]
    stored.createVariable(name, array.dtype, dimensions)[:] = array


def _require_writable(file: Path) -> None:
    if not file.parent.is_dir():
        raise InputError(f"there is no folder {file.parent}. Make it, or give another path.")
    if not file.exists():
        return
    try:
        with netCDF4.Dataset(file) as stored:
            if _MARK in stored.ncattrs():
                return
    except OSError:
        pass
    raise InputError(f"{file} holds something other than saved weights. Give another path.")


def _table(name: str, seeds: Any, activation: str) -> tuple[list[int], Array]:
    """The inputs and each layer's units, and a row for each seed: matrix, biases, matrix, ..."""
    if not isinstance(seeds, list | tuple) or _depth(seeds) == _NETWORK_DEPTH:
        seeds = [seeds]
    if not seeds:
        raise InputError(f"{name!r} has no network. Give one for each seed, such as [layers].")
    rows, shapes = [], []
    for seed, network in enumerate(seeds):
        layers = _layers(network, activation, f"{name!r}, seed {seed}")
        shapes.append([layers[0][0].shape[1], *(len(biases) for _, biases in layers)])
        if shapes[-1] != shapes[0]:
            raise InputError(
                f"{name!r} has the widths {shapes[0]} for seed 0, but {shapes[-1]} for seed {seed}."
            )
        rows.append(np.concatenate([part.ravel() for layer in layers for part in layer]))
    return shapes[0], np.array(rows)


def _depth(thing: Any) -> int:
    """How many indices lead to its first number."""
    if isinstance(thing, list | tuple):
        return 1 + _depth(thing[0]) if thing else 1
    return int(getattr(thing, "ndim", 0))


def _array(numbers: Any) -> Array:
    is_tensor = hasattr(numbers, "detach")  # of PyTorch, perhaps on a GPU or with a gradient
    return np.asarray(numbers.detach().cpu().double() if is_tensor else numbers, dtype=np.float64)


def _layers(network: Any, activation: str, place: str) -> Layers:
    if isinstance(network, Network):
        if set(network.activations) != {activation}:
            raise InputError(f"{place} has {network.activations} units, and not {activation}.")
        return _checked(network.layers, place)
    if hasattr(network, "state_dict"):
        layers = _checked(_linear_layers(network.state_dict()), place)
        _require_same_function(network, layers, activation, place)
        return layers
    return _checked(_linear_layers(network) if isinstance(network, Mapping) else network, place)


def _linear_layers(state: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    return [
        (matrix, state.get(key.removesuffix("weight") + "bias"))
        for key, matrix in state.items()
        if key.endswith("weight")
    ]


def _require_same_function(module: Any, layers: Layers, activation: str, place: str) -> None:
    """A module may have another activation, or do more than apply its layers in order."""
    values = np.random.default_rng(0).uniform(-1, 1, (16, layers[0][0].shape[1]))
    try:
        theirs = _array(module(next(module.parameters()).new_tensor(values)))
    except TypeError:  # it takes its variables one by one, so its layers must speak for it
        return
    for matrix, biases in layers[:-1]:
        values = _ACTIVATIONS[activation](values @ matrix.T + biases)
    ours = (values @ layers[-1][0].T + layers[-1][1]).ravel()
    allowed = _MODULE_TOLERANCE * np.abs(ours).max()
    if theirs.size != ours.size or not np.abs(theirs.ravel() - ours).max() <= allowed:
        raise InputError(
            f"{place}: the module gives other values than its linear layers with {activation} "
            "between them. It may have another activation, or transform its inputs or outputs. "
            "To save the layers all the same, give its state_dict()."
        )


def _checked(network: Any, place: str) -> Layers:
    if not isinstance(network, Iterable):
        raise InputError(f"{place} is {network!r}. Give a list of layers (W, b).")
    layers: Layers = []
    for index, layer in enumerate(network):
        here = f"{place}, layer {index}"
        if not isinstance(layer, list | tuple) or len(layer) != 2:
            raise InputError(f"{here} is no pair (W, b). Give a list of such pairs.")
        matrix = np.atleast_2d(_array(layer[0]))
        biases = np.zeros(len(matrix)) if layer[1] is None else _array(layer[1]).ravel()
        inputs = len(layers[-1][1]) if layers else matrix.shape[-1]
        if matrix.shape != (len(biases), inputs):
            raise InputError(
                f"{here}: W has the shape {matrix.shape}, where (units, inputs) is "
                f"({len(biases)}, {inputs if layers else 'variables'}). Weights that are applied "
                "as x @ W, as in Flax and Keras, go in as W.T."
            )
        if not (np.isfinite(matrix).all() and np.isfinite(biases).all()):
            raise InputError(f"{here} holds numbers that are not finite.")
        layers.append((matrix, biases))
    if len(layers) < 2:
        raise InputError(
            f"{place} has {counted(len(layers), 'layer')}. Give a list of layers (W, b), with at "
            "least one hidden layer and the output layer."
        )
    return layers
