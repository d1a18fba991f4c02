#!/usr/bin/env python3
"""Times `reprise check` and `reprise eval` on small and large inputs, with their peak memory."""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path

PAPER = Path(__file__).resolve().parents[2] / "studies" / "paper.toml"
HEAT = """
unknowns = ["T"]
domain = ["0 <= x <= 1", "0 <= t <= 1"]
equations = ["T_t = k*T_xx"]
conditions = ["T(0, t) = 0", "T_x(1, t) = 0", "T(x, 0) = sin(pi*x/2)"]
exact = "exp(-k*pi^2*t/4)*sin(pi*x/2)"
"""


def family(count: int) -> str:
    return f"[problem.heat]{HEAT}vary.k = {{ from = 0.1, to = 1, count = {count} }}\n"


def measure(label: str, command: list[str | Path]) -> None:
    """Prints the least processor time of three runs."""
    usages = []
    for _ in range(3):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {command}")
        usages.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    seconds, megabytes = min(usages)
    print(f"{label:45} {seconds:7.3f} s {megabytes:6.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/reprise")
    program = parser.parse_args().program
    with tempfile.TemporaryDirectory() as folder:
        study, results, points = (Path(folder, name) for name in ("study.toml", "out.h5", "points.csv"))
        measure("check, the paper's study", [program, "check", PAPER])
        tables = "".join(f"[problem.p{i}]{HEAT}parameters.k = {0.1 + i / 1000}\n" for i in range(1000))
        sweep = f'[sweep]\n"study.penalty" = {list(range(1, 101))}\n'
        for label, text in {
            "1,000 problems by vary": family(1000),
            "1,000 problems written out": tables,
            "10,000 problems by vary": family(10_000),
            "1,000 problems in 100 settings": family(1000) + sweep,
        }.items():
            study.write_text(text)
            measure(f"check, {label}", [program, "check", study])

        study.write_text('study = { seeds = 1, methods = ["trial"] }\n' + family(1))
        subprocess.run([program, "run", study, "-o", results], capture_output=True, check=True)
        measure("eval, one point", [program, "eval", results, "--at", "x=0.5,t=1"])
        measure("eval, a grid of 1,000,000", [program, "eval", results, "--grid", "1000"])
        rng = random.Random(0)
        for count in (100_000, 1_000_000):
            with points.open("w") as file:
                file.write("x,t\n")
                file.writelines(f"{rng.random()},{rng.random()}\n" for _ in range(count))
            measure(f"eval, {count:,} points of CSV", [program, "eval", results, "--points", points, "--show", "T_x"])


if __name__ == "__main__":
    main()
