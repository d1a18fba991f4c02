#!/usr/bin/env python3
"""Time an epoch beyond the paper's case against JAX, and the cost of the default error points.

As in side_by_side.py, our time is the whole process on one core, less that of a one-seed study.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import h5py
import numpy as np
from side_by_side import PROBLEMS

HERE = Path(__file__).parent
COMMON = """
network.scale = "none"
optimizer.name = "irprop-"
error.points = "training"
study = { methods = ["trial"], epochs = 500 }
"""
CASES = {
    **{name: f'unknowns = ["u"]{text}' for name, text in PROBLEMS.items()},
    "burgers": """
unknowns = ["u"]
domain = ["0 <= x <= 1", "0 <= t <= 1"]
equations = ["u_t + u*u_x = 0.1*u_xx"]
conditions = ["u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = 0.2*pi*sin(pi*x) / (2 + cos(pi*x))"]
parameters = { decay = "exp(-0.1*pi^2*t)" }
exact = "0.2*pi*decay*sin(pi*x) / (2 + decay*cos(pi*x))"
""",
    "system": """
unknowns = ["u", "v"]
domain = ["0 <= x <= 3"]
equations = ["u' = cos(x) + u^2 + v - (1 + x^2 + sin(x)^2)", "v' = 2*x - (1 + x^2)*sin(x) + u*v"]
conditions = ["u(0) = 0", "v(0) = 1"]
exact = ["sin(x)", "1 + x^2"]
""",
    "neumann": """
unknowns = ["u"]
domain = ["0 <= x <= 1", "0 <= y <= 1"]
equations = ["u_xx + u_yy = (2 - pi^2*y^2) * sin(pi*x)"]
conditions = ["u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", "u_y(x, 1) = 2*sin(pi*x)"]
exact = "y^2 * sin(pi*x)"
""",
}


def epoch_time(reprise: str, case: str, seeds: int, keys: list[str]) -> tuple[float, float]:
    """Microseconds for an epoch of one run, and the median RMS at the last."""
    with tempfile.TemporaryDirectory() as folder:
        study, result = Path(folder, "study.toml"), Path(folder, "out.h5")
        study.write_text(f"{COMMON}[problem.p]\n{CASES[case]}")

        def seconds(count: int) -> float:
            result.unlink(missing_ok=True)
            overrides = [f"--set={key}" for key in (*keys, f"study.seeds={count}")]
            began = time.perf_counter()
            subprocess.run(
                [reprise, "run", study, "-o", result, *overrides], check=True, capture_output=True
            )
            return time.perf_counter() - began

        one, many = (min(seconds(count) for _ in range(2)) for count in (1, seeds + 1))
        with h5py.File(result) as file:
            epochs, rms = int(file["epoch"][-1]), float(np.median(file["rms"][:, -1]))
    return (many - one) / (seeds * epochs) * 1e6, rms


def compare_with_jax(reprise: str) -> None:
    for name, seeds in {"burgers": 800, "system": 3200, "neumann": 800}.items():
        peer = json.loads(subprocess.check_output([sys.executable, HERE / "jax_beyond.py", name]))
        theirs, (mine, rms) = peer["us_per_run_epoch"], epoch_time(reprise, name, seeds, [])
        print(
            f"{name:8} JAX {theirs:.3f} us, reprise {mine:.3f} us: {theirs / mine:.2f}x; "
            f"RMS {peer['median_final_rms']:.1e} and {rms:.1e}",
            flush=True,
        )


def compare_error_points(reprise: str) -> None:
    for case, method in product(PROBLEMS, ("penalty", "trial")):
        keys = [f'study.methods=["{method}"]', "study.epochs=2000"]
        seeds = 1200 if case == "oscillator" else 200
        training, midpoints = (
            epoch_time(reprise, case, seeds, [*keys, f"error.points={points}"])[0]
            for points in ("training", "midpoints")
        )
        print(f"{case:10} {method:7} midpoints cost {midpoints / training:.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", help="path of the program")
    reprise = parser.parse_args().reprise
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    compare_with_jax(reprise)
    compare_error_points(reprise)


if __name__ == "__main__":
    main()
