"""The HTML page. It has no scripts, and loads nothing."""

import base64
from collections.abc import Iterable, Mapping
from html import escape
from importlib.resources import files
from itertools import groupby, islice

from reprise.report.figure import WIDTH, ReportFigure
from reprise.report.focus import Focus
from reprise.report.table import Table
from reprise.text import for_file

MOST_ROWS = 200


def _list(sentences: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(sentence)}</li>' for sentence in sentences)}</ul>"


def _links(stem: str, formats: Mapping[str, str]) -> str:
    links = (f'<a href="{stem}.{suffix}">{name}</a>' for suffix, name in formats.items())
    return f'<span class="files">{" ".join(links)}</span>'


def _figure(number: int, stem: str, figure: ReportFigure, png: bytes) -> str:
    return (
        f'<figure id="figure-{stem}">'
        f'<img alt="{escape(figure.title)}" style="width:{50 * figure.width / WIDTH:.1f}rem" '
        f'src="data:image/png;base64,{base64.b64encode(png).decode()}">'
        f"<figcaption><b>Figure {number}. {escape(figure.title)}.</b> {escape(figure.caption)} "
        f"{_links(stem, {'pdf': 'PDF', 'png': 'PNG'})}</figcaption></figure>"
    )


def _table(number: int, table: Table) -> str:
    def row(cells: Iterable[str], tag: str) -> str:
        styles = [""] * len(table.words) + [' class="number"'] * len(table.numbers)
        marked = zip(styles, cells, strict=True)
        return (
            f"<tr>{''.join(f'<{tag}{style}>{escape(cell)}</{tag}>' for style, cell in marked)}</tr>"
        )

    rows = len(table.data)
    cut = (
        f" The first {MOST_ROWS} of {rows:,} rows; the files have all." if rows > MOST_ROWS else ""
    )
    return (
        f'<p class="caption"><b>Table {number}. {escape(table.title)}.</b> {escape(table.caption)}'
        f"{cut} {_links(table.name, {'csv': 'CSV', 'tex': 'LaTeX'})}</p>"
        f'<div class="scroll" tabindex="0"><table><thead>{row(table.header, "th")}</thead><tbody>'
        + "\n".join(row(cells, "td") for cells in islice(table.rows(), MOST_ROWS))
        + "</tbody></table></div>"
    )


def _study(focus: Focus) -> str:
    attributes = focus.results.attrs
    overrides = attributes.get("study_overrides", [])
    overrides = [overrides] if isinstance(overrides, str) else list(overrides)
    text = f"<pre>{escape(attributes['study'])}</pre>"
    if lines := "\n".join(f"--set {each}" for each in overrides if each):
        text += f"<p>With these overrides:</p><pre>{escape(lines)}</pre>"
    return (
        f"{text}<details><summary>With every default filled in</summary>"
        f"<pre>{escape(attributes['study_resolved'])}</pre></details>"
    )


def page(
    focus: Focus,
    title: str,
    description: str,
    findings: list[str],
    cautions: list[str],
    figures: Mapping[str, tuple[ReportFigure, bytes]],
    tables: list[Table],
) -> str:
    """`figures` has each figure and its PNG, by the stem of its files' names."""
    sections = {"Findings": _list(findings)}
    if cautions:
        sections["Findings"] += f"<aside><h3>Read with care</h3>{_list(cautions)}</aside>"
    numbered = [(number, stem, *each) for number, (stem, each) in enumerate(figures.items(), 1)]
    for section, own in groupby(numbered, lambda each: each[2].section):
        sections[section] = "\n".join(_figure(*each) for each in own)
    sections["Tables"] = "\n".join(_table(*each) for each in enumerate(tables, 1))
    sections["Study"] = _study(focus)

    contents = " ".join(f'<a href="#{for_file(name)}">{name}</a>' for name in sections)
    body = "\n".join(
        f'<section id="{for_file(name)}"><h2>{name}</h2>\n{text}</section>'
        for name, text in sections.items()
    )
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}: reprise report</title>
<link rel="icon" href="data:,">
<style>{files("reprise.report").joinpath("page.css").read_text("utf-8")}</style>
</head>
<body>
<header><h1>{escape(title)}</h1><p>{escape(description)}</p><nav>{contents}</nav></header>
<main>
{body}
</main>
<footer>Results of reprise {escape(str(focus.results.attrs["program_version"]))}.</footer>
</body>
</html>
"""
