#!/usr/bin/env python3
"""Measure what a basis saves: the figures of docs/basis.md, on the families in studies/basis.

Times are processor seconds of whole processes with one thread.
"""

import argparse
import csv
import io
import random
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import h5py
import numpy as np
from timing import timed

STUDIES = Path(__file__).parents[2] / "studies" / "basis"
TOLERANCE = 1e-3

# The members that `solve` gets as a family.
SWEEPS = {
    "burgers": "{nu={from=0.1,to=0.004,count=200,spacing='log'}}",
    "allen_cahn": "{d={from=1e-4,to=1e-3,count=10},r={from=1,to=5,count=20}}",
    "klein_gordon": "{b={from=0,to=1,count=20},g={from=0.1,to=1,count=10}}",
    "moving_front": "{s={from=0,to=1,count=24}}",
}

# Those whose study is timed as a library too.
FROM_STUDY = ("burgers", "klein_gordon")

# Recipes without a library, beside the study's own: layers, points, optimiser and epochs.
RECIPES = [
    ([16, 16, 16], 1000, "ssbroyden", 1500),
    ([10, 10, 10], 1000, "ssbroyden", 2000),
    ([8, 8, 8], 400, "ssbroyden", 2000),
    ([12, 12], 400, "ssbroyden", 2000),
    ([8, 8], 400, "lm", 300),
]

# Families on which the error estimate is tried, but which played no part in choosing its constants.
SQUARE, STRIP = '["0<=x<=1", "0<=y<=1"]', '["0<=x<=1", "0<=t<=1"]'
WALLS = '"u(0,y)=0", "u(1,y)=0", "u(x,0)=0", "u(x,1)=0"'
OTHERS = {
    "resonance": (SQUARE, "u_xx+u_yy+a*u=x*y*(1-x)*(1-y)*exp(x)", WALLS, 0, 55),
    "bratu": (SQUARE, "u_xx+u_yy+a*exp(u)=0", WALLS, 0.5, 6.5),
    "drift": (SQUARE, "u_xx+u_yy-a*u_x=sin(pi*x)*sin(pi*y)", WALLS, 0, 60),
    "source": (SQUARE, "u_xx+u_yy=exp(-30*((x-a)^2+(y-0.5)^2))", WALLS, 0.3, 0.7),
    "growth": (
        STRIP,
        "u_t=u_xx/50+a*u*(1-u)",
        '"u_x(0,t)=0", "u_x(1,t)=0", "u(x,0)=(2+cos(pi*x))/100"',
        1,
        9,
    ),
    "wave": (
        STRIP,
        "u_tt=a^2*u_xx",
        '"u(0,t)=0", "u(1,t)=0", "u(x,0)=sin(pi*x)^3", "u_t(x,0)=0"',
        0.5,
        2,
    ),
}


@dataclass(frozen=True)
class Bench:
    program: str
    folder: Path
    families: list[str]

    def call(self, *words: object) -> tuple[float, subprocess.CompletedProcess[str]]:
        done, seconds = timed([self.program, *map(str, words)], check=False)
        if done.returncode not in (0, 3):
            raise SystemExit(done.stderr)
        return seconds, done

    def run(self, study: Path, name: str, *overrides: str) -> Path:
        """A result that the folder already holds is not computed again."""
        self.call("run", study, "-o", self.folder / name, *(f"--set={o}" for o in overrides))
        return self.folder / name

    def solve(
        self, study: Path, name: str, *more: object, tolerance: float = TOLERANCE
    ) -> tuple[float, str]:
        options = ["-o", self.folder / name, "--force", "--threads=1", f"--tolerance={tolerance}"]
        seconds, done = self.call("solve", study, *options, *more)
        return seconds, done.stdout + done.stderr

    def true_error(self, name: str, run: int = 0) -> float:
        _, done = self.call("eval", self.folder / name, f"--run={run}", "--grid=150", "--reference")
        table = np.loadtxt(io.StringIO(done.stdout), delimiter=",", skiprows=1)
        return float(np.sqrt(np.mean((table[:, 2] - table[:, 3]) ** 2)) / table[:, 3].std())


