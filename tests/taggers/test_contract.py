"""What every tagger must do."""

import unicodedata

import pytest

import clintag
from clintag.corpus.document import Document
from clintag.corpus.stored import StoredFolder
from clintag.corpus.text.languages import get_language
from clintag.corpus.text.sentences import MAX_SENTENCE
from clintag.features.resources import Resources, Workspace
from clintag.taggers import protocol
from clintag.taggers.crf.published import PublishedCrf
from clintag.taggers.crf.settings import CrfSettings
from clintag.taggers.ensemble import Ensemble
from clintag.taggers.storage import load_tagger
from tests.samples import NOTE, corpus, spans

UNSEEN = corpus(8, seed=2)


@pytest.fixture(scope="module", params=["crf", "neural", "ensemble", "published-crf"])
def tagger(request, crf_model, neural_model, tmp_path_factory):
    if request.param == "published-crf":
        folder, settings = tmp_path_factory.mktemp("published"), CrfSettings(features=("lexical", "affix", "shape"))
        return PublishedCrf.fit(corpus(), settings, Resources(get_language("es")), Workspace(folder, folder))
    crf, neural = clintag.load(crf_model).tagger, clintag.load(neural_model).tagger
    return {"crf": crf, "neural": neural, "ensemble": Ensemble([crf, neural], (1.0, 1.0))}[request.param]


def tag(tagger, text):
    return tagger.tag([Document("note", text)])[0]


def test_it_learns_the_mentions_that_its_tags_can_hold(tagger):
    nests = tagger.kind != "published-crf"
    gold = [each.with_mentions(m for m in each.mentions if nests or m.label != "ORGAN") for each in UNSEEN]
    tagged = tagger.tag([document.with_mentions(()) for document in UNSEEN])
    assert clintag.score(gold, tagged)["measures"]["exact"]["f1"] > 0.95
    assert ("tumor del riñón", "TUMOUR") in spans(tagged[0])
    assert (("riñón", "ORGAN") in spans(tagged[0])) == nests
    assert all(0 < mention.confidence <= 1 for document in tagged for mention in document.mentions)


def test_gold_mentions_do_not_leak_in(tagger):
    assert tagger.tag(UNSEEN) == tagger.tag([document.with_mentions(()) for document in UNSEEN])


def test_a_document_does_not_depend_on_its_batch(tagger):
    together = tagger.tag(UNSEEN[::-1])[::-1]
    for document, batched in zip(UNSEEN, together, strict=True):
        (alone,) = tagger.tag([document])
        assert spans(alone) == spans(batched)
        assert [m.confidence for m in alone.mentions] == pytest.approx(
            [m.confidence for m in batched.mentions], abs=1e-3
        )


@pytest.mark.parametrize(
    "text",
    [
        NOTE,
        unicodedata.normalize("NFD", NOTE),
        NOTE.replace("\n", "\r\n"),
        NOTE.replace(" ", "\u00a0"),
        "\ufeff" + NOTE,
    ],
)
def test_typography_changes_no_mention_and_offsets_are_exact(tagger, text):
    found = [text[mention.start : mention.end] for mention in tag(tagger, text).mentions]
    assert [unicodedata.normalize("NFC", each) for each in found] == ["adenocarcinoma", "metástasis"]


@pytest.mark.parametrize("text", ["", " \n", "\0", "\ud800"])
def test_nothing_to_read_gives_no_mentions(tagger, text):
    assert tag(tagger, text).mentions == ()
    assert tagger.tag([]) == []


def test_a_long_text_is_tagged_in_pieces_with_offsets_into_the_whole(tagger, monkeypatch):
    text = "\n\n".join([NOTE] * 9)
    whole = [(mention.fragments, mention.text) for mention in tag(tagger, text).mentions]
    monkeypatch.setattr(protocol, "_PIECE", 200)
    assert [(mention.fragments, mention.text) for mention in tag(tagger, text).mentions] == whole


@pytest.mark.parametrize("shift", range(-5, 3))
def test_a_mention_on_the_cut_of_an_endless_sentence_is_found_whole(tagger, shift):
    lead = "dolor " * (MAX_SENTENCE - 3 + shift) + "La biopsia muestra "
    found = tag(tagger, f"{lead}carcinoma ductal grado 2 en la pieza" + " dolor" * 300).mentions
    assert [(mention.start, mention.text) for mention in found] == [(len(lead), "carcinoma ductal grado 2")]


def test_it_survives_saving(tagger, tmp_path):
    tagger.save(tmp_path)
    assert load_tagger(StoredFolder(tmp_path), get_language("es"), "cpu").tag(UNSEEN) == tagger.tag(UNSEEN)
