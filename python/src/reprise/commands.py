"""`reprise run`, `reprise solve` and `reprise tune`, as functions."""

import os
import pathlib
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr

from reprise.errors import InputError, NotSolvedError, ProgramError
from reprise.installation import Program
from reprise.job import Launcher, launcher_words, run_job
from reprise.results import open as open_results
from reprise.study_file import Path, Study, as_file, set_options

Library = Path | xr.Dataset

_BAD_INPUT, _NOT_SOLVED = 2, 3

# The options that the program's remedies name, and how a caller gives them.
_ARGUMENTS = {
    r"(?<=Give )-o\b": "`out`",
    r"--force\b": "force=True",
    r"--no-reference\b": "reference=False",
    r"--(problem|tolerance|seconds|library|threads|error|effort)\b": r"`\1`",
}


def run(
    study: Study,
    out: Path,
    ranks: int = 1,
    set: Mapping[str, Any] | None = None,
    *,
    threads: int | None = None,
    force: bool = False,
    quiet: bool = False,
    launcher: Launcher = "mpirun",
    program: Program = "reprise",
) -> xr.Dataset:
    """Trains a study's runs into the result file `out`, prints its summary, and opens it.

    `study` is the path of a study file, or a dict with the same tables and keys. `set` overrides
    keys, as in {"study.seeds": 3}. Runs that `out` holds already are kept, so the same call resumes
    after Ctrl-C. `force` starts afresh.
    """
    words = ["run", *set_options(set or {}), *_options(threads=threads, force=bool(force))]
    _command(words, study, out, launcher_words(launcher, ranks), quiet, program)
    return open_results(out)


def solve(
    study: Study,
    out: Path,
    ranks: int = 1,
    set: Mapping[str, Any] | None = None,
    *,
    problem: str | None = None,
    tolerance: float | None = None,
    seconds: float | None = None,
    library: Library | Sequence[Library] = (),
    reference: bool = True,
    threads: int | None = None,
    force: bool = False,
    quiet: bool = False,
    launcher: Launcher = "mpirun",
    program: Program = "reprise",
) -> xr.Dataset:
    """Solves a problem, or a family, to a relative error of `tolerance`, and opens the result.

    The keywords are the options of `reprise solve`, with its defaults, and the rest is as for
    `run`. A missed tolerance raises NotSolvedError, whose `results` hold the best network.
    """
    words = ["solve", *set_options(set or {})]
    words += _options(problem=problem, tolerance=tolerance, seconds=seconds, threads=threads)
    words += _options(no_reference=not reference, force=bool(force))
    for each in [library] if isinstance(library, str | os.PathLike | xr.Dataset) else library:
        path = each.encoding["source"] if isinstance(each, xr.Dataset) else each
        words += _options(library=os.path.expanduser(path))
    if shortfall := _command(words, study, out, launcher_words(launcher, ranks), quiet, program):
        raise NotSolvedError(shortfall, open_results(out))
    return open_results(out)


def tune(
    study: Study,
    out: Path,
    set: Mapping[str, Any] | None = None,
    *,
    error: float | None = None,
    effort: float | None = None,
    force: bool = False,
    quiet: bool = False,
    program: Program = "reprise",
) -> pathlib.Path:
    """Writes the study `out`, with a network, points and an optimiser that reach a relative error.

    Returns that path, which `run` takes. The keywords are the options of `reprise tune`, with its
    defaults. If the error was missed, the study has the best settings found, and a warning says so.
    """
    words = ["tune", *set_options(set or {})]
    words += _options(error=error, effort=effort, force=bool(force))
    if shortfall := _command(words, study, out, [], quiet, program):
        warnings.warn(shortfall, stacklevel=2)
    return pathlib.Path(out).expanduser()


def _options(**given: Any) -> list[str]:
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in given.items()
        if value is not None and value is not False
    ]


def _in_python_terms(message: str) -> str:
    for option, argument in _ARGUMENTS.items():
        message = re.sub(option, argument, message)
    return message


def _command(
    words: list[str], study: Study, out: Path, launcher: list[str], quiet: bool, program: Program
) -> str:
    """Raises a failure. Returns why the command fell short but wrote its best, or else nothing."""
    with as_file(study) as (path, reword):
        arguments = [*words, f"--output={os.path.expanduser(out)}", "--", path]
        outcome = run_job(program, arguments, launcher=launcher, quiet=quiet, reword=reword)
    for warning in outcome.warnings:
        warnings.warn(_in_python_terms(warning), stacklevel=3)
    if not quiet:
        print(outcome.printed, end="")
    if outcome.status == 0:
        return ""
    message = _in_python_terms("\n".join(outcome.error))
    if message and outcome.status == _BAD_INPUT:
        raise InputError(message)
    if outcome.status == _NOT_SOLVED:
        return message or outcome.printed
    ending = f"`reprise {words[0]}` ended with status {outcome.status}."
    raise ProgramError(message or "\n".join([ending, *outcome.others]))
