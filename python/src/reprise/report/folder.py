"""Writes a report's files into a folder, and harms nothing else in it."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from reprise.errors import InputError

# The result file's name, and a checksum of each file written: only those are ours to replace.
MANIFEST = ".reprise-report.json"


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Folder:
    def __init__(self, path: Path, results: Path, force: bool) -> None:
        """Refuses at once what it can know to be in the way."""
        self._path, self._results, self._force = path, results, force
        try:
            nearest = next(
                each for each in (path, *path.absolute().parents) if os.path.lexists(each)
            )
            if not nearest.is_dir():
                raise InputError(f"{nearest}: this is not a folder. Give -o a folder.")
            if not os.access(nearest, os.W_OK | os.X_OK):
                raise InputError(f"{nearest}: this cannot be written. Give -o another folder.")
            self._ours = self._earlier_files()
            self._require_free(["index.html"])
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Give -o another folder.") from error

    def _earlier_files(self) -> set[str]:
        """Those of an earlier report that nobody has changed since."""
        try:
            manifest = json.loads((self._path / MANIFEST).read_bytes())
            origin, checksums = manifest["results"], dict(manifest["files"])
        except (FileNotFoundError, KeyError, TypeError, ValueError):
            return set()
        ours = {
            file.name
            for file in self._path.iterdir()
            if file.name in checksums
            and file.is_file()
            and checksums[file.name] == _checksum(file.read_bytes())
        }
        if ours and origin != self._results.name and not self._force:
            raise InputError(
                f"{self._path}: this holds the report of {origin}. Give -o another folder, or add "
                "--force to replace it."
            )
        return ours

    def _require_free(self, names: Iterable[str]) -> None:
        for name in (MANIFEST, *names):
            file = self._path / name
            if file.is_dir() or (file.exists() and file.samefile(self._results)):
                what = "a folder" if file.is_dir() else "the result file"
                raise InputError(
                    f"{file}: the report would replace {what}. Give -o another folder."
                )
            if os.path.lexists(file) and name not in (MANIFEST, *self._ours) and not self._force:
                raise InputError(
                    f"{file}: this is not as a report wrote it. Give -o another folder, or add "
                    "--force to replace it."
                )

    def write(self, files: Mapping[str, bytes]) -> None:
        """A full disk leaves the earlier report whole."""
        self._require_free(files)
        checksums = {name: _checksum(content) for name, content in files.items()}
        manifest = json.dumps({"results": self._results.name, "files": checksums}, indent=1)
        everything = {**files, MANIFEST: manifest.encode()}
        self._path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._path, prefix=".partial-") as staging:
            for name, content in everything.items():
                Path(staging, name).write_bytes(content)
            for name in everything:
                Path(staging, name).replace(self._path / name)
        for name in self._ours - files.keys():
            (self._path / name).unlink(missing_ok=True)
