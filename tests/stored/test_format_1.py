"""Models and reports that release 0.1.0 (commit 1e4629a) wrote from the tests' own samples. Never write them again.

Each `expected.json` holds what that release predicted with each model.
"""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import clintag
from clintag.corpus.formats.folders import write_folder
from clintag.corpus.text.languages import languages
from clintag.store import save_model

MODELS = {
    "crf": "a CRF with word clusters and a prefilter, and the learned normalizer with its terminology",
    "neural": "a network with a prefilter, and the Levenshtein normalizer",
    "stacked": "a network that reads a CRF and votes with another, and the learned normalizer without a dictionary",
    "combined": "the first two, combined",
    "french-crf": "a French CRF with a lexicon, a glossary, back-off and a joiner",
    "french-neural": "two BiLSTM layers with BIO tags, over contextual embeddings and a fine-tuned encoder",
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    for name in ("format-1.zip", "format-1-french.zip"):
        with zipfile.ZipFile(Path(__file__).with_name(name)) as archive:
            archive.extractall(folder)
    return folder


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_predicts_what_it_did(stored, tmp_path, name, saved_again):
    expected = json.loads((stored / f"{'french-' if 'french' in name else ''}expected.json").read_text("utf-8"))
    model = clintag.load(stored / name)
    if saved_again:
        save_model(model, tmp_path / "m")
        model = clintag.load(tmp_path / "m")
    predicted = model.predict([clintag.Document("", text) for text in expected["texts"]])
    for document, mentions in zip(predicted, expected["mentions"][name], strict=True):
        for mention, (start, end, label, confidence, best) in zip(document.mentions, mentions, strict=True):
            assert (mention.start, mention.end, mention.label) == (start, end, label)
            assert mention.confidence == pytest.approx(confidence, abs=0.02)
            assert dict(mention.candidates[:1]) == pytest.approx(dict(best), abs=0.002)
    assert all(document.mentions for document in model.pipe(expected["texts"]))


def test_a_model_keeps_the_stop_words_that_it_was_trained_with(stored, monkeypatch):
    monkeypatch.setitem(languages(), "es", replace(languages()["es"], common=frozenset(["melanoma"])))
    assert clintag.load(stored / "crf").language.common & {"melanoma", "del"} == {"del"}


@pytest.mark.parametrize("name", ["crf-report", "cv-report"])
def test_a_report_is_compared_with_the_scores_it_had(stored, cli, name):
    assert cli("compare", stored / name, stored / name, "--out", "both").status == 0
    scores = json.loads((stored / name / "report.json").read_text())["scores"]
    compared = json.loads(Path("both/comparison.json").read_text())["systems"]
    assert [system["scores"] for system in compared] == [scores, scores]


def test_a_reports_recipe_still_fits_its_baseline(stored, cli, home):
    for name in ("train", "dev"):
        Path(name).symlink_to(home / name)
    summary = json.loads((stored / "cv-report/report.json").read_text())
    assert cli("compare", stored / "cv-report", "--baseline", "again", "--out", "both").status == 0
    assert json.loads(Path("again/report.json").read_text())["gold_digest"] == summary["gold_digest"]


@pytest.mark.parametrize("name", ["neural", "french-neural"])
def test_training_goes_on_from_a_network_as_it_was(stored, tmp_path, name):
    """With next to no learning, the new model must give the first one's probabilities."""
    first = clintag.load(stored / name)
    texts = json.loads((stored / f"{'french-' if 'french' in name else ''}expected.json").read_text("utf-8"))["texts"]
    before = first.predict([clintag.Document(f"n{number}", text) for number, text in enumerate(texts)])
    write_folder(before, tmp_path / "c", force=False)
    settings = {"neural": {"retention": 0, "schedule": {"epochs": 1, "learning_rate": 1e-9}}}
    model = clintag.train("neural", tmp_path / "c", from_model=stored / name, out=tmp_path / "m", settings=settings)
    for old, new in zip(before, model.predict(before), strict=True):
        assert [(m.fragments, m.label) for m in new.mentions] == [(m.fragments, m.label) for m in old.mentions]
        assert [m.confidence for m in new.mentions] == pytest.approx([m.confidence for m in old.mentions], abs=0.05)


def test_training_does_not_go_on_from_a_network_that_votes_with_a_crf(stored, cli, home):
    cli("train", "neural", home / "train", "--from", stored / "stacked", "--out", "m").refused("combined model")
