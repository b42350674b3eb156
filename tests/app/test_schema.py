"""A corpus of FRACCO's shape: its codes are ICD-O notes, and one of its labels is not to be learned."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import clintag
from clintag.corpus.formats.folders import write_folder
from clintag.training.recipe import Recipe
from clintag.training.settings import Settings
from tests.app.test_commands import f1, summary
from tests.app.test_convert import FRENCH
from tests.samples import corpus

NAMES = {"TUMOUR": "morphologie", "ORGAN": "expression_CIM"}
OPTIONS = ("--label", "morphologie", "--code-notes", "ICD-O")


@pytest.fixture
def fracco(cli):
    for seed, split in enumerate(("train-set", "dev-set1", "dev-set2")):
        documents = [d.with_mentions(replace(m, label=NAMES[m.label]) for m in d.mentions) for d in corpus(6, seed)]
        write_folder(documents, Path("data/fracco", split), force=False)
    for path in Path("data").rglob("*.ann"):
        path.write_text(path.read_text().replace("AnnotatorNotes", "ICD-O") + "#99\tAnnotatorNotes T1\ttrad\n")
    return Path("data/fracco")


def read_back(folder):
    return {(m.label, len(m.codes)) for document in clintag.read(folder) for m in document.mentions}


def test_fracco_by_name_serves_every_command(cli, home, fracco):
    tiny = ("--preset", home / "tiny.toml")
    assert cli("download", "fracco").status == 0
    assert cli("train", "crf", "fracco", "--out", "m", *tiny).status == 0
    model = clintag.load("m")
    assert (model.language.code, *model.tagger.labels) == ("fr", "morphologie")
    assert f1("m-report", "with_codes") > 0.7
    assert cli("score", "fracco", "--model", "m", "--out", "s").status == 0
    assert f1("s") == f1("m-report")
    assert cli("cv", "fracco", "--folds", 2, "--jobs", 1, "--out", "cv", *tiny).status == 0
    assert list(summary("cv")["scores"]["all"]["labels"]) == ["morphologie"]
    assert cli("normalize", "fracco", "--model", "m", "--out", "n").status == 0
    assert cli("convert", "fracco", "--to", "brat", "--out", "c").status == 0
    assert read_back("n") == read_back("c") == {("morphologie", 1)}
    assert "expression_CIM" not in cli("inspect", "fracco").out
    assert "expression_CIM" in cli("inspect", "fracco", "--label", "expression_CIM").out


def test_predictions_may_hold_their_codes_as_the_gold_does_or_as_clintag_does(cli, fracco):
    cli("convert", "fracco:dev", "--to", "brat", "--out", "ours")
    for number, predicted in enumerate(["ours", fracco / "dev-set2"]):
        assert cli("score", "fracco", predicted, "--out", number).status == 0
        assert f1(str(number), "with_codes") == 1


def test_a_model_is_scored_on_the_chosen_labels_alone(cli, home, crf_model):
    assert cli("score", home / "dev", "--model", crf_model, "--label", "ORGAN", "--out", "s").status == 0
    assert f1("s") == f1("s", "exact_as_tagged") == 1


def test_options_say_the_same_of_any_folder_and_the_report_repeats_them(cli, home, fracco):
    assert cli("train", "crf", fracco, *OPTIONS, "--out", "m", "--preset", home / "tiny.toml").status == 0
    clintag.train("crf", fracco, labels="morphologie", code_notes=["ICD-O"], out="p", preset=home / "tiny.toml")
    assert cli("compare", "m-report", "--baseline", "again").status == 0
    assert summary("m-report")["scores"] == summary("p-report")["scores"] == summary("again")["scores"]
    assert list(summary("again")["scores"]["all"]["labels"]) == ["morphologie"]
    assert f1("again", "with_codes") > 0.7


def test_a_report_from_before_schemas_is_repeated(cli, home):
    cli("train", "crf", home / "dev", "--out", "m", "--preset", home / "tiny.toml")
    stored = summary("m-report")
    del stored["recipe"]["schema"]
    Path("m-report/report.json").write_text(json.dumps(stored))
    assert cli("compare", "m-report", "--baseline", "again").status == 0
    assert summary("again")["scores"] == stored["scores"]


def test_a_users_corrections_join_fracco_with_their_own_kind_of_note(cli, fracco):
    cli("convert", "fracco:dev", "--to", "brat", "--out", "mine")
    documents = Recipe("crf", ("fracco", "mine")).read("fit")
    assert len(documents) == 18
    assert all(mention.codes for document in documents for mention in document.mentions)


@pytest.mark.parametrize(
    ("note", "codes"),
    [("C34.9 ", ("C34.9",)), (" C34.9", ("C34.9",)), ("80003", ("8000/3",)), ("4", ("4",)), ("tocheck", ())],
)
def test_codes_are_read_in_their_official_form_and_junk_is_none(tmp_path, note, codes):
    (tmp_path / "a.txt").write_text("tumeur")
    (tmp_path / "a.ann").write_text(f"T1\tX 0 6\ttumeur\n#1\tICD-O T1\t{note}\n#2\tAnnotatorNotes T1\t8140/3\n")
    assert clintag.read(tmp_path, code_notes="ICD-O")[0].mentions[0].codes == codes


def test_a_wrong_label_or_kind_of_note_is_told(cli, fracco):
    cli("inspect", fracco, "--label", "Morphologie").refused("no mention is labelled Morphologie")
    assert "no mention is labelled site" in cli("inspect", fracco, *OPTIONS, "--label", "site").err
    assert "gives no code" in cli("inspect", fracco, "--code-notes", "ICDO").err
    assert not cli("inspect", fracco, *OPTIONS).err
    with pytest.raises(clintag.ClintagError, match="labels cannot be"):
        clintag.read(fracco, labels=[1])


def test_labels_are_chosen_in_other_formats_too(cli, home):
    cli("convert", home / "dev", "--to", "doccano", "--out", "a.jsonl")
    assert {m.label for d in clintag.read("a.jsonl", labels=["ORGAN"]) for m in d.mentions} == {"ORGAN"}


def test_a_french_note_is_answered_with_the_command_that_trains_for_it(crf_model):
    with pytest.raises(clintag.ClintagError, match="make train-neural CORPUS=fracco"):
        clintag.load(crf_model).tag(FRENCH)


def test_a_teachers_file_is_read_once(tmp_path):
    (path := tmp_path / "teacher.toml").write_text("crf.iterations = 7")
    recipe = Recipe("neural", ("fracco",), settings=Settings(teacher=str(path)))
    assert recipe.teacher.settings.crf.iterations == 7
    path.unlink()
    assert recipe.teacher.settings.crf.iterations == 7
