#!/usr/bin/env python3
"""Tunes each study in a folder, and runs the tuned study on fresh seeds.

A study counts as solved if every run ends under 1%. Fails unless nine in ten are, or if `tune`
takes a minute of processor time on any. Needs h5py.
"""

import argparse
import re
import tempfile
from pathlib import Path

import h5py
import numpy as np
from timing import timed

ERROR = 0.01


def run(command: list[str | Path]) -> tuple[int, float]:
    """The exit status, and the processor time."""
    done, seconds = timed(command, check=False)
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr)
    return done.returncode, seconds


def final_errors(program: Path, study: Path, seeds: int) -> np.ndarray:
    """As [kind of run, seed]. An error that diverged or cannot be measured is infinite."""
    options = ["--set", f"study.seeds={seeds}", "--set", "output.record=log"]
    with tempfile.TemporaryDirectory() as folder:
        run([program, "run", study, "-o", Path(folder, "out.h5"), *options])
        with h5py.File(Path(folder, "out.h5")) as results:
            return np.nan_to_num(results["final_relative_rms"][:], nan=np.inf).reshape(-1, seeds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument(
        "studies",
        type=Path,
        nargs="?",
        default=Path(__file__).with_name("held_out"),
        help="a folder of .toml files; by default `held_out`, beside this script",
    )
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="files, without .toml")
    options = parser.parse_args()
    program = options.program.resolve()
    names = options.only or sorted(path.stem for path in options.studies.glob("*.toml"))
    if not names:
        parser.error(f"{options.studies} holds no .toml file")

    solved, by_median, untuned, keeps_optimizer, drops_method, times = [], [], [], [], [], []
    print(f"{'study':16} {'untuned':>8} {'time':>7} exit {'median':>8} {'worst':>8}  chosen")
    for name in names:
        study = options.studies / f"{name}.toml"
        before = final_errors(program, study, options.seeds).max()
        with tempfile.TemporaryDirectory() as folder:
            tuned = Path(folder, "tuned.toml")
            status, seconds = run([program, "tune", study, "-o", tuned])
            errors = final_errors(program, tuned, options.seeds)
            chosen = dict(re.findall(r"(?m)^\s*(\S+) = (.*)  # tuned", tuned.read_text()))
        print(
            f"{name:16} {before:8.1e} {seconds:5.1f} s {status:4} "
            f"{np.median(errors, axis=1).max():8.1e} {errors.max():8.1e} ",
            ", ".join(f"{key} = {value}" for key, value in chosen.items()),
            flush=True,
        )
        keys = {key.rpartition(".")[2] for key in chosen}
        untuned.append(before < ERROR)
        solved.append(errors.max() < ERROR)
        by_median.append(np.median(errors, axis=1).max() < ERROR)
        keeps_optimizer.append(keys.isdisjoint({"name", "stages"}))
        drops_method.append("methods" in keys)
        times.append(seconds)
    print(
        f"Solved: {sum(solved)} of {len(solved)}, and {sum(untuned)} without tuning. "
        f"The median run ends under 1% in {sum(by_median)}. "
        f"The optimiser was kept in {sum(keeps_optimizer)}, "
        f"and a method was left out in {sum(drops_method)}. "
        f"`tune` took {np.median(times):.1f} s at the median, and at most {max(times):.1f} s."
    )
    return int(sum(solved) < 0.9 * len(solved) or max(times) >= 60)


if __name__ == "__main__":
    raise SystemExit(main())
