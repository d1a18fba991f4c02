"""Times reprise.network against NumPy, on 10^6 scattered points and the same function.

Both get one core, and the times are the least processor times of a few calls. With --all-cores
each has its default threads, and the times are wall times. NumPy is timed in blocks of two sizes,
and the faster counts. Other arguments select the cases whose names hold them.
"""

# ruff: noqa: E402
import os
import sys

ALL_CORES = "--all-cores" in sys.argv
if not ALL_CORES:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # before the libraries count cores

import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import numpy_network
from numpy_network import Function

import reprise

POINTS = 10**6
BLOCKS = (2048, 32768)  # one stays in cache, and the other lets BLAS use its threads

ROD = {
    "unknowns": ["u"],
    "domain": ["0 <= x <= 1", "0 <= t <= 1"],
    "equations": ["u_t = 0.1*u_xx"],
    "conditions": ["u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = sin(pi*x)"],
}
INSULATED = ROD | {"conditions": ["u_x(0, t) = 0", "u_x(1, t) = 0", "u(x, 0) = cos(pi*x)"]}
FRONT = ROD | {
    "domain": ["-1 <= x <= 1", "0 <= t <= 1"],
    "equations": ["u_t + u*u_x = 0.004*u_xx"],
    "conditions": ["u(-1, t) = 0", "u(1, t) = 0", "u(x, 0) = -sin(pi*x)"],
}
KINK = ROD | {
    "conditions": ["u(x, 0) = tanh(5*x)*exp(-x)/cosh(x)"],
    "equations": ["u_t = -u"],
}
FAMILY = ROD | {"equations": ["u_t = k*u_xx"], "vary": {"k": np.linspace(0.1, 0.5, 21)}}
DECAY = {
    "unknowns": ["u"],
    "domain": ["0 <= t <= 1"],
    "equations": ["u_t + u = 0"],
    "conditions": ["u(0) = 1"],
}
PLATE = {
    "unknowns": ["u"],
    "domain": ["-1 <= x <= 1", "-1 <= y <= 1", "not hole"],
    "regions": {"hole": "x^2 + y^2 < 0.25^2"},
    "equations": ["u_xx + u_yy = 0"],
    "conditions": ["u = 1 on hole", "u = 0 on rest"],
}
ELL = PLATE | {
    "domain": ["-1 <= x <= 1", "-1 <= y <= 1", "ell"],
    "regions": {"ell": "polygon(x, y, (-1, -1), (1, -1), (1, 0), (0, 0.1), (-0.1, 1), (-1, 1))"},
    "conditions": ["u = x*y on boundary"],
}
DEEP = {"hidden": [50] * 4, "activation": "tanh"}
WIDE = {"hidden": [128] * 4, "activation": "tanh"}

# The problem, the method, the network's keys, and what to show.
STUDIES: dict[str, tuple[dict[str, Any], str, dict[str, Any], str]] = {
    "10 sigmoids, one variable": (DECAY, "penalty", {}, "u"),
    "10 sigmoids": (ROD, "penalty", {}, "u"),
    "10 sigmoids, u_x": (ROD, "penalty", {}, "u_x"),
    "10 sigmoids, trial": (ROD, "trial", {}, "u"),
    "10 sigmoids, trial of tanh": (KINK, "trial", {}, "u"),
    "10 sigmoids, Neumann trial": (INSULATED, "trial", {}, "u"),
    "10 sigmoids, shape": (PLATE, "penalty", {}, "u"),
    "10 sigmoids, shape, trial": (PLATE, "trial", {}, "u"),
    "10 sigmoids, polygon": (ELL, "penalty", {}, "u"),
    "10 sigmoids, float32": (ROD, "penalty", {"precision": "float32"}, "u"),
    "30 Gaussians": (ROD, "penalty", {"hidden": [30], "activation": "gaussian"}, "u"),
    "12 x 2 sin": (ROD, "penalty", {"hidden": [12, 12], "activation": "sin"}, "u"),
    "50 x 4 tanh": (ROD, "penalty", DEEP, "u"),
    "50 x 4 tanh, u_x": (ROD, "penalty", DEEP, "u_x"),
    "50 x 4 tanh, Neumann trial": (INSULATED, "trial", DEEP, "u"),
    "50 x 4 tanh, Fourier": (ROD, "penalty", DEEP | {"fourier": {"count": 16}}, "u"),
    "50 x 4 tanh, float32": (ROD, "penalty", DEEP | {"precision": "float32"}, "u"),
    "128 x 4 tanh": (ROD, "penalty", WIDE, "u"),
}
SOLVES: dict[str, dict[str, Any]] = {
    "solve, wide layer": ROD,
    "solve, windows": FRONT,
    "solve, combination": FAMILY,
}


