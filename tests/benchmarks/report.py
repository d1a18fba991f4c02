"""Times `reprise-report` on the paper's study and on large ones.

Usage: report.py [--reprise PROGRAM] [--report PROGRAM] [--keep FOLDER] [NAME...]
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAP = "oscillator_map.toml"
CASES = {
    "paper": ["paper.toml"],
    "seeds": [
        MAP,
        "study.seeds=12500",
        "study.epochs=100",
        "problem.oscillator.vary={R=[1,2],k=[4]}",
    ],
    "problems": [
        MAP,
        "study.seeds=1",
        "study.epochs=100",
        "problem.oscillator.vary={R={from=1,to=4,count=20},k={from=1,to=50,count=50}}",
        "transfer.sources=[" + ",".join(f'"oscillator[R=1,k={k}]"' for k in range(1, 51)) + "]",
    ],
    "map": [MAP, "study.seeds=12", "study.epochs=100"],
}


def summed_memory(process: int) -> int:
    """Kilobytes in a process and all below it, with shared pages counted once."""
    try:
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
        lists = [each.read_text() for each in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(summed_memory(int(child)) for child in " ".join(lists).split())


def measure(command: list[str]) -> str:
    began, before, peak = time.perf_counter(), os.times(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, summed_memory(process.pid))
            time.sleep(0.1)
    if process.returncode != 0:
        raise SystemExit("the report failed")
    used = sum(os.times()[2:4]) - sum(before[2:4])
    return f"{time.perf_counter() - began:.1f} s, {used:.1f} s of CPU, {peak / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--reprise", default=str(ROOT / "build/reprise"))
    parser.add_argument("--report", default=str(ROOT / "build/venv/bin/reprise-report"))
    parser.add_argument("--keep", help="a folder for the results and reports")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in args.names:
            study, *overrides = CASES[name]
            results = str(Path(args.keep or folder, f"{name}.h5"))
            run = [args.reprise, "run", str(ROOT / "studies" / study), "-o", results]
            run += [f"--set={each}" for each in overrides]
            subprocess.run(run, check=True, capture_output=True)
            print(
                f"{name}:", measure([args.report, results, "--program", args.reprise]), flush=True
            )


if __name__ == "__main__":
    main()
