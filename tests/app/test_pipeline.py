"""The shipped model from end to end."""

import csv
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clintag
from benchmarks.markup import FORMS
from benchmarks.names import FRAMES, SPELLINGS

NOTE = "Madre con melanoma.\nSarcoma de células claras pT3N1M0 y policitemia vera. No se observan metástasis óseas."
NAMES = {"trombocitemia esencial": "9962/3", "enfermedad de Bowen": "8081/2", "síndrome de Sézary": "9701/3"}
OWNED = [
    {"label", "fragments", "text", "confidence"},
    {"assertion", "subject", "historical", "positive_nodes", "cue", "stage"},
    {"codes", "candidates"},
]


@pytest.fixture(scope="module")
def model():
    return clintag.load()


def test_each_stage_sets_only_its_own_fields(model):
    documents = model._finder.find(model._reader.read([clintag.Document("a", NOTE)]))
    for stage, owned in zip([model.asserter.assess, *model._coding], OWNED[1:], strict=True):
        before, documents = documents[0].mentions, stage(documents)
        pairs = zip(map(asdict, before), map(asdict, documents[0].mentions), strict=True)
        changed = {name for old, new in pairs for name in old if old[name] != new[name]}
        assert changed - {"review_reason"} == owned


@given(st.sampled_from(sorted(NAMES)), st.sampled_from(FRAMES), st.sampled_from(SPELLINGS))
def test_a_registrys_tumour_is_found_in_any_frame_and_spelling(model, name, frame, spelled):
    assert (NAMES[name],) in [mention.codes for mention in model.tag(frame.format(spelled(name))).mentions]


def test_a_terminologys_names_are_found_without_training(tmp_path, model):
    (tmp_path / "codes.tsv").write_text("9999/3\tMal de las cumbres\n8720/3\tMelanoma\n")
    text = "Padece el mal de las cumbres."
    assert not model.tag(text).mentions
    (mention,) = clintag.load(terminology=tmp_path / "codes.tsv").tag(text).mentions
    assert (mention.text, mention.codes) == ("mal de las cumbres", ("9999/3",))


@pytest.mark.parametrize("form", FORMS)
def test_markup_changes_no_mention_and_offsets_are_into_the_saved_text(model, form):
    def read(note):
        return [(m.best_codes, m.assertion, m.subject, m.positive_nodes) for m in note.mentions]

    saved = FORMS[form](NOTE)
    marked_up = model.tag(saved)
    assert (marked_up.text, read(marked_up)) == (saved, read(model.tag(NOTE)))
    assert all(saved[m.start : m.end] == m.text for m in marked_up.mentions)


def test_a_note_in_an_unsure_language_is_tagged_for_review(model):
    note = model.tag("Mélanome nodulaire")
    assert note.mentions
    assert all("may be in French" in mention.review_reason for mention in note.mentions)
    assert not clintag.summarize(note).affirmed


@pytest.mark.parametrize("format", ["table", "jsonl", "csv", "html", "brat"])
@pytest.mark.parametrize("per", ["mention", "document"])
def test_every_format_gives_the_reason_for_review(cli, format, per):
    Path("note.txt").write_text("Revisión del CDI.")
    ran = cli("tag", "note.txt", "--format", format, "--per", per, *(["--out", "out"] if format == "brat" else []))
    shown = Path("out/note.ann").read_text() if format == "brat" else ran.out
    assert "may mean carcinoma ductal infiltrante" in shown
    assert "8500/3" in shown


def test_a_note_may_need_review_with_no_mention(cli):
    Path("note.txt").write_text("Gastrite chronique : oui")
    (row,) = csv.DictReader(cli("tag", "note.txt", "--format", "csv").out.splitlines())
    assert (row["status"], row["needs_review"]) == ("no mentions", "True")
    assert "French" in row["review_reason"]
