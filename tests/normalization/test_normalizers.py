from dataclasses import replace
from itertools import product

import pytest

from clintag.corpus.document import Candidate, Mention
from clintag.corpus.terms.terminologies import Term
from clintag.normalization.abbreviations import definitions
from clintag.normalization.constants import Constants
from clintag.normalization.document_codes import ranked_codes
from clintag.normalization.entries import Entry, surface_form
from clintag.normalization.icdo.text_features import TextFeatures
from clintag.normalization.icdo.variations import variations
from clintag.normalization.storage import NORMALIZERS, save_normalizer
from tests.normalization.samples import SPANISH, TERMINOLOGY, coded, fit
from tests.samples import corpus, marked


def text_features(text):
    return TextFeatures(SPANISH, Constants()).of(surface_form(text))


@pytest.fixture(scope="module", params=NORMALIZERS)
def normalizer(request):
    return fit(request.param, corpus(), TERMINOLOGY)


@pytest.mark.parametrize(("text", "code"), [("MELANOMA", "8720/3"), ("metastasis", "8000/6"), ("timomas", "8580/1")])
def test_it_codes_annotated_surface_forms_and_terms(normalizer, text, code):
    assert coded(normalizer, text).codes == (code,)


def test_only_codes_of_the_terminology_come_out(normalizer):
    valid = {code for term in TERMINOLOGY for code in term.codes}
    assert {candidate.code for candidate in coded(normalizer, "tumor del riñón").candidates} <= valid
    restricted = coded(normalizer, "melanoma", allowed={"9590/3"})
    assert (restricted.codes, restricted.needs_review) == ((), True)


def test_it_ignores_given_codes_and_other_documents(normalizer):
    documents = corpus(4, seed=3)
    blind = [d.with_mentions(replace(mention, codes=("0000/0",)) for mention in d.mentions) for d in documents]
    assert normalizer.normalize(documents) == [normalizer.normalize([document])[0] for document in blind]


def test_a_settled_mention_is_not_ranked_and_changes_no_other(normalizer):
    notes = [marked("Un [melanoma|TUMOUR] con [metástasis|TUMOUR].")]
    ((_, whole),), ((settled, other),) = normalizer.rank(notes), normalizer.rank(notes, {"melanoma"})
    assert (settled, dict(other)) == ([], pytest.approx(dict(whole), abs=1e-5))
    assert whole


@pytest.mark.parametrize("method", NORMALIZERS)
def test_flat_codes_are_filtered_by_label(method):
    lexicon = [Term("vacuna", "CHEM", ("C0000001",)), Term("vacuna", "PROC", ("C0000002",))]
    normalizer = fit(method, [marked("nada")], lexicon=lexicon)
    assert [coded(normalizer, "vacunas", label).codes for label in ("CHEM", "PROC", "GEOG")] == [
        ("C0000001",),
        ("C0000002",),
        (),
    ]


def test_levenshtein_breaks_ties_by_frequency_and_then_by_code():
    normalizer = fit("levenshtein", [marked("[abc|X|9] [abd|X|5] [abd|X|5] [xyz|X|4] [xyw|X|3]")])
    assert [coded(normalizer, text, "X").codes for text in ("abe", "xyq")] == [("5",), ("3",)]


def test_a_combination_of_parts_never_seen_comes_out():
    spread = marked("[metástasis de linfoma|TUMOUR|9590/6] [metástasis de carcinoma ductal|TUMOUR|8500/6]")
    normalizer = fit("learned", [*corpus(), spread], dictionary=False)
    assert coded(normalizer, "metástasis de adenocarcinoma").candidates[0].code == "8140/6"


def test_an_unknown_surface_form_gets_no_code_and_goes_to_review():
    mention = coded(fit("learned", corpus()), "xyzzy")
    assert (mention.codes, mention.needs_review) == ((), True)