def seconds(call: Callable[..., object], *arguments: object) -> float:
    clock = time.perf_counter if ALL_CORES else time.process_time
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        began = clock()
        call(*arguments)
        times.append(clock() - began)
    return min(times)


def in_blocks(function: Function, points: np.ndarray, block: int) -> np.ndarray:
    found = np.empty(len(points), points.dtype)
    for first in range(0, len(points), block):
        found[first : first + block] = function(points[first : first + block].T)
    return found


def points_of(network: reprise.Network, low: float, dtype: str) -> np.ndarray:
    points = np.random.default_rng(0).uniform(low, 1, (2 * POINTS, len(network.variables)))
    rounded = points.astype(dtype)
    return rounded[network.inside(rounded)][:POINTS]


def cases(folder: str) -> Iterator[tuple[str, reprise.Network, Function, np.ndarray]]:
    words = [word for word in sys.argv[1:] if word != "--all-cores"] or [""]
    for index, name in enumerate([*STUDIES, *SOLVES]):
        if not any(word in name for word in words):
            continue
        out = f"{folder}/{index}.h5"
        if name in SOLVES:
            results = reprise.solve({"problem": {"p": SOLVES[name]}}, out, quiet=True)
            if "combined_members" in results:
                run = int((results["combined_members"] >= 0).sum("terms").argmax("run"))
                network = reprise.network(results, run)
                function = numpy_network.of_combination(results, run)
            else:
                network = reprise.network(results)
                keys = {
                    "hidden": [len(network.layers[0][1])],
                    "activation": network.activations[0],
                }
                function = numpy_network.of_run(results, keys)
            yield name, network, function, points_of(network, 0, "float64")
            continue
        problem, method, keys, show = STUDIES[name]
        study = {"seeds": 1, "epochs": 1, "methods": [method]}
        tables = {"study": study, "network": keys, "problem": {"p": problem}}
        results = reprise.run(tables, out, quiet=True)
        network = reprise.network(results, show=show)
        dtype = keys.get("precision", "float64")
        function = numpy_network.of_run(results, keys, show)
        yield (
            name,
            network,
            function,
            points_of(network, -1 if "regions" in problem else 0, dtype),
        )


def main() -> None:
    print(f"{'network':28}{'reprise':>10}{'NumPy':>10}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for name, network, function, points in cases(folder):
            tolerance = 1e-5 if points.dtype == np.float32 else 1e-7
            some = points[:999]
            np.testing.assert_allclose(network(some)[:, 0], function(some.T), atol=tolerance)
            ours = seconds(network, points)
            # NumPy's time grows in proportion, and it would take minutes on wide layers.
            part = points[: POINTS // (8 if ours > 0.05 else 1)]
            theirs = min(seconds(in_blocks, function, part, block) for block in BLOCKS)
            theirs *= len(points) / len(part)
            print(f"{name:28}{ours:9.3f}s{theirs:9.3f}s{theirs / ours:7.1f}", flush=True)


if __name__ == "__main__":
    main()
