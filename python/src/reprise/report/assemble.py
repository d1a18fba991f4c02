"""Puts a report together: draws its figures, and gives the bytes of every file."""

import gc
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from reprise.report import field_figures, reuse_figures, training_figures
from reprise.report.answers import Answers, process_count
from reprise.report.cautions import cautions
from reprise.report.constants import constant_figures, constant_findings
from reprise.report.family_figures import family_figures
from reprise.report.figure import ReportFigure, render
from reprise.report.findings import describe, findings
from reprise.report.focus import Focus
from reprise.report.page import page
from reprise.report.point_figures import point_figures
from reprise.report.tables import tables
from reprise.text import for_file


def _all_figures(focus: Focus, answers: Answers) -> Iterator[ReportFigure]:
    has_curves = focus.results.sizes["epoch"] > 1
    yield from family_figures(focus, has_curves)
    yield from reuse_figures.comparison_figures(focus)
    if has_curves:
        yield from constant_figures(focus)
        yield from training_figures.curve_figures(focus)
        yield from training_figures.loss_figures(focus)
    yield from field_figures.field_figures(focus, answers.fields)
    yield from point_figures(answers.points, answers.fields)
    if not focus.is_solve:
        yield from training_figures.final_figures(focus)
        yield from reuse_figures.map_figures(focus, answers.classes)
        yield from training_figures.sweep_figures(focus, has_curves)


def _by_stem(figures: Iterator[ReportFigure]) -> dict[str, ReportFigure]:
    named: dict[str, ReportFigure] = {}
    for figure in figures:
        stem = plain = for_file(figure.name)
        repeats = 1
        while stem in named:
            repeats += 1
            stem = f"{plain}-{repeats}"
        named[stem] = figure
    return named


# Figures hold functions and the open file, so the processes that draw them inherit them by a fork.
_inherited: dict[str, ReportFigure] = {}


def _render_inherited(stem: str) -> dict[str, bytes]:
    gc.collect()  # the last figure, which is all cycles
    return render(_inherited[stem])


def report_files(focus: Focus, title: str, answers: Answers) -> dict[str, bytes]:
    figures = _by_stem(_all_figures(focus, answers))
    files: dict[str, bytes] = {}
    shown = {}
    with ProcessPoolExecutor(
        process_count(), multiprocessing.get_context("fork"), _inherited.update, (figures,)
    ) as processes:
        gc.freeze()  # or else collections in the forks would copy all that they inherit
        drawn = processes.map(_render_inherited, figures)
        gc.unfreeze()
        for (stem, figure), formats in zip(figures.items(), drawn, strict=True):
            files |= {f"{stem}.{suffix}": content for suffix, content in formats.items()}
            shown[stem] = (figure, formats["png"])
    # Not beside the drawing, which would add the memory of both for a large study.
    listed = list(tables(focus, answers.classes))
    for table in listed:
        files[f"{table.name}.csv"] = table.as_csv()
        files[f"{table.name}.tex"] = table.as_latex().encode()
    found = [*constant_findings(focus), *findings(focus, answers.classes)]
    limits = [*cautions(focus), *focus.notes, *answers.gaps]
    text = page(focus, title, describe(focus), found, limits, shown, listed)
    files["index.html"] = text.encode(errors="replace")
    return files
