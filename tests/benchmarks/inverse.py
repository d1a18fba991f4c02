#!/usr/bin/env python3
"""The measurements of docs/inverse.md: `reprise solve` on inverse problems with known answers.

Times are processor time on one thread, of the whole process. The data come from closed forms and
from SciPy, never from reprise. For `lorenz`, give --python an interpreter that has DeepXDE:

    python3 -m venv build/deepxde && build/deepxde/bin/pip install deepxde torch
"""

import argparse
import io
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from timing import timed

Array = NDArray[np.float64]
VISCOSITY = 0.01 / np.pi
LORENZ = np.array([10, 15, 8 / 3])


@dataclass
class Solved:
    status: int
    seconds: float
    values: Array
    errors: Array
    intervals: Array


@dataclass
class Solver:
    program: str
    folder: Path

    def __call__(self, keys: str, header: str, rows: Array, *options: str) -> Solved:
        import h5py

        (self.folder / "s.toml").write_text(f"[problem.p]\n{keys}")
        np.savetxt(self.folder / "d.csv", rows, delimiter=",", header=header, comments="")
        command = [self.program, "solve", "s.toml", "-o", "o.h5", "--force", "--threads", "1"]
        done, seconds = timed([*command, *options], cwd=self.folder, check=False)
        if done.returncode not in (0, 3):
            sys.exit(done.stderr)
        with h5py.File(self.folder / "o.h5") as file:
            values, errors = (
                file[name][0] if name in file else np.empty(0)
                for name in ("fitted", "fitted_error")
            )
        intervals = np.array(re.findall(r"95%: (\S+) to (\S+?)\)", done.stdout), dtype=float)
        return Solved(done.returncode, seconds, values, errors, intervals)

    def on_grid(self, count: int) -> Array:
        command = [self.program, "eval", "o.h5", "--grid", str(count)]
        text = subprocess.check_output(command, cwd=self.folder, text=True)
        return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1)


def burgers(solve: Solver, args: argparse.Namespace) -> None:
    keys = f"""
unknowns = ["u"]
domain = ["-1 <= x <= 1", "0 <= t <= 1"]
equations = ["u_t + a*u*u_x = b*u_xx"]
fit = {{ a = 0, b = {{ guess = {np.exp(-6)}, above = 0 }} }}
data = "d.csv"
"""
    truth = np.array([1, VISCOSITY])
    random = np.random.default_rng(args.seed)
    x, t = random.uniform(-1, 1, 2000), random.uniform(0, 1, 2000)
    # The Cole-Hopf integral, by the trapezoidal rule.
    z = np.linspace(-12, 12, 4001)
    y = x[:, None] - np.sqrt(4 * VISCOSITY * t)[:, None] * z
    exponent = -np.cos(np.pi * y) / (2 * np.pi * VISCOSITY) - z**2
    weights = np.exp(exponent - exponent.max(axis=1, keepdims=True))
    u = -(np.sin(np.pi * y) * weights).sum(axis=1) / weights.sum(axis=1)
    for noise in (0, 0.01):
        rows = np.column_stack([x, t, u + noise * u.std() * random.normal(size=u.size)])
        found = solve(keys, "x,t,u", rows, "--seconds", "55", "--tolerance", "1e-4")
        misses = found.values - truth
        print(
            f"noise {noise}: status {found.status}, {found.seconds:.1f} s; a and b are off by",
            " and ".join(f"{100 * each:.2g}%" for each in misses / truth) + ", or",
            " and ".join(f"{each:.1f}" for each in misses / found.errors),
            "standard errors",
        )


def lorenz_data() -> Array:
    from scipy.integrate import solve_ivp

    a, b, c = LORENZ
    times = np.linspace(0, 3, 25)
    path = solve_ivp(
        lambda _, u: [a * (u[1] - u[0]), u[0] * (b - u[2]) - u[1], u[0] * u[1] - c * u[2]],
        (0, 3),
        [-8, 7, 27],
        "DOP853",
        times,
        rtol=1e-13,
        atol=1e-13,
    )
    return np.column_stack([times, path.y.T])


