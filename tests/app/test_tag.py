import csv
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl
import pytest
from pyarrow import parquet

import clintag
from clintag.batch import run
from clintag.batch.journal import Journal
from clintag.corpus.formats import notes
from tests.app.test_review import page_data
from tests.samples import NOTE, corpus, spans

ENGLISH = "The biopsy showed an adenocarcinoma of the colon and it was removed."


@pytest.fixture
def tag(cli, crf_model):
    Path("note.txt").write_text(NOTE)
    with Path("notes.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ["id", "text", "ward"],
                ["007", NOTE, "=1+1"],
                ["008", "La analítica es normal.", "-2"],
                ["009", ENGLISH, ""],
            ]
        )
    return lambda *arguments: cli("tag", *arguments, "--model", crf_model)


def test_the_terminal_shows_codes_status_summary_and_model(tag):
    ran = tag("note.txt")
    row = next(line for line in ran.out.splitlines() if "metástasis" in line)
    assert row.split()[3:] == ["8000/6", "NEGATED", "No"]
    assert "Patient, affirmed: 8140/3\nNegated: 8000/6" in ran.out
    assert "crf@" in ran.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_jsonl_from_any_encoding(tag, encoding):
    Path("note.txt").write_bytes(NOTE.encode(encoding))
    (record,) = tag("note.txt", "--format", "jsonl").records
    found = [(NOTE[m["start"] : m["end"]], m["codes"], m["histology"], m["assertion"]) for m in record["mentions"]]
    assert found == [("adenocarcinoma", ["8140/3"], "8140", "affirmed"), ("metástasis", ["8000/6"], "8000", "negated")]


@pytest.mark.parametrize("options", [[], ["--format", "csv"], ["--format", "jsonl"]])
def test_standard_output_is_utf8_in_an_ascii_locale(crf_model, options):
    command = [sys.executable, "-m", "clintag", "tag", "-", "--model", crf_model, *options]
    locale = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "metástasis".encode() in subprocess.check_output(command, input=NOTE.encode(), env=locale)


def test_standard_input_and_no_heavy_import_for_help(crf_model):
    command = [sys.executable, "-m", "clintag", "tag", "-", "--model", crf_model, "--format", "jsonl"]
    assert len(json.loads(subprocess.run(command, input=NOTE.encode(), capture_output=True).stdout)["mentions"]) == 2
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "clintag", "--help"], capture_output=True, text=True
    )
    assert "typer" in imported.stderr
    assert not any(f" {name}\n" in imported.stderr for name in ("numpy", "torch", "spacy", "sklearn"))


def test_an_empty_note_has_no_mentions(tag):
    Path("empty.txt").touch()
    ran = tag("empty.txt")
    assert (ran.status, ran.out.splitlines()[-2:]) == (
        0,
        ["Reportable: check", "The note is empty, so it has no mentions."],
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"%PDF-1.4", "PDF"), (b"\0\1\2", "binary"), (ENGLISH.encode(), "English")],
)
def test_bad_input_gets_one_line(tag, content, cause):
    if content:
        Path("bad.txt").write_bytes(content)
    ran = tag("bad.txt")
    assert (ran.status, ran.out, len(ran.err.splitlines())) == (1, "", 1)
    assert "bad.txt" in ran.err
    assert cause in ran.err


def test_a_foreign_note_can_be_insisted_on_and_a_giant_one_is_refused(tag, monkeypatch):
    Path("en.txt").write_text(ENGLISH)
    assert tag("en.txt", "--any-language").status == 0
    monkeypatch.setattr(notes, "MAX_NOTE", 5)
    tag("note.txt").refused("longer than")


def test_brat_output_reads_back_and_never_overwrites(tag):
    Path("note.txt").write_bytes(NOTE.replace("\n", "\r\n").encode("cp1252"))
    assert tag("note.txt", "--format", "brat", "--out", "out").status == 0
    assert spans(clintag.read("out")[0]) == [("adenocarcinoma", "TUMOUR"), ("metástasis", "TUMOUR")]
    assert "Assertion T2 negated" in Path("out/note.ann").read_text()
    Path("out/note.ann").write_text("corrected")
    tag("note.txt", "--format", "brat", "--out", "out").refused("note.ann", "--force")
    tag("notes.csv", "--out", "notes.csv", "--force").refused("is an input")
    assert Path("out/note.ann").read_text() == "corrected"
    assert tag("note.txt", "--format", "brat", "--out", "out", "--force").status == 0
    assert Path("out/note.ann").read_text() != "corrected"


def test_equal_or_hostile_ids_never_overwrite_or_escape(tag):
    Path("twins.jsonl").write_text(
        "".join(json.dumps({"id": name, "text": NOTE}) + "\n" for name in ("a", "A", "../a"))
    )
    tag("twins.jsonl", "--out", "out")
    assert sorted(path.as_posix() for path in Path().rglob("*.ann")) == ["out/A~2.ann", "out/__/a.ann", "out/a.ann"]


