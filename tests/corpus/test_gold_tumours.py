import json

import pytest

from clintag import ClintagError
from clintag.corpus.document import Tumour
from clintag.corpus.formats.columns import Columns
from clintag.corpus.formats.gold_tumours import GoldTumour, is_tumour_gold, read_gold_tumours

HEADER = "id;text;reportable;topography;morphology;laterality;grade;t\n"


def saved(folder, name, content):
    (folder / name).write_text(content, "utf-8")
    return folder / name


def test_jsonl(tmp_path):
    tumour = {"topography": "C50.4", "morphology": "8500/3", "also_accepted": ["8140/3"], "tnm": "ypT1mi pN0(sn)M0"}
    lines = [
        {"id": 1, "text": "a", "reportable": True, "tumours": [tumour], "patient_id": "p", "patient_tumours": 1},
        {"id": 2, "text": "b", "reportable": False, "tumours": [], "patient_id": "p", "date": "2026-03-02"},
        {"id": 3, "text": "c", "reportable": True, "tumours": []},
    ]
    first, second, third = read_gold_tumours(
        saved(tmp_path, "g.jsonl", "\n".join(map(json.dumps, lines))), None, Columns()
    )
    assert first.tumours == (GoldTumour(Tumour("C50.4", "8500/3", t="T1mi", n="N0", m="M0"), ("8140/3",)),)
    assert (second.tumours, second.patient_tumours, second.date.month) == ((), 1, 3)
    assert third.tumours == (GoldTumour(Tumour()),)


@pytest.mark.parametrize("grade", ["G2", "2.0", "2,0"])
def test_a_table_as_a_coder_types_it_with_its_notes_apart(tmp_path, grade):
    rows = f"a;;Sí;c504;M-85003;Left;{grade};pT1C\na;;;C18;8140/3;;;\nb;;no;C18.7;8210/0;;;\n"
    notes = saved(tmp_path, "notes.csv", "id,text\na,Mama y colon.\nb,Un pólipo.\nc,Sin fila.\n")
    first, second = read_gold_tumours(saved(tmp_path, "gold.csv", HEADER + rows), notes, Columns())
    expected = [Tumour("C50.4", "8500/3", "left", "2", t="T1c"), Tumour("C18", "8140/3")]
    assert [each.tumour for each in first.tumours] == expected
    assert (first.text, second.tumours) == ("Mama y colon.", ())


def test_every_stage_that_tag_writes_is_gold(tmp_path):
    gold = saved(tmp_path, "g.csv", "id,text,reportable,t,n,m\na,x,yes,T1-2,N+,M0-1\nb,y,yes,T1mic,N1a-2,M+\n")
    stages = [report.tumours[0].tumour for report in read_gold_tumours(gold, None, Columns())]
    assert stages == [Tumour(t="T1-2", n="N+", m="M0-1"), Tumour(t="T1mic", n="N1a-2", m="M+")]


def test_of_the_review_pages_table_only_the_reports_reviewed_to_the_end_are_gold(tmp_path, caplog):
    rows = [
        "whole,x,yes,C50.4,False,corrected,k",
        "whole,x,no,C44.5,False,,k",
        "removed,x,no,,False,removed,k",
        "unseen,x,yes,C18.7,False,,k",
        "begun,x,yes,C18.7,False,accepted,k",
        "begun,x,check,C61.9,True,,k",
    ]
    header = "id,text,reportable,topography,needs_review,reviewed,review_key\n"
    reports = read_gold_tumours(saved(tmp_path, "g.csv", header + "\n".join(rows)), None, Columns())
    assert [(report.id, len(report.tumours)) for report in reports] == [("whole", 1), ("removed", 0)]
    assert "2 reports are not reviewed" in caplog.text
    with pytest.raises(ClintagError, match="no report in it is reviewed"):
        read_gold_tumours(saved(tmp_path, "g.csv", header + rows[3]), None, Columns())


def test_a_note_that_failed_may_be_coded_from_elsewhere(tmp_path):
    notes = saved(tmp_path, "notes.csv", "id,text\na1,#REF!\nb1,Un pólipo sin displasia.\n")
    (report,) = read_gold_tumours(saved(tmp_path, "g.csv", "id,reportable,status\na1,yes,failed\n"), notes, Columns())
    assert (report.text, len(report.tumours)) == ("", 1)
    with pytest.raises(ClintagError, match="cannot be read"):
        read_gold_tumours(saved(tmp_path, "g.csv", "id,reportable,status\na1,yes,tagged\n"), notes, Columns())


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("g.csv", HEADER + "a;Pepa;check;;;;;\n", "g.csv:2: reportable is neither"),
        ("g.csv", HEADER + "a;Pepa;yes;Pepa;;;;\n", "g.csv:2: the value of topography"),
        ("g.csv", HEADER + "a;Pepa;yes;;8500-03-01;;;\n", "formatted as text"),
        ("g.csv", HEADER + "a;Pepa;no;;;;;\na;Pepa bis;no;;;;;\n", "g.csv:3: an earlier report"),
        ("g.csv", HEADER + ";Pepa;no;;;;;\n", "g.csv:2: the id is empty"),
        ("g.csv", HEADER, "no rows"),
        ("g.csv", "id,topography\na,C50.4\n", "--notes"),
        ("g.csv", "patient,topography\nPepa,C50.4\n", "no column is named id"),
        ("g.jsonl", '{"id": 1, "text": "Pepa", "tumours": "Pepa"}', "g.jsonl:1: tumours is not a list"),
        ("g.jsonl", '{"id": 1, "text": "a", "tumours": []}\nPepa', "g.jsonl:2: this is not one JSON object"),
        ("g.jsonl", '{"id": 1, "text": "a", "tumours": [], "patient_tumours": "Pepa"}', "whole number"),
    ],
)
def test_a_fault_is_told_without_a_patients_words(tmp_path, name, content, words):
    with pytest.raises(ClintagError, match=words) as raised:
        read_gold_tumours(saved(tmp_path, name, content), None, Columns())
    assert "Pepa" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("g.jsonl", '{"id": 1, "text": "a", "tumours": []}', True),
        ("g.tsv", "id\ttopography\tmorphology\n1\tC50.4\t8500/3\n", True),
        ("g.jsonl", '{"id": 1, "text": "a", "mentions": [], "tumours": [], "reportable": "no"}', False),
        ("g.tsv", "file\tcode\ncc_1\t8500/3\n", False),
        ("g.tsv", "Un\tO\ncarcinoma\tB-X\n", False),
        ("g.jsonl", "", False),
    ],
)
def test_content_tells_tumours_from_mentions(tmp_path, name, content, expected):
    assert is_tumour_gold(saved(tmp_path, name, content)) == expected
