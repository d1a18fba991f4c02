"""The command line of `reprise-report`."""

import argparse
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path

import reprise
from reprise.errors import InputError
from reprise.report.answers import ask
from reprise.report.assemble import report_files
from reprise.report.focus import choose
from reprise.report.folder import Folder


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reprise-report",
        description="Write a result file's findings, figures and tables as one offline page, "
        "DIR/index.html, with each figure as PDF and PNG and each table as CSV and LaTeX.",
    )
    add = parser.add_argument
    add("results", type=Path, metavar="OUT.h5", help="a result file of `run`, `merge` or `solve`")
    add("-o", "--output", type=Path, metavar="DIR", help="the folder (default: OUT-report)")
    add(
        "--target",
        action="append",
        default=[],
        metavar="NAME",
        help="draw this problem's curves, errors and solution; may be repeated (default: up to 4)",
    )
    add("--setting", metavar="NAME", help="the swept setting to draw them for (default: the first)")
    add(
        "--program",
        default="reprise",
        metavar="PATH",
        help="the `reprise` program, which evaluates networks and finds classes "
        "(default: the package's own, or else the one on PATH)",
    )
    add(
        "--class-seconds",
        type=float,
        default=30,
        metavar="N",
        help="leave out classes that would take longer; 0 always does (default: %(default)s)",
    )
    add("--force", action="store_true", help="replace another report, or files that were changed")
    add("--version", action="version", version=f"%(prog)s {reprise.__version__}")
    return parser


def _write(options: argparse.Namespace) -> Path:
    source: Path = options.results
    with reprise.open(source) as results:
        if results.sizes["run"] == 0:
            raise InputError(
                f"{source}: this shard holds no run. `reprise merge` joins the shards."
            )
        output: Path = options.output or source.with_name(f"{source.stem}-report")
        folder = Folder(output, source, options.force)
        focus = choose(results, options.setting, options.target)
        answers = ask(focus, options.program, options.class_seconds)
        folder.write(report_files(focus, source.name, answers))
    for gap in answers.gaps:
        print(f"warning: {gap}", file=sys.stderr)
    return output / "index.html"


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        print(_write(options))
    except (InputError, OSError, BrokenExecutor) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return 0
