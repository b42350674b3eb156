"""Each way of using the shipped model against spaCy's NER, on short reports and on long notes."""

import csv
import shutil
from collections.abc import Callable, Iterator
from functools import cache, partial
from statistics import median

import clintag
from benchmarks.runs import REPORTS, Runs, measured
from benchmarks.short_reports import short_reports
from benchmarks.speed import REPEATS, System, peer, tagging_seconds
from clintag.corpus.terms.terminologies import read_terms
from clintag.eval.reports.tables import ResultTable
from clintag.store import SHIPPED

_SHORT_REPORTS = 4000
# TSV has the writer of CSV, and the CANTEMIST format that of BRAT.
_FORMATS = ("csv", "jsonl", "xlsx", "parquet", "html", "brat", "table")
_FOLDER = REPORTS / "interfaces"


def interfaces(runs: Runs, split: str = "dev-set2") -> Iterator[ResultTable]:
    short, long = texts_of(runs, split)
    yield _table(f"{len(short):,} short reports", short, runs)
    yield _table(f"The {len(long)} cases of {split}", long, runs)


def interfaces_development(runs: Runs) -> Iterator[ResultTable]:
    """Other text of the same kinds, to profile and tune on."""
    return interfaces(runs, "dev-set1")


def texts_of(runs: Runs, split: str) -> tuple[list[str], list[str]]:
    """Short reports made from a split of CANTEMIST, and its cases."""
    cases = clintag.read(runs.data / "cantemist" / split / "cantemist-norm")
    names = [term.text for term in read_terms(runs.data / "cantemist/valid-codes.tsv") if term.text]
    return short_reports(cases, names, _SHORT_REPORTS, seed=split), [case.text for case in cases]


def _table(title: str, texts: list[str], runs: Runs) -> ResultTable:
    spacy = peer("spacy_ner", runs)
    timers: dict[str, Callable[[list[str]], float]] = {
        "spaCy NER, `nlp.pipe`": partial(tagging_seconds, spacy),
        "spaCy NER, `nlp()` in a loop": partial(tagging_seconds, spacy._replace(kind="spacy_ner:load_singly")),
        "`model.pipe`": partial(tagging_seconds, System("clintag", SHIPPED)),
        "`model.tag` in a loop": partial(tagging_seconds, System("clintag:load_singly", SHIPPED)),
        "pandas": partial(tagging_seconds, System("clintag:load_pandas", SHIPPED)),
        "The spaCy component": partial(tagging_seconds, System("clintag:load_spacy", SHIPPED)),
        "Spark": partial(tagging_seconds, System("clintag:load_spark", SHIPPED)),
        **{f"The command, to {name}": partial(_by_command, name) for name in _FORMATS},
    }
    # In turns, so that a machine's slow spell falls on all alike.
    rounds = [[timer(texts) for timer in timers.values()] for _ in range(REPEATS)]
    seconds, words = list(map(median, zip(*rounds, strict=True))), sum(len(text.split()) for text in texts)
    rows = [
        [name, f"{own * 1000 / len(texts):.3g}", f"{words / own:,.0f}", *(f"{seconds[at] / own:.2f}" for at in (0, 2))]
        for name, own in zip(timers, seconds, strict=True)
    ]
    return ResultTable(title, ["Interface", "Milliseconds a note", "Words a second", "× spaCy", "× `pipe`"], rows)


def _by_command(format: str, texts: list[str]) -> float:
    """Start-up is left out, as it is for the others: it is the time of the same command on one report."""
    return _command_seconds(format, texts) - _start_up_seconds(format)


@cache
def _start_up_seconds(format: str) -> float:
    return _command_seconds(format, [])


def _command_seconds(format: str, texts: list[str]) -> float:
    """Every input opens with a report too short for its function words, so that all runs load the same libraries."""
    shutil.rmtree(_FOLDER, ignore_errors=True)
    _FOLDER.mkdir(parents=True)
    with (_FOLDER / "notes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(["Carcinoma de mama.", *texts])])
    out = () if format == "table" else ("--out", _FOLDER / "out")
    options = ("--model", SHIPPED, "--jobs", 1, "--format", format, *out)
    return measured("clintag", "tag", _FOLDER / "notes.csv", *options).cpu_seconds
