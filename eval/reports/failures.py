"""Errors mention by mention across systems: which of them fail on each mention, and how."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from clintag.corpus.document import Fragments, Mention
from clintag.eval.metrics import nested_among
from clintag.eval.mistakes import KINDS, Mistake, mistakes
from clintag.eval.outcomes import Outcome

SHAPES = ("nested", "discontinuous")

# For each filter of the error browser and each of its values: the errors of one system "only", and those "shared".
Tally = dict[str, dict[str, dict[str, int]]]


class Error(NamedTuple):
    """What errors are counted and filtered by. It holds no text."""

    system: int
    # "only", or "shared" if another system fails on the same mention too, in whatever way.
    scope: str
    kind: str
    label: str
    shapes: tuple[str, ...]


class Failure(NamedTuple):
    """A gold mention that some system gets wrong, or a spurious one that some system predicts."""

    # The document as each system saw it.
    outcomes: Sequence[Outcome]
    mistakes: dict[int, Mistake]
    errors: tuple[Error, ...]

    @property
    def mention(self) -> Mention:
        return next(iter(self.mistakes.values())).mention


def failures(documents: Iterable[Sequence[Outcome]]) -> Iterator[Failure]:
    """In the order of each document's text."""
    for outcomes in documents:
        made: dict[tuple[Fragments, str], dict[int, Mistake]] = defaultdict(dict)
        for system, outcome in enumerate(outcomes):
            for mistake in mistakes(outcome):
                made[mistake.mention.fragments, mistake.mention.label][system] = mistake
        predicted = [{(m.fragments, m.label) for m in outcome.predicted_mentions} for outcome in outcomes]
        in_gold = _nested(outcomes[0].gold_mentions)
        in_predictions = [_nested(outcome.predicted_mentions) for outcome in outcomes]
        for (fragments, label), its in sorted(made.items()):
            # A span that is spurious for one system may stand in for a gold mention in another, and is no less wrong.
            is_gold = any(mistake.gold for mistake in its.values())
            wrong = its if is_gold else [spans for spans in predicted if (fragments, label) in spans]
            errors = []
            for system, mistake in its.items():
                holds = (fragments in (in_gold if mistake.gold else in_predictions[system]), len(fragments) > 1)
                shapes = tuple(shape for shape, has in zip(SHAPES, holds, strict=True) if has)
                errors.append(Error(system, "shared" if len(wrong) > 1 else "only", mistake.kind, label, shapes))
            yield Failure(outcomes, its, tuple(errors))


def tally(found: Iterable[Failure], systems: int) -> list[Tally]:
    """For each system, with the same keys. Under "kind", the empty value counts all errors."""
    counts = Counter(
        (error.system, facet, value, error.scope)
        for failure in found
        for error in failure.errors
        for facet, values in (("kind", ("", error.kind)), ("label", (error.label,)), ("shape", error.shapes))
        for value in values
    )
    met = {(facet, value) for _, facet, value, _ in counts}
    facets = {
        "kind": ["", *(kind for kind in KINDS if ("kind", kind) in met)],
        "shape": [shape for shape in SHAPES if ("shape", shape) in met],
        "label": sorted(value for facet, value in met if facet == "label"),
    }
    return [
        {
            facet: {v: {scope: counts[system, facet, v, scope] for scope in ("only", "shared")} for v in values}
            for facet, values in facets.items()
        }
        for system in range(systems)
    ]


def _nested(mentions: Sequence[Mention]) -> set[Fragments]:
    return {mentions[number].fragments for number in nested_among(mentions)}
