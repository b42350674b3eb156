"""Scores from character spans against the untouched gold, counted as the official scorers count."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from clintag.corpus.codes import METASTASIS, CodeSystem, prevailing_system
from clintag.corpus.document import Document, Mention
from clintag.eval.outcomes import Outcome

Mentions = Sequence[Mention]

# What is scored of a mention's status, each with its field and value.
STATUSES = {
    "affirmed": ("assertion", "affirmed"),
    "negated": ("assertion", "negated"),
    "uncertain": ("assertion", "uncertain"),
    "family": ("subject", "family"),
    "historical": ("historical", True),
}


@dataclass(frozen=True)
class Counts:
    tp: int = 0
    fp: int = 0
    fn: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn)

    @property
    def precision(self) -> float:
        return self.tp / max(self.tp + self.fp, 1)

    @property
    def recall(self) -> float:
        return self.tp / max(self.tp + self.fn, 1)

    @property
    def f1(self) -> float:
        return 2 * self.tp / max(2 * self.tp + self.fp + self.fn, 1)

    def as_dict(self) -> dict[str, float]:
        return {**vars(self), "precision": self.precision, "recall": self.recall, "f1": self.f1}


def exact(gold: Mentions, predicted: Mentions) -> Counts:
    return _compare(*({(m.label, m.fragments) for m in side} for side in (gold, predicted)))


def inexact(gold: Mentions, predicted: Mentions) -> Counts:
    """As brateval: the same label and any overlap, ends included. It is not one-to-one."""
    gold, predicted = (list({(m.label, m.fragments): m for m in side}.values()) for side in (gold, predicted))
    pairs = [(g, p) for g, p in touching(gold, predicted) if gold[g].label == predicted[p].label]
    found, right = {g for g, _ in pairs}, {p for _, p in pairs}
    return Counts(len(right), len(predicted) - len(right), len(gold) - len(found))


def with_codes(gold: Mentions, predicted: Mentions, dropped: str = "") -> Counts:
    """Each code of a mention counts on its own. The prediction is the best candidate, however unsure."""
    sides = ({(m.label, m.fragments, code) for m in side for code in m.best_codes} for side in _coded(gold, predicted))
    return _compare(*({key for key in side if key[2] != dropped} for side in sides))


def with_accepted_codes(gold: Mentions, predicted: Mentions) -> Counts:
    sides = _coded(gold, predicted)
    return _compare(*({(m.label, m.fragments, code) for m in side for code in m.codes} for side in sides))


def discontinuous(gold: Mentions, predicted: Mentions) -> Counts:
    return exact(*([m for m in side if len(m.fragments) > 1] for side in (gold, predicted)))


def nested(gold: Mentions, predicted: Mentions) -> Counts:
    """A right prediction is nested if its gold mention is, whether or not the longer one was found."""
    inner, predicted_inner = ([side[number] for number in nested_among(side)] for side in (gold, predicted))
    found = exact(inner, predicted)
    return Counts(found.tp, exact(gold, predicted_inner).fp, found.fn)


MEASURES: dict[str, Callable[[Mentions, Mentions], Counts]] = {
    "exact": exact,
    "inexact": inexact,
    "with_codes": with_codes,
    "with_codes_without_8000/6": lambda gold, predicted: with_codes(gold, predicted, METASTASIS),
    "with_accepted_codes": with_accepted_codes,
    "nested": nested,
    "discontinuous": discontinuous,
}


def touching(first: Mentions, second: Mentions) -> list[tuple[int, int]]:
    """The numbers of the pairs that overlap or meet, by one sweep along the text."""
    fragments = sorted(
        (start, end, side, number)
        for side, mentions in enumerate((first, second))
        for number, mention in enumerate(mentions)
        for start, end in mention.fragments
    )
    pairs: set[tuple[int, int]] = set()
    still_open: list[tuple[int, int, int]] = []
    for start, end, side, number in fragments:
        still_open = [each for each in still_open if each[0] >= start]
        pairs.update(
            (other, number) if side else (number, other) for _, its_side, other in still_open if its_side != side
        )
        still_open.append((end, side, number))
    return sorted(pairs)


def nested_among(mentions: Sequence[Mention]) -> set[int]:
    """The numbers of the mentions that lie inside a longer one."""
    pairs = ((number, mentions[number], mentions[other]) for number, other in touching(mentions, mentions))
    return {n for n, a, b in pairs if b.start <= a.start and a.end <= b.end and a.end - a.start < b.end - b.start}


def total(measure: Callable[[Mentions, Mentions], Counts], outcomes: Iterable[Outcome]) -> Counts:
    return sum((measure(each.gold_mentions, each.predicted_mentions) for each in outcomes), Counts())


def document_codes(document: Document) -> list[str]:
    """Its ranking or, where a system gave none, its mentions' codes in order of appearance."""
    codes = document.ranked_codes or [code for m in document.mentions + document.misaligned for code in m.best_codes]
    return list(dict.fromkeys(codes))


