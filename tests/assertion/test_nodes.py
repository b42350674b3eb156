"""The sentences are model-written and model-labelled."""

import pytest

from tests.assertion.test_asserter import ASSERTERS, assess

POSITIVE = [
    "Ganglios positivos: 4.",
    "Nº de ganglios aislados: 15\nNº de ganglios afectados: 4",
    "Ganglios aislados: 15\nAfectados: 4",
    "Ganglios (aislados/afectados): 15/3",
    "Ganglios (afectados/aislados): 3/15",
    "Metástasis en 3 ganglios de 18.",
    "Se aíslan 18 ganglios linfáticos, 3 de ellos con metástasis.",
    "De 18 ganglios aislados, 3 presentan metástasis.",
    "Se aislaron 18 ganglios, de los cuales siete resultaron positivos.",
    "Ganglio centinela positivo.",
    "Ganglio centinela: micrometástasis de 0,8 mm.",
    "Debuta con metástasis ganglionares.",
    "Tiene metástasis hepáticas, óseas y ganglionares.",
    "Ganglio linfático infiltrado por [carcinoma|X].",
    "[Adenocarcinoma|X] en 3 de 12 ganglios.",
    "3 de 12 ganglios con metástasis sin extensión extracapsular.",
    "Ganglios 3/12 sin invasión capsular.",
    "Metástasis en 2 de 9 ganglios y granulomas en el resto.",
]
NOT_POSITIVE = [
    "Granulomas en 5 de 6 ganglios. Sin [neoplasia|X].",
    "Antracosis en 3 de 12 ganglios, sin [metástasis|X].",
    "Biopsia de ganglio centinela el 3/11, negativa.",
    "Se estudian 12 de los 14 ganglios remitidos, todos ellos negativos.",
    "12/12 ganglios sin metástasis.",
    "Ganglios positivos: 0.",
    "Ganglios positivos:",
    "Ganglios positivos: ninguno.",
    "Ganglios aislados: 15\nAfectados: 0",
    "Nº de ganglios aislados: 15\nNº de ganglios afectados: 0",
    "Ganglios (aislados/afectados): 15/0",
    "Metástasis ganglionares: no se observan.",
    "Afectación ganglionar: Sí ( ) No (X)",
    "Se aíslan 18 ganglios, ninguno con metástasis.",
    "Se aíslan 18 ganglios, 0 con metástasis.",
    "Ninguno de los 18 ganglios presenta metástasis.",
    "Ganglios no afectados.",
    "Ganglios libres de metástasis.",
    "Sin metástasis hepáticas ni ganglionares.",
    "No se observan metástasis en los 12 ganglios.",
    "Sospecha de metástasis ganglionares.",
    "Linfadenectomía si ganglio centinela positivo.",
    "Adenopatías y metástasis hepáticas.",
    "Ganglio centinela negativo y receptores positivos.",
    "Afectación ganglionar por sarcoidosis.",
]


def has_positive_nodes(markup, language="es"):
    return any(mention.positive_nodes for mention in assess(markup, ASSERTERS[language]).mentions)


@pytest.mark.parametrize("finding", POSITIVE + NOT_POSITIVE)
def test_nodes_are_positive_only_where_the_words_put_tumour_in_them(finding):
    assert has_positive_nodes(f"[Carcinoma|X] de colon.\n{finding}") == (finding in POSITIVE)


@pytest.mark.parametrize(
    ("finding", "positive"),
    [
        ("Curage: 3 ganglions sur 12 sont envahis.", True),
        ("Ganglion sentinelle positif.", True),
        ("Douze ganglions dont 3 métastatiques.", True),
        ("Ganglions : 2N+/15.", True),
        ("Curage : 3 N+ sur 12, les autres indemnes.", True),
        ("Un des huit ganglions est métastatique.", True),
        ("Ganglion sentinelle siège d'une micrométastase.", True),
        ("Ganglions : 0N+/12.", False),
        ("Curage : 14N-/14.", False),
        ("Ganglions libres, tumeur sur 3/12 carottes.", False),
        ("Pas de métastase ganglionnaire.", False),
        ("Granulomes dans 3 ganglions sur 12.", False),
    ],
)
def test_french_nodes(finding, positive):
    assert has_positive_nodes(f"[Carcinome|X] du sein. {finding}", "fr") == positive


def test_a_count_without_a_result_goes_to_review():
    (tumour,) = assess("[Carcinoma|X] de colon. Depósitos en 3 de 12 ganglios.").mentions
    assert (tumour.positive_nodes, tumour.needs_review) == (False, True)


@pytest.mark.parametrize(
    ("finding", "nodes"),
    [("0N+/12", "negative"), ("12N-/12", "negative"), ("pT2 N- M0", "negative"), ("1N+/9", "positive")],
)
def test_french_shorthand_states_the_nodes_without_a_word_for_them(finding, nodes):
    assert [each.nodes for each in assess(f"[Carcinome|X] du côlon, {finding}.", ASSERTERS["fr"]).staging] == [nodes]
