"""Runs `reprise solve` on seeded problems whose solutions are known, and checks what it claims."""

import argparse
import io
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import timed

Array = NDArray[np.float64]


@dataclass
class KnownProblem:
    family: str
    study: str
    points: dict[str, Array]  # a column for each variable
    solution: Array  # [unknown][point]


@dataclass
class Outcome:
    status: int
    error: float
    estimate: float
    seconds: float


def true_error(program: str, problem: KnownProblem, result: Path) -> float:
    """The RMS error of the worst unknown over its standard deviation, as the tolerance means it."""
    table, header = result.with_name("points.csv"), ",".join(problem.points)
    rows = np.transpose(list(problem.points.values()))
    np.savetxt(table, rows, delimiter=",", header=header, comments="")
    printed = timed([program, "eval", result, "--points", table])[0].stdout
    found = np.loadtxt(io.StringIO(printed), delimiter=",", skiprows=1).T[len(problem.points) :]
    errors = np.sqrt(np.mean((found - problem.solution) ** 2, axis=1))
    return float(np.max(errors / problem.solution.std(axis=1)))


def solve(program: str, problem: KnownProblem, options: list[str]) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        study, result = Path(folder, "study.toml"), Path(folder, "out.h5")
        study.write_text(problem.study)
        command = [program, "solve", study, "-o", result, "--threads=1", *options]
        done, seconds = timed(command, check=False)
        estimate = re.search(r"estimated error +(\S+)", done.stdout)
        if not estimate:
            print(done.stderr.strip()[-300:])
            return Outcome(done.returncode, np.nan, np.nan, seconds)
        error = true_error(program, problem, result)
        return Outcome(done.returncode, error, float(estimate[1]), seconds)


def print_row(name: str, outcomes: list[Outcome], tolerance: float) -> tuple[float, float]:
    """Returns the share that reached the tolerance, and the worst error with exit status 0."""
    errors = np.array([each.error for each in outcomes if each.status == 0])
    reached, worst = np.sum(errors <= tolerance), np.max(errors, initial=0)
    seconds = [each.seconds for each in outcomes]
    times = f"{np.median(seconds):.2f} | {max(seconds):.1f}"
    print(f"| {name} | {reached}/{len(outcomes)} | {worst:.1e} | {times} |")
    return reached / len(outcomes), worst


def main(
    description: str, make: Callable[[int], KnownProblem], first: int, count: int, share: float
) -> None:
    """Fails if status 0 ever comes with twice the tolerance, or if under `share` reach it."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--program", default="build/reprise")
    add("--first", type=int, default=first, help="the first seed; lower ones served development")
    add("--count", type=int, default=count)
    add("--step", type=int, default=1, help="the number of families stays within one family")
    add("--tolerance", type=float, default=1e-5)
    add("--show", action="store_true", help="print the first study, and stop")
    add("options", nargs="*", help="after --, further options of `solve`")
    args = parser.parse_args()
    if args.show:
        print(make(args.first).study)
        return

    families: dict[str, list[Outcome]] = defaultdict(list)
    for seed in range(args.first, args.first + args.count * args.step, args.step):
        problem = make(seed)
        outcome = solve(args.program, problem, [f"--tolerance={args.tolerance}", *args.options])
        families[problem.family].append(outcome)
        print(
            f"{seed} {problem.family:13} exit {outcome.status} {outcome.seconds:5.2f} s",
            f"error {outcome.error:.1e}, claimed {outcome.estimate:.1e}",
            flush=True,
        )

    print("\n| Family | Reached | Worst error with exit 0 | Median CPU s | Most |")
    print("|---|---|---|---|---|")
    for family, outcomes in families.items():
        print_row(family, outcomes, args.tolerance)
    everything = [each for outcomes in families.values() for each in outcomes]
    reached, worst = print_row("all", everything, args.tolerance)
    raise SystemExit(not (worst <= 2 * args.tolerance and reached >= share))
