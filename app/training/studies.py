"""Corpus statistics and, for the CRF, feature ablation and a random search for its penalties."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from clintag.corpus.datasets.folds import text_digest
from clintag.corpus.document import Document, corpus_digest, digest
from clintag.corpus.text.sentences import Splitter
from clintag.eval.crossval import fold_splits
from clintag.eval.metrics import exact, nested_among, total
from clintag.eval.reports.tables import ResultTable, figure
from clintag.features.resources import Workspace
from clintag.normalization.settings import NormalizerSettings
from clintag.taggers.spans import reachable
from clintag.training.fitting import with_pos
from clintag.training.reading import read_resources
from clintag.training.recipe import Recipe
from clintag.training.runs import checkpoints, try_splits

_COMMONEST_CODES = 15

log = logging.getLogger(__name__)


def inspect(documents: Sequence[Document]) -> list[ResultTable]:
    mentions = [mention for document in documents for mention in document.mentions + document.misaligned]
    codes = Counter(code for mention in mentions for code in mention.codes)
    texts = Counter(text_digest(document.text) for document in documents)
    twins = [document.id for document in documents if texts[text_digest(document.text)] > 1]
    splitter = Splitter.learn(document.text for document in documents)
    reached: Counter[str] = Counter()
    for document in documents:
        reached.update(reachable(document, splitter.split(document.text)))

    def shares(title: str, subject: str, counts: Sequence[tuple[str, int]]) -> ResultTable:
        return ResultTable(
            title, [subject, "Mentions", "Share"], [[n, str(c), figure(c / len(mentions))] for n, c in counts]
        )

    sizes = {
        "Documents": len(documents),
        "Separate sources": len({document.group for document in documents}),
        "Documents that repeat another": len(documents) - len(texts),
        "Words": sum(len(document.text.split()) for document in documents),
        "Mentions": len(mentions),
        "Distinct codes": len(codes),
    }
    kinds = {
        "Nested in another": sum(len(nested_among(document.mentions)) for document in documents),
        "Discontinuous": sum(len(mention.fragments) > 1 for mention in mentions),
        "Without a code": sum(not mention.codes for mention in mentions),
        "Not matching their text": sum(len(document.misaligned) for document in documents),
    }
    tables = [
        ResultTable("Size", ["What", "Count"], [[name, str(count)] for name, count in sizes.items()]),
        shares("Kinds of mention", "Kind", list(kinds.items())),
        shares("Labels", "Label", Counter(mention.label for mention in mentions).most_common()),
        shares("Commonest codes", "Code", codes.most_common(_COMMONEST_CODES)),
        shares("The best recall that each encoding could reach", "Encoding", list(reached.items())),
        ResultTable("Duplicate documents", ["Id"], [[name] for name in twins]),
    ]
    return [table for table in tables if table.rows]


def ablate(recipe: Recipe, beside: Path, folds: int, jobs: int) -> ResultTable:
    """The exact F1 lost by dropping each of the CRF's feature groups."""
    groups = recipe.settings.crf.features
    variants: dict[str, dict[str, Any]] = {
        dropped: {"features": tuple(g for g in groups if g != dropped)} for dropped in ("nothing", *groups)
    }
    if "dictionary" in variants:
        # The document context and the back-off are made from the dictionary, and go with it.
        kept = tuple(group for group in groups if group not in ("dictionary", "echoes"))
        variants["dictionary"] = {"features": kept, "backoff": False}
    scores = _try_variants(recipe, variants, beside, folds, jobs)
    rows = [[name, figure(f1), f"{f1 - scores['nothing']:+.3f}"] for name, f1 in scores.items()]
    return ResultTable(f"Exact F1 over {folds} folds without each feature group", ["Dropped", "F1", "Change"], rows)


def tune(recipe: Recipe, beside: Path, folds: int, trials: int, jobs: int) -> ResultTable:
    """A random search for the CRF's penalties, beside the current ones."""
    from scipy.stats import loguniform
    from sklearn.model_selection import ParameterSampler

    drawn = ParameterSampler({"c1": loguniform(0.005, 1), "c2": loguniform(0.005, 2)}, trials, random_state=recipe.seed)
    pairs = [(recipe.settings.crf.c1, recipe.settings.crf.c2), *((round(p["c1"], 3), round(p["c2"], 3)) for p in drawn)]
    variants = {f"c1 = {c1}, c2 = {c2}": {"c1": float(c1), "c2": float(c2)} for c1, c2 in pairs}
    scores = _try_variants(recipe, variants, beside, folds, jobs)
    rows = [[name, figure(scores[name])] for name in sorted(scores, key=lambda name: -scores[name])]
    return ResultTable(f"Exact F1 over {folds} folds, best first", ["Penalties", "F1"], rows)


def _try_variants(
    recipe: Recipe, variants: Mapping[str, Mapping[str, Any]], beside: Path, folds: int, jobs: int
) -> dict[str, float]:
    """The pooled F1 of each change to the CRF's settings, over folds of the training data only."""
    settings = replace(recipe.settings, normalizer=NormalizerSettings("none"))
    documents = recipe.read("fit")
    resources, inputs = read_resources(recipe, documents, documents)
    splits = fold_splits(with_pos(documents, recipe, resources.language, jobs), folds, recipe.seed)
    scores = {}
    with checkpoints(beside, digest([inputs, corpus_digest(documents), folds])) as folder:
        for name, changes in variants.items():
            log.info("Variant: %s", name)
            varied = replace(recipe, settings=replace(settings, crf=replace(settings.crf, **changes)))
            trials = try_splits(
                splits, varied, resources, Workspace(folder / digest([changes]), folder / "cache"), jobs
            )
            scores[name] = total(exact, (outcome for trial in trials for outcome in trial.outcomes)).f1
    return scores
