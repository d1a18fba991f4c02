"""Processor time of child processes, which a busy machine disturbs less than it does the clock."""

import resource
import subprocess
from collections.abc import Sequence
from pathlib import Path


def cpu_seconds() -> float:
    """The user and system time of all the children that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(
    command: Sequence[str | Path], *, cwd: str | Path | None = None, check: bool = True
) -> tuple[subprocess.CompletedProcess[str], float]:
    """Runs a command, and gives its status and output with its processor seconds."""
    before = cpu_seconds()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=check)
    return done, cpu_seconds() - before