def train_deepxde(seconds: float) -> None:
    """Runs in the other interpreter, with the settings of DeepXDE's own example of this problem."""
    import deepxde as dde
    import torch

    torch.set_num_threads(1)
    dde.config.set_random_seed(0)
    constants = [dde.Variable(1.0) for _ in LORENZ]
    a, b, c = constants

    def equations(t: Any, u: Any) -> list[Any]:
        x, y, z = u[:, :1], u[:, 1:2], u[:, 2:]
        rates = [a * (y - x), x * (b - z) - y, x * y - c * z]
        return [dde.grad.jacobian(u, t, i=i) - rate for i, rate in enumerate(rates)]

    def constant(value: float) -> Callable[[Any], float]:
        return lambda _: value

    rows, domain = lorenz_data(), dde.geometry.TimeDomain(0, 3)
    known = []
    for i in range(3):
        known += [
            dde.icbc.IC(domain, constant(rows[0, 1 + i]), lambda _, at: at, component=i),
            dde.icbc.PointSetBC(rows[:, :1], rows[:, 1 + i : 2 + i], component=i),
        ]
    data = dde.data.PDE(domain, equations, known, 400, 2, anchors=rows[:, :1])
    model = dde.Model(data, dde.nn.FNN([1, 40, 40, 40, 3], "tanh", "Glorot uniform"))

    class Watch(dde.callbacks.Callback):
        def on_epoch_end(self) -> None:
            error = np.max(np.abs([each.item() for each in constants] / LORENZ - 1))
            if error <= 1e-3 or time.process_time() > seconds:
                print(f"ended {time.process_time()} {error}")
                sys.exit()

    model.compile("adam", lr=1e-3, external_trainable_variables=constants)
    model.train(iterations=10**6, callbacks=[Watch()], display_every=10**6)


def lorenz(solve: Solver, args: argparse.Namespace) -> None:
    keys = """
unknowns = ["x", "y", "z"]
domain = ["0 <= t <= 3"]
equations = ["x' = a*(y - x)", "y' = x*(b - z) - y", "z' = x*y - c*z"]
conditions = ["x(0) = -8", "y(0) = 7", "z(0) = 27"]
fit = { a = 1, b = 1, c = 1 }
data = "d.csv"
"""
    runs = [solve(keys, "t,x,y,z", lorenz_data()) for _ in range(5)]
    ours = statistics.median(run.seconds for run in runs)
    print(f"solve: {ours:.3f} s, worst relative error {max(abs(runs[0].values / LORENZ - 1)):.1e}")
    if not args.python:
        return
    text = subprocess.check_output(
        [args.python, __file__, "--train", str(args.cap)],
        env={**os.environ, "DDE_BACKEND": "pytorch", "OMP_NUM_THREADS": "1"},
        text=True,
    )
    seconds, error = map(float, re.findall(r"ended (\S+) (\S+)", text)[0])
    bound = "" if error <= 1e-3 else "more than "
    print(f"DeepXDE: error {error:.1e} after {seconds:.0f} s, so {bound}{seconds / ours:.0f}x")


def field(solve: Solver, args: argparse.Namespace) -> None:
    keys = """
unknowns = ["u", "a"]
domain = ["0 <= x <= 1", "0 <= y <= 1"]
equations = ["-diff(a*u_x, x) - diff(a*u_y, y) = f"]
conditions = ["u = 0 on boundary", "a = A on boundary"]
data = "d.csv"

[problem.p.parameters]
A = "1/(1 + x^2 + y^2 + (x - 1)^2 + (y - 1)^2)"
U = "sin(pi*x)*sin(pi*y)"
f = "-diff(A*diff(U, x), x) - diff(A*diff(U, y), y)"
"""
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(0, 1, 50)] * 2))
    random = np.random.default_rng(args.seed)
    for noise, draws in ((0, 1), (0.1, 10)):
        errors, times = [], []
        for _ in range(draws):
            u = np.sin(np.pi * x) * np.sin(np.pi * y) + noise * random.normal(size=x.size)
            times.append(solve(keys, "x,y,u", np.column_stack([x, y, u])).seconds)
            p, q, _, a = solve.on_grid(101).T
            truth = 1 / (1 + p**2 + q**2 + (p - 1) ** 2 + (q - 1) ** 2)
            errors.append(float(np.linalg.norm(a - truth) / np.linalg.norm(truth)))
        print(
            f"noise {noise}: a is off by {statistics.median(errors):.1e} of its norm in the "
            f"median, and {max(errors):.1e} at worst; {statistics.median(times):.1f} s"
        )


