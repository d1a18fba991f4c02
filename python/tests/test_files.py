"""Result files that a user has added to, or that someone else has locked."""

import fcntl
import pickle
import subprocess
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr
from conftest import DECAY, Make

import reprise

SMALL = "study = { seeds = 2, epochs = 5 }\n" + DECAY


def extend(file: Path, *overrides: str) -> None:
    options = [word for each in overrides for word in ("--set", each)]
    words = ["reprise", "run", "study.toml", "-o", file.name, *options]
    subprocess.run(words, cwd=file.parent, check=True)


def test_extending_keeps_what_the_user_added(make: Make) -> None:
    file = make(SMALL)
    with netCDF4.Dataset(file, "a") as mine:
        mine.source = "notebook 7"
        mine["rms"].units = "kelvin"
        mine.createVariable("doubled", "f8", ["run"])[:] = 2 * mine["final_rms"][:]
        mine.createVariable("remark", str, ["run"])[:] = np.array(list("abcd"), dtype=object)
        mine.createVariable("by_seed", "i4", ["epoch", "seeds"], zlib=True)[:] = [[10, 11]] * 6
        mine.createVariable("setting_value", "f8")[...] = 3.5
        group = mine.createGroup("probes")
        group.createDimension("probe", 3)
        group.createVariable("depth", "f4", ["probe"])[:] = [1, 2, 4]
        group["depth"].setncatts({f"note_{number}": number for number in range(12)})
    old = xr.load_dataset(file)

    extend(file, "study.seeds=[1, 5, 0]")
    extend(file, "study.seeds=[1, 5, 0]", "sweep.study.penalty=[3, 10]")

    with reprise.open(file) as results:
        assert results.attrs["source"] == "notebook 7"
        assert results["rms"].attrs["units"] == "kelvin"
        assert results["user_setting_value"] == 3.5
        assert results["by_seed"].values[5, [0, 2]].tolist() == [11, 10]
        kept = results.isel(run=np.flatnonzero(np.isfinite(results["doubled"])))
        np.testing.assert_array_equal(kept["doubled"], 2 * kept["final_rms"])
        assert dict(zip(kept["remark"].values, kept["final_rms"].values, strict=True)) == dict(
            zip(old["remark"].values, old["final_rms"].values, strict=True)
        )
    depth = xr.load_dataset(file, group="probes")["depth"]
    assert (depth.dims, depth.values.tolist(), len(depth.attrs)) == (("probe",), [1, 2, 4], 12)


def test_a_file_opens_where_hdf5_cannot_lock_it(make: Make) -> None:
    file = make(SMALL)
    expected = xr.load_dataset(file)["rms"].values
    with file.open("rb") as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        with pytest.raises(OSError, match="HDF"):
            netCDF4.Dataset(file)
        with reprise.open(file) as results:
            np.testing.assert_array_equal(pickle.loads(pickle.dumps(results))["rms"], expected)
            np.testing.assert_array_equal(results["rms"], expected)
