"""Picks runs by their labels, their problems' parameters and the swept keys."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from reprise.errors import InputError, require_one_of
from reprise.parameters import families_of, parameter_at, parameter_names
from reprise.results import STATUSES, require_results, swept_keys, values
from reprise.text import listed

_NAMED_DIGITS = 6e-6  # a member's name has six significant digits of its value
_LABELS = ("target", "source", "method", "reuse", "seed", "setting", "block", "name", "family")


def select(results: xr.Dataset, **labels: Any) -> xr.Dataset:
    """The runs that have all these labels, each a value or a list of values.

    A `target` or `source` may be a family's name. A parameter, as in `beta=30`, is the target's,
    and `source_beta` is the source's. A swept key is given as in `**{"study.penalty": 10}`.
    Numbers may also be picked by a slice, which includes both of its ends.
    """
    require_results(results)
    if results["kind"].ndim == 0:
        raise InputError("these results are a single run already. Select from the whole file.")
    (dimension,) = results["kind"].dims
    is_kept = np.ones(results.sizes[dimension], dtype=bool)
    for label, given in labels.items():
        is_kept &= _matches(results, label, given)
    if not is_kept.any():
        raise InputError(f"no run has all of {labels}. `reprise.summary` lists the kinds of run.")
    return results.isel({dimension: np.flatnonzero(is_kept)})


def _matches(results: xr.Dataset, label: str, given: Any) -> NDArray[np.bool_]:
    parameters = {
        f"{prefix}{name}": (name, end)
        for prefix, end in (("", "target"), ("target_", "target"), ("source_", "source"))
        for name in parameter_names(results)
    }
    datasets = [
        str(name)
        for name, variable in results.variables.items()
        if variable.dims == results["kind"].dims and name != "run"
        if "is_parameter" not in variable.attrs
    ]
    # A message lists the first of these, so the usual ones lead.
    usual = [name for name in _LABELS if name in datasets]
    known = [*usual, *swept_keys(results), *parameters, *datasets]
    require_one_of(label, dict.fromkeys(known), "label")

    if isinstance(given, set | frozenset):
        given = list(given)
    is_list = isinstance(given, list | tuple) or np.ndim(given) > 0
    wanted = list(given) if is_list else [np.asarray(given).item()]
    if label in datasets and not isinstance(given, slice):
        return _has_label(results, label, wanted)
    if label in datasets:
        numbers = pd.to_numeric(values(results, label), errors="coerce").astype(float)
        texts = np.full(len(numbers), "")
    elif label in parameters:
        numbers, texts = _of_parameter(results, *parameters[label])
    else:
        numbers, texts = _of_swept_key(results, label)
        if is_list and _as_text(given) in texts:  # such as the widths [20, 20]
            wanted = [given]
    matches = [_has_value(numbers, texts, label, each) for each in wanted]
    return np.asarray(np.any(matches, axis=0))


def _has_label(results: xr.Dataset, label: str, wanted: list[Any]) -> NDArray[np.bool_]:
    codes, distinct = pd.factorize(values(results, label), use_na_sentinel=False)
    aliases = [distinct, families_of(distinct)] if label in ("target", "source") else [distinct]
    known = pd.Series(np.concatenate(aliases))
    for each in wanted:
        if label == "status":
            require_one_of(each, STATUSES, label)
        elif not known.isin([each]).any():
            require_one_of(each, [str(name) for name in known.unique()], label)
    is_wanted = known.isin(wanted).to_numpy().reshape(len(aliases), -1)
    return np.asarray(is_wanted.any(axis=0))[codes]


def _as_text(value: Any) -> str:
    """As the result file spells a swept value."""
    is_list = isinstance(value, list | tuple | np.ndarray)
    return f"[{', '.join(map(_as_text, value))}]" if is_list else str(value)


def _of_parameter(results: xr.Dataset, name: str, end: str) -> tuple[NDArray[Any], NDArray[Any]]:
    where = values(results, "setting_index"), values(results, f"{end}_index")
    return parameter_at(results, name, *where), parameter_at(results, name, *where, of="text")


def _of_swept_key(results: xr.Dataset, key: str) -> tuple[NDArray[Any], NDArray[Any]]:
    settings, column = values(results, "setting_index"), swept_keys(results).index(key)
    texts = np.array([text.strip('"') for text in values(results, "setting_text")[:, column]])
    return values(results, "setting_value")[settings, column], texts[settings]


def _has_value(
    numbers: NDArray[Any], texts: NDArray[Any], label: str, wanted: Any
) -> NDArray[np.bool_]:
    """A number picks the nearest value that it would be named by. Anything else picks a text."""
    is_match = np.asarray(texts == _as_text(wanted))
    if isinstance(wanted, slice):
        margins = _NAMED_DIGITS * np.abs(numbers)
        low = -np.inf if wanted.start is None else wanted.start
        high = np.inf if wanted.stop is None else wanted.stop
        is_match = (numbers + margins >= low) & (numbers - margins <= high)
    elif isinstance(wanted, int | float | np.number) and np.isfinite(numbers).any():
        misses = np.abs(numbers - wanted)
        is_match = (misses == np.nanmin(misses)) & (misses <= _NAMED_DIGITS * abs(float(wanted)))
    if not is_match.any():
        known = [f"{number:g}" for number in np.unique(numbers[np.isfinite(numbers)])]
        known += [str(text) for text in np.unique(texts[np.isnan(numbers)]) if text]
        remedy = f"Its values are {listed(known, 12)}." if known else "None of these runs has it."
        raise InputError(f"no run has {label} = {wanted!r}. {remedy}")
    return is_match