def work_to_tolerance(path: Path, reuse: str) -> dict[str, float]:
    """For each unseen target, the counted operations until its error is first within tolerance."""
    found = {}
    with h5py.File(path) as file:
        targets, epochs = file["target"].asstr()[:], file["epoch"][:]
        for run in np.flatnonzero(file["reuse"].asstr()[:] == reuse):
            if not targets[run].startswith("unseen"):
                continue
            if "stage_operations" in file:
                firsts = file["stage_first_epoch"][file["kind"][run]]
                costs = file["stage_operations"][file["kind"][run]]
                setup = file["setup_epochs"][run] * file["kind_epoch_operations"][file["kind"][run]]
            else:
                index = (0, file["target_index"][run], file["method_index"][run])
                firsts, costs, setup = [0], [file["epoch_operations"][index]], 0
            variation = file["final_rms"][run] / file["final_relative_rms"][run]
            reached = epochs[file["rms"][run] <= TOLERANCE * variation]
            found[targets[run]] = np.inf
            if reached.size and file["final_relative_rms"][run] <= TOLERANCE:
                spans = np.diff(np.minimum([*firsts, np.inf], reached[0]))
                found[targets[run]] = setup + costs[0] + spans @ costs
    return found


def studies(bench: Bench) -> None:
    print("| Family | Networks | Errors | Reach it | Work | Less by | Least | Targets that repay |")
    for family in bench.families:
        study = STUDIES / f"{family}.toml"
        results = bench.run(study, f"{family}.h5")
        basis, best = work_to_tolerance(results, "basis"), work_to_tolerance(results, "scratch")
        rows = list(csv.DictReader(io.StringIO(bench.call("summary", results, "--csv")[1].stdout)))
        fitted = [row for row in rows if row["reuse"] == "basis"]
        errors = [float(row["relative_error"]) for row in fitted]
        cells = [family, len(rows) - 2 * len(fitted)]
        cells += [f"{min(errors):.1e} to {max(errors):.1e}, median {median(errors):.1e}"]
        cells += [f"{sum(map(np.isfinite, basis.values()))} of {len(basis)}"]
        if not np.isfinite(median(basis.values())):
            print("|", " | ".join(map(str, cells)), "|", {row["diagnosis"] for row in fitted})
            continue
        alone = bench.folder / f"{family}_alone.toml"
        text = study.read_text().split("[[transfer]]")[0]
        text = re.sub(r'vary = .*\[problem.unseen\]\nextends = "library"\n', "", text, flags=re.S)
        alone.write_text(text.replace("problem.library", "problem.unseen"))
        for number, (hidden, points, optimizer, epochs) in enumerate(RECIPES):
            sample = f"{{interior={points},kind='adaptive',every={epochs // 15}}}"
            keys = [f"network.hidden={hidden}", f"problem.unseen.sample={sample}"]
            keys += [f"optimizer={{name='{optimizer}'}}", f"study.epochs={epochs}"]
            other = bench.run(alone, f"{family}{number}.h5", *keys, "output.record=5")
            for target, work in work_to_tolerance(other, "scratch").items():
                best[target] = min(best[target], work)
        ratios = [best[t] / basis[t] if np.isfinite(basis[t]) else 0 for t in basis]
        with h5py.File(results) as file:
            library = float(fitted[0]["library_epochs"]) * np.nanmean(file["epoch_operations"])
        saved = mean(best[t] - basis[t] for t in basis if np.isfinite(basis[t] + best[t]))
        cells += [f"{median(basis.values()):.1e}", f"{median(ratios):.0f}", f"{min(ratios):.0f}"]
        print("|", " | ".join(map(str, cells)), f"| {np.ceil(library / saved):.0f} |", flush=True)


