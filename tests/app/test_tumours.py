import csv
import datetime
import tempfile
from pathlib import Path

import openpyxl
import pandas
import pytest
import spacy

import clintag
from clintag.adapters.pandas import tag_frame
from clintag.batch import run
from clintag.batch.journal import Journal
from clintag.corpus.document import Document, Tumour
from clintag.render.records import as_record
from clintag.render.rows import table_rows
from tests.app.test_tag import ENGLISH, read_rows

EXAMPLE = Path(__file__).parents[2] / "examples/informes.csv"
BREAST = "Mama izquierda: carcinoma ductal infiltrante."
NORMAL = "La analítica es normal."
BY_PATIENT = ("--patient-column", "NHC", "--date-column", "fecha")
ONLY_MELANOMA = '[[include]]\nmorphology = "8720"\n'


def table(*rows):
    with Path("in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "NHC", "fecha", "texto"), *rows])
    return "in.csv"


def cells(path, *names):
    return [tuple(row[name] or "" for name in names) for row in read_rows(Path(path))]


@pytest.fixture
def reports(cli):
    return table(
        ("B1", "00012", "13/02/2024", BREAST),
        ("B2", "=1+1", "01/02/2024", NORMAL),
        ("B3", "12", "01/02/2024", ENGLISH),
        ("B4", "00012", "09/01/2024", BREAST),
    )


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "parquet"])
def test_a_row_a_tumour_and_one_for_any_other_note(cli, reports, extension):
    ran = cli("tag", reports, "--per", "tumour", "--keep", "NHC", "--out", f"out.{extension}")
    assert cells(f"out.{extension}", "id", "reportable", "morphology", "status") == [
        ("B1", "yes", "8500/3", "tagged"),
        ("B2", "no", "", "no mentions"),
        ("B3", "check", "", "failed"),
        ("B4", "yes", "8500/3", "tagged"),
    ]
    ((patient, evidence), *_) = cells(f"out.{extension}", "NHC", "evidence")
    assert patient == "00012"
    assert 'morphology: "carcinoma ductal infiltrante" (16-44)' in evidence
    assert "Reportable notes: 2 yes, 1 no, 1 check" in ran.err


def test_a_doubt_beside_a_benign_tumour_has_a_row():
    note = Document("a", "", tumours=(Tumour("C44.5", "8720/0", reportable="no"),), reportable="check")
    rows = table_rows({**as_record(note), "columns": {}}, "tumour")
    assert [(row["reportable"], row["needs_review"]) for row in rows] == [("no", False), ("check", True)]


def test_a_row_a_document_gains_its_last_column(cli, reports):
    cli("tag", reports, "--per", "document", "--out", "out.csv")
    assert list(read_rows(Path("out.csv"))[0])[-2:] == ["model", "reportable"]
    assert cells("out.csv", "reportable") == [("yes",), ("no",), ("check",), ("yes",)]


def test_tumours_come_first_for_people_and_are_in_jsonl(cli):
    name = table(("<b>1", "<i>", "", BREAST))
    shown = cli("tag", name).out
    assert shown.index("8500/3") < shown.index("Reportable: yes") < shown.index("Mentions")
    assert "Patient <i>" in cli("tag", name, *BY_PATIENT).out
    (record,) = cli("tag", name, "--format", "jsonl").records
    assert (record["reportable"], record["tumours"][0]["morphology"]) == ("yes", "8500/3")
    assert all(BREAST[each["start"] : each["end"]] == each["text"] for each in record["tumours"][0]["evidence"])


def test_the_example_gives_each_patients_tumours(cli):
    assert cli("tag", EXAMPLE, *BY_PATIENT, "--out", "out.xlsx").status == 0
    rows = cells("out.xlsx", "patient", "first_date", "notes", "topography", "morphology", "reportable")
    assert [row[:-1] for row in rows if row[-1] != "no"] == [
        ("00012", "2024-01-09", "B24-00101; B24-00412", "C50.4", "8500/3"),
        ("00678", "2024-01-22", "B24-00240; B24-00618", "C18.7", "8140/3"),
        ("00678", "2024-09-18", "B24-01954", "C61.9", "8140/3"),
    ]