@dataclass
class Small:
    keys: str
    header: str
    truth: list[float]
    points: Array
    clean: Callable[[Array], Array]
    sigma: float | list[float]

    def noisy(self, random: np.random.Generator, points: Array | None = None) -> Array:
        points = self.points if points is None else points
        clean = self.clean(points)
        return np.column_stack([points, clean + self.sigma * random.normal(size=clean.shape)])


SMALL = {
    "decay, 8 points, sigma estimated": Small(
        """
unknowns = ["c"]
domain = ["0 <= t <= 2"]
equations = ["c' = -k*c"]
conditions = ["c(0) = 1"]
fit = { k = { guess = 0.5, above = 0 } }
data = "d.csv"
""",
        "t,c",
        [1.5],
        np.linspace(0.25, 2, 8)[:, None],
        lambda t: np.exp(-1.5 * t),
        0.02,
    ),
    "oscillator without conditions, two quantities of unlike noise": Small(
        """
unknowns = ["x"]
domain = ["0 <= t <= 4"]
equations = ["x'' + damping*x' + stiffness*x = 0"]
fit = { damping = 1, stiffness = 4 }
data = "d.csv"
""",
        "t,x,x_t",
        [0.4, 9.04],
        np.linspace(0, 4, 30)[:, None],
        lambda t: (
            np.exp(-0.2 * t) * np.hstack([np.cos(3 * t), -0.2 * np.cos(3 * t) - 3 * np.sin(3 * t)])
        ),
        [0.02, 0.3],
    ),
    "heat equation, sigma given": Small(
        """
unknowns = ["T"]
domain = ["0 <= x <= 1", "0 <= t <= 1"]
equations = ["T_t = kappa*T_xx"]
conditions = ["T(0, t) = 0", "T(1, t) = 0", "T(x, 0) = peak*sin(pi*x)"]
fit = { kappa = { guess = 1, above = 0 }, peak = 1 }
data = { file = "d.csv", sigma = 0.05 }
""",
        "x,t,T",
        [0.2, 2],
        np.random.default_rng(0).uniform(size=(40, 2)),
        lambda p: 2 * np.exp(-0.2 * np.pi**2 * p[:, 1:]) * np.sin(np.pi * p[:, :1]),
        0.05,
    ),
}


def coverage(solve: Solver, args: argparse.Namespace) -> None:
    for name, case in SMALL.items():
        random = np.random.default_rng(args.seed)
        runs = [solve(case.keys, case.header, case.noisy(random)) for _ in range(args.draws)]
        covered = [
            (run.intervals[:, 0] <= case.truth) & (case.truth <= run.intervals[:, 1])
            for run in runs
        ]
        print(
            f"{name}: covered",
            " and ".join(f"{100 * each:.1f}%" for each in np.mean(covered, axis=0)),
            f"of {args.draws}; {sum(run.status != 0 for run in runs)} had status 3;",
            f"{statistics.median(run.seconds for run in runs):.3f} s each",
        )


def scaling(solve: Solver, args: argparse.Namespace) -> None:
    random = np.random.default_rng(args.seed)
    for name, case in SMALL.items():
        low, high = case.points.min(axis=0), case.points.max(axis=0)
        times = []
        for count in (10**4, 10**5):
            rows = case.noisy(random, random.uniform(low, high, (count, len(low))))
            times.append(min(solve(case.keys, case.header, rows).seconds for _ in range(3)))
        ratio = times[1] / times[0]
        print(f"{name.split(',')[0]}: {times[0]:.2f} s, then {times[1]:.2f} s, or {ratio:.1f}x")


PARTS = {each.__name__: each for each in (burgers, lorenz, field, coverage, scaling)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--program", default="build/reprise")
    parser.add_argument("--python", help="an interpreter with DeepXDE")
    parser.add_argument("--cap", type=float, default=120, help="seconds that DeepXDE may take")
    parser.add_argument("--draws", type=int, default=1000, help="of noise, for `coverage`")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--train", type=float, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.train:
        train_deepxde(args.train)
        return
    with tempfile.TemporaryDirectory() as folder:
        for part in args.parts or PARTS:
            print(f"== {part}", flush=True)
            PARTS[part](Solver(str(Path(args.program).resolve()), Path(folder)), args)


if __name__ == "__main__":
    main()