def solves(bench: Bench) -> None:
    """A family at once against a sample of single solves, and then its file as a library."""
    for family in bench.families:
        study, whole = STUDIES / f"{family}.toml", f"{family}_family.h5"
        sweep = f"--set=problem.library.vary={SWEEPS[family]}"
        seconds, report = bench.solve(study, whole, sweep, "--problem=library")
        with h5py.File(bench.folder / whole) as file:
            names, networks = file["target"].asstr()[:], len(file["member_name"])
            estimates = file["estimated_error"][:]
        # One from each tenth of the list, which a stride would take all from one row of a grid.
        draw = random.Random(0)
        sample = [draw.choice(list(tenth)) for tenth in np.array_split(range(len(names)), 10)]
        singles = [bench.solve(study, "1.h5", sweep, f"--problem={names[i]}")[0] for i in sample]
        errors = [bench.true_error(whole, run) for run in [*sample, int(estimates.argmax())]]
        print(
            f"{family}: {len(names)} members from {networks} networks in {seconds:.1f} s; singly "
            f"{mean(singles) * len(names):.0f} s; worst estimate {estimates.max():.1e}, worst true "
            f"error of {len(errors)} {max(errors):.1e}; gave up: {'one by one' in report}"
        )
        unseen = re.findall(r"^unseen\[[^]]*]", bench.call("check", study)[1].stdout, re.M)
        known = bench.folder / f"{family}_known.toml"
        known.write_text(study.read_text().split("[problem.unseen]")[0])
        libraries = [bench.folder / whole]
        libraries += [bench.run(known, f"{family}_known.h5")] if family in FROM_STUDY else []
        times = []
        for name in unseen:
            cells, row = [name], []
            for library in (None, *libraries):
                more = ["--library", library] if library else []
                seconds, report = bench.solve(study, "1.h5", f"--problem={name}", *more)
                row.append(seconds)
                cells.append(f"{seconds:.3f} s")
                if library and "meets the tolerance" in report:
                    estimate = report.split("estimated error")[1].split()[0]
                    cells[-1] += f" (estimate {estimate}, true {bench.true_error('1.h5'):.1e})"
            times.append(row)
            print("  ", " | ".join(cells), flush=True)
        ratios = np.median(np.array(times)[:, :1] / times, axis=0)
        print(f"   medians: {np.median(times, axis=0).round(3)} s; sooner by {ratios.round(1)}")


def estimates(bench: Bench) -> None:
    """The estimate from the residual alone against the true error, with few and many members."""
    study, draw = bench.folder / "other.toml", random.Random(1)
    for name, (domain, equation, conditions, low, high) in OTHERS.items():
        head = f'[problem.p]\nunknowns=["u"]\ndomain={domain}\nequations=["{equation}"]\n'
        head += f"conditions=[{conditions}]\n"
        library: list[object] = []
        ratios = []
        for count in range(1, 10):
            study.write_text(f"{head}parameters.a={draw.uniform(low, high)}")
            bench.solve(study, f"member{count}.h5", tolerance=1e-4)
            library += ["--library", bench.folder / f"member{count}.h5"]
            for _ in range(4 if count % 2 else 0):
                study.write_text(f"{head}parameters.a={draw.uniform(low, high)}")
                loose = ["--no-reference", "--seconds=0.01"]
                report = bench.solve(study, "1.h5", *loose, *library, tolerance=0.1)[1]
                if "from the residual" in report:
                    estimate = float(report.split("estimated error")[1].split()[0])
                    ratios.append(estimate / bench.true_error("1.h5"))
        print(
            f"{name}: {len(ratios)} estimates under 0.1 are {min(ratios):.2g} to "
            f"{max(ratios):.2g} times the error, in the median {median(ratios):.2g}",
            flush=True,
        )


def main() -> None:
    parts = {part.__name__: part for part in (studies, solves, estimates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--program", default="build/reprise")
    parser.add_argument("--families", nargs="+", choices=SWEEPS, default=list(SWEEPS))
    parser.add_argument("--keep", type=Path, help="a folder in which trained studies are kept")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in args.parts or parts:
            parts[name](Bench(args.program, args.keep or Path(folder), args.families))


if __name__ == "__main__":
    main()
