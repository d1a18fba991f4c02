"""A run's solution, reference, error and residual on a grid, for pictures."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import xarray as xr

from reprise.errors import require_one_of
from reprise.installation import Program
from reprise.program import call, evaluate_on, locate, points
from reprise.results import names_in, values

LINE_POINTS, PLANE_POINTS = 1001, 101  # along each axis of a picture
OUTLINE_POINTS = 301  # on a shape, to show a hole that is a hundredth of the domain wide
PROBE_POINTS = 41  # to see whether a slice cuts a shape
ON_OUTLINE = 1e-12  # a level that is 0 but for rounding
LEAST_IN_SLICE = 0.02  # of a slice's points; with fewer inside the shape, another slice is taken

Axes = dict[str, np.ndarray]  # each variable's coordinates, or the one value that it is held at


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
    return evaluate_together(results, [run], at=at, count=points, program=program)[0]


def evaluate_together(
    results: xr.Dataset,
    runs: Sequence[int],
    *,
    at: Mapping[str, float] | None = None,
    count: int | None = None,
    program: Program = "reprise",
) -> list[xr.Dataset]:
    """As `evaluate`, for runs of one problem and setting. A reference can take seconds to compute,
    so they share one."""
    first, setting, problem = locate(results, runs[0])
    unknowns = names_in(results, "problem_unknown", setting, problem)
    axes = _picture_axes(results, first, dict(at or {}), count, program)
    grid = _as_csv(axes)
    is_file = values(results, "reference_kind")[setting, problem] == "file"
    reference = None
    fields = []
    for run in [first, *runs[1:]]:
        # A file's reference is known only at its own points.
        asked = ["--reference"] * (reference is None and not is_file)
        columns = _columns(results, run, axes, grid, [*asked, "--residual"], program)
        network, rest = np.split(columns[:-1], [len(unknowns)])
        if asked:
            reference, rest = np.split(rest, [len(unknowns)])
        known = np.full_like(network, np.nan) if reference is None else reference
        field = _as_dataset(axes, unknowns, network, known, rest, columns[-1])
        if is_file and not field.attrs["held"]:
            field = field.assign(_at_nodes(results, run, len(unknowns), program))
        fields.append(field.assign_attrs(has_reference_file=int(is_file)))
    return fields


def _picture_axes(
    results: xr.Dataset, run: int, held: dict[str, float], count: int | None, program: Program
) -> Axes:
    _, setting, problem = locate(results, run)
    names = names_in(results, "problem_variable", setting, problem)
    for name in held:
        require_one_of(name, names, "variable")
    lows, highs = (values(results, f"problem_{end}")[setting, problem] for end in ("low", "high"))
    unheld = [name for name in names if name not in held]
    free, unchosen = unheld[:2], unheld[2:]

    def axes_of(size: int) -> Axes:
        return {
            name: np.linspace(low, high, size)
            if name in free
            else np.array(held.get(name, (low + high) / 2), dtype=float)
            for name, low, high in zip(names, lows, highs, strict=False)
        }

    if len(free) < 2:
        return axes_of(count or LINE_POINTS)
    probe = axes_of(PROBE_POINTS)
    level = _columns(results, run, probe, _as_csv(probe), [], program)[-1]
    if np.isnan(level).all():
        return axes_of(count or PLANE_POINTS)
    if unchosen and (level < 0).mean() < LEAST_IN_SLICE:
        held |= _central_point(results, run, unchosen, program)
    return axes_of(count or OUTLINE_POINTS)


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
    table = evaluate_on(results, run, "reference", program, "--reference").iloc[:, :-1]
    place, network, reference = np.split(table.to_numpy(float).T, [-2 * unknowns, -unknowns])
    return {
        "node_place": (["node_axis", "node"], place),
        "node_reference": (["unknown", "node"], reference),
        "node_error": (["unknown", "node"], network - reference),
    }


def _as_csv(axes: Axes) -> str:
    texts = [map(repr, np.atleast_1d(axis).tolist()) for axis in axes.values()]
    return "\n".join(map(",".join, [axes, *product(*texts)])) + "\n"


def _columns(
    results: xr.Dataset, run: int, axes: Axes, grid: str, options: list[str], program: Program
) -> np.ndarray:
    """The unknowns, what the options add, and the level, as [column][first axis][second axis]."""
    words = ["eval", "--run", str(run), "--points", "-", *options, "--level"]
    printed = call(results, program, words, grid)
    columns = np.loadtxt(printed, delimiter=",", skiprows=1, ndmin=2).T[len(axes) :]
    columns = columns.reshape(-1, *(axis.size for axis in axes.values() if axis.ndim > 0))
    return np.concatenate([np.where(columns[-1] > ON_OUTLINE, np.nan, columns[:-1]), columns[-1:]])


def _as_dataset(
    axes: Axes,
    unknowns: list[str],
    network: np.ndarray,
    reference: np.ndarray,
    residual: np.ndarray,
    level: np.ndarray,
) -> xr.Dataset:
    free = [name for name, axis in axes.items() if axis.ndim > 0]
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
