"""Error analysis: by kind of error, and by kind of mention."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from clintag.corpus.codes import METASTASIS
from clintag.corpus.document import Mention
from clintag.eval.metrics import Counts, exact, nested_among, touching
from clintag.eval.outcomes import Outcome, lower_cased

KINDS = ("boundary", "label", "missed", "spurious", "wrong code")
SLICES = (
    *("1 word", "2-3 words", "4-6 words", "7+ words", "seen in training", "unseen in training"),
    *("nested", "not nested", "discontinuous", "8000/6", "other codes"),
)
_COMMONEST = 10


class Mistake(NamedTuple):
    kind: str
    gold: Mention | None
    predicted: Mention | None

    @property
    def mention(self) -> Mention:
        mention = self.gold or self.predicted
        assert mention
        return mention


def mistakes(outcome: Outcome) -> Iterator[Mistake]:
    """One for each gold mention that is not found with its code, and each prediction that is paired with none."""
    # As in the scores, a repeated span counts once.
    wanted = {(mention.label, mention.fragments): mention for mention in outcome.gold_mentions}
    gold, predicted = list(wanted.values()), outcome.predicted_mentions
    found = {(mention.label, mention.fragments): mention for mention in predicted}
    near: dict[int, list[Mention]] = defaultdict(list)
    for g, p in touching(gold, predicted):
        overlaps = gold[g].start < predicted[p].end and predicted[p].start < gold[g].end
        if overlaps and (predicted[p].label, predicted[p].fragments) not in wanted:
            near[g].append(predicted[p])
    explained: set[Mention] = set()
    for number, mention in enumerate(gold):
        if same := found.get((mention.label, mention.fragments)):
            if mention.codes and same.best_codes and not set(same.best_codes) & set(mention.codes):
                yield Mistake("wrong code", mention, same)
            continue
        relabelled = [other for other in near[number] if other.fragments == mention.fragments]
        rivals = relabelled or [other for other in near[number] if other.label == mention.label]
        explained.update(rivals)
        yield Mistake("label" if relabelled else "boundary" if rivals else "missed", mention, next(iter(rivals), None))
    yield from (Mistake("spurious", None, m) for key, m in found.items() if key not in wanted and m not in explained)


def summarize_mistakes(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    made = [mistake for outcome in outcomes for mistake in mistakes(outcome)]
    pairs = [(m.kind, m.gold, m.predicted) for m in made if m.gold and m.predicted]
    labels = Counter((gold.label, other.label) for kind, gold, other in pairs if kind == "label")
    codes = Counter((gold.codes[0], other.best_codes[0]) for kind, gold, other in pairs if kind == "wrong code")
    kinds = Counter(mistake.kind for mistake in made)
    return {
        "errors": {kind: kinds[kind] for kind in KINDS},
        "label_confusions": [[*pair, count] for pair, count in labels.most_common(_COMMONEST)],
        "code_confusions": [[*pair, count] for pair, count in codes.most_common(_COMMONEST)],
        "slices": {name: counts.as_dict() for name, counts in _slices(outcomes).items()},
    }


def slice_counts(outcome: Outcome) -> dict[str, Counts]:
    """Exact counts for each kind of mention that the document or its predictions have."""
    gold = _traits(outcome.gold_mentions, outcome)
    as_gold = {(mention.label, mention.fragments): traits for mention, traits in gold}
    # A right prediction falls in the slices of its gold mention, whatever else was predicted.
    predicted = [
        (m, as_gold.get((m.label, m.fragments), own)) for m, own in _traits(outcome.predicted_mentions, outcome)
    ]
    return {
        name: exact(*([m for m, traits in side if name in traits] for side in (gold, predicted)))
        for name in {name for _, traits in gold + predicted for name in traits}
    }


def _slices(outcomes: Sequence[Outcome]) -> dict[str, Counts]:
    totals = dict.fromkeys(SLICES, Counts())
    for outcome in outcomes:
        for name, counts in slice_counts(outcome).items():
            totals[name] += counts
    if not totals["8000/6"].tp + totals["8000/6"].fn:
        del totals["other codes"]
    return {name: counts for name, counts in totals.items() if counts.tp + counts.fn}


def _traits(mentions: Sequence[Mention], outcome: Outcome) -> list[tuple[Mention, list[str]]]:
    nested = nested_among(mentions)
    described = []
    for number, mention in enumerate(mentions):
        words = len(mention.text.split())
        traits = [
            SLICES[(words > 1) + (words > 3) + (words > 6)],
            "nested" if number in nested else "not nested",
            "8000/6" if METASTASIS in mention.best_codes else "other codes",
        ]
        if len(mention.fragments) > 1:
            traits.append("discontinuous")
        if outcome.seen is not None:
            traits.append("seen in training" if lower_cased(mention) in outcome.seen else "unseen in training")
        described.append((mention, traits))
    return described
