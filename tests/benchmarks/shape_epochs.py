#!/usr/bin/env python3
"""Time an epoch on a plate with a hole against one on the whole plate, with as many points.

A time is the processor time of a long run less that of a short one, at its least of three.
"""

import argparse
import math
import tempfile
from pathlib import Path

from timing import timed

STUDY = """
[problem.p]
unknowns = ["u"]
equations = ["u_xx + u_yy = 1"]
sample = {{ interior = 1000, boundary = 200 }}
domain = ["-1 <= x <= 1", "-1 <= y <= 1", {test}]
conditions = {conditions}
{regions}
reference = "probes.csv"
"""
# By the conditions, those of the box and of the shape.
CASES = {
    "values": (["u = 0 on boundary"], ["u = 1 on hole", "u = 0 on rest"]),
    "fluxes": (["u_n = 0 on x = 1", "u = 0 on rest"], ["u_n = 0 on hole", "u = 0 on rest"]),
}
# With each, the seeds and the epochs that take about half a second.
NETWORKS = {"[20]": (8, 1500), "[20,20,20]": (1, 1500)}


def epoch_time(reprise: Path, folder: Path, study: str, method: str, hidden: str) -> float:
    seeds, epochs = NETWORKS[hidden]

    def seconds(count: int) -> float:
        keys = [f"study={{methods=['{method}'],seeds={seeds},epochs={count}}}"]
        keys += [f"network={{hidden={hidden},activation='tanh'}}", "output.record=log"]
        command = [str(reprise), "run", study, "-o", "out.h5", "--force"]
        command += [word for key in keys for word in ("--set", key)]
        return min(timed(command, cwd=folder)[1] for _ in range(3))

    return (seconds(epochs + 10) - seconds(10)) / epochs / seeds


def hole_of(sides: int) -> str:
    if sides == 0:
        return "(x - 0.2)^2 + y^2 < 0.25^2"
    angles = (2 * math.pi * i / sides for i in range(sides))
    vertices = ", ".join(f"({0.25 * math.cos(a)}, {0.25 * math.sin(a)})" for a in angles)
    return f"polygon(x, y, {vertices})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", type=Path, help="path of the program")
    parser.add_argument("--sides", type=int, default=0, help="make the hole a polygon")
    parser.add_argument("--methods", nargs="+", default=["penalty", "trial"])
    options = parser.parse_args()
    reprise = options.reprise.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A reference of two points keeps the cost of computing one out of the times.
        (folder / "probes.csv").write_text("x,y,u\n0.5,0.5,0\n-0.5,0.5,1\n")
        for case, (on_box, on_shape) in CASES.items():
            box = STUDY.format(test="", regions="", conditions=on_box)
            hole = f'regions.hole = "{hole_of(options.sides)}"'
            shape = STUDY.format(test='"not hole"', regions=hole, conditions=on_shape)
            (folder / "box.toml").write_text(box)
            (folder / "shape.toml").write_text(shape)
            for method in options.methods:
                for hidden in NETWORKS:
                    times = [
                        1e6 * epoch_time(reprise, folder, f"{each}.toml", method, hidden)
                        for each in ("box", "shape")
                    ]
                    print(
                        f"{case} {method:7} {hidden:10} box {times[0]:6.1f} us, "
                        f"shape {times[1]:6.1f} us: {times[1] / times[0]:.2f}x",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
