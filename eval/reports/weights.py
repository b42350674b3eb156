"""A CRF's heaviest weights as tables, with a key to the names of its features."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from clintag.eval.reports.tables import ResultTable


def weight_tables(weights: Mapping[str, list[Any]]) -> list[ResultTable]:
    tables = [ResultTable(title, header, rows, names=2) for title, (header, *rows) in weights.items()]
    used = filter(None, (key_to(feature) for feature, *_ in weights["Features"][1:]))
    return [*tables, ResultTable("Key to the features", ["Name", "Meaning"], sorted(map(list, set(used))), names=2)]


def key_to(feature: str) -> tuple[str, str] | None:
    """The general form of a feature's name, and what it means."""
    return next(((name, meaning) for name, (form, meaning) in _key().items() if re.match(form, feature)), None)


@cache
def _key() -> dict[str, list[str]]:
    return tomllib.loads(files(__package__).joinpath("feature_key.toml").read_text("utf-8"))
