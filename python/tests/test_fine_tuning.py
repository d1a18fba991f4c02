"""Studies whose blocks change the training, or take their sources from another file."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import DECAY, Make, report_of

import reprise

COMMON = f"""
study = {{ methods = "trial", seeds = 3, epochs = 30 }}
network.hidden = [4, 4]
{DECAY}
"""


@pytest.fixture(scope="module")
def tuned(make: Make) -> Path:
    old = make(COMMON.replace("slow", "earlier"))
    return make(f"""{COMMON}
[[transfer]]
name = "last layer"
from = "{old}"
sources = "earlier"
targets = "slow"
freeze = [0, 1]
reuse = ["copy", "auto"]

[[transfer]]
from = "{old}"
sources = "earlier"
targets = "slow"

[sweep]
"transfer.1.lora" = [0, 2]
""")


def test_kinds_have_the_programs_names(tuned: Path) -> None:
    printed = subprocess.check_output(["reprise", "summary", tuned, "--csv"])
    theirs = pd.read_csv(io.BytesIO(printed))
    results = reprise.open(tuned)
    ours = reprise.summary(results)
    for column in ("source", "reuse", "name", "training"):
        assert list(ours[column]) == list(theirs[column].fillna(""))
    np.testing.assert_allclose(ours["control_error_ratio"], theirs["control_error_ratio"])
    assert not ours.duplicated(["setting", "start"]).any()
    assert reprise.select(results, name="last layer", source="earlier").sizes["run"] == 6


def test_report_tells_blocks_and_controls_apart(tuned: Path) -> None:
    _, page = report_of(tuned)
    assert "scratch, last layer" in page
    assert 'transfer "last layer" from earlier' in page
    assert "Effect of transfer.1.lora on slow" in page
