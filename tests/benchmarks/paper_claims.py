#!/usr/bin/env python3
"""Print the measurements of docs/paper.md that `reprise summary` does not give."""

import argparse
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

STUDY = Path(__file__).parents[2] / "studies" / "paper.toml"
EQUATIONS = ("oscillator", "diffusion", "potential")
PENALTY = 10


def curves(
    file: h5py.File, name: str, source: str, target: str, method: str
) -> NDArray[np.float64]:
    """One kind of run, as [seed][epoch]."""
    wanted = {"source": source, "target": target, "method": method}
    chosen = np.logical_and.reduce([file[key].asstr()[:] == value for key, value in wanted.items()])
    return np.asarray(file[name][np.flatnonzero(chosen)], dtype=np.float64)


def print_errors(file: h5py.File) -> None:
    print("Mean RMS of problem 1 at epoch 200 / 2000: scratch, then from problems 2, 3 and 4")
    for equation, method in product(EQUATIONS, ("penalty", "trial")):
        sources = ["scratch", *(f"{equation}{n}" for n in (2, 3, 4))]
        means = [curves(file, "rms", s, f"{equation}1", method).mean(0) for s in sources]
        print(f"| {equation}, {method} |", *(f"{m[200]:.1e} / {m[-1]:.1e} |" for m in means))


def print_condition_shares(file: h5py.File) -> None:
    epochs = (0, 10, 30, 100, 300, 2000)
    print(f"Median share of eta E_BC in E under penalty, from scratch, at epochs {epochs}")
    for equation in EQUATIONS:
        e_de, e_bc = (
            curves(file, e, "scratch", f"{equation}1", "penalty") for e in ("e_de", "e_bc")
        )
        total = e_de + PENALTY * e_bc
        shares = np.median(PENALTY * e_bc / total, axis=0)
        rise = (total.mean(0) / np.minimum.accumulate(total.mean(0)))[:200].max()
        print(
            f"| {equation} |", *(f"{shares[e]:.0%} |" for e in epochs), f"mean E rises {rise:.2f}x"
        )


def print_outliers(file: h5py.File, grid: int) -> None:
    for source in ("scratch", "diffusion2"):
        last = curves(file, "rms", source, "diffusion1", "trial")[:, -1]
        print(
            f"{grid}x{grid}, diffusion 1 from {source}, trial: mean {last.mean():.1e}, "
            f"median {np.median(last):.1e}, largest {last.max():.1e}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", help="path of the program")
    args = parser.parse_args()
    for grid in (10, 15):
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder, "paper.h5")
            points = f"problem.diffusion1.points={grid}"
            subprocess.run(
                [args.reprise, "run", STUDY, "--set", points, "-o", result],
                check=True,
                capture_output=True,
            )
            with h5py.File(result) as file:
                if grid == 10:
                    print_errors(file)
                    print_condition_shares(file)
                print_outliers(file, grid)


if __name__ == "__main__":
    main()
