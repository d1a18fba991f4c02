"""Opens a result file as a labelled dataset, and looks things up in it."""

import mmap
import os
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import CachingFileManager, NetCDF4DataStore

from reprise.errors import InputError
from reprise.parameters import families_of, parameter_at, varied_parameters

# Format 2 only adds datasets.
FORMAT_VERSIONS = (1, 2)

# These datasets have a string for each run. They are slow to read, and the tables give the same.
_WORDS = ["setting", "method", "target", "source", "reuse", "status", "name"]
STATUSES = np.array(["finished", "converged", "diverged", "no gradient", "stalled"], dtype=object)


def open(path: str | os.PathLike[str]) -> xr.Dataset:
    """The datasets of a result file. Curves and weights are read only when they are used.

    Runs are indexed by `setting`, `method`, `target`, `source`, `reuse`, `block` and `seed`, and
    `select` takes any of these, and a block's `name`. `number` is a run's place in the file, as
    `evaluate` takes it. The target's `family` and its varied parameters are coordinates too.
    """
    file = Path(path).expanduser().absolute()
    try:
        _require_file(file)
        stored = _open_datasets(file)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, PermissionError) else "not a whole result file"
        raise InputError(f"{path}: {cause}. Give the output of `reprise run`.") from error
    try:
        _require_format(file, stored)
        results = _labelled(stored)
    except InputError:
        stored.close()
        raise
    except (KeyError, IndexError, OSError, RuntimeError, ValueError) as error:
        stored.close()
        raise InputError(f"{path}: the file is damaged ({error}). Run its study again.") from error
    results.encoding["source"] = str(file)
    results.set_close(stored.close)
    return results


def _open_datasets(file: Path) -> xr.Dataset:
    try:
        return xr.open_dataset(file, engine="netcdf4", drop_variables=_WORDS, decode_cf=False)
    except OSError:
        # HDF5 locks what it opens, and gives up on a file system that has no locks.
        store = NetCDF4DataStore(CachingFileManager(_open_in_memory, file))  # type: ignore[no-untyped-call]
        return xr.open_dataset(store, drop_variables=_WORDS, decode_cf=False)


def _open_in_memory(file: Path) -> netCDF4.Dataset:
    """Maps the file, so that this too reads only what is used."""
    with file.open("rb") as opened:
        mapped = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
    return netCDF4.Dataset("mapped", memory=mapped)


def _require_file(file: Path) -> None:
    if file.is_file() and file.suffix != ".journal":
        return
    if file.suffix == ".journal" or Path(f"{file}.journal").exists():
        raise InputError(
            f"{file}: this is unfinished. The same command resumes it, and `reprise summary` "
            "shows the runs of a study so far."
        )
    cause = "this is not a file" if file.exists() else "there is no such file"
    raise InputError(f"{file}: {cause}. Give the output of `reprise run`.")


def _require_format(file: Path, stored: xr.Dataset) -> None:
    if "weights_version" in stored.attrs:
        raise InputError(f"{file}: these are saved weights, which only `transfer.from` reads.")
    if "format_version" not in stored.attrs:
        raise InputError(f"{file}: not a result file of reprise. Give the output of `reprise run`.")
    if (found := stored.attrs["format_version"]) not in FORMAT_VERSIONS:
        raise InputError(
            f"{file}: the file has format {found}, which this package cannot read. "
            "Install the package of the same version as the program."
        )


def _labelled(stored: xr.Dataset) -> xr.Dataset:
    kind = values(stored, "kind")
    factors = {name: pd.factorize(column) for name, column in kind_names(stored).items()}
    by_run: list[Any] = [codes[kind] for codes, _ in factors.values()]
    by_run.append(values(stored, "seed_index"))
    index = pd.MultiIndex(
        levels=[*(list(level) for _, level in factors.values()), list(values(stored, "seeds"))],
        codes=by_run,
        names=[*factors, "seed"],
    )
    labelled = (
        stored.drop_vars(["block", "seed"])
        .assign_coords(xr.Coordinates.from_pandas_multiindex(index, "run"))
        .assign_coords(number=("run", np.arange(len(kind))))
        .assign(status=("run", STATUSES[values(stored, "status_code")]))
        .assign(name=("run", block_names(stored)[values(stored, "kind_block")[kind]]))
    )
    settings, targets = values(stored, "setting_index"), values(stored, "target_index")
    of_target: dict[str, Any] = {
        name: ("run", parameter_at(stored, name, settings, targets), {"is_parameter": 1})
        for name in varied_parameters(stored)
        if name not in labelled.variables and name not in labelled.dims
    }
    of_target["family"] = ("run", families_of(values(stored, "problems"))[targets])
    return labelled.assign_coords(of_target)


