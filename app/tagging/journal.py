"""The results so far of a long run, from which it resumes."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from clintag.corpus.errors import ClintagError
from clintag.corpus.files import read_json, remove_leftovers, write_json


class Journal:
    """A line for each finished batch of notes. A line without its end was cut short, and is done again."""

    def __init__(self, out: Path, run: dict[str, str], force: bool) -> None:
        self.folder = out.resolve().with_name(out.resolve().name + ".work")
        self._path, about = self.folder / "results.jsonl", self.folder / "run.json"
        if about.exists() and (changed := [name for name, value in run.items() if read_json(about).get(name) != value]):
            if not force:
                raise ClintagError(
                    f"{self.folder}: an unfinished run with another {changed[0]} lies here. "
                    "Repeat that run's command to finish it, or start again with --force."
                )
            self._path.unlink(missing_ok=True)
        elif not about.exists() and any(self.folder.glob("[!.]*")):
            raise ClintagError(f"{self.folder}: this folder is needed for the run's progress. Choose another --out.")
        write_json(about, run)
        remove_leftovers(self.folder)
        self.batches = 0
        with self._path.open("a+b") as file:
            file.seek(0)
            whole = 0
            for line in file:
                if line.endswith(b"\n"):
                    self.batches, whole = self.batches + 1, whole + len(line)
            file.truncate(whole)

    def continued(self, new: Iterable[bytes]) -> Iterator[bytes]:
        """The lines so far, and then each new one once it is safely stored."""
        with self._path.open("rb") as lines:
            yield from lines
        for line in new:
            self.add(line)
            yield line

    def add(self, line: bytes) -> None:
        with self._path.open("ab") as file:
            file.write(line + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self.batches += 1

    def remove(self) -> None:
        shutil.rmtree(self.folder)
