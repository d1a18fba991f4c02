"""A result file's solutions in NumPy, as a careful user would write them from docs/results.md.

Points are [variable][point]. Each part of a formula is computed once, the network is read once at
each place, and activations work in place. Only one unknown and first derivatives are covered.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

Function = Callable[[np.ndarray], np.ndarray]

# A network's values and its derivatives along some axes, with None for the values.
Jet = Callable[[np.ndarray, set[int | None]], dict[int | None, np.ndarray]]

ACTIVATIONS = ["sigmoid", "tanh", "sin", "gaussian"]
OPERATIONS: dict[str, Callable[..., Any]] = {
    "negate": np.negative,
    "power": lambda a, b: a**b,
    "where": lambda a, b: np.where(a > 0, b, 0),
}


def activate(name: str, z: np.ndarray, with_slopes: bool) -> np.ndarray | None:
    """Replaces z by f(z), and gives f'(z) if asked."""
    if name == "sin":
        slopes = np.cos(z) if with_slopes else None
        np.sin(z, out=z)
        return slopes
    if name == "tanh":
        np.tanh(z, out=z)
        return 1 - z * z if with_slopes else None
    np.exp(np.negative(z, out=z), out=z)
    z += 1
    np.reciprocal(z, out=z)
    return z - z * z if with_slopes else None


class Perceptron:
    """The inputs' scales are folded into the first layer."""

    def __init__(
        self,
        weights: np.ndarray,
        layers: list[tuple[int, str]],
        scales: tuple[np.ndarray, np.ndarray],
        dtype: str = "float64",
    ) -> None:
        centre, radius = scales
        self.layers: list[tuple[np.ndarray, np.ndarray, str]] = []
        inputs = len(centre)
        for units, name in layers:
            matrix, biases, weights = np.split(weights, [units * inputs, units * (inputs + 1)])
            matrix = matrix.reshape(units, inputs)
            if not self.layers:
                matrix = matrix / radius
                biases = biases - matrix @ centre
            self.layers.append((matrix.astype(dtype), biases.astype(dtype)[:, None], name))
            inputs = units
        self.output = weights[:inputs].astype(dtype)

    def units(self, values: np.ndarray, axes: list[int]) -> dict[int | None, np.ndarray]:
        jet: dict[int | None, np.ndarray] = {}
        for matrix, biases, name in self.layers:
            values = matrix @ values if len(values) > 1 else matrix * values
            values += biases
            slopes = activate(name, values, bool(axes))
            jet = {a: slopes * (matrix @ jet[a] if jet else matrix[:, [a]]) for a in axes}
        return jet | {None: values}

    def __call__(self, points: np.ndarray, wanted: set[int | None]) -> dict[int | None, np.ndarray]:
        jet = self.units(points, [axis for axis in wanted if axis is not None])
        return {axis: self.output @ jet[axis] for axis in wanted}


def gaussians(weights: np.ndarray, units: int, scales: tuple[np.ndarray, np.ndarray]) -> Jet:
    """Each exponent is a quadratic, so one product gives them all."""
    centres, widths, output = np.split(weights, [-2 * units, -units])
    centres = centres.reshape(units, -1)
    matrix = np.c_[2 * centres, -np.ones(units), -(centres**2).sum(1)] / widths[:, None] ** 2

    def jet(points: np.ndarray, _: set[int | None]) -> dict[int | None, np.ndarray]:
        x = (points - scales[0][:, None]) / scales[1][:, None]
        exponents = matrix @ np.vstack([x, (x * x).sum(0), np.ones(x.shape[1])])
        return {None: output @ np.exp(exponents, out=exponents)}

    return jet


