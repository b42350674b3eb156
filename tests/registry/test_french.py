"""The tumour table in French, with a small model that has FRACCO's three labels. The cases are model-labelled."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest

from clintag.assertion.asserter import Asserter
from clintag.corpus.document import Candidate, Document, Mention
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.terms.vocabulary import Vocabulary
from clintag.corpus.text.languages import get_language
from clintag.features.resources import Resources, Workspace
from clintag.pipeline import Model
from clintag.registry.register import Registrar
from clintag.taggers.crf.fitting import fit_crf
from clintag.taggers.gazetteer import Gazetteer
from clintag.training.fitting import fit_normalizer
from clintag.training.settings import read_settings
from tests.registry.test_register import told
from tests.samples import TINY, marked

with Path(__file__).with_name("tumours_fr.tsv").open(encoding="utf-8") as file:
    CASES = [(row["text"], row["reportable"], row["tumours"] or "") for row in csv.DictReader(file, delimiter="\t")]

SENTENCES = [
    "Il existe une [lésion|morphologie|8000/1] [pulmonaire|topographie|C34.9].",
    "On voit une [lésion kystique|morphologie|8440/1] du [foie|topographie|C22.0].",
    "Le scanner montre une [masse tumorale|morphologie|8000/3] du [rein|topographie|C64.9].",
    "La [tumeur|morphologie|8000/3] est enlevée.",
    "La biopsie trouve un [adénocarcinome|morphologie|8140/3] [peu différencié|differenciation|3].",
    "Elle a des [métastases|morphologie|8000/6] [osseuses|topographie|C41.9].",
    "Un [syndrome lymphoprolifératif de type LLC|morphologie|9970/1] est suivi.",
    "Le reste de l'examen est normal, et le traitement est poursuivi dans le service.",
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, resources = tmp_path_factory.mktemp("french"), Resources(get_language("fr"))
    documents = [marked(" ".join(SENTENCES[at:] + SENTENCES[:at]), str(at)) for at in range(len(SENTENCES))]
    settings = read_settings(overrides=TINY)
    tagger = fit_crf(documents, settings.crf, resources, Workspace(folder, folder))
    normalizer = fit_normalizer(documents, settings.normalizer, resources)
    return Model(resources.language, tagger, None, normalizer, Asserter.for_language("fr"))


@pytest.mark.parametrize(("text", "reportable", "tumours"), CASES)
def test_tumours(model, text, reportable, tumours):
    document = model.tag(text.replace("\\n", "\n"))
    rows = (told(replace(each, review_reason="")) for each in document.tumours if each.reportable != "no")
    assert (document.reportable, "; ".join(rows)) == (reportable, tumours)


def test_the_example_report_gives_its_tumour(model):
    (tumour,) = model.tag((Path(__file__).parents[2] / "examples/compte-rendu.txt").read_text("utf-8")).tumours
    assert (told(tumour), tumour.t, tumour.n, tumour.nodes) == ("C64.9 8310/3 left 2", "T1b", "N0", "negative")


@pytest.mark.parametrize("lump", ["lésion kystique", "masse tumorale", "tumeur"])
def test_a_lump_is_no_cancer_whatever_the_corpus_codes(model, lump):
    document = model.tag(f"On voit une {lump} du cerveau. La biopsie conclut à un abcès.")
    assert [m.codes for m in document.mentions if m.label == "morphologie"] == [("8000/1",)]
    assert document.reportable == "no"


@pytest.mark.parametrize("spread", ["lésions à distance", "lésion secondaire", "progression de la maladie", "pT2 N1"])
def test_words_of_spread_are_more_than_a_lump(spread):
    assert not Vocabulary.for_language("fr").is_lump(spread)


def test_a_cancer_whose_code_the_terminology_lacks_is_kept_for_review(model):
    limited = replace(model, terminology=[Term("Adénocarcinome", "", ("8140/3",))])
    (tumour,) = limited.tag("Côlon : adénocarcinome mucineux.").tumours
    assert (tumour.morphology, tumour.needs_review) == ("8140/3", True)


def test_only_the_tumours_label_makes_rows():
    text = "Carcinome rénal"
    mention = Mention("site", ((0, 15),), text, codes=("8312/3",), candidates=(Candidate("8312/3", 1),))
    notes = [Document("1", text, (replace(mention, assertion="affirmed"),))]
    assert Registrar.for_language("fr", label="site").register(notes)[0].reportable == "yes"
    assert Registrar.for_language("fr", label="tumour").register(notes)[0].reportable == "no"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("carcinome rénal à cellules claires", "carcinome à cellules claires"),
        ("carcinome rénal à cellules chromophobes", "carcinome rénal à cellules chromophobes"),
    ],
)
def test_fragments_are_joined_only_if_the_word_between_them_decides_the_code(text, found):
    tagged = Document("1", text, (Mention.within(text, "X", ((0, 9), (16, len(text)))),))
    assert [m.text for m in Gazetteer(Vocabulary.for_language("fr"), "X").add_missed(tagged).mentions] == [found]
