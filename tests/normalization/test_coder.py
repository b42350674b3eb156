"""The Code stage, behind a normalizer that ranks just the codes that are marked."""

from dataclasses import replace

import pytest

from clintag.assertion.asserter import Asserter
from clintag.corpus.document import Candidate
from clintag.corpus.terms.terminologies import ValidCodes
from clintag.corpus.terms.vocabulary import Vocabulary
from clintag.normalization.coder import Coder
from clintag.normalization.protocol import Normalizer
from tests.samples import marked

ASSERTER = replace(Asserter.for_language("es"), second_reader=None)


class Marked(Normalizer):
    threshold, allowed, morphology_label = 0.5, None, None

    def rank(self, documents, settled=()):
        self.settled = settled
        self.asked = [mention.text for document in documents for mention in document.mentions]
        return [[list(map(Candidate, m.codes, (0.6, 0.3))) for m in d.mentions] for d in documents]


CODER = Coder(Marked(), None, ASSERTER.cues.terms, Vocabulary.for_language("es"), "X")


def first(markup, coder=CODER):
    return coder.code(ASSERTER.assess([marked(markup)]))[0].mentions[0]


@pytest.mark.parametrize(
    ("markup", "code"),
    [
        ("[Tricoleucemia|X|9800/3].", "9940/3"),
        ("[Tricoleucemia|OTHER|9800/3].", "9800/3"),
        ("[Carcinoma espinocelular bien diferenciado|X|8010/31].", "8070/31"),
        ("[Metástasis de hepatocarcinoma|X|8000/6].", "8170/6"),
        ("[Carcinoma indiferenciado con patrón sarcomatoide|X|8033/3].", "8033/3"),
        ("[CBC|X|8160/3]: un carcinoma biliar central (CBC).", "8160/3"),
        ("[Adenocarcinoma de colon pT3N0M0|X|8140/62].", "8140/32"),
        ("[Adenocarcinoma de colon T3N1-2M0G2|X|8140/62].", "8140/32"),
        ("[Adenocarcinoma de colon pT3N0M1|X|8140/6].", "8140/6"),
        ("[Carcinoma ductal|X|8500/3] de mama, pTis.", "8500/2"),
        ("[Carcinoma ductal infiltrante|X|8500/3] con foco pTis.", "8500/3"),
    ],
)
def test_the_vocabulary_and_the_stage_overrule_the_normalizer(markup, code):
    assert first(markup).codes == (code,)


def test_the_normalizer_is_asked_with_abbreviations_written_out():
    assert first("[LNH raro|X|9591/3].").text == "LNH raro"
    assert CODER.normalizer.asked == ["linfoma no hodgkin raro"]


def test_a_name_needs_no_ranking_unless_a_terminology_may_lack_its_code():
    notes = ASSERTER.assess([marked("[Melanoma|X|8720/3], y un [melanoma raro|X|8720/3].")])
    for allowed, settled in ((None, {"Melanoma"}), (ValidCodes({"8720/3"}), set())):
        replace(CODER, allowed=allowed).code(notes)
        assert CODER.normalizer.settled == settled


def test_an_overruled_code_has_its_own_confidence_and_stays_in_the_terminology():
    staged = "[Adenocarcinoma de colon pT3N0M0|X|8140/62|8140/32]."
    assert first(staged).candidates == (("8140/32", pytest.approx(0.9)),)
    assert first(staged, replace(CODER, allowed=ValidCodes({"8140/3"}))).codes == ("8140/3",)
    outside = first(staged, replace(CODER, allowed=ValidCodes({"8140/6", "8140/62"})))
    assert (outside.codes, outside.candidates, outside.needs_review) == ((), (), True)