def windows(hidden: Perceptron, axis: int, edges: np.ndarray, series: np.ndarray) -> Jet:
    series = series.reshape(len(edges) - 1, -1, len(hidden.output))

    def jet(points: np.ndarray, _: set[int | None]) -> dict[int | None, np.ndarray]:
        found = np.empty(points.shape[1])
        places = np.searchsorted(edges[1:-1], points[axis], side="right")
        for window, matrix in enumerate(series):
            rows = np.flatnonzero(places == window)
            own = points[:, rows]
            time = 2 * (own[axis] - edges[window]) / (edges[window + 1] - edges[window]) - 1
            own[axis] = 0
            terms = matrix @ hidden.units(own, [])[None]
            found[rows] = np.polynomial.legendre.legval(time, terms, tensor=False)
        return {None: found}

    return jet


def with_form(form: str, network: Jet) -> Function:
    *steps, last = (line.split() for line in form.splitlines())
    readings: dict[int, tuple[tuple[str, ...], int | None]] = {}
    for index, words in enumerate(steps):
        if words[0] == "output":
            held = tuple(words[words.index("at") :]) if "at" in words else ()
            readings[index] = held, int(words[3]) if "diff" in words else None
    sites = {
        held: {a for at, a in readings.values() if at == held} for held, _ in readings.values()
    }

    def function(points: np.ndarray) -> np.ndarray:
        jets = {}
        for held, wanted in sites.items():
            moved = points.copy() if held else points
            for axis, value in zip(held[1::3], held[2::3], strict=True):
                moved[int(axis)] = float(value)
            jets[held] = network(moved, wanted)
        values: list[Any] = []
        for index, (name, *words) in enumerate(steps):
            if name == "output":
                values.append(jets[readings[index][0]][readings[index][1]])
            elif name in ("constant", "variable"):
                values.append(float(words[0]) if name == "constant" else points[int(words[0])])
            else:
                operation = OPERATIONS.get(name) or getattr(np, name)
                values.append(operation(*(values[int(word)] for word in words)))
        return values[int(last[1])]

    return function


def finite(values: xr.DataArray) -> np.ndarray:
    return values.values[np.isfinite(values.values)]


def of_run(results: xr.Dataset, keys: dict[str, Any], show: str = "u") -> Function:
    """The only run of a file, whose network has these keys. `show` may be "u_x" under `penalty`."""
    weights = finite(results["final_weights"])
    scales = results["scale_centre"].values[0, 0], results["scale_radius"].values[0, 0]
    hidden, activation = keys.get("hidden", [10]), keys.get("activation", "sigmoid")
    form = next(filter(None, results["solution_form"].values.flat))
    if activation == "gaussian":
        return with_form(form, gaussians(weights, hidden[0], scales))
    layers = [(2 * keys["fourier"]["count"], "sin")] if "fourier" in keys else []
    layers += [(units, activation) for units in hidden]
    network = Perceptron(weights, layers, scales, keys.get("precision", "float64"))
    if show == "u":
        return with_form(form, network)
    size = results["scale_unknown"].item()
    return lambda points: size * network(points, {0})[0]


def of_member(member: xr.Dataset) -> Function:
    activation = ACTIVATIONS[int(member["member_activation"])]
    layers = [(int(units), activation) for units in finite(member["member_hidden"])]
    scales = member["member_scale_centre"].values, member["member_scale_radius"].values
    network = Perceptron(finite(member["member_weights"]), layers, scales)
    form, axis = str(member["member_form"].item()), int(member["member_window_axis"])
    if axis < 0:
        return with_form(form, network)
    edges, series = (
        finite(member["member_window_edges"]),
        finite(member["member_window_series"]),
    )
    return with_form(form, windows(network, axis, edges, series))


def of_combination(results: xr.Dataset, run: int) -> Function:
    """A run of `solve` whose members have the run's own domain."""
    *coefficients, constant = finite(results["final_weights"][run])
    numbers = results["combined_members"].values[run, : len(coefficients)]
    members = [of_member(results.isel(members=int(number))) for number in numbers]
    return lambda points: (
        constant
        + sum(
            coefficient * member(points)
            for coefficient, member in zip(coefficients, members, strict=True)
        )
    )
