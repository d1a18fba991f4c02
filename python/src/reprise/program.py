"""Asks the `reprise` program for fields to draw, and for classes."""

import io
import os
import subprocess
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from reprise.errors import ProgramError, require_one_of
from reprise.installation import Program, find_program, require_libraries
from reprise.results import names_in, require_results, row_of, values
from reprise.text import from_csv

LINE_POINTS, PLANE_POINTS = 1001, 101  # along each axis of a picture
OUTLINE_POINTS = 301  # on a shape, to show a hole that is a hundredth of the domain wide
ON_OUTLINE = 1e-12  # a level that is 0 but for rounding
LEAST_IN_SLICE = 0.02  # of a slice's points; with fewer inside the shape, another slice is taken


def _call(results: xr.Dataset, program: Program, words: list[str], feed: str) -> io.StringIO:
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


def _locate(results: xr.Dataset, run: int) -> tuple[int, int, int]:
    """A run's number, and the indices of its setting and its target."""
    row = row_of(results, run)
    number, setting, problem = (
        int(values(results, name)[row]) for name in ("number", "setting_index", "target_index")
    )
    return number, setting, problem


def _evaluate_on(
    results: xr.Dataset, run: int, points: str, program: Program, *options: str
) -> pd.DataFrame:
    words = ["eval", "--run", str(run), "--on", points, *options]
    printed = _call(results, program, words, "")
    return pd.read_csv(printed, header=None, skiprows=1, keep_default_na=False, na_values=["nan"])


def points(
    results: xr.Dataset, run: int = 0, *, of: str = "training", program: Program = "reprise"
) -> pd.DataFrame:
    """A run's first "training" points, or many points on the places of its "conditions".

    The columns are the variables. The index is the text of the condition that holds at each point,
    and empty for those of the equations.
    """
    require_one_of(of, ("training", "conditions"), "set of points")
    run, setting, problem = _locate(results, run)
    names = names_in(results, "problem_variable", setting, problem)
    try:
        table = _evaluate_on(results, run, of, program)
    except pd.errors.EmptyDataError:
        return pd.DataFrame(columns=names, dtype=float)
    texts = pd.Index(table.iloc[:, -1].astype(str).map(from_csv), name="condition")
    return pd.DataFrame(table.iloc[:, : len(names)].to_numpy(float), texts, names)


def evaluate(
    results: xr.Dataset,
    run: int = 0,
    *,
    at: Mapping[str, float] | None = None,
    points: int | None = None,
    program: Program = "reprise",
) -> xr.Dataset:
    """The trained solution of the run whose `number` is `run`, on a grid of `points` an axis.

    `at` holds variables at values. If more than two are left, the last ones are held at the middle
    of their ranges, or at a training point if that would miss a shape. The dataset has `network`,
    `reference` (NaN if there is none) and `error` along `unknown`, and `residual` along `equation`.

    On a shape all are NaN outside, and `level` is negative inside and 0 on the outline. A reference
    from a file is known only at its own points. If no variable is held, the dataset has those along
    `node`, as `node_place`, `node_reference` and `node_error`.
    """
    run, setting, problem = _locate(results, run)
    held = dict(at or {})
    unknowns = names_in(results, "problem_unknown", setting, problem)

    def on_grid(count: int | None) -> xr.Dataset:
        axes = _axes(results, setting, problem, held, count)
        return _on_grid(results, run, axes, unknowns, program)

    field = on_grid(points)
    if "level" in field:
        names = names_in(results, "problem_variable", setting, problem)
        unchosen = [name for name in names if name not in held][2:]
        misses = bool(unchosen) and (field["level"] < 0).mean() < LEAST_IN_SLICE
        if misses:
            held |= _central_point(results, run, unchosen, program)
        if misses or (points is None and field["level"].ndim == 2):
            field = on_grid(points or OUTLINE_POINTS)
    is_file = values(results, "reference_kind")[setting, problem] == "file"
    if is_file and not field.attrs["held"]:
        field = field.assign(_at_nodes(results, run, len(unknowns), program))
    if is_file:  # a few of its points may happen to lie on the grid
        field["reference"][:] = field["error"][:] = np.nan
    return field.assign_attrs(has_reference_file=int(is_file))


