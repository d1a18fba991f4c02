#!/usr/bin/env python3
"""The processor time and the peak memory of every command, on a small and a large input."""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

STUDIES = Path(__file__).resolve().parents[2] / "studies"
HEAT = """
unknowns = ["T"]
domain = ["0 <= x <= 1", "0 <= t <= 1"]
equations = ["T_t = k*T_xx"]
conditions = ["T(0, t) = 0", "T_x(1, t) = 0", "T(x, 0) = sin(pi*x/2)"]
"""
Word = str | Path


def family(count: int) -> str:
    """Without `exact`, so that every member needs a classical reference."""
    return f"[problem.heat]{HEAT}vary.k = {{ from = 0.1, to = 1, count = {count} }}\n"


def written(name: str, text: str) -> Path:
    Path(name).write_text(text)
    return Path(name)


def measure(label: str, *command: Word, repeats: int = 3) -> None:
    """Prints the least time of some runs."""
    results = []
    for _ in range(repeats):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {command}")
        results.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    seconds, megabytes = min(results)
    print(f"| {label} | {seconds:.3f} s | {megabytes:.0f} MB |", flush=True)


def time_study(program: Path, label: str, study: Path) -> None:
    measure(f"`check`, {label}", program, "check", study)
    measure(f"`run`, {label}", program, "run", study, "-o", "out.h5", "--force", repeats=1)
    measure(f"`summary`, {label}", program, "summary", "out.h5")
    measure(f"`classes`, {label}", program, "classes", "out.h5", repeats=1)
    for part in (0, 1):
        shard = [program, "run", study, "--shard", f"{part}/2", "-o", f"{part}.h5", "--force"]
        subprocess.run(shard, capture_output=True, check=True)
    measure(f"`merge`, {label}", program, "merge", "0.h5", "1.h5", "-o", "all.h5", "--force")
    if report := shutil.which("reprise-report"):
        measure(f"report, {label}", report, "out.h5", "-o", tempfile.mkdtemp(dir="."), repeats=1)


def time_solution(program: Path) -> None:
    solve: list[Word] = [program, "solve", "-o", "solved.h5", "--force"]
    measure("`solve`, hard case U4", *solve, STUDIES / "hard.toml", "--problem", "U4")
    measure(
        "`solve`, a heat problem",
        *solve,
        written("one.toml", f"[problem.heat]{HEAT}parameters.k = 0.3"),
    )
    measure("`eval`, one point", program, "eval", "solved.h5", "--at", "x=0.5,t=1")
    rng = random.Random(0)
    with Path("points.csv").open("w") as file:
        file.write("x,t\n")
        file.writelines(f"{rng.random()},{rng.random()}\n" for _ in range(1_000_000))
    points: list[Word] = ["--points", "points.csv", "--show", "T_x"]
    measure("`eval`, a million rows of CSV", program, "eval", "solved.h5", *points, repeats=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", type=Path, help="path of the program")
    program = parser.parse_args().reprise.resolve()
    os.environ["PATH"] = f"{program.parent}:{os.environ['PATH']}"
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        measure("`--version`", program, "--version", repeats=10)
        time_study(program, "the paper's study", STUDIES / "paper.toml")
        settings = 'study = { methods = ["trial"], seeds = 4, epochs = 500 }\n'
        time_study(program, "1,000 problems", written("many.toml", settings + family(1000)))
        time_solution(program)


if __name__ == "__main__":
    main()
