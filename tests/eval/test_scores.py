from dataclasses import replace

import numpy as np
import pytest

import clintag
from clintag.corpus.document import Candidate, Document, Mention
from clintag.eval import metrics as scores
from clintag.eval import significance
from clintag.eval.coding import summarize_coding
from clintag.eval.metrics import Counts
from clintag.eval.mistakes import summarize_mistakes
from clintag.eval.outcomes import Outcome
from tests.samples import marked


def mention(start, end, label="X", *codes):
    return Mention(label, ((start, end),), "", codes=codes)


def test_exact_needs_label_and_fragments_and_counts_a_span_once():
    gold = [mention(0, 5), mention(6, 9), Mention("X", ((10, 12), (15, 18)), "")]
    assert scores.exact(gold, [mention(0, 5), mention(0, 5), mention(6, 9, "Y"), mention(10, 18)]) == Counts(1, 2, 2)


def test_inexact_includes_ends_and_is_not_one_to_one():
    predicted = [mention(5, 9), mention(1, 2), mention(20, 22, "Y"), mention(10, 12)]
    assert scores.inexact([mention(0, 5), mention(20, 25)], predicted) == Counts(2, 2, 1)


def test_each_code_counts_and_an_unsure_best_candidate_does_too():
    gold = [mention(0, 5, "X", "A1", "B1"), mention(6, 9, "X", "8000/6")]
    predicted = [replace(mention(0, 5), candidates=(Candidate("A1", 0.2),)), mention(6, 9, "X", "8000/6")]
    assert scores.with_codes(gold, predicted) == Counts(2, 0, 1)
    assert scores.with_codes(gold, predicted, "8000/6") == Counts(1, 0, 1)
    assert scores.with_accepted_codes(gold, predicted) == Counts(1, 0, 2)


@pytest.mark.parametrize("measure", [scores.with_codes, scores.with_accepted_codes])
def test_a_gold_mention_without_a_code_is_not_scored_for_its_code(measure):
    gold = [mention(0, 5), mention(6, 9), mention(6, 9, "X", "A1"), mention(10, 12)]
    predicted = [mention(0, 5, "X", "A1"), mention(6, 9, "X", "B1"), mention(0, 5, "Y", "A1")]
    assert measure(gold, predicted) == Counts(0, 2, 1)


def test_map_keeps_the_codes_of_a_gold_system_that_the_terminology_does_not_cover():
    gold = marked("[carcinome|M|8010/3] du [sein|T|C50.9]")
    outcome = Outcome(gold, replace(gold, ranked_codes=("80103", "8011/3", "C50.9", "8010/3")))
    assert scores.mean_average_precision([outcome], valid={"8010/3"}) == 1


def test_a_misfit_in_the_gold_is_a_miss():
    gold = Document("a", "text", misaligned=(mention(0, 2),))
    assert scores.total(scores.exact, [Outcome(gold, Document("a", "text"))]) == Counts(0, 0, 1)


def test_map_takes_order_as_rank_and_drops_invalid_codes():
    outcome = Outcome(
        Document("a", "", ranked_codes=("1", "2", "3")), Document("a", "", ranked_codes=("9", "1", "8", "2"))
    )
    assert scores.mean_average_precision([outcome]) == pytest.approx((1 / 2 + 2 / 4) / 3)
    assert scores.mean_average_precision([outcome], valid={"1", "2", "8"}) == pytest.approx((1 + 2 / 3) / 3)


def test_a_small_corpus_gets_the_scores_worked_out_by_hand():
    gold = [marked("[a b|X|1] [c|X|2] [d|Y|3] e"), marked("[f|X|1] g")]
    predicted = [marked("[a|X|1] b [c|X|9] [d|Y|3] [e|Y|3]"), marked("[f|X|1] g")]
    found = clintag.score(gold, predicted)

    def figures(measure):
        return [measure[name] for name in ("precision", "recall", "f1")]

    # Of five predictions, c, d and f are exact, a overlaps, and only d and f also have their code.
    assert figures(found["measures"]["exact"]) == pytest.approx([3 / 5, 3 / 4, 2 / 3])
    assert figures(found["measures"]["inexact"]) == pytest.approx([4 / 5, 1, 8 / 9])
    assert figures(found["measures"]["with_codes"]) == pytest.approx([2 / 5, 2 / 4, 4 / 9])
    assert figures(found["labels"]["Y"]["exact"]) == pytest.approx([1 / 2, 1, 2 / 3])
    # The first note's codes are ranked 1, 9, 3 against the gold's 1, 2, 3. The second is right.
    assert found["map"] == pytest.approx(((1 + 2 / 3) / 3 + 1) / 2)


def test_coding_accuracy_and_calibration():
    gold = marked("[a|X|1] [b|X|1] [c|X|1] [d|X|1]")
    answers = [("1", 0.9), ("1", 0.9), ("2", 0.9), ("1", 0.2)]
    recoded = tuple(
        replace(m, codes=(code,) * (p > 0.5), candidates=(Candidate(code, p),))
        for m, (code, p) in zip(gold.mentions, answers, strict=True)
    )
    coding = summarize_coding([Outcome(gold, gold, recoded, seen=frozenset("ab"))])
    assert (coding["accuracy"], coding["accuracy_unseen"], coding["accepted_recall"]) == (0.75, 0.5, 0.5)
    assert coding["calibration_error"] == pytest.approx((0.7 + 0.8) / 4)


def test_each_error_gets_one_kind():
    gold = marked("[a b|X] [c|X] [d|X] e [f|X|1] [g [h|X]|X]")
    found = summarize_mistakes([Outcome(gold, marked("[a|X] b [c|Y] d [e|X] [f|X|2] [g [h|X]|X]"))])
    assert found["errors"] == {"boundary": 1, "label": 1, "missed": 1, "spurious": 1, "wrong code": 1}
    assert (found["label_confusions"], found["code_confusions"]) == ([["X", "Y", 1]], [["1", "2", 1]])
    assert (found["slices"]["nested"]["tp"], found["slices"]["2-3 words"]["recall"]) == (1, 0.5)


def simulated(random, advantage):
    """Two systems on 60 documents of unequal length and difficulty."""
    sizes, ease = random.poisson(random.gamma(2, 6, 60)) + 1, random.beta(12, 4, 60)
    found = [random.binomial(sizes, np.minimum(ease + bonus, 1)) for bonus in (0, advantage)]
    return [np.column_stack([tp, random.binomial(sizes, 0.3 * (1 - ease)), sizes - tp]).astype(float) for tp in found]


def test_equally_good_systems_raise_about_five_percent_false_alarms():
    random = np.random.default_rng(0)
    results = [significance.difference(*simulated(random, 0), seed, resamples=400) for seed in range(600)]
    assert 0.03 <= np.mean([result.p_value < 0.05 for result in results]) <= 0.07
    assert np.mean([result.low <= 0 <= result.high for result in results]) >= 0.92


def test_a_planted_difference_is_found():
    random = np.random.default_rng(1)
    results = [significance.difference(*simulated(random, 0.1), seed, resamples=400) for seed in range(40)]
    assert np.mean([result.p_value < 0.05 and result.low > 0 for result in results]) >= 0.9
