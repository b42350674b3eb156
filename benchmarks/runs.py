"""Training runs by name. A finished run is reused: delete reports/benchmark/NAME to repeat it."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from clintag.corpus.document import Document
from clintag.corpus.formats.reading import find_notes, read_notes
from clintag.eval.reports.report import SUMMARY, Report

REPORTS = Path("reports/benchmark")
MODELS = Path("models/benchmark")
# Of the plain CRF script's ten.
TIMED_FOLDS = 2
_UNUSUAL_SETTINGS = ("_NUM_THREADS", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")

# A process starts with its parent's peak memory as its own, so a small one stands between.
_WATCHER = """
import resource, subprocess, sys, time
started = time.monotonic()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print("", time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Measure(NamedTuple):
    seconds: float
    # Of the main process, at its peak.
    megabytes: float
    last_line: bytes
    cpu_seconds: float


def measured(module: str, *arguments: object, python: str = sys.executable, folder: Path | None = None) -> Measure:
    """Run a module in a process of its own. As for most users, nothing limits its threads or bytecode from outside."""
    command = [sys.executable, "-S", "-c", _WATCHER, python, "-m", module, *map(str, arguments)]
    environment = {name: value for name, value in os.environ.items() if not name.endswith(_UNUSUAL_SETTINGS)}
    output, seconds, cpu, kilobytes = subprocess.check_output(command, env=environment, cwd=folder).rsplit(b" ", 3)
    return Measure(float(seconds), int(kilobytes) / 1024, output.strip().rpartition(b"\n")[2], float(cpu))


@dataclass(frozen=True)
class Runs:
    data: Path

    @property
    def lexicon(self) -> tuple[str, Path]:
        """The French lexicon cannot be downloaded; put your own UMLS extract at this path."""
        return "--lexicon", self.data / "lexicons/fr.tsv"

    @property
    def background_folder(self) -> Path:
        return self.data / "cantemist/background-set"

    def background(self) -> list[Document]:
        return list(read_notes(find_notes([self.background_folder])))

    def clintag(self, *arguments: object, stdout: object = sys.stderr) -> None:
        command = [sys.executable, "-m", "clintag", *map(str, arguments), "--data", str(self.data)]
        subprocess.run(command, check=True, stdout=stdout)

    def train(self, name: str, *arguments: object) -> Report:
        return self._report(name, "train", *arguments, "--out", MODELS / name, "--report", REPORTS / name)

    def cv(self, name: str, *arguments: object) -> Report:
        return self._report(name, "cv", *arguments, "--out", REPORTS / name)

    def cv_seconds(self, name: str, *arguments: object) -> float:
        self.cv(name, *arguments)
        return float((REPORTS / name).with_suffix(".seconds").read_text())

    def _report(self, name: str, *arguments: object) -> Report:
        if not (REPORTS / name / SUMMARY).exists():
            started = time.monotonic()
            self.clintag(*arguments, "--cache", "cache", "--force")
            (REPORTS / name).with_suffix(".seconds").write_text(str(time.monotonic() - started))
        return Report.load(REPORTS / name)
