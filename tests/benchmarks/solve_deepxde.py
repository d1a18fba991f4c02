#!/usr/bin/env python3
"""Time to accuracy on the paper's potential 1: `reprise solve` against DeepXDE, on one core.

Both times are of the whole process. DeepXDE has hard constraints, 3x32 tanh units, 1,000 Adam
steps and then L-BFGS, in float64, and its clock stops when its RMS error first crosses 1e-5.
The time it spends measuring that error is not counted. Give --python an interpreter that has it:

    python3 -m venv /tmp/deepxde && /tmp/deepxde/bin/pip install deepxde torch
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

STUDY = Path(__file__).resolve().parents[2] / "studies" / "paper.toml"
TARGET = 1e-5


def train_deepxde(seed: int, began: float) -> None:
    """Runs in the other interpreter, and prints the seconds at which the target was crossed."""
    import deepxde as dde
    import numpy as np
    import torch

    dde.config.set_default_float("float64")
    dde.config.set_random_seed(seed)
    torch.set_num_threads(1)

    def laplacian(x: Any, u: Any) -> Any:
        return dde.grad.hessian(u, x, i=0, j=0) + dde.grad.hessian(u, x, i=1, j=1)

    def trial(p: Any, n: Any) -> Any:
        x, y = p[:, :1], p[:, 1:]
        return y * torch.sin(np.pi * x) + x * (x - 1) * y * (y - 1) * n

    def grid(count: int) -> Any:
        return np.stack(np.meshgrid(*[np.linspace(0, 1, count)] * 2), axis=-1).reshape(-1, 2)

    net = dde.nn.FNN([2, 32, 32, 32, 1], "tanh", "Glorot normal")
    net.apply_output_transform(trial)
    data = dde.data.PDE(dde.geometry.Rectangle([0, 0], [1, 1]), laplacian, [], anchors=grid(10))
    model = dde.Model(data, net)
    points = grid(101)
    exact = np.sin(np.pi * points[:, 0]) * np.sinh(np.pi * points[:, 1]) / np.sinh(np.pi)

    class Watch(dde.callbacks.Callback):
        measuring = 0.0

        def on_epoch_end(self) -> None:
            now = time.time()
            if np.sqrt(np.mean((model.predict(points)[:, 0] - exact) ** 2)) <= TARGET:
                print(f"crossed {now - began - self.measuring}")
                sys.exit()
            self.measuring += time.time() - now

    model.compile("adam", lr=1e-3)
    model.train(iterations=1000, display_every=1000)
    dde.optimizers.config.set_LBFGS_options(gtol=0, maxiter=5000)
    dde.optimizers.config.LBFGS_options.update(iter_per_step=25, fun_per_step=50)
    model.compile("L-BFGS")
    model.train(callbacks=[Watch()], display_every=5000)


def time_deepxde(python: str, seed: int) -> float:
    command = [python, __file__, "--train", str(seed), str(time.time())]
    done = subprocess.run(
        command,
        env={**os.environ, "DDE_BACKEND": "pytorch"},
        capture_output=True,
        text=True,
        check=True,
    )
    crossed = re.search(r"crossed (\S+)", done.stdout)
    return float(crossed[1]) if crossed else float("inf")


def time_reprise(program: str, tolerance: float) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "solve", str(STUDY), "--problem", "potential1", "-o", f"{folder}/u.h5"]
        began = time.perf_counter()
        done = subprocess.run(
            [*command, "--tolerance", str(tolerance)], capture_output=True, text=True, check=True
        )
        return time.perf_counter() - began, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", default="build/reprise")
    parser.add_argument(
        "--python", help="an interpreter with DeepXDE; without it, only our times are taken"
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--train", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.train:
        train_deepxde(int(args.train[0]), float(args.train[1]))
        return

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    medians = {}
    for tolerance in (TARGET, 1e-8):
        runs = [time_reprise(args.program, tolerance) for _ in range(11)]
        medians[tolerance] = statistics.median(seconds for seconds, _ in runs)
        reference = statistics.median(
            float(re.findall(r"reference +(\S+) s", out)[0]) for _, out in runs
        )
        error = re.findall(r"true error +(\S+)", runs[0][1])[0]
        print(f"solve to {tolerance:g}: {medians[tolerance]:.3f} s, relative RMS {error}")
        print(f"  of which the classical reference: {reference:.4f} s")
    if args.python:
        theirs = [time_deepxde(args.python, seed) for seed in range(args.seeds)]
        print(f"DeepXDE to RMS {TARGET:g}:", ", ".join(f"{seconds:.2f} s" for seconds in theirs))
        print(f"ratio of medians: {statistics.median(theirs) / medians[TARGET]:.0f}")


if __name__ == "__main__":
    main()
