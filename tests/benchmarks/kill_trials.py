#!/usr/bin/env python3
"""Kill a study at random moments, and check that it resumes to the datasets of an undisturbed one.

Each trial sends KILL to rank 0, a worker or mpirun. A third of them wait until every run is in the
journal, to hit the writing of the result file. A quarter then also tear or damage the journal.
The resumed command must train exactly the runs that no intact frame of the journal holds.
Every fourth trial has long runs instead, and is killed once or twice after a checkpoint. A third of
those then damage a checkpoint.

With --two-writers, a second process writes the same path, and all locks are granted to both. It may
have more seeds, and the first may be frozen while it starts. Either or both are killed.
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
from typing import NamedTuple

import h5py

STUDY = Path(__file__).with_name("cluster.toml")
LONG_STUDY = Path(__file__).with_name("long_runs.toml")
KINDS, SEEDS, MORE_SEEDS = 100, 24, 30
RUNS = KINDS * SEEDS
FRAME_MARK = b"reprise\x02"
ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def launcher(ranks: int) -> list[str]:
    return ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []


def command(program: str, output: Path, ranks: int, seeds: int = SEEDS) -> list[str]:
    options = ["--set", f"study.seeds={seeds}", "--set", "study.epochs=300"]
    return [*launcher(ranks), program, "run", str(STUDY), "-o", str(output), *options]


def long_command(program: str, output: Path, ranks: int) -> list[str]:
    options = ["-o", str(output), "--checkpoint-every", "0.1"]
    return [*launcher(ranks), program, "run", str(LONG_STUDY), *options]


def datasets(path: Path) -> dict[str, object]:
    with h5py.File(path) as file:
        return {
            name: data[()].tolist() if data.dtype == object else data[()].tobytes()
            for name, data in file.items()
        }


class Frame(NamedTuple):
    start: int
    end: int
    runs: set[bytes]


class Study:
    """What an undisturbed job writes, and a way to find its runs without the program's help."""

    def __init__(self, program: str, folder: Path, seeds: int) -> None:
        output = folder / "undisturbed.h5"
        subprocess.run(command(program, output, 1, seeds), capture_output=True, check=True)
        self.seeds, self.datasets = seeds, datasets(output)
        with h5py.File(output) as file:
            kinds = [struct.pack("Q", identity) for identity in file["kind_identity"][()]]
            weights = file["weight_count"][0, 0]
        output.unlink()
        # A run's record starts with the identity of its kind, its seed and its number of weights.
        self.runs = {kind + struct.pack("q", seed) for kind in kinds for seed in range(seeds)}
        self._after_seed = bytes(7) + struct.pack("I", weights)

    def frames(self, journal: bytes) -> list[Frame]:
        """A frame is whole if it ends where the next starts, or with the journal."""
        marks = [found.start() for found in re.finditer(FRAME_MARK, journal)]
        whole = []
        for start, after in zip(marks, [*marks[1:], len(journal)], strict=False):
            if after - start < 40:
                continue
            size, _, _, frame_type = struct.unpack_from("4Q", journal, start + 8)
            # Fewer bytes than a mark has may be left of the next frame.
            if 0 <= after - start - size < len(FRAME_MARK):
                records = journal[start + 64 : start + size] if frame_type == 1 else b""
                whole.append(Frame(start, start + size, self._runs_in(records)))
        return whole

    def _runs_in(self, records: bytes) -> set[bytes]:
        pieces = records.split(self._after_seed)[:-1]
        return {piece[-9:] + bytes(7) for piece in pieces} & self.runs

    def held(self, journal: Path) -> set[bytes]:
        with suppress(FileNotFoundError):
            return set().union(*(frame.runs for frame in self.frames(journal.read_bytes())))
        return set()

    def await_runs(self, job: subprocess.Popen[bytes], journal: Path, wanted: int) -> set[bytes]:
        """Returns the runs that it has seen."""
        end = 0
        runs: set[bytes] = set()
        while job.poll() is None:
            with suppress(FileNotFoundError), journal.open("rb") as file:
                file.seek(end)
                if whole := self.frames(file.read()):
                    end += whole[-1].end
                    runs = runs.union(*(frame.runs for frame in whole))
                if len(runs) >= wanted:
                    break
            time.sleep(0.002)
        return runs


