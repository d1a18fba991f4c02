"""A table of the report: every digit for CSV, and its main columns as text."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import pandas as pd

from reprise.text import for_csv, for_latex

MOST_ROWS_ON_A_PAGE = 45


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    data: pd.DataFrame
    words: dict[str, list[str]]  # columns set to the left
    numbers: dict[str, list[str]]  # and to the right

    @property
    def header(self) -> list[str]:
        return [*self.words, *self.numbers]

    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*self.words.values(), *self.numbers.values(), strict=True)

    def as_csv(self) -> bytes:
        safe = self.data.rename(columns=for_csv)
        for name in safe.select_dtypes(exclude=["number", "bool"]):
            safe[name] = safe[name].map(for_csv)
        stream = io.BytesIO()
        safe.to_csv(stream, index=False, lineterminator="\n")
        return stream.getvalue()

    def as_latex(self) -> str:
        is_long = len(self.data) > MOST_ROWS_ON_A_PAGE
        environment = "longtable" if is_long else "tabular"
        escaped = {
            cell: for_latex(cell)
            for cell in set(self.header).union(*self.words.values(), *self.numbers.values())
        }
        head, *body = (
            " & ".join(escaped[cell] for cell in row) + r" \\"
            for row in chain([self.header], self.rows())
        )
        lines = [
            rf"% Needs \usepackage{{booktabs{',longtable' if is_long else ''}}}.",
            rf"\begin{{{environment}}}{{{'l' * len(self.words)}{'r' * len(self.numbers)}}}",
            r"\toprule",
            head,
            r"\midrule" + (r"\endhead" if is_long else ""),
            *body,
            r"\bottomrule",
            rf"\end{{{environment}}}",
        ]
        return "\n".join(lines) + "\n"
