"""Result files for the tests, made by the `reprise` program on PATH."""

import html
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from reprise.report.command import main

AWKWARD = r"=1+<script>alert(1)</script> $\frac$ & _x% ../α字"

DECAY = """
[problem.slow]
unknowns = ["u"]
domain = ["0 <= t <= 2"]
equations = ["u_t + k*u = 0"]
conditions = ["u(0) = 1"]
parameters = { k = 1 }
"""

TRANSFER = f"""
[study]
seeds = 8
epochs = 200
{DECAY}
[problem.'{AWKWARD}']
extends = "slow"
parameters = {{ k = 1.1 }}

[[transfer]]
sources = ['{AWKWARD}']
targets = ["slow"]
"""

Make = Callable[..., Path]


def report_of(results: Path, *options: str) -> tuple[Path, str]:
    """The folder of its report, and the page as text."""
    assert main([str(results), *options]) == 0
    folder = results.with_name(f"{results.stem}-report")
    return folder, html.unescape((folder / "index.html").read_text())


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def make(tmp_path_factory: pytest.TempPathFactory) -> Make:
    def run(study: str, *options: str, command: str = "run") -> Path:
        folder = tmp_path_factory.mktemp("study")
        (folder / "study.toml").write_text(study)
        words = ["reprise", command, "study.toml", "-o", "results.h5", *options]
        subprocess.run(words, cwd=folder, check=True)
        return folder / "results.h5"

    return run


@pytest.fixture(scope="session")
def transfer(make: Make) -> Path:
    return make(TRANSFER)


@pytest.fixture(scope="session")
def report(transfer: Path) -> Path:
    return report_of(transfer)[0]
