#!/usr/bin/env python3
"""Time studies/burgers_front.toml to a relative error of 1e-5, in `reprise` and in tuned JAX.

Both start from the same weights and follow the same recipe on one core. Times are processor times.
Ours is the whole process, with its reference solution, curves and result file. JAX's leaves out
imports, compilation, errors and the search for its fastest layout. JAX carries the same three
derivatives forward by hand as we do, and Broyden's triangle is updated by BLAS.
"""

import argparse
import os
import tempfile
import time
import tomllib
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from statistics import median
from typing import Any

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # before libraries count the cores

import h5py  # noqa: E402
import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402
from scipy.linalg import blas  # noqa: E402
from scipy.optimize import line_search  # noqa: E402
from scipy.special import softmax  # noqa: E402
from scipy.stats import qmc  # noqa: E402
from timing import timed  # noqa: E402

jax.config.update("jax_enable_x64", True)
warnings.filterwarnings("ignore", "The balance properties")

Vector = NDArray[np.float64]
Gradient = Callable[[Any, Any], tuple[Any, Any]]
STUDY = Path(__file__).parents[2] / "studies" / "burgers_front.toml"
RECIPE = tomllib.loads(STUDY.read_text())
SAMPLE = RECIPE["problem"]["burgers"]["sample"]
ADAM = RECIPE["optimizer"]["stages"][0]
NU, TARGET = 0.01 / np.pi, 1e-5


def cole_hopf(x: Vector, t: Vector) -> Vector:
    spread = np.linspace(-12, 12, 801)
    y = x[:, None] - np.sqrt(4 * NU * t)[:, None] * spread
    odds = softmax(-np.cos(np.pi * y) / (2 * np.pi * NU) - spread**2, axis=1)
    return np.asarray(-(odds * np.sin(np.pi * y)).sum(1))


def solution_and_residual(scale: float, weights: Any, x: Any, t: Any) -> tuple[Any, Any]:
    """u = -sin(pi x) + F N. The jet holds N, N_x and N_t - nu N_xx."""
    jet: list[Any] = []
    for inputs, units in pairwise([2, *RECIPE["network"]["hidden"]]):
        matrix, bias, weights = jnp.split(weights, [inputs * units, (inputs + 1) * units])
        matrix = matrix.reshape(units, inputs).T
        if jet:
            z = [part @ matrix for part in jet]
        else:
            z = [
                x[:, None] * matrix[0] + (2 * t - 1)[:, None] * matrix[1],
                matrix[0],
                2 * matrix[1],
            ]
        value = jnp.tanh(z[0] + bias)
        slope = 1 - value * value
        jet = [value, slope * z[1], slope * (z[2] + 2 * NU * value * z[1] * z[1])]
    n, n_x, n_operator = (scale * (part @ weights) for part in jet)
    ends, start = x * x - 1, -jnp.sin(np.pi * x)
    u = start + ends * t * n
    u_x = -np.pi * jnp.cos(np.pi * x) + 2 * x * t * n + ends * t * n_x
    linear = NU * np.pi**2 * start + (ends - 2 * NU * t) * n - 4 * NU * x * t * n_x
    return u, linear + ends * t * n_operator + u * u_x


