"""A figure of the report, with its caption, and how it becomes files."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from reprise.plot import STYLE

WIDTH = 7.0  # inches: two columns of a journal
DOTS_PER_INCH = 200


@dataclass(frozen=True)
class ReportFigure:
    section: str
    name: str  # of its files, before it is made safe
    title: str
    caption: str
    height: float
    draw: Callable[[Figure], object]
    width: float = WIDTH


def render(described: ReportFigure) -> dict[str, bytes]:
    """The figure's files, by their suffixes."""
    files = {}
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(STYLE)
        # The caption and the tables still have a name whose letters the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((described.width, described.height), DOTS_PER_INCH, layout="constrained")
        FigureCanvasAgg(figure)
        described.draw(figure)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)  # once serves both formats
        for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            stream = io.BytesIO()
            figure.savefig(stream, format=suffix, metadata=metadata)
            files[suffix] = stream.getvalue()
    return files
