#!/usr/bin/env python3
"""Time deep networks against tuned JAX, on more points, and on more threads.

Both sides train from the weights that `reprise` drew, and must reach the same loss. Our time is
that of the whole process, less that of a shorter study. JAX's leaves out imports and compilation.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
from deep_cases import CASES, LM_CASE, Case

CHECKED_EPOCH = 3


def run(program: str, study: str, epochs: int, threads: int) -> tuple[float, int, dict]:
    """Seconds, of the processor's for one thread; the peak of memory in kB; and the first run."""
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "study.toml"), Path(folder, "out.h5")
        path.write_text(study)
        # GNU time reports the peak of the program alone, without the memory of this process.
        command = ["time", "-f%M", program, "run", path, "-o", out, f"--set=study.epochs={epochs}"]
        began = time.perf_counter()
        child = subprocess.Popen(
            [*command, f"--threads={threads}"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        said = child.stderr.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime if threads == 1 else time.perf_counter() - began
        if status:
            raise SystemExit(said)
        with h5py.File(out) as file:
            first = {name: file[name][0] for name in ("initial_weights", "e_de", "status")}
        return seconds, int(said.split()[-1]), first


def ours(program: str, case: Case, precision: str, threads: int = 1) -> tuple[float, int, dict]:
    """As `run`, but the seconds are those of an epoch."""
    study = case.study(precision)
    long, short = (
        min((run(program, study, epochs, threads) for _ in range(2)), key=lambda each: each[0])
        for epochs in (case.epochs + CHECKED_EPOCH, CHECKED_EPOCH)
    )
    if long[2]["status"] != b"finished":
        raise SystemExit(f"the timed run ended as {long[2]['status']}")
    return (long[0] - short[0]) / case.epochs, long[1], short[2]


def against_jax(program: str, names: list[str], precisions: list[str]) -> Iterator[str]:
    import deep_peer

    for name, precision in ((name, precision) for name in names for precision in precisions):
        case = CASES[name]
        mine, _, first = ours(program, case, precision)
        theirs, curve = deep_peer.adam_epoch(case, precision, first["initial_weights"])
        if not np.allclose(curve, first["e_de"], rtol=1e-4 if precision == "float64" else 3e-2):
            raise SystemExit(f"{name}: not the same work, E_DE {first['e_de']} against {curve}")
        yield (
            f"{name:14} {precision}: JAX {theirs * 1e3:7.2f} ms, reprise {mine * 1e3:7.2f} ms: "
            f"{theirs / mine:.2f}x"
        )


def marquardt(program: str) -> Iterator[str]:
    import deep_peer

    mine, _, first = ours(program, LM_CASE, "float64")
    theirs, loss = deep_peer.marquardt_step(LM_CASE, first["initial_weights"])
    if not np.isclose(loss, first["e_de"][1], rtol=1e-4):
        raise SystemExit(f"not the same step, E_DE {first['e_de'][1]} against {loss}")
    yield f"JAX and SciPy {theirs * 1e3:.1f} ms, reprise {mine * 1e3:.1f} ms: {theirs / mine:.2f}x"


def scaling(program: str) -> Iterator[str]:
    for side in (32, 100, 316):
        case = replace(CASES["width-40"], points=side, epochs=1_000_000 // side**2)
        seconds, memory, _ = ours(program, case, "float64")
        yield f"{side**2:6} points: {seconds / side**2 * 1e9:.0f} ns a point, {memory / 1e3:.0f} MB"


def threads(program: str, precisions: list[str]) -> Iterator[str]:
    for hidden, side, epochs in (([50] * 4, 32, 1500), ([50] * 4, 100, 150), ([100] * 5, 64, 60)):
        case = replace(CASES["width-40"], hidden=hidden, points=side, epochs=epochs)
        for precision in precisions:
            one, two = (ours(program, case, precision, count)[0] for count in (1, 2))
            yield f"{len(hidden)}x{hidden[0]}, {side**2} points, {precision}: {one / two:.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", help="path of the program")
    parser.add_argument("part", choices=["jax", "lm", "scaling", "threads"])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--precisions", nargs="+", default=["float64", "float32"])
    args = parser.parse_args()
    if args.part != "threads":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # before JAX counts the cores
    parts = {
        "jax": against_jax(args.reprise, args.cases, args.precisions),
        "lm": marquardt(args.reprise),
        "scaling": scaling(args.reprise),
        "threads": threads(args.reprise, args.precisions),
    }
    for line in parts[args.part]:
        print(line, flush=True)


if __name__ == "__main__":
    main()
