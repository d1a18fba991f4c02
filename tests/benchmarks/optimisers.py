#!/usr/bin/env python3
"""Run the paper's study under other optimisers, for the tables of docs/paper.md."""

import argparse
import csv
import subprocess
import tempfile
from itertools import groupby, product
from pathlib import Path

import h5py
import numpy as np
from timing import timed

STUDY = Path(__file__).parents[2] / "studies" / "paper.toml"
METHODS = ("penalty", "trial")
FINER_OSCILLATORS = (
    "problem.oscillator1.points=40",
    "transfer={sources=['oscillator2', 'oscillator3', 'oscillator4'], targets='oscillator1'}",
)


def run(program: str, study: Path, out: Path, *overrides: str) -> float:
    """Processor seconds."""
    options = [f"--set={override}" for override in overrides]
    return timed([program, "run", study, "-o", out, *options])[1]


def describe(row: dict[str, str]) -> str:
    text = f"{float(row['median_final_rms']):.1e}"
    return text if row["source"] == "scratch" else f"{text}, {row['verdict']}"


def print_reuse(program: str, study: Path, folder: Path, *overrides: str) -> None:
    for name, epochs in (("ssbroyden", 2000), ("lm", 200)):
        out = folder / f"{study.stem}_{name}.h5"
        recipe = (f"optimizer.name={name}", f"study.epochs={epochs}", *overrides)
        seconds = run(program, study, out, *recipe)
        print(*recipe, f"({seconds:.0f} s)")
        print("Problem 1 from scratch, 2, 3 and 4: median errors, early speed-ups, `unseen`")
        table = subprocess.check_output([program, "summary", "--csv", out], text=True)
        rows = [row for row in csv.DictReader(table.splitlines()) if row["target"].endswith("1")]
        rows.sort(key=lambda row: (row["target"], row["method"], row["source"] != "scratch"))
        for case, group in groupby(rows, lambda row: f"{row['target'][:-1]}, {row['method']}"):
            kinds = list(group)
            early = ", ".join(f"{float(row['early_speedup'] or 'nan'):.2g}" for row in kinds[1:])
            unseen = ", ".join(f"{float(row['residual_ratio']):.2g}" for row in kinds)
            print(f"| {case} |", *(f"{describe(row)} |" for row in kinds), early, "|", unseen, "|")


def print_evolution(program: str, study: Path, folder: Path) -> None:
    names = ("rprop+", "cmaes")
    for name in names:
        seconds = run(program, study, folder / f"{name}.h5", f"optimizer.name={name}")
        print(f"{name} on the oscillators: {seconds:.2f} s")
    print("Median errors of RPROP and CMA-ES; generations to the first; its work over RPROP's")
    rprop, cmaes = (h5py.File(folder / f"{name}.h5") for name in names)
    for problem, method in product(range(4), range(2)):
        rows = (rprop["target_index"][:] == problem) & (rprop["method_index"][:] == method)
        goal, curves = (file["rms"][:][rows] for file in (rprop, cmaes))
        reached = curves <= np.median(goal[:, -1])
        generations = np.median(np.where(reached.any(1), reached.argmax(1), np.inf))
        theirs, ours = (file["epoch_operations"][0, problem, method] for file in (rprop, cmaes))
        finals = (np.median(file["final_rms"][:][rows]) for file in (rprop, cmaes))
        work = generations * ours / (rprop["epoch"][-1] * theirs)
        print(
            f"| {problem + 1}, `{METHODS[method]}` |",
            *(f"{final:.1e} |" for final in finals),
            f"{generations:.0f} | {work:.1f} |",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", help="path of the program")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        oscillators = Path(folder, "oscillators.toml")
        oscillators.write_text(STUDY.read_text().split("[problem.diffusion1]")[0])
        print_evolution(args.reprise, oscillators, Path(folder))
        print_reuse(args.reprise, STUDY, Path(folder))
        print_reuse(args.reprise, oscillators, Path(folder), *FINER_OSCILLATORS)


if __name__ == "__main__":
    main()
