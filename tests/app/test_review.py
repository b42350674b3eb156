"""The review page as it is written. tests/real/test_review_page.py uses it in a browser."""

import json
import re
from pathlib import Path

import pytest

import clintag
from clintag.batch import run
from clintag.batch.journal import Journal
from clintag.corpus.document import Candidate, Document, Evidence, Mention, Tumour
from clintag.render.records import as_record
from clintag.render.review.page import review_page

REPORTS = """id,NHC,texto
B1,7,Mama izquierda: carcinoma ductal infiltrante.
B2,8,The biopsy showed an adenocarcinoma of the colon and it was removed.
B3,7,"Tumorectomía de mama izquierda: carcinoma ductal infiltrante, grado 3."
"""


def page_data(page):
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])


def record(document):
    return {**as_record(document), "text": document.text, "columns": {}}


def data_of(document, descriptions=()):
    return page_data("".join(review_page([record(document)], "tumour", (), "m", ["X"], dict(descriptions))))


@pytest.fixture
def tag(cli):
    Path("in.csv").write_text(REPORTS, "utf-8")
    return lambda *options: cli("tag", "in.csv", *options)


@pytest.mark.parametrize(
    ("page", "table"), [("", "--per tumour"), ("--per mention", ""), ("--patient-column NHC", "--patient-column NHC")]
)
def test_the_page_has_the_columns_of_the_table(tag, page, table):
    sheet = page_data(tag("--format", "html", *page.split()).out)["sheet"]
    assert sheet["columns"] == tag("--format", "csv", *table.split()).out.splitlines()[0].split(",")
    named = {name for field in sheet["fields"] for name in (field["column"], field["description"], *field["outdates"])}
    assert {*named, *sheet["summary"], *(facet["column"] for facet in sheet["facets"])} <= {"", *sheet["columns"]}


def test_a_note_that_was_not_tagged_comes_with_its_text_and_the_cause(tag):
    failed = page_data(tag("--format", "html").out)["cases"][1]
    assert failed["notes"][0]["text"].startswith("The biopsy")
    assert re.match("Not tagged: .*English", failed["rows"][0]["reason"])


def test_a_patients_evidence_points_into_each_of_the_notes(tag):
    patient = page_data(tag("--format", "html", "--patient-column", "NHC").out)["cases"][0]
    evidence = patient["rows"][0]["evidence"]
    assert {each["note"] for each in evidence} == {0, 1}
    assert all(patient["notes"][e["note"]]["text"][e["start"] : e["end"]] == e["text"] for e in evidence)


def test_a_model_without_tumours_gets_its_mentions():
    assert data_of(Document("a", "fiebre", (Mention.within("fiebre", "X", ((0, 6),)),)))["sheet"]["noun"] == "mention"


def test_candidates_and_terms_are_morphologies_as_a_registry_records_them():
    ranked = (Candidate("8140/6", 0.4), Candidate("8500/3", 0.3), Candidate("8140/32", 0.2))
    mentions = (
        Mention("X", ((0, 2),), "ab", candidates=ranked),
        Mention("X", ((3, 4),), "c", codes=("8720/3",), assertion="negated"),
        Mention("X", ((5, 6),), "d", codes=("9120/0",)),
        Mention("X", ((7, 8),), "e", codes=("8000/6",)),
    )
    tumour = Tumour(morphology="8140/3", reportable="yes", evidence=(Evidence("morphology", 0, 2, "ab"),))
    terminology = {"8140/3": "Adeno", "8140/32": "Adeno, G2", "8140/6": "Spread", "C504": "Breast", "8500/3": ""}
    data = data_of(Document("a", "ab c d e", mentions, tumours=(tumour,), reportable="yes"), terminology)
    candidates = [tuple(each.values()) for each in data["cases"][0]["rows"][0]["candidates"]]
    assert candidates == [("8140/3", 0.6, "Adeno"), ("8500/3", 0.3, ""), ("9120/0", None, "d", "")]
    assert data["terms"] == {"morphology": {"8140/3": "Adeno"}, "topography": {"C50.4": "Breast"}}


def test_a_note_is_written_before_the_next_is_read():
    records = iter([record(Document(f"note{number}", "")) for number in range(3)])
    assert any("note1" in piece for piece in review_page(records, "tumour", (), "m", ["X"], {}))
    assert next(records)["id"] == "note2"


@pytest.mark.parametrize("options", [(), ("--patient-column", "NHC")])
def test_an_interrupted_page_resumes(tag, monkeypatch, options):
    monkeypatch.setattr(run, "BATCH_CHARACTERS", 1)
    tag("--out", "unbroken.html", *options)
    add = Journal.add

    def interrupted(journal, line):
        if journal.batches:
            raise KeyboardInterrupt
        add(journal, line)

    with monkeypatch.context() as patched:
        patched.setattr(Journal, "add", interrupted)
        tag("--out", "resumed.html", *options)
    assert not Path("resumed.html").exists()
    assert "Resuming" in tag("--out", "resumed.html", *options).err
    assert Path("resumed.html").read_bytes() == Path("unbroken.html").read_bytes()


def test_a_notebook_shows_tumours_and_mentions_without_a_script():
    shown = clintag.show(clintag.load().tag("Mama izquierda: carcinoma ductal infiltrante. <script>"))._repr_html_()
    assert shown.index("Tumours") < shown.index("Evidence") < shown.index("Mentions")
    assert "<script>" not in shown