def _central_point(
    results: xr.Dataset, run: int, names: list[str], program: Program
) -> dict[str, float]:
    """These coordinates of the inner training point that lies nearest to their mean."""
    inside = points(results, run, program=program).loc[[""], names]
    offsets = ((inside - inside.mean()) / inside.std()).pow(2).sum(axis=1).to_numpy()
    return dict(zip(names, inside.iloc[offsets.argmin()], strict=True))


def _at_nodes(
    results: xr.Dataset, run: int, unknowns: int, program: Program
) -> dict[str, tuple[list[str], np.ndarray]]:
    """At the points of a `reference` file."""
    table = _evaluate_on(results, run, "reference", program, "--reference").iloc[:, :-1]
    place, network, reference = np.split(table.to_numpy(float).T, [-2 * unknowns, -unknowns])
    return {
        "node_place": (["node_axis", "node"], place),
        "node_reference": (["unknown", "node"], reference),
        "node_error": (["unknown", "node"], network - reference),
    }


def _on_grid(
    results: xr.Dataset,
    run: int,
    axes: dict[str, np.ndarray],
    unknowns: list[str],
    program: Program,
) -> xr.Dataset:
    mesh = np.meshgrid(*axes.values(), indexing="ij")
    feed = pd.DataFrame({name: each.ravel() for name, each in zip(axes, mesh, strict=True)})
    words = ["eval", "--run", str(run), "--points", "-", "--reference", "--residual", "--level"]
    printed = _call(results, program, words, feed.to_csv(index=False))
    columns = np.loadtxt(printed, delimiter=",", skiprows=1, ndmin=2).T[len(axes) :]

    free = [name for name, axis in axes.items() if axis.ndim > 0]
    columns = columns.reshape(-1, *(axes[name].size for name in free))
    level = columns[-1]
    network, reference, residual = np.split(
        np.where(level > ON_OUTLINE, np.nan, columns[:-1]), [len(unknowns), 2 * len(unknowns)]
    )
    # A variable whose name the dataset needs for something else gets a space after it.
    taken = {"network", "reference", "error", "residual", "unknown", "equation", "level", "node"}
    key = {name: f"{name} " if name in taken else name for name in axes}
    along = [key[name] for name in free]
    return xr.Dataset(
        {
            "network": (["unknown", *along], network),
            "reference": (["unknown", *along], reference),
            "error": (["unknown", *along], network - reference),
            "residual": (["equation", *along], residual),
        }
        | ({} if np.isnan(level).all() else {"level": (along, level)}),
        {"unknown": unknowns, "equation": np.arange(1, len(residual) + 1)}
        | {key[name]: axis for name, axis in axes.items()},
        {"held": ", ".join(f"{name} = {axes[name]:g}" for name in axes if name not in free)},
    )


def _axes(
    results: xr.Dataset, setting: int, problem: int, at: dict[str, float], points: int | None
) -> dict[str, np.ndarray]:
    names = names_in(results, "problem_variable", setting, problem)
    for name in at:
        require_one_of(name, names, "variable")
    free = [name for name in names if name not in at][:2]
    count = points or (LINE_POINTS if len(free) == 1 else PLANE_POINTS)
    lows, highs = (values(results, f"problem_{end}")[setting, problem] for end in ("low", "high"))
    return {
        name: np.linspace(low, high, count)
        if name in free
        else np.array(at.get(name, (low + high) / 2), dtype=float)
        for name, low, high in zip(names, lows, highs, strict=False)
    }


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
        _call(results, program, ["classes", "--csv", *limit], ""),
        dtype=dict.fromkeys(words, str),
        keep_default_na=False,
        na_values={"score": ["", "nan"], "gain": ["", "nan"]},
    )
    problems = set(values(results, "problems"))
    for name in ("source", "target", "representative"):
        table[name] = table[name].map(lambda cell: cell if cell in problems else from_csv(cell))
    return table
