"""Tumours in model-written, model-labelled reports, and in cases that experts coded."""

from collections.abc import Iterator
from pathlib import Path

import clintag
from benchmarks import codiesp as experts
from benchmarks.runs import MODELS, Runs
from clintag.eval.reports.tables import ResultTable, figure
from clintag.eval.reports.tumours import tumour_tables
from clintag.pipeline import Model

FRESH = Path(__file__).with_name("reports") / "fresh.jsonl"
FRESH_FRENCH = FRESH.with_name("fresh-fr.jsonl")


def tumours(runs: Runs) -> Iterator[ResultTable]:
    yield _table("Tumours in fresh, model-written reports", FRESH, clintag.load())


def french_tumours(runs: Runs) -> Iterator[ResultTable]:
    runs.train("fracco-fast", "neural", "fracco")
    yield _table("Tumours in fresh, model-written French reports", FRESH_FRENCH, clintag.load(MODELS / "fracco-fast"))


def _table(title: str, gold: Path, model: Model) -> ResultTable:
    tables = tumour_tables(clintag.score_tumours(gold, model=model))
    return ResultTable(title, tables[0].header, [row for table in tables for row in table.rows])


def codiesp(runs: Runs) -> Iterator[ResultTable]:
    shares = experts.measure(clintag.load(), runs.data)
    rows = [[name, figure(share.value), str(share.right), str(share.cases)] for name, share in shares.items()]
    yield ResultTable("CodiEsp train, coded by experts", ["Measure", "Share", "Cases", "Out of"], rows)
