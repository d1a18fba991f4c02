#!/usr/bin/env python3
"""Compare the time, memory and size that `reprise check` expects with those of real runs.

The studies are drawn at random, so another --seed gives studies that nothing was tuned to.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

# Each problem, with the numbers of points an axis to draw from.
PROBLEMS = {
    "oscillator": (
        """unknowns = ["u"]
        domain = ["0 <= t <= 3"]
        equations = ["u_tt + k*u = 0"]
        conditions = ["u(0) = 1", "u_t(0) = 0"]""",
        [20, 300, 5_000, 200_000],
    ),
    "predators": (
        """unknowns = ["u", "v"]
        domain = ["0 <= t <= 2"]
        equations = ["u_t = u - k*u*v", "v_t = u*v - v"]
        conditions = ["u(0) = 2", "v(0) = 1"]""",
        [30, 1_000, 30_000],
    ),
    "heat": (
        """unknowns = ["u"]
        domain = ["0 <= x <= 1", "0 <= t <= 0.2"]
        equations = ["u_t = k*u_xx"]
        conditions = ["u(0, t) = 0", "u_x(1, t) = 0", "u(x, 0) = sin(pi*x/2)"]
        exact = ["sin(pi*x/2)*exp(-k*pi^2*t/4)"]""",
        [10, 40, 150, 600],
    ),
    "burgers": (
        """unknowns = ["u"]
        domain = ["-1 <= x <= 1", "0 <= t <= 1"]
        equations = ["u_t + u*u_x = 0.1*k*u_xx"]
        conditions = ["u(-1, t) = 0", "u(1, t) = 0", "u(x, 0) = -sin(pi*x)"]""",
        [15, 50, 300],
    ),
    "poisson": (
        """unknowns = ["u"]
        domain = ["0 <= x <= 1", "0 <= y <= 1", "0 <= z <= 1"]
        equations = ["u_xx + u_yy + u_zz = -3*k*pi^2*sin(pi*x)*sin(pi*y)*sin(pi*z)"]
        conditions = ["u(0, y, z) = 0", "u(1, y, z) = 0", "u(x, 0, z) = 0", "u(x, 1, z) = 0",
                      "u(x, y, 0) = 0", "u(x, y, 1) = 0"]
        exact = ["k*sin(pi*x)*sin(pi*y)*sin(pi*z)"]""",
        [6, 15, 50],
    ),
}
NETWORKS = [[5], [10], [40], [400], [6000], [16, 16], [32] * 3, [64] * 4, [128] * 5, [400, 400]]
UNITS = {"bytes": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12, "s": 1, "min": 60, "h": 3600}

# Studies are kept if they should take this long, and fit this memory.
SHORTEST, LONGEST, MOST_BYTES = 1.0, 6.0, 3e9
BOUNDS = {"core time": 3, "memory": 1.5, "size": 1.2}


def draw_study(chance: random.Random) -> tuple[str, str]:
    """A description, and the study's text."""
    name = chance.choice(list(PROBLEMS))
    problem, grids = PROBLEMS[name]
    points, hidden = chance.choice(grids), chance.choice(NETWORKS)
    method = chance.choice(["penalty", "trial"])
    optimizer = chance.choice(["irprop+", "adam", "lbfgs", "lm"])
    seeds, epochs = chance.choice([1, 3, 20, 500]), chance.choice([10, 100, 1_000, 10_000])
    members, record = chance.choice([1, 3, 12]), chance.choice([1, "log"])
    reuse = chance.choice(["", "copy", "refit", "auto", "evolve"]) if members > 1 else ""
    text = f"""study = {{ methods = ["{method}"], seeds = {seeds}, epochs = {epochs} }}
        network = {{ hidden = {hidden}, activation = "{chance.choice(["sigmoid", "tanh"])}" }}
        optimizer.name = "{optimizer}"
        output.record = {json.dumps(record)}
        [problem.p]
        {problem}
        points = {points}
        parameters = {{ k = 1 }}
        vary = {{ k = {[1 + member / 10 for member in range(members)]} }}
        """
    if reuse:
        text += f'[[transfer]]\nsources = ["p"]\ntargets = ["p"]\nreuse = "{reuse}"\n'
    words = f"{members} {name}, {points} points, {len(hidden)}x{hidden[0]}, {method}, {optimizer}"
    return f"{words}, {seeds}x{epochs} {reuse}", text


def expected(program: str, study: Path) -> dict[str, float] | None:
    """None for a study that is refused."""
    check = subprocess.run([program, "check", study], capture_output=True, text=True, check=False)
    figures = re.findall(r"Expected ([a-z ]+): \w+ ([\d.,]+) (\w+)", check.stdout)
    if check.returncode != 0:
        return None
    return {name: float(number.replace(",", "")) * UNITS[unit] for name, number, unit in figures}


def measured(program: str, study: Path) -> dict[str, float]:
    output, quiet = study.with_suffix(".h5"), subprocess.DEVNULL
    run = subprocess.Popen([program, "run", study, "-o", output], stdout=quiet, stderr=quiet)
    _, _, usage = os.wait4(run.pid, 0)
    size = output.stat().st_size
    output.unlink()
    seconds = usage.ru_utime + usage.ru_stime
    return {"core time": seconds, "memory": 1024 * usage.ru_maxrss, "size": size}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", help="path of the program")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--studies", type=int, default=10)
    args = parser.parse_args()
    chance = random.Random(args.seed)
    ratios: dict[str, list[float]] = {name: [] for name in BOUNDS}
    print("Expected over measured:\n  time  memory    size")
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder, "study.toml")
        while len(ratios["size"]) < args.studies:
            description, text = draw_study(chance)
            study.write_text(text)
            guess = expected(args.reprise, study)
            if not guess or not SHORTEST < guess["core time"] < LONGEST:
                continue
            if guess["memory"] > MOST_BYTES:
                continue
            truth = measured(args.reprise, study)
            for name in BOUNDS:
                ratios[name].append(guess[name] / truth[name])
            print(
                *(f"{ratios[name][-1]:6.2f} " for name in BOUNDS),
                f"{truth['core time']:5.1f} s {truth['memory'] / 1e6:5.0f} MB",
                f"{truth['size'] / 1e6:7.2f} MB  {description}",
                flush=True,
            )
    for name, bound in BOUNDS.items():
        within = sum(1 / bound <= ratio <= bound for ratio in ratios[name])
        print(f"{name}: {within} of {args.studies} within {bound}x")


if __name__ == "__main__":
    main()