@pytest.mark.parametrize(
    ("markup", "accepted"),
    [
        ("[Lesión hepática|X|8000/6] compatible con un quiste.", False),
        ("[Lesión hepática|X|8000/6]. No hay [metástasis|X|8000/6].", False),
        ("[Lesión hepática|X|8000/6]. La biopsia confirma [metástasis|X|8000/6].", True),
        ("[Lesión hepática|X|8000/6]. Un [carcinoma pT1N0M0|X|8010/3].", False),
        ("[Lesión|X|8000/6] en un [hígado metastásico|SITE|C22.0].", False),
        ("[Lesiones metastásicas|X|8000/6].", True),
        ("[Glaucoma|X|8000/3]. Hay [metástasis|X|8000/6].", False),
        ("Estadio [T2N1M1|X|8000/6].", True),
        ("Estadio [T2N5M1|X|8000/6].", False),
        ("[Carcinoma T2N5M0|X|8010/6].", False),
        ("[Carcinoma raro no infiltrante|X|8500/3].", False),
        ("[Carcinoma raro no infiltrante|X|8500/2].", True),
        ("[Carcinoma raro in situ con microinvasión|X|8010/2].", False),
    ],
)
def test_a_code_that_the_words_do_not_support_goes_to_review(markup, accepted):
    mention = first(markup)
    assert (bool(mention.codes), mention.needs_review) == (accepted, not accepted)


@pytest.mark.parametrize(
    ("markup", "code"),
    [
        ("[Carcinoma ductal in situ|X] con microinvasión.", "8500/3?"),
        ("[Carcinoma escamoso in situ|X] sin necrosis, con focos de invasión estromal.", "8070/3?"),
        ("[Carcinoma ductal in situ|X] e infiltrante.", "8500/3?"),
        ("[Carcinoma ductal in situ|X] sin evidencia de microinvasión.", "8500/2"),
        ("[Carcinoma ductal in situ|X].\nMicroinvasión: no identificada.", "8500/2"),
        ("[Carcinoma ductal in situ|X] y [carcinoma lobulillar infiltrante|X].", "8500/2"),
        ("[Carcinoma urotelial papilar|X], sin invasión de la lámina propia.", "8130/2"),
        ("[Carcinoma urotelial papilar|X] que no infiltra el corion.", "8130/2"),
        ("[Carcinoma urotelial papilar|X], sin invasión de la muscular propia.", "8130/3"),
        ("[Carcinoma urotelial papilar|X] que infiltra el corion, sin invasión del estroma prostático.", "8130/3"),
        ("[Carcinoma urotelial papilar|X].\nInvasión: no identificada.\nEstadio: pTa", "8130/2?"),
        ("[Adenocarcinoma|X] sin invasión linfovascular.", "8140/3"),
        ("[Adenocarcinoma|X] de endometrio sin invasión del estroma cervical.", "8140/3"),
        ("[Adenocarcinoma|X] sin invasión estromal.", "8140/2?"),
        ("[Carcinoma|X] con hibridación in situ negativa.", "8010/3"),
        ("[Melanoma de extensión superficial|X], in situ.", "8743/2"),
        ("[Melanoma|X]. Tipo: extensión superficial. Nivel de Clark I (in situ).", "8720/2?"),
        ("[Melanoma|X]. Nivel de Clark III.", "8720/3"),
        ("[Meningioma grado 2|X|9530/02].", "9539/1"),
        ("[Meningioma meningotelial|X].\nGrado OMS: II", "9539/1"),
        ("[Meningioma grado 1|X|9530/01].", "9530/0"),
        ("[Meningioma|X], resección Simpson grado II.", "9530/0"),
        ("[Astrocitoma grado 3 OMS|X|9400/33].", "9401/3"),
        ("[CCR de células claras|X|8005/3].", "8310/3"),
        ("[CCR papilar tipo 1|X|8050/3].", "8260/3"),
        ("[CCR cromófobo|X|8270/3].", "8317/3"),
        ("[Carcinoma infiltrante de tipo no especial (NST), grado 2|X|8010/32].", "8500/32"),
        ("[Tumor de Wilms trifásico|X|8960/1].", "8960/3"),
        ("[LBDCG de fenotipo no centrogerminal|X].", "9680/3"),
        ("[VIN diferenciado|X].", "8071/2"),
        ("[Gleason|X] 8.", "8140/3"),
    ],
)
def test_a_code_follows_the_words_in_and_after_its_mention(markup, code):
    mention = first(markup)
    assert (mention.best_codes, not mention.codes) == ((code.rstrip("?"),), code.endswith("?"))
