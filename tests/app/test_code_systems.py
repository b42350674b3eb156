"""A model with morphologies, sites and grades, as its users meet it."""

import json
from pathlib import Path

import pytest
import spacy

import clintag
from clintag.corpus.formats.folders import write_folder
from clintag.eval.reports.report import OVERALL
from clintag.taggers.protocol import Tagger
from clintag.training.fitting import try_model
from tests.samples import TINY, french_corpus

NOTE = "La biopsie montre un mélanome au niveau du foie, de grade 2. La biopsie montre un carcinome au niveau du sein."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("systems")
    write_folder(french_corpus(), folder / "train", force=False)
    (folder / "tumours.tsv").write_text("8720/3\tMélanome malin\n8010/3\tCarcinome\n", "utf-8")
    (folder / "sites.tsv").write_text("C22.0\tFoie\nC50.9\tSein\n")
    (folder / "liver.tsv").write_text("C22.0\tParenchyme\n")
    (folder / "melanoma.tsv").write_text("8720/3\tMM\n")
    (folder / "both.tsv").write_text("C22.0\tParenchyme\n8720/3\tMM\n")
    lists = [folder / "tumours.tsv", folder / "sites.tsv"]
    clintag.train("crf", folder / "train", out=folder / "model", language="fr", terminology=lists, settings=TINY)
    return folder


@pytest.mark.parametrize(
    ("names", "described"),
    [
        ([], {"8720/3": "Mélanome malin", "C22.0": "Foie", "2": None, "8010/3": "Carcinome", "C50.9": "Sein"}),
        (["melanoma.tsv"], {"8720/3": "MM", "C22.0": "Foie", "2": None, "C50.9": "Sein"}),
        (["liver.tsv"], {"8720/3": "Mélanome malin", "C22.0": "Parenchyme", "2": None, "8010/3": "Carcinome"}),
        (["liver.tsv", "melanoma.tsv"], {"8720/3": "MM", "C22.0": "Parenchyme", "2": None}),
        (["both.tsv"], {"8720/3": "MM", "C22.0": "Parenchyme", "2": None}),
    ],
)
def test_terminologies_restrict_and_describe_only_their_own_systems(folder, cli, names, described):
    Path("note.txt").write_text(NOTE, "utf-8")
    options = [word for name in names for word in ("--terminology", folder / name)]
    (record,) = cli("tag", "note.txt", "--model", folder / "model", "--format", "jsonl", *options).records
    assert {code: mention["description"] for mention in record["mentions"] for code in mention["codes"]} == described


def test_a_saved_spacy_pipeline_keeps_every_terminology(folder, tmp_path):
    nlp, lists = spacy.blank("fr"), [str(folder / name) for name in ("liver.tsv", "melanoma.tsv")]
    nlp.add_pipe("clintag", config={"model": str(folder / "model"), "terminology": lists})
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe("clintag").loaded.descriptions == {"C22.0": "Parenchyme", "8720/3": "MM"}


def test_the_report_scores_the_codes_of_each_label(folder):
    labels = json.loads((folder / "model-report/report.json").read_text())["scores"][OVERALL]["labels"]
    assert [labels[label]["with_codes"]["f1"] for label in ("SITE", "GRADE")] == [1, 1]


def test_a_trial_runs_the_tagger_once_and_has_what_tagging_gives(monkeypatch):
    model, runs, tag = clintag.load(), [], Tagger.tag
    notes = [clintag.Document("1", "<p>Tricoleucemia y <b>melanoma</b> sin metástasis. El tamaño tumoral es 2 cm.</p>")]
    (tagged,) = model.annotate(notes)
    monkeypatch.setattr(Tagger, "tag", lambda *given: runs.append(1) or tag(*given))
    (outcome,) = try_model(model, notes).outcomes
    assert (outcome.tagged, len(runs)) == (tagged.mentions, 1)
    assert outcome.tagged != outcome.predicted.mentions
