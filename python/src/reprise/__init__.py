"""Reads and draws the result files of `reprise`.

results = reprise.open("paper.h5")
results.rms.sel(source="diffusion2", target="diffusion1", method="trial")
reprise.plot.learning_curves(results.sel(target="diffusion1", method="trial"))
"""

from importlib.metadata import version

from reprise import plot
from reprise.errors import InputError, ProgramError
from reprise.kinds import summary
from reprise.program import classes, evaluate
from reprise.results import open

__all__ = ["InputError", "ProgramError", "classes", "evaluate", "open", "plot", "summary"]
__version__ = version("reprise")
