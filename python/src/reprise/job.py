"""Runs a long command of the program, relays what it says, and stops it in good order."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import IO

from reprise.errors import InputError, ProgramError
from reprise.installation import Program, find_program, require_libraries

Launcher = str | Sequence[str]

# Open MPI otherwise refuses root, as in a container, and counts only physical cores. It would also
# tie a rank, with all its threads, to one core. The last two are for its version 5.
_MPI_DEFAULTS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}
# Becomes the job, after asking Linux to end it with its parent, such as a kernel that is restarted.
# A `preexec_fn` would need a fork, which is not safe beside the threads of JAX or PyTorch.
_END_WITH_PARENT = """
import ctypes, os, signal, sys
PR_SET_PDEATHSIG = 1
ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
os.execvp(sys.argv[1], sys.argv[1:])
"""
_PROGRESS = re.compile(r"\[[#.]+\] | *\d+\.\d+ s  ")  # a bar, or a network that `solve` tried
_OPEN_MPI_FRAME = re.compile(r"-{20,}$")


@dataclass
class Outcome:
    status: int = 0
    printed: str = ""  # standard output; the lists hold the messages of standard error
    error: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # with those of the launcher


class _Relay:
    """Sorts the lines of standard error. Progress overwrites itself, as far as the screen can."""

    def __init__(self, outcome: Outcome, quiet: bool, reword: Callable[[str], str]) -> None:
        self.outcome, self.quiet, self.reword = outcome, quiet, reword
        self.is_live = not quiet and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._progress = ""  # the line that the next one overwrites
        self._in_frame = False
        self._continued: list[str] | None = None

    def follow(self, stream: IO[str]) -> None:
        for line in stream:
            if line := line.replace("\033[K", "").rstrip():
                self._take(self.reword(line))

    def _take(self, line: str) -> None:
        if _PROGRESS.match(line):
            self._show(line, stays=not self.is_live)
            return
        if self._continued is not None and line.startswith(" "):
            self._continued[-1] += f"\n{line}"
            return
        word, _, rest = line.partition(": ")
        self._continued = {"error": self.outcome.error, "warning": self.outcome.warnings}.get(word)
        if self._continued is not None:
            self._continued.append(rest)
        elif _OPEN_MPI_FRAME.match(line):
            self._in_frame = not self._in_frame
        else:
            self.outcome.others.append(line)
            if not self._in_frame and word != "mpirun":
                self._show(line, stays=True)

    def _show(self, line: str, *, stays: bool) -> None:
        if self.quiet or line == self._progress:
            return
        start = "\r" if self._progress else ""
        sys.stderr.write(start + line.ljust(len(self._progress)) + "\n" * stays)
        sys.stderr.flush()
        self._progress = "" if stays else line

    def clear(self) -> None:
        if self._progress:
            self._show("", stays=False)
            sys.stderr.write("\r")


def launcher_words(launcher: Launcher, ranks: int) -> list[str]:
    """What goes before the program, to start so many ranks of it."""
    if not isinstance(ranks, Integral) or ranks < 1:
        raise InputError(f"ranks is {ranks!r}. Give a whole number of at least 1.")
    if ranks == 1:
        return []
    words = shlex.split(launcher) if isinstance(launcher, str) else list(launcher)
    if not words:
        raise InputError('the launcher is empty. Give one such as "mpirun" or "srun --mpi=pmix".')
    if shutil.which(words[0]) is None:
        raise ProgramError(
            f"{ranks} ranks need `{words[0]}`, which is not on PATH. Install MPI (on Debian, "
            "openmpi-bin), load its module, or use ranks=1."
        )
    return [*words, "-n", str(ranks)]


def run_job(
    program: Program,
    words: Sequence[str],
    *,
    launcher: Sequence[str],
    quiet: bool,
    reword: Callable[[str], str],
) -> Outcome:
    """After Ctrl-C this waits while the job saves its work. A second Ctrl-C kills the job."""
    binary = find_program(program)
    outcome = Outcome()
    relay = _Relay(outcome, quiet, reword)
    command = [*launcher, binary, *words]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as printed,
        subprocess.Popen(
            [sys.executable, "-IS", "-c", _END_WITH_PARENT, *command],
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=subprocess.PIPE,
            errors="replace",
            env=_MPI_DEFAULTS | os.environ | ({"REPRISE_BAR": "1"} if relay.is_live else {}),
            # A launcher that saw Ctrl-C itself would kill the ranks before they had saved.
            start_new_session=True,
        ) as job,
    ):
        assert job.stderr is not None
        try:
            relay.follow(job.stderr)
            outcome.status = job.wait()
        except KeyboardInterrupt:
            job.send_signal(signal.SIGUSR1)
            relay.follow(job.stderr)
            job.wait()
            raise KeyboardInterrupt from None
        finally:
            job.kill()  # if it is still there; ranks end with their launcher
            job.wait()
            relay.clear()
        printed.seek(0)
        outcome.printed = printed.read()
    if outcome.status != 0 and not outcome.error:
        require_libraries(binary)
    return outcome
