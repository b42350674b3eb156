"""A tumour's T, N and M and its nodes, from the stages that the Assert stage has read."""

from collections.abc import Sequence
from typing import NamedTuple

from clintag.corpus.document import Evidence, Staging
from clintag.registry.report import CuedReport


class Stage(NamedTuple):
    prefix: str = ""
    t: str = ""
    n: str = ""
    m: str = ""
    nodes: str = ""
    evidence: tuple[Evidence, ...] = ()

    @property
    def untreated_t(self) -> str:
        """What is left after treatment, or comes back, does not tell how the tumour began."""
        return "" if self.prefix[:1] in ("y", "r") else self.t


def stage(report: CuedReport, stated: Sequence[Staging]) -> Stage:
    """Of each category, the pathologist's value comes before a clinician's, and a whole stage before a lone N or M."""
    if not stated:
        return Stage()
    sources: dict[str, Staging] = {}
    for each in sorted(stated, key=lambda each: ("p" not in each.prefix, not each.stage.t)):
        for letter, value in zip("tnm", each.stage, strict=False):
            if value:
                sources.setdefault(letter, each)
    t, n, m = [
        _category(letter, getattr(sources[letter].stage, letter)) if letter in sources else "" for letter in "tnm"
    ]
    first = sources.get("t") or sources.get("n") or sources.get("m")
    evidence = [report.quote("stage", each.start, each.end) for each in sorted(set(sources.values()))]
    # Where a stage gives N, it has weighed what the counts and the images say.
    of_nodes = [sources["n"]] if "n" in sources and sources["n"].nodes else [each for each in stated if each.nodes]
    nodes = max(of_nodes, key=lambda each: each.nodes == "positive", default=None)
    evidence += [report.quote("nodes", nodes.start, nodes.end)] if nodes else []
    return Stage(first.prefix if first else "", t, n, m, nodes.nodes if nodes else "", tuple(evidence))


def _category(letter: str, value: str) -> str:
    return letter.upper() + value.replace(f"-{letter}", "-").replace("x", "X")
