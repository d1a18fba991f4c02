"""`reprise.run`, `solve` and `tune`: studies as dicts, messages, and stopping."""

import os
import re
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import DECAY

import reprise

STUDY = tomllib.loads(DECAY) | {"study": {"seeds": 2, "epochs": 20, "methods": ["trial"]}}


def changed(**keys) -> dict:
    return STUDY | {"problem": {"slow": STUDY["problem"]["slow"] | keys}}


def test_a_dict_on_two_ranks_is_the_file_on_one(capsys: pytest.CaptureFixture[str]) -> None:
    text = DECAY.replace("parameters = { k = 1 }", "vary = { k = [1, 1.5, 2] }")
    Path("a.toml").write_text(f"study = {{ seeds = 3, epochs = 20, methods = ['trial'] }}\n{text}")
    from_file = reprise.run("a.toml", "a.h5", set={"network.hidden": [4, 4]}, quiet=True)
    assert capsys.readouterr() == ("", "")
    study = changed(parameters=None, vary={"k": np.linspace(1, 2, 3)})
    overrides = {"study": {"seeds": np.int64(3)}, "network.hidden": (4, 4), "output.record": None}
    from_dict = reprise.run(study, Path("b.h5"), np.int64(2), overrides, launcher="mpirun -q")
    np.testing.assert_array_equal(from_dict.final_weights, from_file.final_weights)
    said = capsys.readouterr()
    assert "Training 9 runs on 2 ranks" in said.err
    assert "Final errors" in said.out
    assert sorted(os.listdir()) == ["a.h5", "a.toml", "b.h5"]


def test_paths_in_a_dict_start_from_the_current_folder() -> None:
    reprise.run(STUDY, "old.h5", quiet=True)
    Path("elsewhere").mkdir()
    block = {"from": Path("old.h5"), "sources": ["slow"], "targets": ["slow"], "freeze": None}
    results = reprise.run(STUDY | {"transfer": [block]}, "elsewhere/new.h5", quiet=True)
    assert reprise.select(results, source="slow").sizes["run"] == 2


