"""The files of a report: they hold users' text safely, stand alone, and replace no others."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from conftest import AWKWARD

from reprise.errors import InputError
from reprise.report.command import main
from reprise.report.folder import Folder


def test_names_stay_text(report: Path) -> None:
    page = (report / "index.html").read_text()
    assert html.escape(AWKWARD) in page
    assert "<script" not in page
    assert f"'{AWKWARD}" in set(pd.read_csv(report / "summary.csv")["target"])
    assert r"\$\textbackslash{}frac\$ \& \_x\%" in (report / "summary.tex").read_text()
    for link in re.findall('href="([^#]+?)"', page.partition("<body>")[2]):
        assert (report / link).is_file()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_tables_compile(report: Path, tmp_path: Path) -> None:
    body = "".join(table.read_text() + "\n" for table in report.glob("*.tex"))
    start = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{start}\n{body}\\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, check=True)


MEASURE = """<!DOCTYPE html><iframe src="%s" width="%d"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, root = page.documentElement;
  document.querySelector("pre").textContent = JSON.stringify({
    overflow: root.scrollWidth - root.clientWidth,
    images: [...page.images].filter(image => image.naturalWidth > 0).length,
    scripts: page.scripts.length,
    first: page.querySelector("h2").textContent,
  });
};</script>"""


@pytest.mark.skipif(
    not shutil.which("chromium") and "CI" not in os.environ, reason="chromium is not installed"
)
@pytest.mark.parametrize("width", [360, 1400])
def test_page_stands_alone_in_a_browser(report: Path, tmp_path: Path, width: int) -> None:
    shutil.copy(report / "index.html", tmp_path)
    (tmp_path / "frame.html").write_text(MEASURE % ("index.html", width))
    options = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    profile = f"--user-data-dir={tmp_path / 'profile'}"
    shown = subprocess.check_output(
        ["chromium", *options, *offline, profile, (tmp_path / "frame.html").as_uri()],
        text=True,
        timeout=120,
    )
    assert json.loads(shown.partition("<pre>")[2].partition("</pre>")[0]) == {
        "overflow": 0,
        "images": len(list(report.glob("*.png"))),
        "scripts": 0,
        "first": "Findings",
    }


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.h5"], "no such file"),
        (["cut.h5"], "not a whole result file"),
        (["half.h5"], "unfinished"),
        (["whole.h5", "-o", "whole.h5"], "not a folder"),
        (["whole.h5", "-o", "."], "not as a report wrote it"),
        (["index.html", "-o", ".", "--force"], "would replace the result file"),
        (["whole.h5", "--target", "slo"], "Did you mean 'slow'?"),
    ],
)
def test_bad_input(
    transfer: Path,
    tmp_path: Path,
    capsys: pytest.CaptureFixture[str],
    words: list[str],
    cause: str,
) -> None:
    whole = transfer.read_bytes()
    files = {"whole.h5": whole, "index.html": whole, "cut.h5": whole[:9000], "half.h5.journal": b""}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert main(words) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == files


def test_replaces_only_its_own_files(transfer: Path, tmp_path: Path) -> None:
    (tmp_path / "notes.txt").write_text("mine")
    Folder(tmp_path, transfer, force=False).write({"a.csv": b"1", "stale.png": b"1"})
    Folder(tmp_path, transfer, force=False).write({"a.csv": b"2"})
    assert {file.name for file in tmp_path.glob("[a-z]*")} == {"a.csv", "notes.txt"}
    with pytest.raises(InputError, match="holds the report of results.h5"):
        Folder(tmp_path, transfer.with_name("other.h5"), force=False)
    (tmp_path / "a.csv").write_text("edited")
    with pytest.raises(InputError, match="not as a report wrote it"):
        Folder(tmp_path, transfer, force=False).write({"a.csv": b"3"})
    assert (tmp_path / "a.csv").read_text() == "edited"
