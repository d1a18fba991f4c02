"""Asks the program for the solutions, points and classes that a report shows."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby

import pandas as pd
import xarray as xr

from reprise.errors import ProgramError
from reprise.grids import evaluate_together
from reprise.installation import find_program
from reprise.kinds import from_scratch
from reprise.program import classes, points
from reprise.report.drawn_runs import needed_runs, runs_with_points
from reprise.report.focus import Focus
from reprise.report.point_figures import RunPoints
from reprise.results import values

MOST_PROCESSES = 3  # each may hold a large kind's curves


@dataclass
class Answers:
    """What the program gave, and why it gave no more."""

    fields: dict[int, xr.Dataset] = field(default_factory=dict)
    points: dict[str, RunPoints] = field(default_factory=dict)  # by target, of those on shapes
    classes: pd.DataFrame | None = None
    gaps: list[str] = field(default_factory=list)


def process_count() -> int:
    return min(MOST_PROCESSES, len(os.sched_getaffinity(0)))


def ask(focus: Focus, program: str, class_seconds: float) -> Answers:
    try:
        find_program(program)
    except ProgramError as error:
        remedy = "Give its path with --program"
        return Answers(gaps=[f"Solutions, errors and classes are not drawn: {error}. {remedy}."])
    answers = Answers()
    with ThreadPoolExecutor(process_count()) as threads:
        similar = None
        if class_seconds > 0 and from_scratch(focus.in_setting)["target"].nunique() > 1:
            similar = threads.submit(classes, focus.results, program=program, seconds=class_seconds)
        targets = values(focus.results, "target_index")
        by_target = groupby(sorted(needed_runs(focus), key=targets.item), targets.item)
        pending = {
            runs: threads.submit(evaluate_together, focus.results, runs, program=program)
            for runs in (tuple(own) for _, own in by_target)
        }
    for runs, future in pending.items():
        try:
            answers.fields |= zip(runs, future.result(), strict=True)
        except ProgramError as error:
            answers.gaps[:] = [f"Some solutions are not drawn: {error}"]
    for target, run in runs_with_points(focus).items():
        if run not in answers.fields or "level" not in answers.fields[run]:
            continue
        try:
            sets = ("training", "conditions")
            found = (points(focus.results, run, of=of, program=program) for of in sets)
            answers.points[target] = RunPoints(run, *found)
        except ProgramError as error:
            answers.gaps.append(f"The points of {target} are not drawn: {error}")
    try:
        answers.classes = similar.result() if similar else None
    except ProgramError as error:
        answers.gaps.append(f"Classes are left out (see --class-seconds), since {error}")
    return answers
