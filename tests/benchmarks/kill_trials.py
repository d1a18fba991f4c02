#!/usr/bin/env python3
"""Kill a study at random moments, and check that it resumes to the datasets of an undisturbed one.

Each trial sends KILL to rank 0, a worker or mpirun. A third of them wait until every run is in the
journal, to hit the writing of the result file. A quarter then also tear or damage the journal.
The resumed command must train exactly the runs that no intact frame of the journal holds.
"""

import argparse
import os
import random
import re
import signal
import struct
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import h5py

STUDY = Path(__file__).with_name("cluster.toml")
OPTIONS = ["--set", "study.seeds=24", "--set", "study.epochs=300"]
RUNS = 2400
ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def command(program: str, output: Path, ranks: int) -> list[str]:
    launcher = (
        ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []
    )
    return [*launcher, program, "run", str(STUDY), "-o", str(output), *OPTIONS]


def datasets(path: Path) -> dict[str, object]:
    with h5py.File(path) as file:
        return {
            name: data[()].tolist() if data.dtype == object else data[()].tobytes()
            for name, data in file.items()
        }


def frames(journal: bytes, start: int = 0) -> list[tuple[int, int, int]]:
    """The start, end and number of runs of each whole frame, read without the program's help."""
    found = []
    while start + 40 <= len(journal):
        size, _, _, is_batch = struct.unpack_from("4Q", journal, start + 8)
        if start + size > len(journal):
            break
        runs = 0
        if is_batch:
            at = start + 64
            for _ in range(5):  # the lists of scales
                at += 8 + 8 * struct.unpack_from("Q", journal, at)[0]
            weights, kept = struct.unpack_from("2I", journal, at + 24 + 16)
            runs = (start + size - at - 24) // (112 + 16 * weights + 12 * kept)
        found.append((start, start + size, runs))
        start += size
    return found


def await_runs(job: subprocess.Popen[bytes], journal: Path, wanted: int) -> None:
    end = runs = 0
    while job.poll() is None:
        with suppress(FileNotFoundError), journal.open("rb") as file:
            file.seek(end)
            for start, stop, count in frames(file.read()):
                end, runs = end + stop - start, runs + count
            if runs >= wanted:
                return
        time.sleep(0.002)


def process_of_rank(launcher: int, rank: int) -> int:
    for children in Path(f"/proc/{launcher}/task").glob("*/children"):
        for child in children.read_text().split():
            if f"OMPI_COMM_WORLD_RANK={rank}".encode() in Path(
                f"/proc/{child}/environ"
            ).read_bytes().split(b"\0"):
                return int(child)
    raise ProcessLookupError


def damage(journal: Path, chance: random.Random) -> int:
    """Tears the journal or flips bits in it, and returns how many runs are still intact."""
    data = bytearray(journal.read_bytes())
    whole = frames(bytes(data))
    if chance.random() < 0.5:
        del data[chance.randrange(len(data)) :]
        whole = frames(bytes(data))
    else:
        for at in chance.sample(range(len(data)), 3):
            data[at] ^= 1 << chance.randrange(8)
            whole = [frame for frame in whole if not frame[0] <= at < frame[1]]
    journal.write_bytes(data)
    return sum(runs for _, _, runs in whole)


def trial(
    program: str, folder: Path, chance: random.Random, expected: dict[str, object]
) -> tuple[str, str]:
    """Who was killed, and when."""
    output, journal = folder / "out.h5", folder / "out.h5.journal"
    victim = chance.choice(["rank 0", "a worker", "mpirun"])
    wanted = RUNS if chance.random() < 1 / 3 else chance.randrange(RUNS)
    quiet = subprocess.DEVNULL
    job = subprocess.Popen(command(program, output, 2), env=ENVIRONMENT, stdout=quiet, stderr=quiet)
    await_runs(job, journal, wanted)
    time.sleep(chance.uniform(0, 0.02))
    with suppress(ProcessLookupError, FileNotFoundError):
        if job.poll() is None:
            rank = {"rank 0": 0, "a worker": 1}.get(victim)
            os.kill(job.pid if rank is None else process_of_rank(job.pid, rank), signal.SIGKILL)
    job.wait()
    time.sleep(0.05)  # for a write that an orphan has under way

    moment, intact = "after the rename", RUNS
    if output.exists():
        assert datasets(output) == expected, "the result file appeared before it was whole"
    else:
        intact = sum(runs for _, _, runs in frames(journal.read_bytes()))
        assert intact >= wanted, "the journal lost runs"
        moment = "while writing the file" if intact == RUNS else "while training"
        if journal.stat().st_size > 0 and chance.random() < 1 / 4:
            moment, intact = moment + ", journal damaged", damage(journal, chance)

    resume = command(program, output, chance.choice([1, 1, 1, 3]))
    log = subprocess.run(resume, env=ENVIRONMENT, capture_output=True, text=True, check=True).stderr
    trained = sum(
        int(count.replace(",", "")) for count in re.findall(r"Training ([\d,]+) run", log)
    )
    assert trained == RUNS - intact, (
        f"trained {trained} runs, with {intact} of {RUNS} in the journal"
    )
    assert datasets(output) == expected, "the datasets differ"
    assert list(folder.iterdir()) == [output], "files are left over"
    output.unlink()
    return victim, moment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", help="path of the program")
    parser.add_argument("--trials", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        undisturbed = Path(name, "undisturbed.h5")
        subprocess.run(command(args.reprise, undisturbed, 1), capture_output=True, check=True)
        expected = datasets(undisturbed)
        undisturbed.unlink()
        counts = Counter(
            trial(args.reprise, Path(name), random.Random(seed), expected)
            for seed in range(args.trials)
        )
    for (victim, moment), count in sorted(counts.items()):
        print(f"{count:4}  {victim}, {moment}")
    print(f"All {args.trials} trials resumed to the same bits.")


if __name__ == "__main__":
    main()
