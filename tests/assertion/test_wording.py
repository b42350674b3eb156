import pytest

from tests.assertion.test_asserter import ASSERTERS, assess
from tests.samples import marked


@pytest.mark.parametrize(
    ("markup", "parts"),
    [
        ("[Melanoma sin metástasis|X].", [("Melanoma", "affirmed"), ("metástasis", "negated")]),
        ("[Cáncer de colon no metastásico|X].", [("Cáncer de colon", "affirmed"), ("metastásico", "negated")]),
        ("[Sarcoma, con posibles [metástasis|X]|X].", [("Sarcoma", "affirmed"), ("metástasis", "uncertain")]),
        ("[Carcinoma ductal sin componente in situ|X].", [("Carcinoma ductal", "affirmed")]),
        ("[Carcinoma no microcítico metastásico|X].", [("Carcinoma no microcítico metastásico", "affirmed")]),
        (
            "[Tumor de probable origen renal con metástasis|X].",
            [("Tumor de probable origen renal con metástasis", "affirmed")],
        ),
        ("Toma anti factor de necrosis [tumoral|X].", []),
        ("Hay necrosis [tumoral|X].", [("tumoral", "affirmed")]),
    ],
)
def test_a_denied_qualifier_leaves_its_tumour(markup, parts):
    asserter = ASSERTERS["es"]
    (note,) = asserter.assess(asserter.divide([marked(markup)]))
    assert [(mention.text, mention.assertion) for mention in note.mentions] == parts


@pytest.mark.parametrize(
    ("markup", "accepted"),
    [
        ("[Lesión hepática|X|8000/6] compatible con un quiste.", False),
        ("[Lesión hepática|X|8000/6]. No hay [metástasis|X|8000/6].", False),
        ("[Lesión hepática|X|8000/6]. La biopsia confirma [metástasis|X|8000/6].", True),
        ("[Lesiones metastásicas|X|8000/6].", True),
        ("[Glaucoma|X|8000/3]. Hay [metástasis|X|8000/6].", False),
        ("[Cáncer|X|8000/3] de colon.", True),
        ("Estadio [T2N1M1|X|8000/6].", True),
        ("[Lesiones secundarias|X|8000/6].", True),
        ("[Carcinoma ductal no infiltrante|X|8500/3].", False),
        ("[Carcinoma ductal no infiltrante|X|8500/2].", True),
        ("[Carcinoma in situ con microinvasión|X|8010/2].", False),
    ],
)
def test_a_code_that_the_words_do_not_support_goes_to_review(markup, accepted):
    first = assess(markup).mentions[0]
    assert (bool(first.codes), first.needs_review) == (accepted, not accepted)


@pytest.mark.parametrize(
    ("stage", "positive"),
    [
        ("pT2 pN2a", True),
        ("pT2N1", True),
        ("ypN1mi (1/12)", True),
        ("pT2N0", False),
        ("en 12 ciclos, gripe H1N1", False),
    ],
)
def test_a_stage_without_an_m_gives_its_nodes_to_the_tumour(stage, positive):
    tumour, denied = assess(f"[Carcinoma|X|8010/3] sin [metástasis|X|8000/6] óseas. Estadio {stage}.").mentions
    assert (tumour.assertion, tumour.positive_nodes, denied.positive_nodes) == ("affirmed", positive, False)
