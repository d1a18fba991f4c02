"""What the plots do alike to their axes."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, Locator, NullLocator
from numpy.typing import ArrayLike, NDArray

from reprise.text import counted, power_of_ten

Direction = Literal["x", "y"]

_MOST_INSIDE = 6  # entries of a legend; more would hide the data, and go below the axes
_MOST_IN_LEGEND = 20


def given_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    # The report never needs pyplot, whose import picks a back end.
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot()


def loggable(values: ArrayLike) -> NDArray[np.float64]:
    """NaN for what a logarithmic axis cannot show, and extremes that would overflow it clipped."""
    array = np.asarray(values, dtype=np.float64)
    return np.where(np.isfinite(array) & (array > 0), array.clip(1e-100, 1e100), np.nan)


class _RoundLogs(Locator):
    """At most seven ticks: at powers of ten, and between them on a short axis."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
        stride = math.ceil(math.log10(high / low) / 7) or 1
        powers = [10.0**power for power in range(first, last + 1) if power % stride == 0]
        for steps in ([1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7]):
            ticks = [step * power for power in powers for step in steps]
            ticks = [tick for tick in ticks if low <= tick <= high]
            if len(ticks) >= 3:
                break
        return ticks


def _log_label(value: float, plain: bool) -> str:
    power = math.floor(math.log10(value) + 1e-9)
    if plain and -3 <= power <= 4:
        return f"{value:g}"
    step = f"{value / 10.0**power:g}"
    return power_of_ten(power) if step == "1" else f"{step}×{power_of_ten(power)}"


def logarithmic(ax: Axes, direction: Direction, label: str, *, plain: bool = False) -> None:
    """Call this after drawing. `plain` writes 0.1 and 100 in place of powers of ten."""
    axis = ax.xaxis if direction == "x" else ax.yaxis
    shared = ax.get_shared_x_axes() if direction == "x" else ax.get_shared_y_axes()
    ends = loggable(
        [each.dataLim.get_points().T["xy".index(direction)] for each in shared.get_siblings(ax)]
    )
    low, high = (1, 1) if np.isnan(ends).all() else (np.nanmin(ends), np.nanmax(ends))
    middle, reach = math.sqrt(low * high), max(1.6, (high / low) ** 0.55)
    ax.set(**{f"{direction}lim": (middle / reach, middle * reach)})
    ax.set(**{f"{direction}scale": "log", f"{direction}label": label})
    axis.set_major_locator(_RoundLogs())
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _log_label(value, plain)))
    ax.grid(axis=direction, color="#E6E6E6", linewidth=0.5)


def number_axis(ax: Axes, numbers: NDArray[Any], label: str) -> None:
    """Labels an x axis for these numbers, which is logarithmic if they span a wide range."""
    ax.set_xlabel(label)
    if numbers.min() > 0 and numbers.max() >= 30 * numbers.min():
        ax.update_datalim(np.column_stack([numbers, numbers]), updatey=False)
        logarithmic(ax, "x", label, plain=True)
    else:
        ax.locator_params(axis="x", nbins=6, integer=bool(np.all(numbers % 1 == 0)))


def rows(ax: Axes, labels: Sequence[str]) -> None:
    """Names the rows 0, 1, ... from the top."""
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(max(1, len(labels)) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def remark(ax: Axes, text: str, *, middle: bool = False) -> None:
    place: dict[str, Any] = (
        {"x": 0.5, "y": 0.5, "ha": "center", "va": "center"} if middle else {"x": 0.02, "y": 0.03}
    )
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
    ax.text(s=text, transform=ax.transAxes, color="#444444", size="small", bbox=backing, **place)


def add_legend(ax: Axes, wanted: bool) -> None:
    count = len(ax.get_legend_handles_labels()[0]) if wanted else 0
    if count > _MOST_IN_LEGEND:
        advice = "Pick fewer runs with `reprise.select`, or give legend=False."
        warnings.warn(f"{count} lines are too many for a legend. {advice}", stacklevel=3)
    elif count > _MOST_INSIDE:
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, fontsize="small")
    elif count:
        ax.legend()


def remark_diverged(ax: Axes, medians: ArrayLike) -> None:
    if diverged := int(np.isinf(medians).sum()):
        remark(ax, f"Not drawn: {counted(diverged, 'infinite median')}, from runs that diverged")


def quartile_band(ax: Axes, along: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
    ax.fill_between(along, low, high, color=colour, alpha=0.15, linewidth=0)
