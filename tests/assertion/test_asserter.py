import tomllib
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import assertion, second_reader
from benchmarks.assertion import Example
from clintag.assertion.asserter import Asserter
from clintag.assertion.second_reader import packed, unpacked
from clintag.assertion.summary import summarize
from clintag.corpus.document import Document, Mention
from clintag.corpus.errors import ClintagError
from tests.samples import marked

# Model-written and model-labelled sentences.
ROWS = [line.split("\t") for line in Path(__file__).with_name("sentences.tsv").read_text("utf-8").splitlines()[1:]]
ASSERTERS = {language: Asserter.for_language(language) for language in ("es", "fr")}


def assess(markup, asserter=ASSERTERS["es"]):
    return asserter.assess([marked(markup)])[0]


def bracketed(language, sentence):
    return Example(language, sentence, "", "").assessed(ASSERTERS[language])


@pytest.mark.parametrize(("language", "sentence", "assertion", "subject", "time"), ROWS)
def test_sentences(language, sentence, assertion, subject, time):
    for typed in (sentence, sentence.replace("\\n", "\r\n").replace("'", "’")):
        mention = bracketed(language, typed)
        assert (mention.assertion, mention.subject, mention.historical) == (assertion, subject, time == "past")
        assert mention.cue or (assertion, subject, time) == ("affirmed", "patient", "now")


@pytest.mark.parametrize(
    ("stage", "cue", "nodes"),
    [
        ("[T3N0M0]", "M0: no distant metastasis", False),
        ("[T1N3M0]", "M0: no distant metastasis; N3: positive regional nodes", True),
        ("cT2 cN1 [Mx]", "Mx: distant metastasis not assessed; N1: positive regional nodes", True),
    ],
)
def test_a_stage_says_what_it_means_and_never_hides_nodes(stage, cue, nodes):
    mention = bracketed("es", f"Estadio {stage}.")
    assert (mention.cue, mention.positive_nodes) == (cue, nodes)


def test_the_summary_sets_apart_what_is_not_the_patients_own():
    summary = summarize(
        assess(
            "Madre con [melanoma|X|8720/3]. Antecedente de [seminoma|X|9061/3]. "
            "[Carcinoma|X|8010/3] [T1N3M0|X|8000/6]. Posible [linfoma|X|9590/3]."
        )
    )
    assert (summary.affirmed, summary.historical) == (("9061/3", "8010/3"), ("9061/3",))
    assert (summary.negated, summary.uncertain, summary.family) == (("8000/6",), ("9590/3",), ("8720/3",))
    assert summary.positive_nodes


def test_the_summary_keeps_what_needs_review_apart_with_its_likeliest_code():
    summary = summarize(assess("[Melanoma|X|8720/3]. El diagnóstico previo de [sarcoma|X|8800/3] parece equivocado."))
    assert (summary.affirmed, summary.review, summary.needs_review) == (("8720/3",), ("8800/3",), 1)
    assert summary.review_reason


@pytest.mark.parametrize(
    ("language", "sentence", "word"),
    [
        ("es", "Ganglis sense [metàstasi].", "sense"),
        ("es", "Informe equivocado de [timoma].", "equivocado"),
        ("es", "[Glioma] materno.", "materno"),
        ("fr", "Erreur de [mélanome].", "Erreur"),
    ],
)
def test_a_word_that_no_rule_accounts_for_sends_the_mention_to_review(language, sentence, word):
    mention = Example(language, sentence, "", "").assessed(Asserter(ASSERTERS[language].cues))
    assert f'"{word}"' in mention.review_reason


def test_the_second_reader_flags_what_the_rules_miss_and_spares_what_is_plain():
    missed = Example("es", "Lesión en anillo del lóbulo frontal: absceso o [linfoma], a estudio.", "uncertain", "")
    assert not missed.assessed(Asserter(ASSERTERS["es"].cues)).needs_review
    assert "may mean uncertain" in missed.assessed(ASSERTERS["es"]).review_reason
    for plain in (
        "[Timoma].",
        "DIAGNÓSTICO:\nTIMO (BIOPSIA):\n- [TIMOMA].",
        "No se observa [timoma].",
        "Madre con [timoma].",
    ):
        assert not bracketed("es", plain).needs_review


