"""What Make installs, with scripts in place of pip and clintag."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# It fails for as long as the first thing in $LACKING has not been installed.
CLINTAG = """
for need in $LACKING; do
    grep -q "$need" pip.log && [ -z "$BROKEN" ] && continue
    if [ -n "$CLINTAG_NEEDS" ]; then printf %s $need >$CLINTAG_NEEDS; else echo "clintag: no $need" >&2; fi
    exit 1
done
echo "ran $*"
"""
PIP = 'echo "$*" >>pip.log; case "$*" in show*) exit 1;; *+cpu*) echo "$*" | grep -q -e "$CPU_BUILD_AT";; esac'


@pytest.fixture
def make(tmp_path):
    for name in ("Makefile", "setup.cfg", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "note.txt").touch()
    (scripts := tmp_path / ".venv/bin").mkdir(parents=True)
    bodies = {"clintag": CLINTAG, "pip": PIP, "python": "true", "nvidia-smi": 'test -n "$CARD"', "uname": "echo Linux"}
    for name, body in bodies.items():
        (scripts / name).write_text(f"#!/bin/sh\n{body}\n")
        (scripts / name).chmod(0o755)

    def run(*arguments, **variables):
        environment = {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}", **variables}
        ran = subprocess.run(["make", *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert not list(tmp_path.glob(".venv/needs*"))
        return ran, (tmp_path / "pip.log").read_text()

    return run


def test_tagging_installs_only_the_extras_that_clintag_asks_for(make):
    ran, installed = make("tag", "FILE=note.txt")
    assert ran.returncode == 0
    assert "[" not in installed
    assert "torch" not in installed
    ran, installed = make("tag", "FILE=note.txt", LACKING="parquet crf")
    assert (ran.returncode, ran.stdout) == (0, "ran tag --data data -- note.txt\n")
    assert installed.count("[") == 2


def test_an_install_that_does_not_help_is_tried_once(make):
    ran, installed = make("tag", "FILE=note.txt", LACKING="parquet", BROKEN="yes")
    assert ran.returncode != 0
    assert "clintag: no parquet" in ran.stderr
    assert installed.count("[parquet]") == 1


def test_spent_standard_input_is_not_read_again(make):
    ran, _ = make("tag", "FILE=-", LACKING="crf")
    assert (ran.returncode, ran.stdout) == (2, "")
    assert "Run the command again" in ran.stderr


@pytest.mark.parametrize(
    ("variables", "tries", "warned"),
    [
        ({"CARD": "yes"}, 0, False),
        ({}, 1, False),
        ({"CPU_BUILD_AT": "mirror"}, 2, False),
        ({"CPU_BUILD_AT": "?"}, 2, True),
    ],
)
def test_training_seeks_torchs_cpu_build_where_there_is_no_card(make, variables, tries, warned):
    ran, installed = make("train-neural", "CORPUS=fracco", "TORCH_INDEX=mirror", **variables)
    assert "ran train neural fracco --out models/fracco/neural" in ran.stdout
    before, _ = installed.split("[train]")
    assert (before.count("+cpu"), "usual build" in ran.stderr) == (tries, warned)


def test_from_names_the_model_to_go_on_from(make):
    ran, _ = make("train-neural", "CORPUS=review", "FROM=shipped")
    assert "review --out models/review/neural --report reports/review/neural --from shipped " in ran.stdout
    ran, _ = make("train-neural", "CORPUS=review", "FROM=models/review/neural", "OUT=newer")
    assert "review --out newer --from models/review/neural " in ran.stdout