def fastest_gradient(scale: float, weights: Vector) -> Gradient:
    """The loss and its gradient, summed over blocks of points, which keeps them in cache."""
    count = SAMPLE["interior"]

    def gradient(block: int, weights: Any, points: Any) -> tuple[Any, Any]:
        def loss(w: Any, part: Any) -> Any:
            return jnp.sum(solution_and_residual(scale, w, *part.T)[1] ** 2) / count

        def add(total: Any, part: Any) -> tuple[Any, None]:
            return jax.tree.map(jnp.add, total, jax.value_and_grad(loss)(weights, part)), None

        zero = (jnp.zeros(()), jnp.zeros_like(weights))
        return jax.lax.scan(add, zero, points.reshape(-1, block, 2))[0]  # type: ignore[no-any-return]

    points = jnp.asarray(np.random.default_rng(0).random((count, 2)))

    def seconds(compiled: Gradient) -> float:
        times = []
        for _ in range(20):
            began = time.process_time()
            jax.block_until_ready(compiled(weights, points))
            times.append(time.process_time() - began)
        return median(times)

    wide = {"xla_cpu_prefer_vector_width": 512, "xla_cpu_enable_fast_math": True}
    layouts = product(
        (count // 40, count // 20, count // 5),
        (wide, wide | {"xla_cpu_experimental_ynn_fusion_type": ""}),
    )
    candidates = [
        jax.jit(partial(gradient, block)).lower(weights, points).compile(options)
        for block, options in layouts
    ]
    return min(candidates, key=seconds)


class Broyden:
    def __init__(self, count: int) -> None:
        self.inverse = np.eye(count, order="F")

    def restart(self, weights: Vector, evaluate: Callable[[Vector], tuple[float, Vector]]) -> None:
        self.evaluate, self.last = evaluate, (weights, *evaluate(weights))
        self.ascent = blas.dsymv(1, self.inverse, self.last[2])

    def at(self, weights: Vector) -> tuple[Vector, float, Vector]:
        if not np.array_equal(weights, self.last[0]):
            self.last = (weights, *self.evaluate(weights))
        return self.last

    def step(self, weights: Vector) -> Vector:
        _, loss, g = self.at(weights)
        length = line_search(
            lambda w: self.at(w)[1],
            lambda w: self.at(w)[2],
            weights,
            -self.ascent,
            g,
            loss,
            maxiter=30,
        )[0]
        if length is None:
            self.inverse, self.ascent = np.eye(len(g), order="F"), g
            return weights
        s = length * -self.ascent
        next_g = self.at(weights + s)[2]
        product = blas.dsymv(1, self.inverse, next_g)
        y, z = next_g - g, product - self.ascent
        ys, yz = y @ s, y @ z
        h, b = yz / ys, -length * (s @ g) / ys
        a = max(b * h - 1, 1e-12)
        r = min(1, h * (1 - np.sqrt(a / (1 + a))))
        theta = max((r - 1) / a, min(1 / r, (1 - b) / b))
        sigma = 1 + a * theta
        q, m, phi = abs(sigma) ** (1 / (1 - len(g))), min(1, 1 / b), (1 - theta) / sigma
        tau = min(m * q, sigma) if theta <= 0 else m * min(q, 1 / theta)
        mixed = -phi / (tau * ys)
        pair = np.array([s, z]).T
        other = pair @ [[(1 - mixed * yz) / ys, mixed], [mixed, (phi - 1) / (tau * yz)]]
        self.inverse = blas.dsyr2k(0.5, pair, other, 1 / tau, self.inverse, overwrite_c=True)
        self.ascent = product / tau + other @ (next_g @ pair)
        return np.asarray(weights + s)


def train(weights: Vector, seed: int, gradient: Gradient, network: Gradient) -> Iterator[Vector]:
    """The weights after each epoch."""
    count, every = SAMPLE["interior"], SAMPLE["every"]
    sobol, broyden = qmc.Sobol(2, seed=seed), Broyden(len(weights))
    mean = square = np.zeros_like(weights)

    def evaluate(at: Vector) -> tuple[float, Vector]:
        loss, slope = gradient(at, points)
        return float(loss), np.asarray(slope)

    for epoch in range(RECIPE["study"]["epochs"]):
        if epoch % every == 0:
            candidates = sobol.random(10 * count) * [2, 1] - [1, 0]
            parts = np.split(candidates, 10)
            sizes = np.abs(np.concatenate([network(weights, part)[1] for part in parts]))
            odds = 1 + sizes / sizes.mean() * (epoch > 0)
            ranks = np.arange(1, len(odds) + 1) / odds
            points = jnp.asarray(candidates[np.argpartition(ranks, count)[:count]])
        if epoch < ADAM["epochs"]:
            slope = evaluate(weights)[1]
            mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
            rate = ADAM.get("learning_rate", 1e-3) / (1 - 0.9 ** (epoch + 1))
            weights = weights - rate * mean / (np.sqrt(square / (1 - 0.999 ** (epoch + 1))) + 1e-8)
        else:
            if epoch == ADAM["epochs"] or epoch % every == 0:
                broyden.restart(weights, evaluate)
            weights = broyden.step(weights)
        yield weights


def run(program: str, out: Path, *overrides: str) -> float:
    options = [f"--set={override}" for override in overrides]
    return timed([program, "run", STUDY, "-o", out, *options])[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", help="path of the program")
    args = parser.parse_args()
    tests = qmc.Sobol(2, seed=99).random(2**14) * [2, 1] - [1, 0]
    truth = cole_hopf(*tests.T)

    with tempfile.TemporaryDirectory() as folder:
        run(args.reprise, Path(folder, "all.h5"))
        with h5py.File(Path(folder, "all.h5")) as file:
            scale = float(file["scale_unknown"][0, 0, 0])
            starts, ends = file["initial_weights"][:], file["final_weights"][:]
            kept, curves = file["epoch"][:], file["rms"][:] / truth.std()
        network = jax.jit(lambda w, points: solution_and_residual(scale, w, *points.T))

        def error(weights: Vector) -> float:
            return float(np.sqrt(np.mean((network(weights, tests)[0] - truth) ** 2)) / truth.std())

        print(
            "Our final errors against Cole and Hopf's formula:", *(f"{error(w):.1e}" for w in ends)
        )
        network(starts[0], tests[: SAMPLE["interior"]])
        gradient = fastest_gradient(scale, starts[0])
        ours, theirs = [], []
        for seed, (start, curve) in enumerate(zip(starts, curves)):
            epochs = min(kept[curve <= TARGET], default=0)
            overrides = f"study.seeds=[{seed}]", f"study.epochs={epochs}"
            ours.append(
                run(args.reprise, Path(folder, f"{seed}.h5"), *overrides) if epochs else np.inf
            )
            seconds, began = 0.0, time.process_time()
            for epoch, weights in enumerate(train(start, seed, gradient, network), 1):
                if epoch in kept:
                    seconds += time.process_time() - began
                    if (reached := error(weights)) <= TARGET:
                        break
                    began = time.process_time()
            theirs.append(seconds if reached <= TARGET else np.inf)
            print(
                f"Seed {seed}: ours {ours[-1]:.1f} s at epoch {epochs}; "
                f"JAX {seconds:.1f} s to {reached:.1e} at epoch {epoch}",
                flush=True,
            )
    print(f"Medians: ours {median(ours):.1f} s, JAX {median(theirs):.1f} s")
    print(f"{median(theirs) / median(ours):.1f} times sooner")


if __name__ == "__main__":
    main()