@pytest.mark.parametrize("language", ASSERTERS)
def test_the_second_reader_was_fitted_with_todays_cues(language):
    stored, fitted = (
        {feature: unpacked(its) for feature, its in weights.items()}
        for weights in (ASSERTERS[language].second_reader.weights, second_reader.fit(language))
    )
    heavy = {feature for weights in (stored, fitted) for feature, its in weights.items() if max(map(abs, its)) > 0.3}
    stale = [f for f in heavy if stored.get(f, [0] * 4) != pytest.approx(fitted.get(f, [0] * 4), abs=0.15)]
    assert not stale, "Run: make second-reader"


def test_packed_weights_add_up_as_the_weights_do():
    assert unpacked(packed([-9.5, 0.01, 3, -0.07]) + packed([1.25, -0.02, -3, -70])) == [-8.25, -0.01, 0, -70.07]


@pytest.mark.parametrize("name", ["fresh.tsv", "fresh-fr.tsv"])
def test_the_fresh_sentences_keep_their_figures(name):
    shares = assertion.measure(assertion.DEVELOPMENT.with_name(name))
    assert shares["right"] >= 0.95
    assert shares["wrong_without_a_flag"] <= 0.02
    assert shares["flagged"] <= 0.15


def test_another_language_is_unknown_not_affirmed():
    document = assess("No [tumour|X|8000/1].", Asserter.for_language("en"))
    assert (document.mentions[0].assertion, document.mentions[0].subject, document.mentions[0].historical) == (
        "unknown",
        "unknown",
        None,
    )
    assert (summarize(document).affirmed, summarize(document).unknown) == ((), ("8000/1",))


def test_a_user_adds_cues_and_overrides_them(tmp_path):
    (tmp_path / "c.toml").write_text('absence = ["ni rastro/sombra [alguna] de", "cero"]\npseudo = ["probable"]')
    asserter = Asserter.for_language("es", [tmp_path / "c.toml"])
    mentions = assess("Cero [tumores|X]. Probable [linfoma|X].", asserter).mentions
    assert [(m.assertion, m.needs_review) for m in mentions] == [("negated", False), ("affirmed", False)]
    (tmp_path / "c.toml").write_text('negations = ["cero"]')
    with pytest.raises(ClintagError, match="unknown kind"):
        Asserter.for_language("es", [tmp_path / "c.toml"])


PIECES = [
    "no",
    "sin",
    "se",
    "observa",
    ":",
    ",",
    "(",
    ")",
    "?",
    "\n",
    ".",
    "madre",
    "en",
    "M0",
    "negativo",
    "y",
    "el",
    "x",
    "vs",
    *("\t", "-", "si", "ninguno", "0", "/", "ganglios", "diagnóstico", "1"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_text_gets_a_status_and_keeps_its_mentions(before, after):
    text = " ".join([*before, "tumor", *after])
    mention = Mention.within(text, "X", ((text.index("tumor"), text.index("tumor") + 5),))
    (assessed,) = ASSERTERS["es"].assess([Document("a", text, (mention,))])[0].mentions
    assert assessed.assertion in ("affirmed", "negated", "uncertain")
    assert (
        replace(
            assessed,
            assertion="unknown",
            subject="unknown",
            historical=None,
            positive_nodes=False,
            cue="",
            review_reason="",
        )
        == mention
    )


def test_french_has_every_kind_of_cue_that_spanish_has():
    def kinds(table):
        return {name: kinds(its) if isinstance(its, dict) else None for name, its in table.items()}

    spanish, french = (files("clintag.assertion").joinpath(f"cues/{code}.toml") for code in ASSERTERS)
    assert kinds(tomllib.loads(french.read_text("utf-8"))) == kinds(tomllib.loads(spanish.read_text("utf-8")))
