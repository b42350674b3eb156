import json
import re
from collections import Counter
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from clintag.corpus.document import Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.text.languages import get_language
from clintag.corpus.text.sentences import Splitter
from clintag.eval import significance
from clintag.eval.crossval import Trial, cross_validate, fold_splits, published_splits
from clintag.eval.outcomes import Outcome
from clintag.eval.reports.comparison import compare
from clintag.eval.reports.report import Report
from clintag.eval.reports.tables import detail_tables, headline_tables, markdown
from clintag.eval.reports.verdicts import uncertainty, verdict
from clintag.eval.reports.weights import key_to
from clintag.features.handcrafted.groups import FeatureExtractor
from clintag.features.handcrafted.template import Group
from clintag.features.resources import Resources, Workspace
from tests.samples import corpus, marked


def report(name, documents, kept=99):
    outcomes = [Outcome(document, document.with_mentions(document.mentions[:kept])) for document in documents]
    return Report.of({"name": name}, [Trial(outcomes)])


def test_the_verdict_names_the_better_system():
    verdict = compare([report("weak", corpus(), kept=3), report("strong", corpus())])["verdicts"][0]
    assert verdict["sentence"].startswith("strong beats weak in exact F1: 1.000 against 0.750, a difference of +0.250")
    assert "not clearly different" in compare([report("a", corpus())] * 2)["verdicts"][0]["sentence"]


def test_the_verdict_its_interval_and_its_p_value_never_disagree():
    """As printed, on corpora near the threshold: few sources, a few long ones, and many ties."""
    random, claims = np.random.default_rng(0), Counter()
    for seed in range(400):
        sizes = random.geometric(random.choice([0.3, 0.03], random.integers(10, 60), p=[0.9, 0.1]))
        found = [random.binomial(sizes, recall) for recall in random.uniform(0.7, 0.9, 2)]
        rows = [np.column_stack([tp, random.binomial(sizes, 0.1), sizes - tp]).astype(float) for tp in found]
        difference = significance.difference(*rows, seed, resamples=random.integers(100, 300))._asdict()
        about = {"first": "a", "second": "b", "part": "all", "measure": "exact", "f1": [0, 0], "difference": difference}
        sentence = verdict(about)["sentence"]
        low, high, p = map(float, re.search(r"interval (\S+) to (\S+), p . (.+)\)", sentence).groups())
        claim = "beats" if low > 0 else "is worse than" if high < 0 else "is not clearly different from"
        assert sentence.startswith(f"b {claim} a")
        assert (p < 0.05) == (not low <= 0 <= high)
        claims[claim] += 1
    assert len(claims) == 3


def test_rounding_never_hides_the_side_of_a_threshold():
    printed = uncertainty({"low": 0.0002, "high": 0.02, "p_value": 0.04999})
    assert printed == "95% interval +0.0002 to +0.020, p = 0.04999"


def table(comparison, title):
    found = next(t for t in headline_tables(comparison) + detail_tables(comparison) if t.title.startswith(title))
    return [dict(zip(found.header, row, strict=True)) for row in found.rows]


def compared(gold, **predicted):
    outcomes = {name: [Outcome(marked(gold), marked(markup))] for name, markup in predicted.items()}
    return compare([Report.of({"name": name}, [Trial(its)]) for name, its in outcomes.items()])


def test_the_gold_column_counts_the_gold_whatever_was_predicted():
    comparison = compared("[a b c|X] [d|Y]", one="[a b c|X] d", three="[a|X] [b|X] [c|X] [d|Y]")
    for title, difference in (("Exact: scores by label", "-1.000"), ("Inexact: scores by label", "0.000")):
        assert [(row["Gold"], row["Difference"]) for row in table(comparison, title)] == [
            ("1", difference),
            ("1", "+1.000"),
        ]


