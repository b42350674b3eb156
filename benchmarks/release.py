"""This code against the first release, from start to exit, in one run."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.runs import REPORTS, Runs, measured
from benchmarks.speed import NOTE
from clintag.eval.reports.report import OVERALL, Report
from clintag.eval.reports.tables import ResultTable, figure

_RELEASE = "1e4629a"
_ITS_FOLDERS = ("corpus", "features", "taggers", "normalization", "assertion", "eval")
_STARTS = 31


def start_up(runs: Runs) -> Iterator[ResultTable]:
    folders, rows = (_checked_out(), None), []
    for name, data in {"Without": REPORTS / "no-data", "With CANTEMIST's": runs.data}.items():
        command = ("clintag", "tag", NOTE.absolute(), "--data", data.absolute())
        rounds = [[measured(*command, folder=folder).seconds for folder in folders] for _ in range(_STARTS)]
        then, now = map(median, zip(*rounds, strict=True))
        rows.append([name, f"{then:.2f}", f"{now:.2f}", f"{now / then:.2f}"])
    header = ["Terminology", f"Seconds at commit {_RELEASE}", "Seconds now", "Ratio"]
    yield ResultTable("One note, from start to exit", header, rows)


def train_neural_time(runs: Runs) -> Iterator[ResultTable]:
    yield _from_nothing(runs, "train-neural", "train neural cantemist --out model --report report")


def cv_time(runs: Runs) -> Iterator[ResultTable]:
    yield _from_nothing(runs, "cv", "cv cantemist --out report")


def _from_nothing(runs: Runs, target: str, command: str) -> ResultTable:
    """Each version works in an empty folder, so it trains its word vectors too."""
    rows, first = [], None
    for name, commit in {f"Commit {_RELEASE}": _RELEASE, "This code": ""}.items():
        folder = REPORTS / f"{target}-{commit or 'now'}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        if commit:
            _checked_out(folder)
        cost = measured("clintag", *command.split(), "--cache", "cache", "--data", runs.data.absolute(), folder=folder)
        first = first or cost.seconds
        f1 = Report.load(folder / "report").summary["scores"][OVERALL]["measures"]["exact"]["f1"]
        rows.append([name, f"{cost.seconds / 60:.1f}", f"{cost.seconds / first:.2f}", figure(f1)])
    return ResultTable(f"`make {target}`, from an empty cache", ["Version", "Minutes", "Ratio", "Exact F1"], rows)


def _checked_out(folder: Path = REPORTS / _RELEASE) -> Path:
    """A folder in which `python -m clintag` runs the release's code."""
    for source, target in {"app": "", **{name: name for name in _ITS_FOLDERS}}.items():
        (place := folder / "clintag" / target).mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", f"{_RELEASE}:{source}"])
        subprocess.run(["tar", "-x", "-C", place], input=archive, check=True)
    return folder