def test_without_a_dictionary_no_surface_form_is_stored(tmp_path):
    normalizer = fit("learned", corpus(), TERMINOLOGY, dictionary=False)
    save_normalizer(normalizer, tmp_path)
    assert coded(normalizer, "melanoma").best_codes == ("8720/3",)
    assert not any(word in path.read_bytes() for path in tmp_path.iterdir() for word in (b"melanoma", b"imoma"))


def test_abbreviations_defined_in_the_document():
    note = marked("Un carcinoma ductal infiltrante (CDI) y un [sarcoma de Ewing|X]; el [SE|X] crece (TAC).")
    assert definitions(note, Constants()) == {"cdi": "carcinoma ductal infiltrante", "se": "sarcoma de ewing"}


def test_an_abbreviation_is_coded_as_the_note_defines_it():
    normalizer = fit("learned", corpus())
    notes = [marked(f"Un {name} (SE). El [SE|TUMOUR] crece.") for name in ("sarcoma de Ewing", "seguimiento")]
    assert [note.mentions[0].codes for note in normalizer.normalize(notes)] == [("9260/3",), ()]


def test_made_up_surface_forms_put_other_names_in_an_annotated_one():
    known = [("sarcoma", "8800/3", 1), ("metastasis de sarcoma", "8800/6", 1), ("melanoma", "8720/3", 0)]
    made_up = variations([Entry(text, "", code, uses) for text, code, uses in known])
    assert {(entry.text, entry.code) for entry in made_up} == {
        ("metastasis de sarcoma", "8800/6"),
        ("metastasis de melanoma", "8720/6"),
    }


def test_words_seen_with_one_tumour_give_their_behaviour_to_another():
    """Without made-up surface forms, "implante" would be evidence for a sarcoma, the only tumour it came with."""
    names = {"melanoma": "8720", "linfoma": "9590", "timoma": "8580", "glioma": "9380"}
    note = marked("[sarcoma|TUMOUR|8800/3] [implante peritoneal de sarcoma|TUMOUR|8800/6]")
    lexicon = [Term(name, "", (f"{histology}/3",)) for name, histology in names.items()]
    normalizer = fit("learned", [note], lexicon=lexicon, dictionary=False)
    for name, histology in names.items():
        assert coded(normalizer, f"implante peritoneal de {name}").best_codes == (f"{histology}/6",)


def test_two_surface_forms_outrank_one_repeated():
    def mention(text, code, probability):
        return Mention("X", ((0, 1),), text, candidates=(Candidate(code, probability),))

    mentions = [*[mention("a", "repeated", 0.7)] * 5, mention("b", "twice", 0.6), mention("c", "twice", 0.6)]
    assert ranked_codes(mentions) == ("twice", "repeated")


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ("grado III", "3"),
        ("G2", "2"),
        ("grado dos", "2"),
        ("grado II-III", "3"),
        ("G1-2", "2"),
        ("grado 2/3", "2"),
        ("grade trois", "3"),
    ],
)
def test_a_grade_is_one_feature_however_it_is_written(text, grade):
    assert [value for kind, value in text_features(f"carcinoma {text}") if kind == "grade"] == [grade]


def test_a_hyphenated_word_also_counts_as_one():
    assert ("word", "gastrointestinal") in text_features("tumor gastro-intestinal")


def test_the_ranker_learns_that_coders_prefer_the_older_cui():
    names = ["".join(letters) for letters in product("bdfgklm", "aeiou", "bdfgklmp", ["aton"])]
    pairs = {name: (f"C{number:07}", f"C{3_000_000 - number}") for number, name in enumerate(names, 1)}
    lexicon = [Term(name, "DISO", (code,)) for name, codes in pairs.items() for code in codes]
    notes = [marked(f"[{name}|DISO]") for name in names[1:]]
    notes = [
        replace(note, id=note.text).with_mentions([replace(note.mentions[0], codes=pairs[note.text][:1])])
        for note in notes
    ]
    best = coded(fit("learned", notes, lexicon=lexicon), names[0], "DISO").candidates[0]
    assert (best.code, best.confidence > 0.8) == (pairs[names[0]][0], True)
