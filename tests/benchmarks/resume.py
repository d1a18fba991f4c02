#!/usr/bin/env python3
"""Stop one long run at 70%, under each optimiser, and time how long it takes to finish.

Times are processor times. The resumed run must have the datasets of an undisturbed one.
"""

import argparse
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from kill_trials import datasets

# No optimiser converges on this within the epochs that fit.
STUDY = """
study = { methods = ["penalty"], seeds = 1 }
network = { hidden = [20, 20, 20], activation = "tanh" }
output.record = 10
[problem.burgers]
unknowns = ["u"]
domain = ["-1 <= x <= 1", "0 <= t <= 1"]
equations = ["u_t + u*u_x = 0.05*u_xx"]
conditions = ["u(-1, t) = 0", "u(1, t) = 0", "u(x, 0) = -sin(pi*x)"]
points = 100
"""
OPTIMIZERS = ["rprop+", "irprop-", "irprop+", "adam", "lbfgs", "lm", "ssbroyden", "cmaes"]


def run(words: list[str], stop_after: float = float("inf")) -> float:
    """Returns the processor time."""
    job = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        ended, status, usage = os.wait4(job.pid, os.WNOHANG)
        if ended:
            assert os.waitstatus_to_exitcode(status) in (0, 75), words
            return usage.ru_utime + usage.ru_stime
        fields = Path(f"/proc/{job.pid}/stat").read_text().split()
        if (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK") >= stop_after:
            os.kill(job.pid, signal.SIGTERM)
            stop_after = float("inf")
        time.sleep(0.02)


def epochs_for(seconds: float, program: str, options: list[str]) -> int:
    """By the estimate of `reprise check`."""
    epochs = 10_000
    words = [program, "check", *options, "--set", f"study.epochs={epochs}"]
    report = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    ((number, unit),) = re.findall(r"roughly ([\d.,]+) (\w+)", report)
    expected = float(number.replace(",", "")) * {"s": 1, "min": 60, "h": 3600}[unit]
    return round(epochs * seconds / expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", help="path of the program")
    parser.add_argument("--seconds", type=float, default=60, help="of the undisturbed run")
    parser.add_argument("--optimizers", nargs="+", default=OPTIMIZERS)
    args = parser.parse_args()
    for optimizer in args.optimizers:
        with tempfile.TemporaryDirectory() as folder:
            study, whole, resumed = (Path(folder, name) for name in ("s.toml", "a.h5", "b.h5"))
            study.write_text(STUDY)
            options = [str(study), "--set", f"optimizer.name={optimizer}"]
            epochs = epochs_for(args.seconds, args.reprise, options)
            words = [args.reprise, "run", *options, "--set", f"study.epochs={epochs}", "-o"]
            undisturbed = run([*words, str(whole)])
            run([*words, str(resumed)], stop_after=0.7 * undisturbed)
            assert not resumed.exists(), "it ended before the stop"
            rest = run([*words, str(resumed)])
            assert datasets(resumed) == datasets(whole), f"the datasets differ under {optimizer}"
        print(
            f"{optimizer:10} {epochs:6} epochs in {undisturbed:5.1f} s;",
            f"the rest took {rest / undisturbed:.0%} of that, to the same bits",
            flush=True,
        )


if __name__ == "__main__":
    main()
