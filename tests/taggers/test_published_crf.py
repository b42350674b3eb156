from dataclasses import replace

import pytest

import clintag
from clintag.corpus.document import Document
from clintag.corpus.errors import ClintagError
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.text.languages import get_language
from clintag.corpus.text.tokens import tokenize
from clintag.features.lexicon import Lexicon
from clintag.features.resources import Resources, Workspace
from clintag.taggers.crf.published import PublishedCrf, PublishedFeatures
from clintag.training.settings import read_settings
from tests.samples import corpus, spans

SPANISH = get_language("es")
PAPER = read_settings("paper").crf
WITHOUT_POS = replace(PAPER, features=tuple(group for group in PAPER.features if group != "pos"))
LEXICON = Lexicon.build([Term("consulta", "ORGAN"), Term("dolor de cabeza", "TUMOUR")], SPANISH, {})


def test_it_has_the_papers_features_and_no_others():
    document = Document("", "Consulta 2 días", pos=("NOUN", "NUM", "NOUN"))
    first, second, _ = PublishedFeatures(PAPER.features, SPANISH, LEXICON).rows(document, tokenize(document.text)[:])
    assert set(first) == {
        *("stem1[0]=consult", "stem1[1]=2", "stem1[2]=dias", "stem2[0]=consult 2", "stem2[1]=2 dias"),
        *("stem3[0]=consult 2 dias", "pos1[0]=NOUN", "pos1[1]=NUM", "pos1[2]=NOUN"),
        *("capitalised", "prefix=con", "suffix=lta", "LEFT", "lexicon:ORGAN"),
    }
    assert {"digits", "CENTER", "stem2[-1]=consult 2"} <= set(second)


def test_the_paper_preset_gives_one_layer_of_bio_tags(cli, home):
    arguments = ("--dev", home / "dev", "--preset", "paper", "--without", "pos", "--out", "model")
    assert cli("train", "crf", home / "train", *arguments).status == 0
    tagger = clintag.load("model").tagger
    assert set(tagger.layers[0].tagger.labels()) == {"O", "B-TUMOUR", "I-TUMOUR"}
    (tagged,) = tagger.tag([Document("", "Hay un tumor del riñón sin más datos. No se ve metástasis.")])
    assert spans(tagged) == [("tumor del riñón", "TUMOUR"), ("metástasis", "TUMOUR")]


def test_run_2_gives_single_words_their_semantic_group(tmp_path):
    settings, workspace = replace(WITHOUT_POS, backoff=True), Workspace(tmp_path, tmp_path)
    with pytest.raises(ClintagError, match="--lexicon"):
        PublishedCrf.fit(corpus(12), settings, Resources(SPANISH), workspace)
    tagger = PublishedCrf.fit(corpus(12), settings, Resources(SPANISH, LEXICON), workspace)
    note = [Document("a", "Acude a la consulta por dolor de cabeza.")]
    assert spans(tagger.tag(note)[0]) == [("consulta", "ORGAN")]
    assert spans(replace(tagger, backoff=False).tag(note)[0]) == []