def test_a_score_that_does_not_apply_is_a_dash():
    comparison = compared("[a|X|1] [b|Y|2] c", coder="[a|X|1] b [c|Z|3]", tagger="[a|X] [b|Y] c")
    scores = {(row["Measure"], row["System"]): row for row in table(comparison, "Scores")}
    assert [scores[measure, "tagger"]["F1"] for measure in ("Exact", "With codes", "MAP")] == ["1.000", "–", "–"]
    assert [scores["MAP", "coder"][column] for column in ("P", "F1", "TP")] == ["–", "0.500", "–"]
    assert [verdict["measure"] for verdict in comparison["verdicts"]] == ["exact"]
    by_label = [[row[f"coder {score}"] for score in "PR"] for row in table(comparison, "Exact: scores by label")]
    assert by_label == [["1.000", "1.000"], ["–", "0.000"], ["0.000", "–"]]


def test_errors_are_shared_mention_by_mention():
    comparison = compared("[a [b|Y]|X] [c d|X] e", one="[a b|X] [c|X] d [e|Y]", two="a [b|Y] c d e")
    one, two = (system["failures"] for system in comparison["systems"])
    assert one["kind"] == {
        "": {"only": 2, "shared": 1},
        "boundary": {"only": 0, "shared": 1},
        "missed": {"only": 1, "shared": 0},
        "spurious": {"only": 1, "shared": 0},
    }
    assert two["kind"]["missed"] == two["label"]["X"] == {"only": 1, "shared": 1}
    assert [its["shape"]["nested"]["only"] for its in (one, two)] == [1, 0]


def test_a_wrong_span_that_both_predict_is_shared_though_only_one_calls_it_spurious():
    comparison = compared("[a b|X]", short="[a|X] b", twice="[[a|X] b|X]")
    short, twice = (system["failures"]["kind"] for system in comparison["systems"])
    assert (short["boundary"], twice["spurious"]) == ({"only": 1, "shared": 0}, {"only": 0, "shared": 1})
    assert comparison["shared_failures"] == 1


def test_each_label_gets_its_own_difference():
    plain = [d.with_mentions(m for m in d.mentions if m.label != "ORGAN") for d in corpus()]
    flat = Report.of({"name": "flat"}, [Trial([Outcome(*pair) for pair in zip(corpus(), plain, strict=True)])])
    contrasts = compare([flat, report("nesting", corpus())])["contrasts"]
    assert {each["label"]: each["difference"]["low"] for each in contrasts["label"]} == {"ORGAN": 1, "TUMOUR": 0}
    assert {each["slice"]: each["f1"] for each in contrasts["slice"]}["nested"] == [0, 1]


@pytest.mark.parametrize(
    ("about", "split"),
    [
        ({"recipe": {"corpora": ["quaero"], "dev": ["quaero"]}}, "QUAERO dev (MEDLINE, EMEA): "),
        ({"recipe": {"corpora": ["/home/ana/cases/2024/brat"], "dev": []}}, "a held-out part of cases/2024/brat: "),
        ({"recipe": {"corpora": ["mine"]}, "splits": {"protocol": "folds", "folds": 5}}, "5 folds of mine: "),
        ({"corpora": ["cantemist:test"]}, "CANTEMIST test (test-set): "),
        ({}, ""),
    ],
)
def test_the_corpus_and_split_are_named(about, split):
    named = Report.of({"name": "b", **about}, [Trial(report("", corpus(3)).outcomes)])
    assert f"\nScored on {split}3 documents.\n" in markdown(compare([report("a", corpus(3)), named]))


def test_every_feature_of_the_crf_is_in_the_key(tmp_path):
    documents, spanish = corpus(), get_language("es")
    groups = tuple(group for group in get_args(Group) if group not in ("pos", "clusters"))
    extractor = FeatureExtractor.learn(groups, documents, Resources(spanish), Workspace(tmp_path, tmp_path))
    features = {"pos2[-1]=DET NOUN", "cluster1[0]=155", "lexicon:in-all-DISO", "english:S-ANAT", "earlier=metas"}
    for document in documents:
        for rows in extractor.rows(document, Splitter().split(document.text)):
            features.update(*rows)
    assert [feature for feature in features if not key_to(feature)] == []