def test_a_terminology_describes_sites_and_morphologies(cli):
    Path("codes.tsv").write_text("code\tterm\n8500/3\tCarcinoma ductal infiltrante\nC50.9\tMama\n")
    (record,) = cli("tag", table(("1", "", "", BREAST)), "--terminology", "codes.tsv", "--format", "jsonl").records
    (tumour,) = record["tumours"]
    assert (tumour["topography_description"], tumour["morphology_description"][:9]) == ("Mama", "Carcinoma")
    assert [mention["codes"] for mention in record["mentions"]] == [["8500/3"]]


def test_patients_merge_and_a_failed_report_is_checked(cli, reports):
    ran = cli("tag", reports, *BY_PATIENT, "--keep", "fecha", "--out", "out.xlsx")
    assert cells("out.xlsx", "patient", "first_date", "notes", "reportable", "status", "fecha") == [
        ("00012", "2024-01-09", "B4; B1", "yes", "tagged", "09/01/2024; 13/02/2024"),
        ("=1+1", "2024-02-01", "B2", "no", "no mentions", "01/02/2024"),
        ("12", "2024-02-01", "B3", "check", "failed", "01/02/2024"),
    ]
    assert "Reportable patients: 1 yes, 1 no, 1 check" in ran.err


def test_a_failed_report_beside_a_tumour_keeps_a_row(cli):
    name = table(("B1", "7", "1/1/24", BREAST), ("B2", "7", "2/1/24", ENGLISH))
    cli("tag", name, *BY_PATIENT, "--out", "out.csv")
    assert cells("out.csv", "reportable", "status", "needs_review") == [
        ("yes", "tagged", "True"),
        ("check", "failed", "True"),
    ]
    assert cli("tag", name, *BY_PATIENT, "--format", "jsonl").records[0]["reportable"] == "check"


def test_no_report_is_lost_and_no_strangers_merge(cli):
    rows = [("B1", "", "1/1/24"), ("B2", "", "1/1/24"), ("B3", "NULL", "1/1/24"), ("B4", "7", "ayer"), ("B5", "7", "")]
    ran = cli("tag", table(*((*row, BREAST) for row in rows)), *BY_PATIENT, "--out", "out.csv")
    assert cells("out.csv", "notes") == [("B1",), ("B2",), ("B3",), ("B4; B5",)]
    reasons = [reason for (reason,) in cells("out.csv", "review_reason")]
    assert all("names no patient" in reason for reason in reasons[:3])
    assert "unreadable in B4, B5" in reasons[3]
    assert "in.csv:5: the date is empty or unreadable (2 such)" in ran.err


def test_the_last_row_can_make_every_date_month_first(cli):
    rows = [(f"B{number}", "7", "03/04/2024", NORMAL) for number in range(60)]
    ran = cli("tag", table(*rows, ("B60", "8", "03/22/2024", NORMAL)), *BY_PATIENT, "--format", "jsonl")
    assert [record["first_date"] for record in ran.records] == ["2024-03-04", "2024-03-22"]
    assert "month first" in ran.err


def test_typed_dates(cli):
    moment = datetime.datetime(2024, 1, 9, 23, 30)
    book = openpyxl.Workbook()
    for row in [("NHC", "fecha", "texto"), (7, moment, BREAST)]:
        book.active.append(row)
    book.save("in.xlsx")
    pandas.DataFrame({"NHC": [7.0], "fecha": [moment], "texto": [BREAST]}).to_parquet("in.parquet")
    for name in ("in.xlsx", "in.parquet"):
        (record,) = cli("tag", name, *BY_PATIENT, "--format", "jsonl").records
        assert (record["patient"], record["first_date"], record["notes"]) == ("7", "2024-01-09", ["row-1"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--date-column", "fecha"], "patient column too"),
        (["--patient-column", "NHC", "--per", "mention"], "cannot be a mention"),
        (["--patient-column", "NHC", "--id-column", "NHC"], "column of its own"),
        (["--patient-column", "CIP"], "no column is named 'CIP'"),
        (["--patient-column", "NHC", "--out", "out"], "holds no patients"),
        (["--reportable", "rules.toml"], "rules.toml"),
    ],
)
def test_bad_options_get_one_line(cli, reports, options, cause):
    cli("tag", reports, *options).refused(cause)


