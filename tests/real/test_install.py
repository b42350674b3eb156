"""The base install, made of links to the libraries that it would bring."""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import clintag
from tests.app.test_extras import requirements
from tests.real.paths import CHECKS, ROOT


@pytest.fixture(scope="module")
def files():
    found, waiting = {}, requirements()
    while waiting:
        if (wanted := waiting.pop()).name not in found and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            found[wanted.name] = distribution(wanted.name)
            waiting += map(Requirement, found[wanted.name].requires or ())
    return {file: Path(file.locate()) for each in found.values() for file in each.files if file.parts[0] != ".."}


def test_it_is_small(files):
    # A fresh .venv must stay under 250 MB. It also holds pip and setuptools, and its files fill whole blocks.
    assert sum(path.stat().st_size for path in files.values() if path.exists()) < 190_000_000


def test_it_tags_reads_writes_and_scores_with_nothing_else(files, tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "clintag").symlink_to(Path(clintag.__file__).parent)
    for name, path in {file.parts[0]: path.parents[len(file.parts) - 1] for file, path in files.items()}.items():
        (site / name).symlink_to(path / name)

    def run(*arguments):
        command = [sys.executable, "-S", "-m", "clintag", *arguments]
        return subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": site}, capture_output=True, text=True)

    reports = ROOT / "examples/informes.csv"
    for arguments in (
        ("tag", ROOT / "examples/nota.txt", "--out", "brat"),
        ("tag", reports, "--patient-column", "NHC", "--keep", "informe", "--jobs", "2", "--out", "patients.csv"),
        ("tag", reports, "--per", "document", "--keep", "informe", "--out", "notes.xlsx"),
        ("tag", "notes.xlsx", "--text-column", "informe", "--out", "notes.html"),
        ("score", "brat", "--out", "mentions"),
        ("score", CHECKS / "reports/es.jsonl", "--out", "tumours"),
    ):
        ran = run(*arguments)
        assert ran.returncode == 0, ran.stderr
    assert "8500/3" in (tmp_path / "patients.csv").read_text("utf-8")
    (line,) = run("train", "crf", "brat", "--out", "model").stderr.splitlines()
    assert line.endswith("-m pip install 'clintag[train]'")
