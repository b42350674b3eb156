import json
from dataclasses import replace

import pytest

from clintag.corpus.document import Mention
from clintag.corpus.errors import ClintagError
from clintag.eval.crossval import Trial, cross_validate, fold_splits, published_splits
from clintag.eval.outcomes import Outcome
from clintag.eval.reports.comparison import compare
from clintag.eval.reports.report import Report
from clintag.eval.reports.tables import headline_tables, markdown
from tests.samples import corpus, marked


def report(name, documents, kept=99):
    outcomes = [Outcome(document, document.with_mentions(document.mentions[:kept])) for document in documents]
    return Report.of({"name": name}, [Trial(outcomes)])


def test_the_verdict_names_the_better_system():
    verdict = compare([report("weak", corpus(), kept=3), report("strong", corpus())])["verdicts"][0]
    assert verdict["sentence"].startswith("strong beats weak in exact F1: 1.000 against 0.750, a difference of +0.250")
    assert "not clearly different" in compare([report("a", corpus())] * 2)["verdicts"][0]["sentence"]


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