def values(results: xr.Dataset, name: str) -> NDArray[Any]:
    """One whole dataset, with at least one dimension, even from a selection of a single run."""
    return np.atleast_1d(results.variables[name].values)


def require_results(results: Any) -> None:
    if not isinstance(results, xr.Dataset) or "study_resolved" not in results.attrs:
        raise InputError(
            f"this {type(results).__name__} is not the results of a study. Give what "
            "`reprise.open(path)`, `run`, `solve` or `select` returns."
        )


def row_of(results: xr.Dataset, run: int) -> int:
    """The place in `results` of the run with that `number`. In a selection, 0 is its first run."""
    require_results(results)
    rows = np.flatnonzero(values(results, "number") == int(run))
    if rows.size == 0 and (int(run) != 0 or values(results, "number").size == 0):
        raise InputError(f"there is no run {int(run)} in these results. See their `number`.")
    return int(rows[0]) if rows.size else 0


def kind_names(results: xr.Dataset, kinds: NDArray[Any] | slice = np.s_[:]) -> dict[str, Any]:
    """The columns that name each kind of run."""

    def named(dimension: str, indices: str) -> NDArray[Any]:
        return values(results, dimension).astype(object).take(values(results, indices)[kinds])

    reuse = named("reuses", "kind_reuse")
    unnamed = np.where(np.isin(reuse, ["auto", "evolve", "basis"]), reuse, "scratch")
    if "kind_sources_count" in results:
        unnamed[values(results, "kind_sources_count")[kinds] == 0] = "scratch"
    has_source = values(results, "kind_source")[kinds] >= 0
    source = np.where(has_source, named("problems", "kind_source"), unnamed)
    if "kind_source_name" in results:  # some sources are in another file
        source = values(results, "kind_source_name").astype(object)[kinds]
    return {
        "setting": named("settings", "kind_setting"),
        "method": named("methods", "kind_method"),
        "target": named("problems", "kind_target"),
        "source": source,
        "reuse": reuse,
        "block": values(results, "kind_block")[kinds],
    }


def block_names(results: xr.Dataset) -> NDArray[Any]:
    """The `name` of each [[transfer]] block, and last an empty one for the block -1."""
    blocks = resolved_study(results).get("transfer", [])
    return np.array([*(block.get("name", "") for block in blocks), ""], dtype=object)


def runs_of(results: xr.Dataset, kinds: Any) -> xr.Dataset:
    """The runs of one kind or of several, by their numbers."""
    if results["kind"].ndim == 0:
        return results
    chosen = np.flatnonzero(np.isin(values(results, "kind"), kinds))
    return results.isel({results["kind"].dims[0]: chosen})


def names_in(results: xr.Dataset, table: str, setting: int, problem: int) -> list[str]:
    """A problem's `problem_variable` or `problem_unknown` names, without the padding."""
    return [str(name) for name in values(results, table)[setting, problem] if name]


def swept_keys(results: xr.Dataset) -> list[str]:
    return [str(key) for key in values(results, "swept_keys")] if "swept_keys" in results else []


def study_value(results: xr.Dataset, key: str, setting: int) -> Any:
    """The value of a key such as `study.penalty` in one setting."""
    if key in (keys := swept_keys(results)):
        text = values(results, "setting_text")[setting, keys.index(key)]
        return tomllib.loads(f"value = {text}")["value"]
    table, name = key.split(".")
    return resolved_study(results)[table][name]


def written_domain(results: xr.Dataset, setting: int, problem: int) -> dict[str, Any]:
    """A problem's `domain` and `regions` as the study writes them, after sweeps and `extends`."""
    name = values(results, "problems")[problem]
    found: dict[str, Any] = {"regions": {}}
    while name := families_of([name])[0]:
        table = dict(resolved_study(results)["problem"][name])
        for key in swept_keys(results):
            if key.startswith(prefix := f"problem.{name}."):
                own, _, entry = key.removeprefix(prefix).partition(".")
                value = study_value(results, key, setting)
                table[own] = table.get(own, {}) | {entry: value} if entry else value
        if "domain" in table:
            found.setdefault("domain", table["domain"])
        found["regions"] = table.get("regions", {}) | found["regions"]
        name = table.get("extends", "")
    return found


def resolved_study(results: xr.Dataset) -> dict[str, Any]:
    """The study, with its overrides and defaults filled in."""
    return _parsed(results.attrs["study_resolved"])


_parsed = lru_cache(maxsize=8)(tomllib.loads)
