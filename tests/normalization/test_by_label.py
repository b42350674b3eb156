"""Several code systems in one model."""

from dataclasses import replace

import pytest

from clintag.corpus.codes import CodeSystem, prevailing_system, sound_codes
from clintag.corpus.document import Document, Mention
from clintag.corpus.stored import StoredFolder
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.text.languages import get_language
from clintag.features.resources import Resources
from clintag.normalization.by_label import label_groups
from clintag.normalization.settings import NormalizerSettings
from clintag.normalization.storage import NORMALIZERS, load_normalizer, save_normalizer
from clintag.training.fitting import fit_normalizer
from tests.normalization.samples import coded
from tests.samples import french_corpus, marked

FRENCH = get_language("fr")
SLIPS = marked("[masse|MORPHOLOGY|tocheck] de la [rate|SITE|8000/3], de [grade nul|GRADE|tocheck]", "slips")


def fit(method="learned", **resources):
    return fit_normalizer([*french_corpus(), SLIPS], NormalizerSettings(method=method), Resources(FRENCH, **resources))


@pytest.fixture(scope="module", params=NORMALIZERS)
def normalizer(request):
    return fit(request.param)


@pytest.mark.parametrize(
    ("sound", "slips", "system"),
    [
        (["8500/3", "8140/32/H"], ["80003", "tocheck"], CodeSystem.MORPHOLOGY),
        (["C50.4", "C80.9"], ["C18", "8000/3"], CodeSystem.TOPOGRAPHY),
        (["1", "4"], ["tocheck"], CodeSystem.GRADE),
        (["C0025202"], ["C002520"], CodeSystem.CUI),
        (["C50.4", "I10", "J45.9"], ["tocheck"], CodeSystem.OTHER),
        (["LEFT", "RIGHT"], [], CodeSystem.OTHER),
    ],
)
def test_a_few_slips_neither_decide_the_system_nor_count_as_codes(sound, slips, system):
    uses = slips + 10 * sound
    assert (prevailing_system(uses), sound_codes(uses)) == (system, set(sound))


def test_each_label_gets_the_codes_of_its_own_system(normalizer):
    note = marked("[Carcinome|MORPHOLOGY] du [sein|SITE], de [grade 2|GRADE], au [foie|SITE], [pT1|STAGE].")
    mentions = normalizer.normalize([note])[0].mentions
    assert [mention.codes for mention in mentions] == [("8010/3",), ("C50.9",), ("2",), ("C22.0",), ()]
    assert not any(mention.needs_review for mention in mentions)
    assert normalizer.morphology_label(["GRADE", "MORPHOLOGY", "SITE"]) == "MORPHOLOGY"


@pytest.mark.parametrize(
    ("label", "system"),
    [("MORPHOLOGY", CodeSystem.MORPHOLOGY), ("SITE", CodeSystem.TOPOGRAPHY), ("GRADE", CodeSystem.GRADE)],
)
def test_no_other_systems_code_and_no_slip_is_ever_a_candidate(normalizer, label, system):
    texts = ("carcinome", "sein", "grade 2", "masse", "rate", "grade nul")
    assert {CodeSystem.of(c.code) for text in texts for c in coded(normalizer, text, label).candidates} == {system}


@pytest.mark.parametrize("method", NORMALIZERS)
def test_a_terminology_restricts_only_the_systems_that_it_covers(method):
    normalizer = fit(method, terminology=[Term("Mélanome", "", ("8720/3",))])
    assert {code[:4] for code, _ in coded(normalizer, "carcinome", "MORPHOLOGY").candidates} == {"8720"}
    assert coded(normalizer, "sein", "SITE").codes == ("C50.9",)


def test_each_system_takes_its_terms_from_the_terminology_or_else_the_lexicon():
    lexicon = [Term("thymus", "", ("C37.9",)), Term("thymome", "", ("8581/1",))]
    normalizer = fit(terminology=[Term("thymome", "", ("8580/1",))], coded_lexicon=lexicon)
    assert [coded(normalizer, "thymome", label).best_codes for label in ("MORPHOLOGY", "SITE")] == [
        ("8580/1",),
        ("C37.9",),
    ]


def test_labels_of_one_system_share_a_normalizer_and_an_uncoded_label_never_gets_icd_o():
    note = marked("[a|DISO|C0000001] [b|CHEM|C0000002] [c|GEOG] [d|TUMOUR|8000/3] [e|SITE]")
    groups = label_groups([note], [Term("sein", "SITE", ("C50.9",))], [])
    assert {group.labels for group in groups} == {("CHEM", "DISO", "GEOG"), ("SITE",), ("TUMOUR",)}
    assert [group.labels for group in label_groups([marked("[d|TUMOUR|8000/3] [e|SITE]")], [], [])] == [("TUMOUR",)]


@pytest.mark.parametrize(("text", "label", "code"), [("intrahépatiques", "SITE", "C22.0"), ("GIII", "GRADE", "3")])
def test_a_site_or_grade_that_shares_no_stem_with_an_annotated_one_is_coded(text, label, code):
    assert coded(fit(), text, label).best_codes == (code,)


def test_without_terms_a_large_corpus_learns_from_the_built_in_names_too():
    note = marked(" ".join(f"[quadrant {number}|SITE|C50.9]" for number in range(200)))
    normalizer = fit_normalizer([note], NormalizerSettings(), Resources(FRENCH))
    assert coded(normalizer, "thymus", "SITE").codes == ("C37.9",)


def test_a_discontinuous_mention_is_coded_by_its_joined_text(normalizer):
    text = "Carcinome pulmonaire à petites cellules"
    note = replace(Document("", text), mentions=(Mention.within(text, "MORPHOLOGY", ((0, 9), (21, 39))),))
    assert normalizer.normalize([note])[0].mentions[0].codes == ("8041/3",)


def test_it_survives_saving(normalizer, tmp_path):
    save_normalizer(normalizer, tmp_path)
    notes = french_corpus(3, seed=3)
    assert load_normalizer(StoredFolder(tmp_path), FRENCH).normalize(notes) == normalizer.normalize(notes)
