#!/usr/bin/env python3
"""Runs `reprise solve` on manufactured problems, and checks each claim at fresh random points.

Fails if exit status 0 ever comes with an error over 10x the tolerance, or if under 95% exit 0.
Needs NumPy and SymPy. Options after `--` go to `solve`.
"""

import argparse
import io
import re
import resource
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sympy as sp
from manufactured import Case, make_case


@dataclass
class Outcome:
    status: int
    error: float
    estimate: float
    seconds: float


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def true_error(program: str, case: Case, folder: Path) -> float:
    """The relative RMS of the worst unknown."""
    low, high = np.array(list(case.domain.values()), dtype=float).T
    points = np.random.default_rng(0).uniform(low, high, (2000, len(low)))
    np.savetxt(
        folder / "points.csv",
        points,
        delimiter=",",
        header=",".join(map(str, case.domain)),
        comments="",
    )
    command = [program, "eval", str(folder / "out.h5"), "--points", str(folder / "points.csv")]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = np.loadtxt(io.StringIO(printed), delimiter=",", skiprows=1)[:, len(low) :].T
    wanted = np.array(
        [sp.lambdify(list(case.domain), u)(*points.T) for u in case.solution.values()]
    )
    return float(np.max(np.linalg.norm(found - wanted, axis=1) / np.linalg.norm(wanted, axis=1)))


def solve(program: str, case: Case, options: list[str]) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.toml").write_text(case.study())
        command = [
            program,
            "solve",
            str(folder / "study.toml"),
            "-o",
            str(folder / "out.h5"),
            *options,
        ]
        before = cpu_seconds()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = cpu_seconds() - before
        estimate = re.search(r"estimated error +(\S+)", done.stdout)
        if not estimate:
            print(done.stderr.strip()[-300:])
            return Outcome(done.returncode, np.nan, np.nan, seconds)
        return Outcome(
            done.returncode, true_error(program, case, folder), float(estimate[1]), seconds
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/reprise")
    parser.add_argument(
        "--first", type=int, default=91000, help="first seed; lower ones served development"
    )
    parser.add_argument("--count", type=int, default=216)
    parser.add_argument("--step", type=int, default=1, help="18 stays within one family")
    parser.add_argument("--tolerance", type=float, default=1e-5)
    parser.add_argument("options", nargs="*")
    args = parser.parse_args()

    families: dict[str, list[Outcome]] = defaultdict(list)
    for seed in range(args.first, args.first + args.count * args.step, args.step):
        family, case = make_case(seed)
        o = solve(args.program, case, ["--tolerance", str(args.tolerance), *args.options])
        families[family].append(o)
        print(
            f"{seed} {family:13} exit {o.status} {o.seconds:.2f} s",
            f"error {o.error:.1e}, claimed {o.estimate:.1e}",
            flush=True,
        )

    everything = [o for outcomes in families.values() for o in outcomes]
    print(
        "\n| Family | Exit 0 | Worst error of those | Median CPU s | Most |\n|---|---|---|---|---|"
    )
    for family, outcomes in {**families, "all": everything}.items():
        errors, seconds = (
            [o.error for o in outcomes if o.status == 0],
            [o.seconds for o in outcomes],
        )
        worst = np.max(errors, initial=0)
        times = f"{np.median(seconds):.2f} | {max(seconds):.1f}"
        print(f"| {family} | {len(errors)}/{len(outcomes)} | {worst:.1e} | {times} |")
    raise SystemExit(not worst <= 10 * args.tolerance or len(errors) < 0.95 * len(everything))


if __name__ == "__main__":
    main()