def process_of_rank(launcher: int, rank: int) -> int:
    for children in Path(f"/proc/{launcher}/task").glob("*/children"):
        for child in children.read_text().split():
            if f"OMPI_COMM_WORLD_RANK={rank}".encode() in Path(
                f"/proc/{child}/environ"
            ).read_bytes().split(b"\0"):
                return int(child)
    raise ProcessLookupError


def kill(job: subprocess.Popen[bytes], victim: str) -> None:
    with suppress(ProcessLookupError, FileNotFoundError):
        if job.poll() is None:
            rank = {"rank 0": 0, "a worker": 1}.get(victim)
            os.kill(job.pid if rank is None else process_of_rank(job.pid, rank), signal.SIGKILL)
    job.wait()
    time.sleep(0.05)  # for a write that an orphan has under way


def damage(study: Study, journal: Path, chance: random.Random) -> int:
    """Tears the journal or flips bits in it, and returns how many runs are still intact."""
    data = bytearray(journal.read_bytes())
    whole = study.frames(bytes(data))
    if chance.random() < 0.5:
        del data[chance.randrange(len(data)) :]
        whole = [frame for frame in whole if frame.end <= len(data)]
    else:
        for at in chance.sample(range(len(data)), 3):
            data[at] ^= 1 << chance.randrange(8)
            whole = [frame for frame in whole if not frame.start <= at < frame.end]
    journal.write_bytes(data)
    return sum(len(frame.runs) for frame in whole)


def resume(program: str, output: Path, ranks: int, study: Study, intact: int) -> None:
    words = command(program, output, ranks, study.seeds)
    log = subprocess.run(words, env=ENVIRONMENT, capture_output=True, text=True, check=True).stderr
    trained = sum(
        int(count.replace(",", "")) for count in re.findall(r"Training ([\d,]+) run", log)
    )
    assert trained == len(study.runs) - intact, f"trained {trained} runs, with {intact} held"
    assert datasets(output) == study.datasets, "the datasets differ"
    assert list(output.parent.iterdir()) == [output], "files are left over"
    output.unlink()


def trial(program: str, folder: Path, chance: random.Random, study: Study) -> tuple[str, str]:
    """Who was killed, and when."""
    output, journal = folder / "out.h5", folder / "out.h5.journal"
    victim = chance.choice(["rank 0", "a worker", "mpirun"])
    wanted = RUNS if chance.random() < 1 / 3 else chance.randrange(RUNS)
    quiet = subprocess.DEVNULL
    job = subprocess.Popen(command(program, output, 2), env=ENVIRONMENT, stdout=quiet, stderr=quiet)
    study.await_runs(job, journal, wanted)
    time.sleep(chance.uniform(0, 0.02))
    kill(job, victim)

    moment, intact = "after the rename", RUNS
    if output.exists():
        assert datasets(output) == study.datasets, "the result file appeared before it was whole"
    else:
        intact = len(study.held(journal))
        assert intact >= wanted, "the journal lost runs"
        moment = "while writing the file" if intact == RUNS else "while training"
        if journal.stat().st_size > 0 and chance.random() < 1 / 4:
            moment, intact = moment + ", journal damaged", damage(study, journal, chance)
    resume(program, output, chance.choice([1, 1, 1, 3]), study, intact)
    return victim, moment


