"""The feature matrix: its named columns, and what a note's other mentions add to it."""

import pytest

from clintag.corpus.terms.terminologies import Term
from clintag.normalization.features import RankerFeatures
from clintag.normalization.queries import make_queries
from tests.normalization.samples import TERMINOLOGY, fit
from tests.samples import corpus, marked


@pytest.fixture(scope="module")
def generator():
    return fit("learned", corpus(), TERMINOLOGY).generator


def features(generator, markup):
    """Of the first mention, by candidate and column."""
    extractor = RankerFeatures(generator)
    (codes,), rows = extractor.matrices(make_queries([marked(markup)], generator.parts, generator.constants)[0][:1])
    return {code: dict(zip(extractor.columns, row, strict=True)) for code, row in zip(codes, rows, strict=True)}


def test_columns_hold_what_they_are_named_for(generator):
    row = features(generator, "[Carcinoma ductal grado 2|TUMOUR]")["8500/32"]
    assert len(row) == len(RankerFeatures(generator).columns)
    expected = {"mention.inverse_words": 0.25, "annotated.same_text": 1, "terms.same_text": 0, "code.graded": 1}
    expected |= {"annotated.histology_cosine": 1, "code.behaviour_3": 1, "code.behaviour_6": 0, "code.finer": 0}
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_flat_codes_have_their_own_columns():
    lexicon = [Term("vacuna", "", ("C0000001",)), Term("vacuna", "", ("C0000002",))]
    rows = features(fit("learned", [], lexicon=lexicon).generator, "[vacuna|CHEM]")
    assert [(row["terms.same_text"], row["cui.serial_rank"]) for row in rows.values()] == [(1, 0), (1, 0.5)]


def test_the_notes_other_mentions_mark_the_candidates_of_their_histology(generator):
    rows = features(generator, "Hay [metástasis|TUMOUR]. Tuvo un [melanoma|TUMOUR].")
    assert {code[:4] for code, row in rows.items() if row["context.same_histology"]} == {"8720"}
    assert (rows["8720/3"]["context.margin"] > 0, rows["8720/3"]["context.one_histology"]) == (True, 1)


def test_a_mention_is_not_its_own_context(generator):
    rows = features(generator, "Un [melanoma|TUMOUR]. El [melanoma|TUMOUR] crece.")
    assert not any(row["context.same_histology"] for row in rows.values())


def test_a_vague_mention_gets_the_histologies_of_the_others_as_candidates():
    starts = ["melan", "linf", "tim", "gli", "sarc", "hepat", "semin", "terat", "miel", "cord", "mening", "fibr"]
    names = {f"{start}oma": f"{8100 + 10 * at}/3" for at, start in enumerate(starts)}
    generator = fit("learned", [], lexicon=[Term(name, "", (code,)) for name, code in names.items()]).generator
    alone = features(generator, "Una [lesión|TUMOUR].")
    name = next(name for name, code in names.items() if code not in alone)
    assert names[name] in features(generator, f"Una [lesión|TUMOUR]. Tuvo un [{name}|TUMOUR].")
