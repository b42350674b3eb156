"""One record from what several reports say of the same primary: each field from the report that knows it best."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from clintag.corpus.document import Tumour
from clintag.registry.doubts import doubts_of
from clintag.registry.primaries import Primary, histology_detail, is_one_on_both_sides, site_detail

CERTAINTY = {"": 0, "no": 1, "check": 2, "yes": 3}

_SEVERAL_PRIMARIES = "One of its reports may belong to another of the patient's tumours."
_CONFLICT = "The reports disagree on the {}: {}."


def consolidate(tumours: Sequence[Tumour], doubtful: bool) -> tuple[Tumour, list[int]]:
    """The record, and for each item of its evidence the place in `tumours` that it comes from.

    `tumours` are in the order of time. `doubtful` says that one of them fits another primary too.
    """
    if len(tumours) == 1:
        return tumours[0], [0] * len(tumours[0].evidence)
    sources = _sources(tumours)
    values: dict[str, Any] = {field: getattr(source, field) for field, source in sources.items()}
    merged = Tumour(**values)
    if is_one_on_both_sides(merged.topography, merged.morphology) and {"left", "right"} <= {
        tumour.laterality for tumour in tumours
    }:
        merged = merged.changed(laterality="bilateral")
    reasons = [*dict.fromkeys(_unsettled(sources, tumours)), *_conflicts(merged, tumours)]
    if doubtful:
        reasons.append(_SEVERAL_PRIMARIES)
    places = sorted({tumours.index(source) for field, source in sources.items() if values[field]})
    evidence = [(place, item) for place in places for item in tumours[place].evidence]
    merged = merged.changed(review_reason=" ".join(reasons), evidence=tuple(item for _, item in evidence))
    return merged, [place for place, _ in evidence]


def _sources(tumours: Sequence[Tumour]) -> dict[str, Tumour]:
    """By field, the tumour to take it from."""
    typed = _best(tumours, _morphology_rank)
    sited = _best(tumours, _site_rank)
    # The grade and the Tis of a lesion in situ are not those of the invasive tumour.
    alike = [tumour for tumour in tumours if _behaviour(tumour) == _behaviour(typed)]
    staged = _best(alike, _stage_rank)
    # T and N share their prefix. M is nearly always clinical, so any report may give it.
    same_prefix = [staged, *(tumour for tumour in alike if tumour.stage_prefix == staged.stage_prefix)]
    return {
        "topography": sited,
        "morphology": typed,
        "reportable": typed,
        "laterality": _best(
            [tumour for tumour in tumours if Primary.of(tumour).site == Primary.of(sited).site],
            lambda tumour: (tumour.laterality == "bilateral", bool(tumour.laterality)),
        ),
        "grade": _best(alike, lambda tumour: tumour.grade),
        "stage_prefix": staged,
        "t": max(same_prefix, key=lambda tumour: _stated(tumour.t)),
        "n": max(same_prefix, key=lambda tumour: _stated(tumour.n)),
        "m": max([staged, *alike], key=lambda tumour: _stated(tumour.m)),
        "nodes": _best(tumours, lambda tumour: (tumour.nodes == "positive", bool(tumour.nodes))),
    }


def _best(tumours: Sequence[Tumour], rank: Callable[[Tumour], Any]) -> Tumour:
    """Among equals, one that needs no review, and then the earliest."""
    return max(tumours, key=lambda tumour: (rank(tumour), not tumour.needs_review))


def _morphology_rank(tumour: Tumour) -> tuple[object, ...]:
    """A diagnosis over a suspicion, and a resection over a biopsy. ICD-O breaks a tie for the higher code."""
    certainty, resected = CERTAINTY[tumour.reportable], "p" in tumour.stage_prefix
    return certainty, _behaviour(tumour), histology_detail(tumour), not tumour.needs_review, resected, tumour.morphology


def _site_rank(tumour: Tumour) -> tuple[object, ...]:
    return site_detail(tumour), CERTAINTY[tumour.reportable], bool(tumour.topography)


def _stage_rank(tumour: Tumour) -> tuple[object, ...]:
    """The first tumour's over a recurrence's, pathological over clinical, and then the fuller and the higher."""
    prefix, t, n = tumour.stage_prefix, _stated(tumour.t), _stated(tumour.n)
    return max(t, n), "r" not in prefix, "p" in prefix, t + n, tumour.t, tumour.n, _stated(tumour.m)


def _stated(category: str) -> int:
    """0 for no T, N or M, 1 for an X, and 2 for a value."""
    return bool(category) + (category[1:].lower() not in ("", "x"))


def _behaviour(tumour: Tumour) -> str:
    return tumour.morphology[5:6]


def _unsettled(sources: dict[str, Tumour], tumours: Sequence[Tumour]) -> Iterator[str]:
    """A doubt stays only if its field was taken from the report that has it."""
    sited, typed = sources["topography"], sources["morphology"]
    in_organ = [tumour for tumour in tumours if tumour.topography[:3] == sited.topography[:3]]
    confirming = [tumour for tumour in in_organ if tumour.reportable == typed.reportable]
    if not confirming:
        # The site rests on a suspicion alone.
        yield from doubts_of(sited, "morphology")
    if all(doubts_of(tumour, "topography") for tumour in confirming):
        yield from doubts_of(sited, "topography")
    yield from doubts_of(sources["laterality"], "laterality")
    yield from doubts_of(typed, "morphology")


def _conflicts(merged: Tumour, tumours: Sequence[Tumour]) -> Iterator[str]:
    """Values that are as exact as the chosen one, and differ from it."""
    sure = [tumour for tumour in tumours if tumour.reportable == merged.reportable]
    rivals = {
        "site": {t.topography for t in sure if _is_rival_site(t, merged)} | {merged.topography},
        "morphology": {t.morphology for t in sure if _morphology_rank(t)[:3] == _morphology_rank(merged)[:3]},
        "side": {t.laterality for t in sure if site_detail(t) > 1} - {"bilateral"},
    }
    # A systemic cancer shows in many places.
    if Primary.of(merged).systemic:
        rivals["site"] = rivals["side"] = set()
    if merged.laterality == "bilateral":
        rivals["side"] = set()
    for name, values in rivals.items():
        if len(stated := sorted(filter(None, values))) > 1:
            yield _CONFLICT.format(name, ", ".join(stated))


def _is_rival_site(tumour: Tumour, merged: Tumour) -> bool:
    detail = site_detail(tumour)
    return detail == 3 or (detail == 2 and tumour.topography[:3] != merged.topography[:3])
