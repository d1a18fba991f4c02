"""Asks the `reprise` program about a result file: for a run's points, and for classes."""

import io
import os
import subprocess

import pandas as pd
import xarray as xr

from reprise.errors import ProgramError, require_one_of
from reprise.installation import Program, find_program, require_libraries
from reprise.results import names_in, require_results, row_of, values
from reprise.text import from_csv


def call(results: xr.Dataset, program: Program, words: list[str], feed: str) -> io.StringIO:
    """Runs the command `words[0]` on the file, with `feed` as its input, and gives its output."""
    # The program would read a study's journal, whose runs are numbered differently.
    journal = os.path.realpath(results.encoding["source"]) + ".journal"
    is_study = "solve_request" not in results.attrs
    if is_study and os.path.isfile(journal) and os.path.getsize(journal) > 0:
        raise ProgramError(
            "the study is being extended or replaced; finish its `reprise run` first, or delete "
            f"{journal} to give up the new runs"
        )
    command = [find_program(program), words[0], results.encoding["source"], *words[1:]]
    name = f"`reprise {words[0]}`"
    try:
        done = subprocess.run(command, input=feed.encode(), capture_output=True, check=False)
    except OSError as error:
        raise ProgramError(f"{command[0]} cannot be started: {error.strerror}") from error
    if done.returncode != 0 or not done.stdout:
        require_libraries(command[0])
        said = " ".join(done.stderr.decode(errors="replace").rpartition("error: ")[2].split())
        raise ProgramError(f"{name} failed: {said or f'no output, status {done.returncode}'}")
    return io.StringIO(done.stdout.decode(errors="replace"))


def locate(results: xr.Dataset, run: int) -> tuple[int, int, int]:
    """A run's number, and the indices of its setting and its target."""
    row = row_of(results, run)
    number, setting, problem = (
        int(values(results, name)[row]) for name in ("number", "setting_index", "target_index")
    )
    return number, setting, problem


def evaluate_on(
    results: xr.Dataset, run: int, points: str, program: Program, *options: str
) -> pd.DataFrame:
    words = ["eval", "--run", str(run), "--on", points, *options]
    printed = call(results, program, words, "")
    return pd.read_csv(printed, header=None, skiprows=1, keep_default_na=False, na_values=["nan"])


def points(
    results: xr.Dataset, run: int = 0, *, of: str = "training", program: Program = "reprise"
) -> pd.DataFrame:
    """A run's first "training" points, or many points on the places of its "conditions".

    The columns are the variables. The index is the text of the condition that holds at each point,
    and empty for those of the equations.
    """
    require_one_of(of, ("training", "conditions"), "set of points")
    run, setting, problem = locate(results, run)
    names = names_in(results, "problem_variable", setting, problem)
    try:
        table = evaluate_on(results, run, of, program)
    except pd.errors.EmptyDataError:
        return pd.DataFrame(columns=names, dtype=float)
    texts = pd.Index(table.iloc[:, -1].astype(str).map(from_csv), name="condition")
    return pd.DataFrame(table.iloc[:, : len(names)].to_numpy(float), texts, names)


def classes(
    results: xr.Dataset, *, program: Program = "reprise", seconds: float | None = None
) -> pd.DataFrame:
    """The table of `reprise classes --csv`, with a row for each pair.

    If that would take over `seconds`, a ProgramError says so early on.
    """
    require_results(results)
    words = ["setting", "method", "source", "target", "representative"]
    limit = [] if seconds is None else [f"--seconds={seconds}"]
    table = pd.read_csv(
        call(results, program, ["classes", "--csv", *limit], ""),
        dtype=dict.fromkeys(words, str),
        keep_default_na=False,
        na_values={"score": ["", "nan"], "gain": ["", "nan"]},
    )
    problems = set(values(results, "problems"))
    for name in ("source", "target", "representative"):
        table[name] = table[name].map(lambda cell: cell if cell in problems else from_csv(cell))
    return table