@pytest.mark.parametrize("ranks", [1, 2])
def test_bad_input_names_the_key(ranks: int, capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(reprise.InputError) as raised:
        reprise.run(changed(equations=["u_t + kk*u = 0"]), "a.h5", ranks)
    place, _, rest = str(raised.value).partition(": ")
    assert place == "study['problem']['slow']['equations']"
    assert "kk" in rest
    assert "\n" in rest, "the remedy is kept"
    assert "mpirun" not in rest + capsys.readouterr().err


def test_bad_input_names_the_block() -> None:
    blocks = [{"chain": ["slow", "fast"]}, {"sources": "fats", "targets": "slow"}]
    problems = STUDY["problem"] | {"fast": {"extends": "slow", "parameters": {"k": 2}}}
    with pytest.raises(reprise.InputError, match=r"^study\['transfer'\]\[1\]\['sources'\]: "):
        reprise.run(STUDY | {"problem": problems, "transfer": blocks}, "a.h5")


def test_remedies_name_arguments() -> None:
    reprise.run(STUDY, "a.h5", quiet=True)
    with pytest.raises(reprise.InputError, match="force=True"):
        reprise.run(STUDY, "a.h5", set={"study.epochs": 3})


def test_other_refusals() -> None:
    for study, remedy in [
        (DECAY, "tomllib.loads"),
        (STUDY["problem"]["slow"], "is a problem, and not a study"),
        (changed(data=pd.DataFrame({"t": [1], "u": [0.4]})), "to_csv"),
    ]:
        with pytest.raises(reprise.InputError, match=remedy):
            reprise.run(study, "a.h5")
    with pytest.raises(reprise.InputError, match="cannot read the study"):
        reprise.run("absent.toml", "a.h5")
    with pytest.raises(reprise.InputError, match=r"\['exact'\] holds <built-in function abs>"):
        reprise.run(changed(exact=abs), "a.h5")
    with pytest.raises(reprise.InputError, match="ranks is 0"):
        reprise.run(STUDY, "a.h5", 0)
    with pytest.raises(reprise.ProgramError, match="need `absent`, which is not on PATH"):
        reprise.run(STUDY, "a.h5", 2, launcher="absent")


def test_warnings_are_pythons() -> None:
    with pytest.warns(UserWarning, match="learning_rate has no effect"):
        reprise.run(STUDY, "a.h5", set={"optimizer.learning_rate": 0.5}, quiet=True)


def test_a_notebook_gets_a_bar(monkeypatch, capsys: pytest.CaptureFixture[str]) -> None:
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    reprise.run(STUDY, "a.h5", ranks=2)
    first, last = capsys.readouterr().err.rstrip("\n").split("\n")
    assert first.startswith("Training")
    assert re.match(r"\[[#.]{24}\] +\d+%  \d of 2 runs", last)
    assert last.rpartition("\r")[2].startswith("Wrote 2 runs")


def test_solve() -> None:
    results = reprise.solve(STUDY, "a.h5", tolerance=1e-8, quiet=True)
    np.testing.assert_allclose(reprise.network(results)([0.5, 2]), np.exp([[-0.5], [-2]]), 1e-6)
    reprise.solve(STUDY, "again.h5", library=results, quiet=True)
    fast = changed(equations=["u_t = cos(3000*t)"], parameters=None)
    with pytest.raises(reprise.NotSolvedError, match="missed the tolerance") as raised:
        reprise.solve(fast, "b.h5", tolerance=1e-12, seconds=0.05, reference=False, quiet=True)
    assert raised.value.results.sizes["run"] == 1


def test_tune() -> None:
    study = {"problem": STUDY["problem"], "study": {"seeds": 2}}
    tuned = reprise.tune(study, "tuned.toml", error=1e-3, quiet=True)
    assert reprise.run(tuned, "a.h5", quiet=True).final_relative_rms.max() < 1e-3
    with pytest.warns(UserWarning, match="(?i)not solved|missed"):
        reprise.tune(study, tuned, error=1e-15, effort=0.01, force=True, quiet=True)


def processes_with(word: str) -> list[str]:
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [str(command)] if word.encode() in command.read_bytes() else []
        except OSError:
            continue
    return found


@pytest.mark.parametrize(("ranks", "stop"), [(1, "SIGINT"), (2, "SIGINT"), (2, "SIGKILL")])
def test_a_stop_leaves_no_rank_and_a_study_that_resumes(tmp_path: Path, ranks, stop) -> None:
    out = str(tmp_path / "long.h5")
    study = STUDY | {"study": {"epochs": 10**7, "seeds": 2}, "output": {"record": "log"}}
    code = f"import reprise; reprise.run({study!r}, {out!r}, ranks={ranks})"

    def start_and_stop() -> str:
        with subprocess.Popen(
            [sys.executable, "-c", code], stderr=subprocess.PIPE, text=True, start_new_session=True
        ) as python:
            said = ""
            while "%" not in said and (line := python.stderr.readline()):
                said += line
            os.killpg(python.pid, getattr(signal, stop))  # the whole group, as Jupyter does
            return said + python.stderr.read()

    said = start_and_stop()
    if stop == "SIGINT":
        assert "Checkpoints keep" in said
        assert said.endswith("KeyboardInterrupt\n")
        assert "from checkpoints" in start_and_stop()
    deadline = time.monotonic() + 60
    while processes_with(out) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not processes_with(out)


def test_names_every_missing_library(tmp_path: Path) -> None:
    program = tmp_path / "program"
    built = Path(reprise.installation.find_program()).read_bytes()
    program.write_bytes(built.replace(b"libfmt.", b"libfmX.").replace(b"libhwy.", b"libhwX."))
    program.chmod(0o755)
    with pytest.raises(reprise.ProgramError, match="lacks libfmX.* and libhwX"):
        reprise.run(STUDY, "a.h5", program=program, quiet=True)


def test_both_ways_to_install_agree() -> None:
    top = Path(__file__).parents[2]
    whole, alone = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (top, top / "python")
    )
    for key in ("name", "version", "requires-python", "dependencies", "scripts"):
        assert whole[key] == alone[key]
