#!/usr/bin/env python3
"""The speed-up of `solve --library` on unseen members of families that take `solve` a while.

Each family gets two libraries of its known members: their solutions by `solve`, and a study that
trains small networks on them. Times are CPU seconds of the whole process.
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from solve_manufactured import cpu_seconds


@dataclass
class Family:
    domain: list[str]
    equation: str
    conditions: list[str]
    known: tuple[float, ...]  # values of the parameter a
    unseen: float

    def study(self, values: tuple[float, ...]) -> str:
        keys = {
            "unknowns": ["u"],
            "domain": self.domain,
            "equations": [self.equation],
            "conditions": self.conditions,
        }
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        return "\n".join(["[problem.p]", *lines, f"vary.a = {list(values)}", "points = 20", ""])


STRIP, SQUARE = ["-1 <= x <= 1", "0 <= t <= 1"], ["0 <= x <= 1", "0 <= y <= 1"]
SIDES = ["u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", "u(x, 1) = 0"]
FAMILIES = {
    "Burgers": Family(
        STRIP,
        "u_t + u*u_x = a*u_xx",
        ["u(-1, t) = 0", "u(1, t) = 0", "u(x, 0) = -sin(pi*x)"],
        (0.025, 0.04),
        0.03,
    ),
    "Allen-Cahn": Family(
        STRIP,
        "u_t = a*u_xx + 5*u - 5*u^3",
        ["u(-1, t) = u(1, t)", "u_x(-1, t) = u_x(1, t)", "u(x, 0) = cos(pi*x)/2"],
        (0.006, 0.012),
        0.008,
    ),
    "Bratu": Family(SQUARE, "u_xx + u_yy + a*exp(u) = 0", SIDES, (1, 3), 2),
    "Heat, long": Family(
        ["0 <= x <= 1", "0 <= t <= 10"],
        "u_t = a*u_xx",
        ["u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = sin(pi*x) + sin(4*pi*x)"],
        (0.8, 1.3),
        1,
    ),
}


def timed(*command: object) -> tuple[float, subprocess.CompletedProcess[str]]:
    before = cpu_seconds()
    done = subprocess.run(
        [*map(str, command), "--force"], capture_output=True, text=True, check=False
    )
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr)
    return cpu_seconds() - before, done


def measure(program: str, family: Family, folder: Path) -> list[str]:
    study = folder / "study.toml"
    solved: list[object] = []
    for value in family.known:
        study.write_text(family.study((value,)))
        timed(program, "solve", study, "-o", folder / f"{value}.h5")
        solved += ["--library", folder / f"{value}.h5"]
    study.write_text(family.study(family.known))
    timed(program, "run", study, "--set", "study.seeds=2", "-o", folder / "trained.h5")

    study.write_text(family.study((family.unseen,)))
    cells, alone = [], 0.0
    for library in ([], solved, ["--library", folder / "trained.h5"]):
        seconds, done = timed(program, "solve", study, "-o", folder / "out.h5", *library)
        alone = alone or seconds
        remarks = [f"{alone / seconds:.1f}x"] * bool(library)
        remarks += ["from scratch"] * ("from scratch" in done.stdout) + ["missed"] * (
            done.returncode == 3
        )
        cells.append(", ".join([f"{seconds:.2f} s", *remarks]))
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/reprise")
    args = parser.parse_args()
    print("| Family | Alone | Library from `solve` | Library from `run` |\n|---|---|---|---|")
    for name, family in FAMILIES.items():
        with tempfile.TemporaryDirectory() as folder:
            print(
                f"| {name} | {' | '.join(measure(args.program, family, Path(folder)))} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
