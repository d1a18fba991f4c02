#!/usr/bin/env python3
"""JAX opponents for what the paper lacks: a nonlinear equation, a system and a Neumann side.

Each is written as the tuned peer is: derivatives by the inputs in closed form, the trial solution
folded by hand into constants, seeds as an array axis, and the whole training as one compiled call.
Several layouts and compiler options are timed, and the fastest is printed as one JSON line.
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax_peer import Layout, train

# Weights -> the squared residuals' mean and the squared errors' mean, for each seed.
Losses = Callable[[Array], tuple[Array, Array]]
LINE = np.linspace(0.0, 1.0, 10)
X, Y = (c.ravel() for c in np.meshgrid(LINE, LINE, indexing="ij"))
PI = np.pi


def rows(layout: Layout, weights: Array) -> list[Array]:
    return [layout.place(row, layout.weight_axes) for row in weights]


def mean_square(layout: Layout, *fields: Array) -> Array:
    count = fields[0].shape[layout.axes.index("p")]
    return layout.sum(sum((f * f for f in fields[1:]), fields[0] ** 2), "p").ravel() / count


def burgers(layout: Layout) -> Losses:
    """u_t + u u_x = u_xx / 10, with u = A + F N; A is the start, and F = x (x - 1) t."""
    x, t = layout.place(X, "p"), layout.place(Y, "p")
    sin, cos, decay = np.sin(PI * x), np.cos(PI * x), np.exp(-0.1 * PI**2 * t)
    exact = 0.2 * PI * decay * sin / (2 + decay * cos)
    a = 0.2 * PI * sin / (2 + cos)
    a_x = 0.2 * PI**2 * (1 + 2 * cos) / (2 + cos) ** 2
    a_xx = 0.4 * PI**3 * sin * (cos - 1) / (2 + cos) ** 3
    f, f_x, f_t = x * (x - 1) * t, (2 * x - 1) * t, x * (x - 1)

    def losses(weights: Array) -> tuple[Array, Array]:
        wx, wt, b, v = rows(layout, weights)
        s = jax.nn.sigmoid(wx * x + wt * t + b)
        s1 = s * (1 - s)
        n, n_x = layout.sum(v * s, "h"), layout.sum(v * wx * s1, "h")
        flow = layout.sum(s1 * (v * wt - 0.1 * v * wx * wx * (1 - 2 * s)), "h")
        u = a + f * n
        linear = -0.1 * a_xx + (f_t - 0.2 * t) * n - 0.2 * f_x * n_x + f * flow
        residual = linear + u * (a_x + f_x * n + f * n_x)
        return mean_square(layout, residual), mean_square(layout, u - exact)

    return losses


def system(layout: Layout) -> Losses:
    """Lagaris's fourth problem, with u = x N and v = 1 + x M."""
    x = layout.place(3 * LINE, "p")
    sin, square = np.sin(x), 1 + x * x

    def losses(weights: Array) -> tuple[Array, Array]:
        w, b, vn, vm = rows(layout, weights)
        s = jax.nn.sigmoid(w * x + b)
        slope = s + x * w * s * (1 - s)
        u, v = x * layout.sum(vn * s, "h"), 1 + x * layout.sum(vm * s, "h")
        first = layout.sum(vn * slope, "h") - u * u - v + (square + sin * sin - np.cos(x))
        second = layout.sum(vm * slope, "h") - u * v + (square * sin - 2 * x)
        return mean_square(layout, first, second), mean_square(layout, u - sin, v - square) / 2

    return losses


def neumann(layout: Layout) -> Losses:
    """Lagaris's seventh problem in his form: u = 2 y sin(pi x) + x (x - 1) y (N - H),
    where H = N(x, 1) + N_y(x, 1) is computed once for each x."""
    x, y, top = layout.place(X, "p"), layout.place(Y, "p"), layout.place(LINE, "p")
    sin, g, g_x = np.sin(PI * x), x * (x - 1), 2 * x - 1
    source = (PI**2 * y * y - 2 - 2 * PI**2 * y) * sin

    def face(weights: Array) -> list[Array]:
        wx, wy, b, v = rows(layout, weights)
        s = jax.nn.sigmoid(wx * top + wy + b)
        s1 = s * (1 - s)
        s2, s3 = s1 * (1 - 2 * s), s1 * (1 - 6 * s1)
        parts = (v * (s + wy * s1), v * wx * (s1 + wy * s2), v * wx * wx * (s2 + wy * s3))
        return [jnp.repeat(layout.sum(p, "h"), len(LINE), layout.axes.index("p")) for p in parts]

    def losses(weights: Array) -> tuple[Array, Array]:
        wx, wy, b, v = rows(layout, weights)
        h, h_x, h_xx = face(weights)
        s = jax.nn.sigmoid(wx * x + wy * y + b)
        bend = (wx * wx + wy * wy) * (g * y) * (1 - 2 * s)
        slopes = layout.sum(v * s * (1 - s) * (wx * (2 * g_x * y) + wy * (2 * g) + bend), "h")
        n = layout.sum(v * s, "h") - h
        residual = source + slopes + 2 * y * n - 2 * g_x * y * h_x - g * y * h_xx
        error = (2 * y - y * y) * sin + g * y * n
        return mean_square(layout, residual), mean_square(layout, error)

    return losses


def variants(case: str) -> list[tuple[str, Losses, Array]]:
    """Ways to lay the case out: a name, its losses, and weights as [block of seeds][...]."""
    random = np.random.default_rng(0)
    make = {"burgers": burgers, "system": system, "neumann": neumann}[case]
    drawn = random.uniform(-1, 1, (3, 24, 4, 10))
    layouts = [Layout(axes, 24) for axes in ("shp", "phs", "hps")]
    return [
        (layout.axes, make(layout), jnp.einsum(f"bsrh->br{layout.weight_axes}", drawn))
        for layout in layouts
    ]


def option_sets() -> list[dict[str, Any]]:
    common = {"xla_cpu_prefer_vector_width": 512, "xla_cpu_enable_fast_math": True}
    plain = {**common, "xla_cpu_experimental_ynn_fusion_type": ""}
    return [common, plain, {**plain, "xla_disable_hlo_passes": "tree_reduction_rewriter"}]


def measure(losses: Losses, weights: Array, options: dict[str, Any], epochs: int) -> list[float]:
    """Microseconds for an epoch of one run, and the median RMS at the last."""

    def loss(weights: Array) -> tuple[Array, Array]:
        e_de, square_error = losses(weights)
        return e_de.sum(), jnp.stack([e_de, jnp.sqrt(square_error)])

    one_block = partial(train, jax.grad(loss, has_aux=True), epochs)
    study = jax.jit(partial(lax.map, one_block)).lower(weights).compile(options)
    seconds = []
    for _ in range(2):
        began = time.perf_counter()
        rms = np.asarray(study(weights))[:, -1, 1]
        seconds.append(time.perf_counter() - began)
    return [min(seconds) * 1e6 / (rms.size * epochs), float(np.median(rms))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=("burgers", "system", "neumann"))
    parser.add_argument("--epochs", type=int, default=500)
    args = parser.parse_args()
    results = [
        [*measure(losses, weights, options, args.epochs), f"{name}, option set {number}"]
        for name, losses, weights in variants(args.case)
        for number, options in enumerate(option_sets())
    ]
    print(json.dumps(dict(zip(("us_per_run_epoch", "median_final_rms", "variant"), min(results)))))


if __name__ == "__main__":
    main()
