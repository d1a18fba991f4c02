#!/usr/bin/env python3
"""Gives seeded traps to `reprise solve`, with and without its reference, and to `reprise run`.

Fails if `solve` exits 0 beyond twice the tolerance, if a reference is off by over ten times its
estimate, if either accepts an ill-posed problem, or if `solve` meets the tolerance on under 80% of
the well-posed problems with smooth formulas. Needs NumPy and h5py.
"""

import argparse
import io
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
from traps import Array, Trap, make_trap

MODES = {"default": [], "no-reference": ["--no-reference"]}
TRUTH_ROUNDING = 1e-13  # of the true solutions themselves, relative to their size


@dataclass
class Outcome:
    smooth: bool
    statuses: dict[str, int] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)  # of those that exit 0
    understatement: float | None = None  # a reference's error over its estimate


class Trial:
    def __init__(self, program: str, trap: Trap, folder: Path) -> None:
        self.program, self.trap, self.folder = Path(program).resolve(), trap, folder
        (folder / "trap.toml").write_text(trap.study())
        if trap.points is not None:
            header = ",".join(trap.domain)
            np.savetxt(folder / "at.csv", trap.points, delimiter=",", header=header, comments="")

    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [self.program, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def rms(self, values: Array) -> float:
        return float(np.sqrt(np.average(values**2, weights=self.trap.weights)))

    def errors(self, result: str, *options: str) -> list[float]:
        """The RMS error of each unknown, from the last columns that `eval` prints."""
        printed = self.call("eval", result, "--points", "at.csv", *options).stdout
        columns = np.loadtxt(io.StringIO(printed), delimiter=",", skiprows=1).T
        found = columns[-len(self.trap.values) :]
        return [self.rms(each - truth) for each, truth in zip(found, self.trap.values)]

    def variation(self, truth: Array) -> float:
        """A constant unknown has none, so it goes by the first unknown's."""
        if np.ptp(truth) == 0:
            truth = self.trap.values[0]
        return self.rms(truth - np.average(truth, weights=self.trap.weights))

    def solve(self, options: list[str]) -> tuple[int, float]:
        status = self.call("solve", "trap.toml", "-o", "solved.h5", "--force", *options).returncode
        if status != 0 or not self.trap.values:
            return status, np.inf
        sizes = [self.variation(truth) for truth in self.trap.values]
        return status, float(np.max(np.divide(self.errors("solved.h5"), sizes)))

    def understatement(self) -> float | None:
        keys = ["study.epochs=1", "study.seeds=1", "study.methods=['penalty']"]
        if self.call("run", "trap.toml", "-o", "run.h5", *(f"--set={k}" for k in keys)).returncode:
            return None
        with h5py.File(self.folder / "run.h5") as file:
            estimate = float(file["reference_error"][0, 0])
        if np.isnan(estimate):
            return None
        if not self.trap.values:
            return np.inf
        error = np.sqrt(np.mean(np.square(self.errors("run.h5", "--reference"))))
        return float(error / max(estimate, TRUTH_ROUNDING * max(map(self.rms, self.trap.values))))


def attempt(program: str, trap: Trap, options: list[str]) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        trial = Trial(program, trap, Path(name))
        outcome = Outcome(trap.smooth and bool(trap.values), understatement=trial.understatement())
        for mode, own in MODES.items():
            outcome.statuses[mode], error = trial.solve(options + own)
            if outcome.statuses[mode] == 0:
                outcome.errors[mode] = error
    return outcome


def summarise(name: str, outcomes: list[Outcome], tolerance: float) -> bool:
    """Prints a row of the table, and returns whether it meets the goals."""
    smooth = [o for o in outcomes if o.smooth]
    solved = [sum(mode in o.errors for o in smooth) for mode in MODES]
    claims = [error for o in outcomes for error in o.errors.values()]
    ratios = [o.understatement for o in outcomes if o.understatement is not None]
    worst, understated = np.max(claims, initial=0), np.max(ratios, initial=0)
    cells = [name, len(outcomes), len(smooth), *solved, len(claims), f"{worst:.1e}", len(ratios)]
    print("|", " | ".join(map(str, cells)), f"| {understated:.2g} |")
    failed = any(status not in (0, 2, 3) for o in outcomes for status in o.statuses.values())
    honest = worst <= 2 * tolerance and understated <= 10
    return bool(honest and not failed and min(solved) >= 0.8 * len(smooth))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/reprise")
    parser.add_argument("--first", type=int, default=30000, help="the first seed")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--step", type=int, default=1, help="30 stays within one family")
    parser.add_argument("--tolerance", type=float, default=1e-5)
    parser.add_argument("--seconds", type=float, default=20)
    args = parser.parse_args()

    families: dict[str, list[Outcome]] = defaultdict(list)
    options = [f"--tolerance={args.tolerance}", f"--seconds={args.seconds}"]
    for seed in range(args.first, args.first + args.count * args.step, args.step):
        family, trap = make_trap(seed)
        o = attempt(args.program, trap, options)
        families[family].append(o)
        ends = (f"{o.errors[m]:.0e}" if m in o.errors else f"exit {o.statuses[m]}" for m in MODES)
        ratio = "none" if o.understatement is None else f"{o.understatement:.2g}"
        kind = "smooth" if o.smooth else "other"
        print(seed, family, kind, *ends, "reference", ratio, flush=True)

    print(
        "\n| Family | Traps | Smooth | Of those, solved | Without a reference | Exits 0 in all",
        "| Their worst error | References | Their worst error over estimate |",
    )
    print("|---" * 9 + "|")
    for family, outcomes in families.items():
        summarise(family, outcomes, args.tolerance)
    everything = [o for outcomes in families.values() for o in outcomes]
    raise SystemExit(not summarise("all", everything, args.tolerance))


if __name__ == "__main__":
    main()