def test_the_official_format_has_three_fields_and_always_a_code(tag):
    Path("note.txt").write_text("La biopsia muestra sarcoma\nde Ewing. La biopsia muestra xyzzy.")
    tag("note.txt", "--format", "cantemist", "--out", "out")
    lines = [line.split("\t") for line in Path("out/note.ann").read_text().splitlines()]
    assert lines[:2] == [["T1", "TUMOUR 19 35", "sarcoma de Ewing"], ["#1", "AnnotatorNotes T1", "9260/3"]]
    assert all(len(line) == 3 for line in lines)
    assert [line[0][0] for line in lines] == ["T", "#"] * (len(lines) // 2)
    assert Path("out/coding.tsv").read_text().startswith("note\t9260/3\n")


def read_rows(path):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.iter_rows()
        assert not any(cell.data_type == "f" for row in rows for cell in row)
        return [{name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t"))


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "parquet"])
def test_tables_out(tag, extension):
    ran = tag("notes.csv", "--keep", "ward", "--out", f"out.{extension}")
    rows = read_rows(Path(f"out.{extension}"))
    assert [(row["id"], row["code"] or None, row["status"]) for row in rows] == [
        ("007", "8140/3", "tagged"),
        ("007", "8000/6", "tagged"),
        ("008", None, "no mentions"),
        ("009", None, "failed"),
    ]
    assert [rows[0]["ward"], rows[2]["ward"]] == ["'=1+1" if extension.endswith("sv") else "=1+1", "-2"]
    assert all(row["model"].startswith("crf@") for row in rows)
    assert ran.status == 1
    assert "(id 009): the note is in English" in ran.err
    assert "biopsy" not in ran.err


def test_a_row_a_document(tag):
    tag("notes.csv", "--per", "document", "--out", "out.csv")
    assert [(row["affirmed"], row["negated"], row["mentions"]) for row in read_rows(Path("out.csv"))] == [
        ("8140/3", "8000/6", "2"),
        ("", "", "0"),
        ("", "", ""),
    ]


def test_markup_in_a_note_stays_text(tag):
    Path("note.txt").write_text(NOTE + " <img src=x>")
    page = tag("note.txt", "--format", "html").out
    assert "<img" not in page
    assert page_data(page)["cases"][0]["notes"][0]["text"].endswith("<img src=x>")


@pytest.fixture
def many(tag, monkeypatch):
    monkeypatch.setattr(run, "BATCH_CHARACTERS", 900)
    Path("many.jsonl").write_text("".join(json.dumps({"id": d.id, "text": d.text}) + "\n" for d in corpus(20, seed=4)))
    tag("many.jsonl", "--out", "unbroken.csv")
    return Path("unbroken.csv").read_bytes()


def test_two_jobs_give_the_same_file(tag, many):
    tag("many.jsonl", "--out", "two.csv", "--jobs", 2)
    assert Path("two.csv").read_bytes() == many


@pytest.mark.parametrize(("batches", "most_bytes", "pools"), [(99, 10**9, 0), (1, 10**9, 1), (1, 1000, 0)])
def test_only_a_large_input_and_a_small_model_start_workers(tag, many, monkeypatch, batches, most_bytes, pools):
    tied_workers, started = run.tied_workers, []
    monkeypatch.setattr(run, "tied_workers", lambda: started.append(1) or tied_workers())
    monkeypatch.setattr(run, "_BATCHES_BEFORE_WORKERS", batches)
    monkeypatch.setattr(run, "_MOST_BYTES_A_WORKER", most_bytes)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    tag("many.jsonl", "--out", "default.csv")
    assert (len(started), Path("default.csv").read_bytes()) == (pools, many)


def test_an_output_that_fails_midway_gives_one_line(tmp_path):
    with (tmp_path / "notes.jsonl").open("w") as file:
        for number in range(12):
            print(json.dumps({"text": NOTE + " " * 200_000, "ward": "a" * 40_000 * (number == 1)}), file=file)
    command = ["tag", "notes.jsonl", "--text-column", "text", "--keep", "ward", "--out", "out.xlsx", "--jobs", "2"]
    ran = subprocess.run([sys.executable, "-m", "clintag", *command], cwd=tmp_path, capture_output=True, text=True)
    (line,) = ran.stderr.splitlines()
    assert "longer than" in line
    assert not (tmp_path / "out.xlsx").exists()


def test_a_full_disk_leaves_no_output_and_the_run_resumes(tag, cli, many, neural_model, monkeypatch):
    add, added = Journal.add, []

    def add_until_full(journal, line):
        added.append(len(json.loads(line)))
        if len(added) == 3:
            with (journal.folder / "results.jsonl").open("ab") as file:
                file.write(b'[{"id": "half')
            raise OSError(28, "No space left on device")
        add(journal, line)

    monkeypatch.setattr(Journal, "add", add_until_full)
    tag("many.jsonl", "--out", "out.csv").refused("No space left")
    assert not Path("out.csv").exists()
    cli("tag", "many.jsonl", "--out", "out.csv", "--model", neural_model).refused("another model")
    tag("notes.csv", "--out", "out.csv").refused("another input")
    assert tag("many.jsonl", "--out", "out.csv").status == 0
    assert Path("out.csv").read_bytes() == many
    assert sum(added) == 20 + added[2]
    assert not Path("out.csv.work").exists()


def test_tagging_uses_no_network_and_no_temporary_folder(cli, neural_model, monkeypatch, tmp_path):
    Path("note.txt").write_text(NOTE)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "does-not-exist"))
    assert cli("tag", "note.txt", "--model", neural_model, "--out", "out.xlsx").status == 0
