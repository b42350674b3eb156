"""How time and memory grow with the input, as ratios within one run."""

import csv
import filecmp
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import ascii_lowercase

import pyarrow
from pyarrow import parquet

from benchmarks.runs import REPORTS, Runs, measured
from clintag.eval.reports.tables import ResultTable

_SIZES = {"10 KB": 10**4, "1 MB": 10**6, "10 MB": 10**7}
_REPORTS_A_PATIENT = 5


def workload(runs: Runs) -> Iterator[ResultTable]:
    folder, background = REPORTS / "workload", runs.background_folder
    folder.mkdir(parents=True, exist_ok=True)
    notes = pyarrow.Table.from_pylist([{"id": d.id, "text": d.text} for d in runs.background()])
    parquet.write_table(notes, folder / "once.parquet")
    parquet.write_table(pyarrow.concat_tables([notes] * 10), folder / "tenfold.parquet", use_dictionary=False)
    cases = {
        "Parquet, one job": (folder / "once.parquet", 1),
        "Parquet, two jobs": (folder / "once.parquet", 2),
        "Folder, one job": (background, 1),
        "Folder, two jobs": (background, 2),
        "Parquet ten times over, one job": (folder / "tenfold.parquet", 1),
    }
    rows, first = [], None
    for number, (name, (source, jobs)) in enumerate(cases.items()):
        out = folder / f"{number}.csv"
        seconds, megabytes, *_ = measured("clintag", "tag", source, "--jobs", jobs, "--out", out, "--force")
        first = first or (seconds, megabytes, out)
        same = "–" if "ten" in name else "yes" if filecmp.cmp(out, first[2], shallow=False) else "NO"
        memory = f"{megabytes:.0f} ({megabytes / first[1]:.2f}×)" if jobs == 1 else "–"
        rows.append([name, f"{seconds:.0f} ({seconds / first[0]:.2f}×)", memory, same])
    yield ResultTable("The 4,928 background cases", ["Input", "Seconds", "Peak MB", "Same rows"], rows)


def patients(runs: Runs, sizes: Sequence[int] = (100_000, 1_000_000)) -> Iterator[ResultTable]:
    folder = REPORTS / "workload"
    folder.mkdir(parents=True, exist_ok=True)
    with Path("examples/informes.csv").open(encoding="utf-8") as file:
        lines = [row["informe"] for row in csv.DictReader(file)]
    rows, chance = [], random.Random(0)
    for size in sizes:
        people = size // _REPORTS_A_PATIENT
        reports = {
            "id": [f"B{number}" for number in range(size)],
            "patient": [f"{number % people + 1:07}" for number in chance.sample(range(size), size)],
            "date": [f"{chance.randint(1, 28)}/{chance.randint(1, 12)}/2024" for _ in range(size)],
            "text": chance.choices(lines, k=size),
        }
        source, out = folder / "reports.parquet", folder / "tumours.parquet"
        parquet.write_table(pyarrow.table(reports), source)
        columns = ("--patient-column", "patient", "--date-column", "date")
        seconds, megabytes, *_ = measured("clintag", "tag", source, *columns, "--jobs", 1, "--out", out, "--force")
        counts = (size, people, parquet.read_metadata(out).num_rows)
        rows.append([*(f"{count:,}" for count in counts), f"{seconds:.0f}", f"{megabytes:.0f}"])
    yield ResultTable("One-line reports in random order", ["Reports", "Patients", "Rows", "Seconds", "Peak MB"], rows)


def awkward_notes(runs: Runs) -> Iterator[ResultTable]:
    folder = REPORTS / "workload"
    folder.mkdir(parents=True, exist_ok=True)
    example = Path("examples/nota.txt").read_text("utf-8")
    endless = " ".join(example.replace(".", "").split()) + " "
    cases = "\n\n".join(d.text for d in runs.background())
    notes = {
        "The example note": example,
        **{f"{name} of case reports": cases[:size] for name, size in _SIZES.items()},
        "One word of 300,000 letters": "a" * 300_000,
        "2 MB without a full stop": endless * (2_000_000 // len(endless)),
        "100,000 distinct mentions, 3.8 MB": " ".join(map(_invented_diagnosis, range(100_000))),
    }
    rows, first = [], None
    for name, text in notes.items():
        (folder / "note.txt").write_text(text, "utf-8")
        seconds, megabytes, *_ = measured("clintag", "tag", folder / "note.txt", "--format", "jsonl")
        first = first or (seconds, megabytes)
        rows.append(
            [name, f"{seconds:.1f} ({seconds / first[0]:.1f}×)", f"{megabytes:.0f} ({megabytes / first[1]:.2f}×)"]
        )
    yield ResultTable("One note, from start to exit", ["Note", "Seconds", "Peak MB"], rows)


def _invented_diagnosis(seed: int) -> str:
    return f"Carcinoma de {''.join(random.Random(seed).choices(ascii_lowercase, k=11))} infiltrante."