def test_three_sources_get_scores_and_no_verdict():
    parts = [replace(document, source=str(number % 3)) for number, document in enumerate(corpus())]
    verdict = compare([report("a", parts, kept=3), report("b", parts)])["verdicts"][0]
    assert "difference" not in verdict
    assert "(b 1.000, a 0.750): 3 source documents" in verdict["sentence"]


def test_nested_and_discontinuous_mentions_are_scored_where_the_gold_has_any():
    def scores(gold, predicted):
        comparison = compare([Report.of({"name": "a"}, [Trial([Outcome(gold, predicted)])])])
        return {row[0]: row[2:5] for row in headline_tables(comparison)[0].rows}

    gold, predicted = marked("[a [b|Y]|X] [c [d|Y]|X] e f g h"), marked("a [b|Y] [[c|Y] d|X] e f g h")
    apart = [Mention.within(gold.text, "X", ((8, 9), (start, start + 1))) for start in (12, 14)]
    found = scores(gold.with_mentions([*gold.mentions, apart[1]]), gold.with_mentions([*predicted.mentions, apart[1]]))
    assert (found["Nested"], found["Discontinuous"]) == (["0.500"] * 3, ["1.000"] * 3)
    assert scores(gold.with_mentions(apart), gold.with_mentions(apart[:1]))["Discontinuous"] == [
        "1.000",
        "0.500",
        "0.667",
    ]
    assert set(scores(marked("[a b|X]"), marked("[a [b|X]|X]"))) == {"Exact", "Inexact"}


def test_other_documents_or_other_gold_are_refused():
    with pytest.raises(ClintagError, match="different documents"):
        compare([report("a", corpus()), report("b", corpus()[1:])])
    with pytest.raises(ClintagError, match="different gold"):
        compare([report("a", corpus()), report("b", [d.with_mentions(d.mentions[1:]) for d in corpus()])])


def test_summaries_quote_no_text(crf_model):
    stored = Report.load(crf_model.with_name("crf-report"))
    comparison = compare([stored, report("other", [outcome.gold for outcome in stored.outcomes], kept=2)])
    assert "stem" in json.dumps(stored.weights)
    for summary in (json.dumps(comparison), markdown(comparison), json.dumps(stored.summary)):
        assert not any(word in summary for word in ("melanom", "biopsi", "case1", "stem1", "stem2"))


def test_a_newer_or_damaged_report_is_refused(tmp_path):
    saved = report("a", corpus())
    saved.save(tmp_path)
    assert compare([Report.load(tmp_path)]) == compare([saved])
    (tmp_path / "predictions.jsonl").write_text("")
    with pytest.raises(ClintagError, match="damaged"):
        Report.load(tmp_path)
    (tmp_path / "report.json").write_text('{"format": 99}')
    with pytest.raises(ClintagError, match="Upgrade"):
        Report.load(tmp_path)


def test_folds_resume_one_by_one(tmp_path):
    tried = []

    def experiment(training, held_out, folder):
        tried.append(folder.name)
        if len(tried) == 3:
            raise KeyboardInterrupt
        return Trial([Outcome(document, document) for document in held_out])

    splits = fold_splits(corpus(), 4, seed=0)
    with pytest.raises(KeyboardInterrupt):
        cross_validate(splits, experiment, tmp_path, jobs=1)
    summary = Report.of({"name": "a"}, cross_validate(splits, experiment, tmp_path, jobs=1)).summary
    assert tried == ["fold-1", "fold-2", "fold-3", "fold-3", "fold-4"]
    assert summary["spread"]["folds"]["exact"] == {"mean": 1.0, "sd": 0.0}
    assert summary["scores"]["all"]["measures"]["exact"]["tp"] == 150


def test_the_published_protocol_has_four_ratios():
    splits = published_splits(corpus(50), repeats=10, seed=0)
    assert len({tuple(held) for _, held in splits.values()}) == 40
    assert all(abs(len(rest) / 50 - int(name[:2]) / 100) < 0.05 for name, (rest, _) in splits.items())
