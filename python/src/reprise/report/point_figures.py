"""Where a problem on a shape is trained, and which condition holds where."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from reprise import plot
from reprise.report.field_figures import SECTION
from reprise.report.figure import ReportFigure
from reprise.report.layout import entitle, legend_below, panels

MOST_LAYERS = 5
CELLS = 24  # along each axis, in which two conditions are taken to lie on one another
MOST_SHARED = 0.4  # of a condition's cells; those that only meet share fewer


@dataclass(frozen=True)
class RunPoints:
    run: int
    training: pd.DataFrame
    conditions: pd.DataFrame


def _layers(points: pd.DataFrame) -> list[list[str]]:
    """The conditions, in groups that can share a picture without hiding one another."""
    seen = points.iloc[:, :2]
    cells = (CELLS * (seen - seen.min()) / (seen.max() - seen.min())).fillna(0).round()
    layers: list[tuple[list[str], set[tuple[float, ...]]]] = []
    for text, own in cells.groupby(level=0, sort=False):
        taken = set(own.itertuples(index=False, name=None))
        for texts, filled in layers:
            if len(taken & filled) <= MOST_SHARED * min(len(taken), len(filled)):
                texts.append(str(text))
                filled |= taken
                break
        else:
            layers.append(([str(text)], taken))
    return [texts for texts, _ in layers]


def _draw(points: RunPoints, layers: list[list[str]], field: xr.Dataset, figure: Figure) -> None:
    shown = [points.training, *(points.conditions.loc[layer] for layer in layers)]
    order = list(dict.fromkeys([*points.conditions.index, *filter(None, points.training.index)]))
    for place, ax in enumerate(panels(figure, len(shown), 3 if len(shown) != 4 else 2)):
        plot.places(shown[place], ax, field=field, conditions=order, legend=False)
        entitle(ax, "Conditions" if place else "Training points")
    legend_below(figure, markerscale=2.5)


def point_figures(
    points: dict[str, RunPoints], fields: dict[int, xr.Dataset]
) -> Iterator[ReportFigure]:
    for target, own in points.items():
        field, layers = fields[own.run], _layers(own.conditions)
        caption = (
            f"The points at which run {own.run} starts its training, and where each condition "
            "holds. A trial solution needs no points on the boundary."
        )
        if field.attrs["held"]:
            first, second = own.training.columns[:2]
            caption += f" All are projected on the plane of {first} and {second}."
            if "level" in field:
                caption += f" The outline is that at {field.attrs['held']}."
        if left_out := sum(map(len, layers[MOST_LAYERS:])):
            caption += f" The places of {left_out} more conditions are left out."
        layers = layers[:MOST_LAYERS]
        yield ReportFigure(
            SECTION,
            f"points {target}",
            f"The points and conditions of {target}",
            caption,
            2.7 if len(layers) < 3 else 4.8,
            partial(_draw, own, layers, field),
        )
