"""Scores of case finding and of each field of the tumour record, against a coder's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from clintag.corpus.document import Document, Tumour
from clintag.corpus.formats.gold_tumours import GoldReport, GoldTumour
from clintag.eval.assignment import best_assignment

FIELDS = ("site", "subsite", "morphology", "laterality", "grade", "t", "n", "m", "nodes")
# What a field's agreement counts in pairing. The site and then the morphology outweigh all that follow them.
_WEIGHTS = {"site": 16, "morphology": 8}


class Share(NamedTuple):
    """So many out of so many."""

    cases: int
    total: int

    @property
    def value(self) -> float | None:
        return self.cases / self.total if self.total else None


class TumourDisagreement(NamedTuple):
    # The report's id or, for patient_tumours, the patient's.
    id: str
    field: str
    gold: str
    predicted: str
    # The predicted tumour, where the row is about one.
    tumour: Tumour | None = None


class TumourScores(NamedTuple):
    """Each measure by name, and every difference from the gold."""

    shares: dict[str, Share]
    disagreements: list[TumourDisagreement]


class _Pair(NamedTuple):
    """A missed tumour has no prediction, and an extra one no gold."""

    id: str
    gold: GoldTumour | None
    predicted: Tumour | None

    @property
    def agreement(self) -> dict[str, bool]:
        """For each field that the gold gives, whether the prediction has it right."""
        if not self.gold:
            return {}
        found = _fields(self.predicted or Tumour())
        right = {
            name: found[name].lower() == value.lower() for name, value in _fields(self.gold.tumour).items() if value
        }
        return right | ({"morphology": True} if found["morphology"] in self.gold.also_accepted else {})

    @property
    def is_miscoded(self) -> bool:
        return not self.gold or not all(self.agreement.get(name, True) for name in ("site", "morphology"))


def score_tumours(
    gold: Sequence[GoldReport], predicted: Sequence[Document], merged: Mapping[str, Sequence[Tumour]]
) -> TumourScores:
    """`predicted` are in the gold's order, and `merged` holds the tumours of each of `scored_patients`."""
    reports = list(zip(gold, predicted, strict=True))
    pairs = [pair for report, found in reports for pair in _paired(report, _recorded(found.tumours))]
    counts = {
        patient: (its[0].patient_tumours, len(_recorded(merged[patient])))
        for patient, its in scored_patients(gold).items()
    }
    shares = {
        "cancers_no": _share(found.reportable == "no" for report, found in reports if report.tumours),
        "others_yes": _share(found.reportable == "yes" for report, found in reports if not report.tumours),
        "check": _share(found.reportable == "check" for found in predicted),
        "missed": _share(not pair.predicted for pair in pairs if pair.gold),
        "extra": _share(not pair.gold for pair in pairs if pair.predicted),
        **_accuracies(pairs),
        "no_review": _share(not pair.predicted.needs_review for pair in pairs if pair.predicted),
        "wrong_without_review": _share(p.is_miscoded for p in pairs if p.predicted and not p.predicted.needs_review),
        "patients": _share(expected == found for expected, found in counts.values()),
    }
    verdicts = ((report.id, "yes" if report.tumours else "no", found.reportable) for report, found in reports)
    disagreements = [
        *(TumourDisagreement(name, "reportable", right, found) for name, right, found in verdicts if right != found),
        *(each for pair in pairs for each in _disagreements(pair)),
        *(TumourDisagreement(name, "patient_tumours", str(a), str(b)) for name, (a, b) in counts.items() if a != b),
    ]
    return TumourScores(shares, disagreements)


def scored_patients(gold: Iterable[GoldReport]) -> dict[str, list[GoldReport]]:
    """The reports of each patient who has several, and a known number of tumours."""
    patients = defaultdict(list)
    for report in gold:
        if report.patient and report.patient_tumours is not None:
            patients[report.patient].append(report)
    return {patient: reports for patient, reports in patients.items() if len(reports) > 1}


def _recorded(tumours: Iterable[Tumour]) -> list[Tumour]:
    return [tumour for tumour in tumours if tumour.reportable != "no"]


def _paired(report: GoldReport, predicted: Sequence[Tumour]) -> list[_Pair]:
    """One to one, so that the fields agree the most."""
    weights = [[_weight(_Pair(report.id, gold, found)) for found in predicted] for gold in report.tumours]
    partners = best_assignment(weights)
    pairs = [
        _Pair(report.id, gold, predicted[partners[place]] if place in partners else None)
        for place, gold in enumerate(report.tumours)
    ]
    return pairs + [_Pair(report.id, None, t) for place, t in enumerate(predicted) if place not in partners.values()]


def _weight(pair: _Pair) -> int:
    return sum(_WEIGHTS.get(name, 1) for name, right in pair.agreement.items() if right)


def _fields(tumour: Tumour) -> dict[str, str]:
    site = {"site": tumour.topography[:3], "subsite": tumour.topography if tumour.topography[3:] else ""}
    return site | {name: getattr(tumour, name) for name in FIELDS if name not in site}


def _accuracies(pairs: Iterable[_Pair]) -> dict[str, Share]:
    counts = Counter(item for pair in pairs for item in pair.agreement.items())
    return {name: Share(counts[name, True], counts[name, True] + counts[name, False]) for name in FIELDS}


def _share(cases: Iterable[bool]) -> Share:
    listed = list(cases)
    return Share(sum(listed), len(listed))


def _disagreements(pair: _Pair) -> Iterator[TumourDisagreement]:
    if pair.gold and pair.predicted:
        gold, found, agreement = _fields(pair.gold.tumour), _fields(pair.predicted), pair.agreement
        # A wrong site is a wrong subsite too, and is told once.
        told = [name for name in agreement if name != "subsite" or agreement["site"]]
        yield from (TumourDisagreement(pair.id, n, gold[n], found[n], pair.predicted) for n in told if not agreement[n])
    elif pair.gold:
        yield TumourDisagreement(pair.id, "missed tumour", _codes(pair.gold.tumour), "")
    elif pair.predicted:
        yield TumourDisagreement(pair.id, "extra tumour", "", _codes(pair.predicted), pair.predicted)


def _codes(tumour: Tumour) -> str:
    return " ".join(filter(None, (tumour.topography, tumour.morphology, tumour.laterality)))
