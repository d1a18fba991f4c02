"""Runs studies of neural networks that solve differential equations, and reads and draws them.

results = reprise.run("paper.toml", "paper.h5", ranks=2)
runs = reprise.select(results, target="diffusion1", method="trial")
reprise.plot.learning_curves(runs)
reprise.network(runs)([[0.5, 0.1]])
"""

from importlib.metadata import version

from reprise import plot
from reprise.commands import run, solve, tune
from reprise.errors import InputError, NotSolvedError, ProgramError
from reprise.grids import evaluate
from reprise.kinds import summary
from reprise.networks import Network, network
from reprise.program import classes, points
from reprise.results import open
from reprise.selection import select
from reprise.weights import save_weights

__all__ = [
    "InputError",
    "Network",
    "NotSolvedError",
    "ProgramError",
    "classes",
    "evaluate",
    "network",
    "open",
    "plot",
    "points",
    "run",
    "save_weights",
    "select",
    "solve",
    "summary",
    "tune",
]
__version__ = version("reprise")
