"""The pictures of solutions and errors, whose values the program gives."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from reprise import plot
from reprise.kinds import from_scratch
from reprise.plot.fields import (
    Limits,
    about_zero,
    error_values,
    has_reference,
    solution_values,
    value_range,
)
from reprise.plot.style import Look, as_line, problem_looks, told_apart
from reprise.report.drawn_runs import best_runs, median_runs, transfer_runs
from reprise.report.figure import ReportFigure
from reprise.report.focus import Focus
from reprise.report.layout import (
    entitle,
    legend_below,
    panels,
    width_for,
)
from reprise.results import names_in, values
from reprise.text import for_plot, listed, number

SECTION = "Solutions and errors"
MOST_IN_FIGURE = 6
MOST_UNKNOWNS = 4
LEAST_SHARE = 0.5  # of a common colour scale, which each panel must span to stay legible


def _held(fields: list[xr.Dataset]) -> str:
    slices = list(dict.fromkeys(field.attrs["held"] for field in fields if field.attrs["held"]))
    return f" The slice at {' or '.join(slices)}." if slices else ""


def _unknowns(field: xr.Dataset) -> list[str]:
    return [str(name) for name in field["unknown"].values[:MOST_UNKNOWNS]]


def _has_reference(field: xr.Dataset) -> bool:
    return any(has_reference(field, unknown) for unknown in _unknowns(field))


def _is_line(field: xr.Dataset) -> bool:
    return field["network"].ndim == 2


def _best_known(field: xr.Dataset, unknown: str) -> str:
    return "reference" if has_reference(field, unknown) else "network"


def _draw_solution_lines(
    focus: Focus, fields: dict[int, xr.Dataset], unknown: str, figure: Figure
) -> None:
    names, looks = values(focus.results, "problems"), problem_looks(focus.results)
    own_looks = told_apart(looks[problem] for problem in fields)
    ax = figure.add_subplot()
    for look, (problem, field) in zip(own_looks, fields.items(), strict=True):
        line: Look = as_line(look) | {"label": for_plot(names[problem])}
        plot.solution(field, ax, unknown=unknown, of=_best_known(field, unknown), **line)
    ax.autoscale(axis="x", tight=True)
    legend_below(figure)


def _common_limits(fields: Iterable[xr.Dataset], unknown: str) -> Limits | None:
    """None if the solutions are too unlike in size for one scale."""
    shown = [solution_values(field, unknown, _best_known(field, unknown)) for field in fields]
    limits = value_range(*shown)
    is_alike = all(np.ptp(value_range(each)) >= LEAST_SHARE * np.ptp(limits) for each in shown)
    return limits if is_alike else None


def _draw_solution_panels(
    focus: Focus, fields: dict[int, xr.Dataset], unknown: str, figure: Figure
) -> None:
    names, limits = values(focus.results, "problems"), _common_limits(fields.values(), unknown)
    columns = 2 if len(fields) in (2, 4) else 3
    axes = panels(figure, len(fields), columns)
    for count, (ax, (problem, field)) in enumerate(zip(axes, fields.items(), strict=True), 1):
        has_bar = limits is None or count % columns == 0 or count == len(fields) <= columns
        of = _best_known(field, unknown)
        plot.solution(field, ax, unknown=unknown, of=of, limits=limits, colorbar=has_bar)
        entitle(ax, names[problem], 54 // columns)


def _solutions_caption(names: list[str], fields: list[xr.Dataset]) -> str:
    lacking = [name for name, field in zip(names, fields, strict=True) if not _has_reference(field)]
    sentences = []
    if len(lacking) < len(names):
        sentences.append("Exact solutions, or the references that errors are measured against.")
    if lacking:
        sentences.append(
            f"With no reference to draw for {listed(lacking)}, the best network is drawn, and it "
            "may be wrong."
        )
    return " ".join(sentences) + _held(fields)


def _solution_figures(focus: Focus, fields: dict[int, xr.Dataset]) -> Iterator[ReportFigure]:
    """A figure for each group of problems with the same variables and unknowns."""
    setting = focus.in_setting["setting_index"].iloc[0]
    groups: dict[str, list[int]] = {}
    best = {problem: run for problem, run in best_runs(focus).items() if run in fields}
    for problem in best:
        key = [
            names_in(focus.results, f"problem_{of}", setting, problem)
            for of in ("variable", "unknown")
        ]
        groups.setdefault(str(key), []).append(problem)
    for group in groups.values():
        for first in range(0, len(group), MOST_IN_FIGURE):
            own = {each: fields[best[each]] for each in group[first : first + MOST_IN_FIGURE]}
            names = [str(name) for name in values(focus.results, "problems")[list(own)]]
            field = next(iter(own.values()))
            is_single = _is_line(field) or len(own) == 1
            rows, row_height = 1 + (len(own) > 3), 2.4 if len(own) in (2, 4) else 1.9
            draw = _draw_solution_lines if _is_line(field) else _draw_solution_panels
            for unknown in _unknowns(field):
                yield ReportFigure(
                    SECTION,
                    f"solutions {names[0]}" + _suffix(field, unknown),
                    f"{unknown} in {listed(names)}",
                    _solutions_caption(names, list(own.values())),
                    2.7 if is_single else rows * row_height,
                    partial(draw, focus, own, unknown),
                    width_for(1 if is_single else 2),
                )


def _suffix(field: xr.Dataset, unknown: str) -> str:
    return f" {unknown}" if field.sizes["unknown"] > 1 else ""


def _draw_networks(
    fields: dict[str, xr.Dataset], unknown: str, figure: Figure, *, one_scale: bool = False
) -> None:
    """A column for each field, under its title. With `one_scale`, the errors share their scale."""
    axes = panels(figure, 2 * len(fields), max(2, len(fields)))
    limits = value_range(*(field["network"].sel(unknown=unknown) for field in fields.values()))
    errors = [error_values(field, unknown)[0] for field in fields.values()]
    error_limits = about_zero(*errors) if one_scale else None
    for place, (title, field) in enumerate(fields.items()):
        ax, below = axes[place], axes[place + len(fields)]
        if _is_line(field) and has_reference(field, unknown):
            wide: Look = {"color": "#BBBBBB", "linewidth": 3.5, "label": "reference"}
            plot.solution(field, ax, unknown=unknown, of="reference", **wide)
        plot.solution(field, ax, unknown=unknown, limits=limits, label="network")
        entitle(ax, title, 36)
        plot.error(field, below, unknown=unknown, limits=error_limits)
        if one_scale and place > 0 and _is_line(field):
            below.sharey(axes[len(fields)])
            below.autoscale(axis="y")
    legend_below(figure)


def _network_figures(focus: Focus, fields: dict[int, xr.Dataset]) -> Iterator[ReportFigure]:
    for target in focus.cases:
        runs = {m: run for m, run in median_runs(focus, target).items() if run in fields}
        if not runs:
            continue
        own = {f"{target}, {method}": fields[run] for method, run in runs.items()}
        field = next(iter(own.values()))
        caption = "The network that was found"
        if not focus.is_solve:
            which = listed([f"run {run} under {method}" for method, run in runs.items()])
            epochs = values(focus.results, "epoch")[-1]
            caption = f"The median run from scratch at epoch {epochs:,} ({which})"
        if _has_reference(field):
            errors = values(focus.results, "final_rms")[list(runs.values())]
            caption += f", and its error. RMS: {listed([number(each) for each in errors])}."
        elif field.attrs["has_reference_file"]:
            caption += ", and its residual, since the reference's points do not lie in one slice."
        else:
            caption += ", and, with no reference solution, its residual."
        if from_scratch(focus.cases[target])["diverged"].any():
            caption += " Diverged runs are left out."
        for unknown in _unknowns(field):
            yield ReportFigure(
                SECTION,
                f"networks {target}" + _suffix(field, unknown),
                f"The trained {unknown} of {target}",
                caption + _held([field]),
                2.35 * len(own),
                partial(_draw_networks, own, unknown),
            )


def _transfer_figures(focus: Focus, fields: dict[int, xr.Dataset]) -> Iterator[ReportFigure]:
    for target, case in focus.cases.items():
        runs = transfer_runs(focus, target)
        if not runs or not fields.keys() >= set(runs.values()):
            continue
        own = {start: fields[run] for start, run in runs.items()}
        field, numbers = own["scratch"], list(runs.values())
        method = values(focus.results, "method")[numbers[0]]
        caption = f"The median runs under {method}, which are runs {numbers[0]} and {numbers[1]}."
        if (count := (case["source"] != "scratch").sum()) > 1:
            caption += f" Of {count} transfers to this problem, this one ends best."
        if _has_reference(field):
            errors = [number(each) for each in values(focus.results, "final_rms")[numbers]]
            caption += f" Their errors are below them, with an RMS of {listed(errors)}."
        else:
            caption += " Their residuals are below them."
        for unknown in _unknowns(field):
            yield ReportFigure(
                SECTION,
                f"transfer {target}" + _suffix(field, unknown),
                f"The {unknown} of {target}, from scratch and after transfer",
                caption + _held([field]),
                4.7,
                partial(_draw_networks, own, unknown, one_scale=True),
            )


def field_figures(focus: Focus, fields: dict[int, xr.Dataset]) -> Iterator[ReportFigure]:
    """`fields` holds those of `needed_runs` that the program could evaluate."""
    yield from _solution_figures(focus, fields)
    yield from _network_figures(focus, fields)
    yield from _transfer_figures(focus, fields)
