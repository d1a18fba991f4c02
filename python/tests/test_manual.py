"""Runs the examples of the README and the docs, each page in a folder of its own.

A block that starts with "# NAME.toml" or "# NAME.csv" is that file, or more of it if the line ends
with "continued". Any other TOML is a whole study.
A block of text must be in the output so far, but for its numbers. Commands that build,
install or submit are run by tests/install and tests/slurm instead.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\w+\.(?:toml|csv))(, continued)?\n")
BRIEFLY = " --set study.seeds=2 --set study.epochs=20"
ENVIRONMENT = {
    "PATH": os.environ["PATH"] + os.pathsep + str(Path(sys.executable).parent),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


def shell(command, folder="."):
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def without_numbers(text):
    return " ".join(re.sub(r"[<>-]?\d[\d.e+-]*", "#", text).split())


def commands_of(block):
    for line in block.replace("\\\n", " ").splitlines():
        command = line.split("  #")[0].strip()
        if command.startswith(("reprise", "mpirun", "printf")):
            yield command + BRIEFLY * ("run studies/" in command)


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    path = tmp_path_factory.mktemp("paper") / "paper.h5"
    shell(f"reprise run studies/paper.toml -o {path}{BRIEFLY}", ROOT)
    return path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples(page, paper, tmp_path):
    matplotlib.use("agg")
    Path("studies").symlink_to(ROOT / "studies")
    shutil.copy(paper, tmp_path)
    output, names = "", {}
    for language, block in BLOCK.findall(page.read_text()):
        if named := FILE_NAME.match(block):
            with Path(named[1]).open("a" if named[2] else "w") as file:
                file.write(block)
        elif language == "toml":
            Path("example.toml").write_text(block)
            shell("reprise check example.toml")
        elif language == "sh":
            output += "".join(map(shell, commands_of(block)))
        elif language == "python":
            exec(block, names)
        elif language == "text":
            for line in block.splitlines():
                assert without_numbers(line) in without_numbers(output)
    for study in Path().glob("*.toml"):
        shell(f"reprise check --resolved {study}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"