def mean_average_precision(outcomes: Sequence[Outcome], valid: Collection[str] | None = None) -> float:
    """Over the documents that have gold codes. As officially, invalid codes are dropped from a ranking."""
    # A list of morphologies says nothing of the sites that the gold also codes.
    unlisted = _gold_systems(outcomes) - set(map(CodeSystem.of, valid)) if valid else set(CodeSystem)
    precisions = []
    for outcome in outcomes:
        if relevant := set(document_codes(outcome.gold)):
            codes = document_codes(outcome.predicted)
            ranking = [code for code in codes if code in (valid or ()) or CodeSystem.of(code) in unlisted]
            ranks = [rank for rank, code in enumerate(ranking, 1) if code in relevant]
            precisions.append(sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(relevant))
    return fmean(precisions) if precisions else 0.0


def status_counts(outcomes: Iterable[Outcome]) -> dict[str, Counts]:
    """For each of STATUSES, over the mentions that were found exactly, where the gold and the system both state it."""
    counts: dict[str, Counts] = defaultdict(Counts)
    for outcome in outcomes:
        given = outcome.predicted.mentions if outcome.tagged is None else outcome.tagged
        found = {(mention.label, mention.fragments): mention for mention in given}
        for gold in outcome.gold.mentions:
            if (stated := gold.status) and (match := found.get((gold.label, gold.fragments))):
                for name, (field, value) in STATUSES.items():
                    if field in stated and field in match.status:
                        is_gold, is_said = stated[field] == value, match.status[field] == value
                        counts[name] += Counts(int(is_gold and is_said), int(is_said > is_gold), int(is_gold > is_said))
    return {name: counts[name] for name in STATUSES if counts[name] != Counts()}


def all_scores(outcomes: Sequence[Outcome], valid: Collection[str] | None = None) -> dict[str, Any]:
    """Every score that applies. The result quotes no text."""
    counts = {name: total(measure, outcomes) for name, measure in MEASURES.items()}
    gold_codes = {code for outcome in outcomes for code in document_codes(outcome.gold)}
    applies = {
        "with_codes_without_8000/6": METASTASIS in gold_codes,
        "with_accepted_codes": counts["with_accepted_codes"] != counts["with_codes"],
    }
    scores: dict[str, Any] = {"documents": len(outcomes)}
    scores["measures"] = {name: c.as_dict() for name, c in counts.items() if c.tp + c.fn and applies.get(name, True)}
    if all(outcome.tagged is not None for outcome in outcomes):
        for name in ("exact", "with_codes"):
            if name in scores["measures"]:
                as_tagged = (MEASURES[name](each.gold_mentions, each.tagged or ()) for each in outcomes)
                scores["measures"][f"{name}_as_tagged"] = sum(as_tagged, Counts()).as_dict()
    if gold_codes:
        scores["map"] = mean_average_precision(outcomes, valid)
    if statuses := status_counts(outcomes):
        scores["assertion"] = {name: c.as_dict() for name, c in statuses.items()}
    by_label: dict[str, dict[str, Counts]] = defaultdict(lambda: defaultdict(Counts))
    for outcome in outcomes:
        sides = outcome.gold_mentions, outcome.predicted_mentions
        for label in {mention.label for side in sides for mention in side}:
            for name in {"exact", "inexact", "with_codes"} & scores["measures"].keys():
                by_label[label][name] += MEASURES[name](*([m for m in side if m.label == label] for side in sides))
    scores["labels"] = {
        label: {name: c.as_dict() for name, c in sorted(by_label[label].items())} for label in sorted(by_label)
    }
    return scores


def _gold_systems(outcomes: Iterable[Outcome]) -> set[CodeSystem]:
    by_label: dict[str, list[str]] = defaultdict(list)
    for mention in (mention for outcome in outcomes for mention in outcome.gold_mentions):
        by_label[mention.label] += mention.codes
    return {prevailing_system(codes) for codes in by_label.values() if codes}


def _coded(gold: Mentions, predicted: Mentions) -> tuple[Mentions, Mentions]:
    """Where the gold mention has no code, there is no telling whether a predicted one is right."""
    uncoded = {(m.label, m.fragments) for m in gold} - {(m.label, m.fragments) for m in gold if m.best_codes}
    return gold, [m for m in predicted if (m.label, m.fragments) not in uncoded]


def _compare(gold: set[Any], predicted: set[Any]) -> Counts:
    return Counts(len(gold & predicted), len(predicted - gold), len(gold - predicted))