def long_trial(
    program: str, folder: Path, chance: random.Random, expected: dict[str, object]
) -> tuple[str, str]:
    """Who was killed, and what became of the checkpoints."""
    output = folder / "out.h5"

    def checkpoints() -> set[tuple[Path, int]]:
        with suppress(FileNotFoundError):
            files = (folder / "out.h5.checkpoints").iterdir()
            return {(file, file.stat().st_mtime_ns) for file in files}
        return set()

    victim, quiet = chance.choice(["rank 0", "a worker", "mpirun"]), subprocess.DEVNULL
    for _ in range(chance.choice([1, 1, 2])):
        before, words = checkpoints(), long_command(program, output, 2)
        job = subprocess.Popen(words, env=ENVIRONMENT, stdout=quiet, stderr=quiet)
        while job.poll() is None and checkpoints() <= before:
            time.sleep(0.002)
        time.sleep(chance.choice([0, chance.uniform(0, 0.4)]))
        kill(job, victim)

    files = sorted(file for file, _ in checkpoints() if file.stat().st_size > 0)
    moment = "long runs"
    if files and chance.random() < 1 / 3:
        file = chance.choice(files)
        data = bytearray(file.read_bytes())
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        file.write_bytes(data[: chance.choice([len(data), chance.randrange(len(data))])])
        moment += ", a checkpoint damaged"
    words = long_command(program, output, chance.choice([1, 1, 3]))
    log = subprocess.run(words, env=ENVIRONMENT, capture_output=True, text=True, check=True).stderr
    assert datasets(output) == expected, "the datasets differ"
    assert list(folder.iterdir()) == [output], "files are left over"
    output.unlink()
    return victim, moment + (", resumed from checkpoints" if "Resuming" in log else "")


def two_writer_trial(
    program: str, folder: Path, chance: random.Random, studies: list[Study], library: Path
) -> tuple[str, str]:
    """How each writer ended."""
    output, journal = folder / "out.h5", folder / "out.h5.journal"
    larger = studies[-1]

    def start(study: Study) -> subprocess.Popen[bytes]:
        there = ENVIRONMENT | {"LD_PRELOAD": str(library), "OTHER_LOCKS": "local"}
        words = command(program, output, 1, study.seeds)
        return subprocess.Popen(words, env=there, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def in_output() -> set[bytes]:
        if not output.exists():
            return set()
        found = datasets(output)
        whole = [study for study in studies if study.datasets == found]
        assert whole, "a damaged file has the final name"
        return whole[0].runs

    written = [studies[0], chance.choice(studies)]
    first = start(written[0])
    seen: set[bytes] = set()
    if chance.random() < 0.9:  # or else both start at once
        seen = larger.await_runs(first, journal, chance.choice([RUNS, chance.randrange(RUNS)]))
        time.sleep(chance.uniform(0, 0.02))
    if chance.random() < 0.7:
        first.send_signal(signal.SIGSTOP)
    second = start(written[1])
    seen |= larger.await_runs(second, journal, chance.randint(len(seen), len(written[1].runs)))
    time.sleep(chance.uniform(0, 0.03))
    first.send_signal(signal.SIGCONT)
    for job in chance.choice([[first], [second], [first, second], [second, first]]):
        time.sleep(chance.uniform(0, 0.01))
        job.kill()
        in_output()

    ends = []
    for job, study in zip((first, second), written, strict=True):
        said = job.communicate()[1].decode()
        ends.append({0: "finished", 1: "displaced", 2: "refused", -9: "killed"}[job.returncode])
        assert job.returncode <= 0 or "another process" in said, said
        assert job.returncode != 0 or study.runs <= in_output(), "a finished job's runs are gone"
    intact = in_output() | larger.held(journal)
    assert seen <= intact, f"{len(seen - intact)} finished runs are lost"
    resume(program, output, 1, written[1], len(intact))
    return f"first {ends[0]}", f"second {ends[1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise", help="path of the program")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--two-writers", type=Path, metavar="build/tests/libother_cluster.so")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        studies = [Study(args.reprise, folder, seeds) for seeds in (SEEDS, MORE_SEEDS)]
        long_output = folder / "long.h5"
        subprocess.run(long_command(args.reprise, long_output, 1), capture_output=True, check=True)
        long_datasets = datasets(long_output)
        long_output.unlink()

        def one_trial(number: int) -> tuple[str, str]:
            chance = random.Random(number)
            if args.two_writers:
                library = args.two_writers.resolve()
                return two_writer_trial(args.reprise, folder, chance, studies, library)
            if number % 4 == 3:
                return long_trial(args.reprise, folder, chance, long_datasets)
            return trial(args.reprise, folder, chance, studies[0])

        counts = Counter(map(one_trial, range(args.trials)))
    for outcome, count in sorted(counts.items()):
        print(f"{count:4}  {', '.join(outcome)}")
    print(f"All {args.trials} trials resumed to the same bits.")


if __name__ == "__main__":
    main()
