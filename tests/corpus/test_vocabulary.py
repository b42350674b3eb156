from itertools import product

import pytest

from clintag.corpus.codes import Morphology
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.terms.vocabulary import Vocabulary, _built_in, _slots
from clintag.corpus.text.tokens import tokenize

SPANISH, FRENCH = Vocabulary.for_language("es"), Vocabulary.for_language("fr")


def names(text, vocabulary=SPANISH):
    tokens = tokenize(text)
    found = vocabulary.find(text, tokens)
    return [(text[tokens.starts[name.start] : tokens.ends[name.end - 1]], *name.codes) for name in found]


@pytest.mark.parametrize(
    ("text", "name", "code"),
    [
        ("Un linfoma B difuso de células grandes.", "linfoma B difuso de células grandes", "9680/3"),
        ("LINFOMAS DIFUSOS DE CELULAS\nGRANDES B", "LINFOMAS DIFUSOS DE CELULAS\nGRANDES B", "9680/3"),
        ("CBC superficial, de 4 mm", "CBC superficial", "8091/3"),
        ("Ca. ductal invasor", "Ca. ductal invasor", "8500/3"),
        ("carcinoma microcítico no operable", "carcinoma microcítico", "8041/3"),
        ("carcinoma no microcítico", "carcinoma no microcítico", "8046/3"),
        ("carcinoma pequeño", "carcinoma", "8010/3"),
        ("carcinoma en el riñón", "carcinoma", "8010/3"),
        ("timoma a nivel anterior", "timoma", "8580/1"),
        ("Melanoma. Nodular no es", "Melanoma", "8720/3"),
        ("Carcinoma\n- in situ: no", "Carcinoma", "8010/3"),
    ],
)
def test_the_longest_name_is_found_in_any_order_and_stops_where_it_should(text, name, code):
    assert names(text) == [(name, code)]


@pytest.mark.parametrize(
    ("text", "name", "code"),
    [
        ("Un carcinome bronchique non à petites cellules.", "carcinome bronchique non à petites cellules", "8046/3"),
        ("CARCINOME DU REIN A CELLULES CHROMOPHOBES", "CARCINOME DU REIN A CELLULES CHROMOPHOBES", "8317/3"),
        ("carcinome rénal de grade 2, chromophobe", "carcinome rénal de grade 2, chromophobe", "8317/3"),
        ("carcinome du sein droit, de type lobulaire", "carcinome du sein droit, de type lobulaire", "8520/3"),
        ("adénocarcinome bien différencié du côlon", "adénocarcinome", "8140/3"),
        ("carcinome basocellulaire infiltrant le derme", "carcinome basocellulaire", "8090/3"),
        ("Adénocarcinome du côlon\nSéreuse : indemne", "Adénocarcinome", "8140/3"),
        ("carcinome muco-épidermoïde", "carcinome muco-épidermoïde", "8430/3"),
        ("Oligo-astrocytome", "Oligo-astrocytome", "9382/3"),
        ("LAM sans maturation", "LAM sans maturation", "9873/3"),
    ],
)
def test_a_french_name_may_be_cut_by_its_site_or_its_grade(text, name, code):
    assert names(text, FRENCH) == [(name, code)]


@pytest.mark.parametrize(("language", "vocabulary"), [("es", SPANISH), ("fr", FRENCH)])
def test_every_form_of_every_pattern_has_its_own_code(language, vocabulary):
    for code, patterns in _built_in(language)["names"].items():
        assert Morphology.parse(code)
        for choices in (choices for pattern in patterns for choices in product(*_slots(pattern))):
            stems = tuple(stem for form in tokenize(" ".join(choices)).forms for stem in vocabulary._stems_of(form))
            assert vocabulary._codes[vocabulary._key(stems)] == (code,), choices


def test_every_french_abbreviation_is_a_name():
    # CIN is one only with its grade.
    abbreviations = [*_built_in("fr")["abbreviations"], *FRENCH.ambiguous]
    assert [short for short in abbreviations if not names(short, FRENCH)] == ["CIN"]


def test_a_terminology_adds_names_and_wins():
    terms = [Term("Mal de Xyz, SAI", "", ("8800/3",)), Term("Timoma", "", ("8580/3",)), Term("Mama", "", ("C50.9",))]
    vocabulary = Vocabulary.for_language("es", terms)
    assert names("mal de XYZ, timoma y mama", vocabulary) == [("mal de XYZ", "8800/3"), ("timoma", "8580/3")]