def test_a_model_without_codes_is_refused_at_once(cli, reports, home):
    settings = {"normalizer": {"method": "none"}}
    model = clintag.train("crf", home / "train", out="plain", preset=home / "tiny.toml", settings=settings)
    cli("tag", reports, "--model", "plain", "--per", "tumour", "--out", "out.csv").refused("cannot tell tumours")
    assert not list(Path().glob("out*"))
    assert {
        record["reportable"] for record in cli("tag", reports, "--model", "plain", "--format", "jsonl").records
    } == {""}
    with pytest.raises(clintag.ClintagError, match="cannot tell tumours"):
        tag_frame(model, pandas.DataFrame({"text": [BREAST]}), per="tumour")


def test_a_registrys_rules_apply_and_are_never_replaced(cli, reports):
    Path("rules.toml").write_text(ONLY_MELANOMA)
    assert cli("tag", reports, "--reportable", "rules.toml", "--format", "jsonl").records[0]["reportable"] != "yes"
    options = ("--reportable", "rules.toml", "--format", "csv", "--out", "rules.toml", "--force")
    cli("tag", reports, *options).refused("is an input")


def test_an_interrupted_merge_resumes_and_uses_no_temporary_folder(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(run, "BATCH_CHARACTERS", 1)
    command = ("tag", EXAMPLE, *BY_PATIENT, "--out")
    cli(*command, "unbroken.csv")
    add = Journal.add

    def add_until_full(journal, line):
        if journal.batches == 3:
            raise OSError(28, "No space left on device")
        add(journal, line)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "does-not-exist"))
    monkeypatch.setattr(Journal, "add", add_until_full)
    cli(*command, "out.csv").refused("No space left")
    monkeypatch.setattr(Journal, "add", add)
    Path("rules.toml").write_text(ONLY_MELANOMA)
    cli(*command, "out.csv", "--reportable", "rules.toml").refused("another choice of options")
    assert "Resuming" in cli(*command, "out.csv").err
    assert Path("out.csv").read_bytes() == Path("unbroken.csv").read_bytes()
    assert not Path("out.csv.work").exists()


def test_a_frame_gives_the_rows_of_the_command(cli):
    frame, model = pandas.read_csv(EXAMPLE, dtype=str), clintag.load()
    for options, arguments in [
        (("--per", "tumour"), {"per": "tumour"}),
        (BY_PATIENT, {"patient_column": "NHC", "date_column": "fecha"}),
    ]:
        cli("tag", EXAMPLE, *options, "--keep", "fecha", "--out", "out.parquet", "--force")
        tagged = tag_frame(model, frame, "informe", "id", ["fecha"], **arguments)
        pandas.testing.assert_frame_equal(tagged, pandas.read_parquet("out.parquet").astype(tagged.dtypes))


def test_spacy_gives_tumours_and_saves_the_rules(tmp_path):
    nlp = spacy.blank("es")
    nlp.add_pipe("clintag")
    attrs = nlp(BREAST).spans["clintag"].attrs
    assert (attrs["reportable"], attrs["tumours"][0]["morphology"]) == ("yes", "8500/3")
    (tmp_path / "rules.toml").write_text(ONLY_MELANOMA)
    nlp.replace_pipe("clintag", "clintag", config={"reportable": str(tmp_path / "rules.toml")})
    nlp.to_disk(tmp_path / "saved")
    (tmp_path / "rules.toml").unlink()
    assert spacy.load(tmp_path / "saved")(BREAST).spans["clintag"].attrs["reportable"] != "yes"
