"""A difference in F1 as a sentence."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from clintag.eval.reports.report import OVERALL
from clintag.eval.significance import FEWEST_SOURCES, LEVEL

JUDGED = {"exact": "exact F1", "with_codes": "F1 with codes"}
_RELATIONS = {"second": "beats", "first": "is worse than", "": "is not clearly different from"}


def verdict(contrast: Mapping[str, Any]) -> dict[str, Any]:
    """The contrast in words, with its claim and its evidence apart as well."""
    first, second, (before, after) = contrast["first"], contrast["second"], contrast["f1"]
    where = JUDGED[contrast["measure"]] + ("" if contrast["part"] == OVERALL else f" on {contrast['part']}")
    if found := contrast.get("difference"):
        claim, evidence = f"{second} {_RELATIONS[ahead(contrast)]} {first}", uncertainty(found)
        sentence = (
            f"{claim} in {where}: {after:.3f} against {before:.3f}, a difference of {signed(found['f1'])} ({evidence})."
        )
    else:
        claim = "No verdict"
        evidence = (
            f"{contrast['sources']} source documents are too few to resample; it takes {FEWEST_SOURCES} with mentions"
        )
        sentence = f"{claim} for {where} ({second} {after:.3f}, {first} {before:.3f}): {evidence}."
    better = contrast.get(ahead(contrast))
    return {**contrast, "better": better, "claim": claim, "evidence": evidence, "sentence": sentence}


def ahead(contrast: Mapping[str, Any]) -> str:
    """Which system is clearly better, "first" or "second"; empty unless the interval excludes zero."""
    found = contrast.get("difference", {"low": 0, "high": 0})
    return "second" if found["low"] > 0 else "first" if found["high"] < 0 else ""


def uncertainty(difference: Mapping[str, float]) -> str:
    p_value = difference["p_value"]
    chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{_decimals(p_value, LEVEL)}f}"
    return f"95% interval {signed(difference['low'])} to {signed(difference['high'])}, {chance}"


def signed(difference: float) -> str:
    return f"{difference:+.{_decimals(difference, 0)}f}" if difference else "0.000"


def _decimals(value: float, threshold: float) -> int:
    """Three, or as many as show on which side of the threshold the value lies."""
    return next(places for places in count(3) if value == threshold or round(value, places) != threshold)
