"""A run's trained solution as a function of arrays. The C++ code evaluates it."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from reprise.errors import InputError
from reprise.installation import require_core
from reprise.results import row_of, values
from reprise.text import counted, listed

if TYPE_CHECKING:
    from reprise import _core

Array = NDArray[np.float64]
Points = ArrayLike | Mapping[str, ArrayLike]


class Network:
    """Made by `reprise.network`. It needs its result file no more."""

    def __init__(self, core: "_core.Network", show: str | Sequence[str] | None) -> None:
        self._core, self._show = core, show
        self.variables: list[str] = core.variables
        self.unknowns: list[str] = core.unknowns

    def __repr__(self) -> str:
        function = f"({', '.join(self.variables)}) -> ({', '.join(self.unknowns)})"
        return f"<reprise.Network of {self._core.problem}: {function}>"

    def __call__(self, points: Points, show: str | Sequence[str] | None = None) -> Array:
        """The unknowns at points of shape (n, variables), as (n, unknowns).

        `show` gives a column for each of its formulas instead, such as "u_x" or ["u", "k*u_xx"].
        Points may have more leading axes, which the result keeps. In one variable, (n,) serves too.
        They may also be a table, or a dict such as {"x": xs, "t": 1} whose values broadcast.
        The layers are evaluated in float32 if both the training and the points had that precision.
        """
        shown = self._show if show is None else show
        formulas = self.unknowns if shown is None else [shown] if isinstance(shown, str) else shown
        rows, shape = self._rows(points)
        found = np.empty((len(rows), len(formulas)))
        single = getattr(points, "dtype", None) == np.float32
        if outside := self._core.evaluate(rows, single, list(formulas), found):
            warnings.warn(
                f"{outside:,} of {counted(len(rows), 'point')} lie outside the domain, where the "
                "values are extrapolations and not the solution. `inside` tells which they are.",
                stacklevel=2,
            )
        return found.reshape(*shape, len(formulas))

    def inside(self, points: Points) -> NDArray[np.bool_]:
        """Whether each point belongs to the domain or its boundary."""
        rows, shape = self._rows(points)
        found = np.empty(len(rows), np.bool_)
        self._core.contains(rows, found)
        return found.reshape(shape)

    @property
    def layers(self) -> list[tuple[Array, Array]]:
        """The function N of `formula`, as (W[unit][input], b) for each layer.

        The first layer takes the variables in their own units, and the last has no activation.
        """
        return [
            (np.reshape(matrix, (len(biases), -1)), np.array(biases))
            for matrix, biases in self._core.layers()
        ]

    @property
    def activations(self) -> list[str]:
        """That of each layer but the last. Fourier features are a first layer of "sin" units."""
        return self._core.activations()

    @property
    def formula(self) -> str:
        """A line for each unknown, in terms of the network N, or of its outputs N1, N2, ..."""
        return "\n".join(self._core.formulas())

    def _rows(self, points: Any) -> tuple[Array, tuple[int, ...]]:
        if isinstance(points, Mapping) or hasattr(points, "columns"):
            if missing := [name for name in self.variables if name not in points]:
                raise InputError(f"the points have no values of {listed(missing)}.")
            points = np.stack(np.broadcast_arrays(*(points[name] for name in self.variables)), -1)
        array = np.asarray(points, dtype=np.float64)
        count = len(self.variables)
        if count == 1 and array.ndim < 2:
            array = array[..., np.newaxis]
        if array.shape[-1:] != (count,):
            raise InputError(
                f"the points have the shape {array.shape}. Give (n, {count}), with a column for "
                f"each of {listed(self.variables, count)}."
            )
        return np.ascontiguousarray(array.reshape(-1, count)), array.shape[:-1]


def network(
    results: xr.Dataset,
    run: int = 0,
    *,
    show: str | Sequence[str] | None = None,
) -> Network:
    """The solution that the run whose `number` is `run` ended with. In a selection, 0 is its first.

    So `network(select(results, beta=30, seed=0))` needs no number. `show` is the default of calls.
    """
    row = row_of(results, run)
    checksum = int(values(results, "checksum")[row]) if "checksum" in results else None
    require_core()
    from reprise import _core

    core = _core.Network(results.encoding["source"], int(values(results, "number")[row]), checksum)
    for warning in core.warnings:
        warnings.warn(warning, stacklevel=2)
    return Network(core, show)
