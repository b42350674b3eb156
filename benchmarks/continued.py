"""The tables of docs/continuing.md. The reports in `house_style/` are fresh, model-written and model-labelled."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import clintag
from benchmarks.runs import MODELS, REPORTS, Runs, measured
from clintag.corpus.datasets.catalog import layouts
from clintag.eval.metrics import all_scores
from clintag.eval.outcomes import Outcome
from clintag.eval.reports.report import BEFORE, OVERALL, Report
from clintag.eval.reports.tables import TITLES, ResultTable, figure
from clintag.pipeline import Model
from clintag.scoring import read_gold
from clintag.training.fitting import try_model

HOUSE_TRAIN, HOUSE_TEST = (Path(__file__).with_name("house_style") / f"fresh-{n}.jsonl" for n in ("train", "test"))
ERRORS = ("Missed", "Extra", "Wrong code")
MEASURES = ("exact", "with_codes", "exact_as_tagged", "with_codes_as_tagged")


def continued(runs: Runs) -> Iterator[ResultTable]:
    yield from _house_style(runs)
    yield _quaero(runs)


def errors(outcomes: Iterable[Outcome]) -> Counter[str]:
    """In what `tag` gives. A mention with other ends is both missed and extra, and its code is its likeliest."""
    counts: Counter[str] = Counter()
    for outcome in outcomes:
        sides = outcome.gold_mentions, outcome.tagged
        gold, found = ({(m.label, m.fragments): m.best_codes for m in side} for side in sides)
        wrong = [span for span in gold.keys() & found.keys() if gold[span] != found[span]]
        counts.update(dict(zip(ERRORS, map(len, (gold.keys() - found, found.keys() - gold, wrong)), strict=True)))
    return counts


def cantemist_scores(model: Model, data: Path) -> dict[str, float]:
    scores = all_scores(try_model(model, read_gold(["cantemist"], data)).outcomes)["measures"]
    return {name: scores[name]["f1"] for name in MEASURES}


def _house_style(runs: Runs) -> Iterator[ResultTable]:
    model, folder = MODELS / "house-style", REPORTS / "house-style"
    arguments = HOUSE_TRAIN, "--dev", HOUSE_TEST, "--from", "shipped", "--out", model, "--report", folder, "--force"
    cost = measured("clintag", "train", "neural", *arguments)
    rows = []
    for name, report in (("Shipped", Report.load(folder / BEFORE)), ("Trained on", Report.load(folder))):
        gold, counts = sum(len(each.gold_mentions) for each in report.outcomes), errors(report.outcomes)
        rows.append([name, *map(str, (gold, *(counts[kind] for kind in ERRORS), counts.total()))])
    yield ResultTable("50 fresh, model-labelled reports in a house style", ["Model", "Gold", *ERRORS, "Errors"], rows)
    row = [f"{cost.seconds:.0f}", f"{cost.cpu_seconds:.0f}"]
    yield ResultTable("The whole command, on 50 other reports", ["Seconds", "CPU seconds"], [row], names=0)
    models = {"Shipped": clintag.load(), "Trained on": clintag.load(model)}
    rows = [[name, *map(figure, cantemist_scores(its, runs.data).values())] for name, its in models.items()]
    yield ResultTable("F1 on CANTEMIST dev-set2", ["Model", *(TITLES[name] for name in MEASURES)], rows)


def _quaero(runs: Runs) -> ResultTable:
    layout = layouts()["quaero"]
    medline, emea = (runs.data / layout.folder / layout.splits["fit"][part] for part in ("MEDLINE", "EMEA"))
    common = "--dev", runs.data / layout.folder / layout.splits["dev"]["EMEA"], "--lang", "fr"
    reports = {
        "MEDLINE": runs.train("medline", "neural", medline, *common),
        "EMEA": runs.train("emea", "neural", emea, *common),
        "MEDLINE, then EMEA": runs.train("medline-emea", "neural", emea, *common, "--from", MODELS / "medline"),
    }
    rows = [
        [name, *(figure(report.summary["scores"][OVERALL]["measures"][each]["f1"]) for each in MEASURES[:2])]
        for name, report in reports.items()
    ]
    return ResultTable("F1 on EMEA dev", ["Trained on", *(TITLES[name] for name in MEASURES[:2])], rows)
