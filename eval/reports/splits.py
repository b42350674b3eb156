"""The corpus and split that reports were scored on, in words."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from clintag.corpus.datasets.catalog import layout_of
from clintag.eval.reports.report import OVERALL

_PROTOCOLS = {"folds": "{folds} folds of", "published": "{folds} random splits at each of four ratios of"}


def describe_split(summaries: Sequence[Mapping[str, Any]]) -> str:
    """The reports share their documents, so the first that names them speaks for all."""
    split = next(filter(None, map(_split, summaries)), "")
    documents = summaries[0]["scores"][OVERALL]["documents"]
    return f"Scored on {split}{': ' * bool(split)}{documents:,} document{'s' * (documents != 1)}."


def _split(summary: Mapping[str, Any]) -> str:
    if not (recipe := summary.get("recipe")):
        return _named(summary.get("corpora", ()), "dev")
    if splits := summary.get("splits"):
        return f"{_PROTOCOLS[splits['protocol']].format(**splits)} {_named(recipe['corpora'], 'fit')}"
    return _named(recipe["dev"], "dev") or f"a held-out part of {_named(recipe['corpora'], 'fit')}"


def _named(corpora: Sequence[str], default_split: str) -> str:
    names = []
    for corpus in corpora:
        if layout := layout_of(corpus):
            split = corpus.partition(":")[2] or default_split
            names.append(f"{layout.name.upper()} {split} ({', '.join(layout.splits[split])})")
        else:
            names.append(PurePath(*PurePath(corpus).parts[-3:]).as_posix())
    return " and ".join(names)
