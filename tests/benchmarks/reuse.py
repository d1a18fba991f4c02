#!/usr/bin/env python3
"""Measure the ways of reuse and the similarity score: the figures of docs/reuse.md."""

import argparse
import csv
import io
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from scipy.stats import spearmanr

ROOT = Path(__file__).parents[2]
STUDIES = ROOT / "studies"
METHODS = ("penalty", "trial")
Row = dict[str, str]


@dataclass(frozen=True)
class Bench:
    program: str
    folder: Path
    ranks: int
    families: list[str]

    def run(self, study: Path, *overrides: str) -> Path:
        """A result that the folder already holds is not computed again."""
        output = self.folder / f"{study.stem}.h5"
        launcher = ["mpirun", "-n", str(self.ranks)] if self.ranks > 1 else []
        command = [*launcher, self.program, "run", str(study), "-o", str(output)]
        subprocess.run(
            command + [f"--set={each}" for each in overrides], check=True, capture_output=True
        )
        return output

    def table(self, command: str, results: Path) -> list[Row]:
        done = subprocess.run(
            [self.program, command, results, "--csv"], check=True, capture_output=True, text=True
        )
        return list(csv.DictReader(io.StringIO(done.stdout)))

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name


def where(rows: Iterable[Row], **wanted: str) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def grouped(rows: Iterable[Row], key: str) -> Iterable[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups.values()


def numbers(rows: Iterable[Row], column: str) -> list[float]:
    return [float(row[column]) for row in rows if row[column]]


def anomaly(bench: Bench) -> None:
    subprocess.run([bench.program, "summary", bench.run(STUDIES / "anomaly.toml")], check=True)


def guarded(bench: Bench) -> None:
    """The paper's 18 transfers, with 100 seeds."""
    text = (
        (STUDIES / "paper.toml")
        .read_text()
        .replace("[[transfer]]", '[[transfer]]\nreuse = ["copy", "guarded"]')
    )
    rows = bench.table("summary", bench.run(bench.write("guarded.toml", text), "study.seeds=100"))
    print(
        "method   source       mean RMS / scratch's  gain           "
        "early speed-up  set-up  guarded's verdicts"
    )
    for guard in where(rows, reuse="guarded"):
        same = where(rows, method=guard["method"], target=guard["target"])
        (scratch,), (copy,) = (
            where(same, reuse="scratch"),
            where(same, reuse="copy", source=guard["source"]),
        )
        errors = [
            error / float(scratch["mean_final_rms"])
            for error in numbers([copy, guard], "mean_final_rms")
        ]
        pairs = (errors, numbers([copy, guard], "gain"), numbers([copy, guard], "early_speedup"))
        print(
            f"{guard['method']:8} {guard['source']:12}",
            *(" -> ".join(f"{value:6.2f}" for value in pair) for pair in pairs),
            f"{float(guard['setup_epochs']):4.0f}",
            f"{guard['early_verdict']}, {guard['final_verdict']}",
            sep="  ",
        )


def final_speed_up(rows: list[Row]) -> str:
    """The median over the targets that scratch solves. An upper bound counts as 0."""
    exact = [
        float(row["final_speedup"]) if row["final_speedup_bound"] in ("0", "1") else 0
        for row in rows
        if row["final_level"]
    ]
    return f"{median(exact):.1f}" if median(exact) > 0 else "under 1"


def families(bench: Bench) -> None:
    """Each family's unseen members. The best source is the best for them, picked with hindsight."""
    columns = (
        "family | method | rank correlation | auto | polish alone | refit alone | "
        "auto's error ratio | auto repaid by"
        " | gain of evolve | of the best source | of each target's best | evolve repaid by"
    )
    print(f"| {columns} |")
    for family in bench.families:
        results = bench.run(STUDIES / "families" / f"{family}.toml")
        summary, links = bench.table("summary", results), bench.table("classes", results)
        for method in METHODS:
            rows = where(summary, method=method)
            measured = [link for link in where(links, method=method) if link["gain"]]
            by_target = grouped(measured, "target")
            auto, evolve = where(rows, reuse="auto"), where(rows, reuse="evolve")
            cells = (
                format(
                    median(
                        spearmanr(numbers(each, "score"), numbers(each, "gain"))[0]
                        for each in by_target
                    ),
                    ".2f",
                ),
                final_speed_up(auto),
                final_speed_up(where(rows, reuse="guarded")),
                final_speed_up(where(rows, reuse="refit", source="scratch")),
                f"{median(numbers(auto, 'error_ratio')):.2f}",
                f"{median(numbers(auto, 'repay_targets')):.0f}",
                f"{mean(numbers(evolve, 'gain')):.2f}",
                f"{max(mean(numbers(each, 'gain')) for each in grouped(measured, 'source')):.2f}",
                f"{mean(max(numbers(each, 'gain')) for each in by_target):.2f}",
                f"{median(numbers(evolve, 'repay_targets')):.0f}",
            )
            print("|", " | ".join((family, method, *cells)), "|", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (anomaly, guarded, families)}
    every_family = sorted(path.stem for path in (STUDIES / "families").glob("*.toml"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--families", nargs="+", choices=every_family, default=every_family)
    parser.add_argument("--program", default=str(ROOT / "build" / "reprise"))
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder to keep the result files in")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in args.parts:
            print(f"\n# {name}", flush=True)
            parts[name](Bench(args.program, args.keep or Path(folder), args.ranks, args.families))


if __name__ == "__main__":
    main()
