"""clintag against its peers, on one core, from raw text to finished mentions."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.runs import MODELS, REPORTS, Measure, Runs, measured
from clintag.corpus.document import Document
from clintag.eval.tables import Table, figure
from clintag.store import SHIPPED
from clintag.training import Recipe

REPEATS = 3


class System(NamedTuple):
    kind: str
    folder: Path
    training_seconds: float | None = None
    # A slow system is timed on the first few documents.
    documents: int = 250
    f1: float | None = None


def speed(runs: Runs) -> Iterator[Table]:
    gold = Recipe("crf", ("cantemist",), data=str(runs.data)).with_corpus_defaults().read("dev")
    systems = {
        "spaCy NER": _peer("spacy_ner", runs),
        "Shipped model": System("clintag", SHIPPED),
        "`fast`": _ours(runs, "cantemist-fast-0", 250, "neural", "cantemist", "--seed", 0),
        "`accurate`": _ours(runs, "cantemist-accurate", 5, "neural", "cantemist", "--preset", "accurate"),
        "CRF": _ours(runs, "cantemist-crf", 50, "crf", "cantemist"),
        "Plain CRF script": _peer("plain_crf", runs)._replace(documents=50),
        "Flair, untrained": System("flair_ner", Path(), documents=1),
    }
    # In turns, so that a machine's slow spell falls on all alike.
    rounds = [{name: _trial(system, gold) for name, system in systems.items()} for _ in range(REPEATS)]
    speeds = {name: median(each[name][0] for each in rounds) for name in systems}
    rows = []
    for name, system in systems.items():
        megabytes, start_up = (median(each[name][at] for each in rounds) for at in (1, 2))
        trained = system.training_seconds is not None or system.kind == "clintag"
        f1 = system.f1 or (_f1(system, gold) if trained else None)
        minutes = f"{system.training_seconds / 60:.1f}" if system.training_seconds else "–"
        ratio = speeds[name] / speeds["spaCy NER"]
        rows.append(
            [name, f"{speeds[name]:,.0f}", f"{ratio:.3g}", f"{megabytes:.0f}", f"{start_up:.1f}", minutes, figure(f1)]
        )
    header = ["Words a second", "× spaCy", "Peak MB", "One note, seconds", "Training minutes", "F1"]
    yield Table("Tagging dev-set2 on one core", ["System", *header], rows)


def _ours(runs: Runs, name: str, documents: int, *arguments: object) -> System:
    summary = runs.train(name, *arguments).summary
    f1 = summary["scores"]["all"]["measures"]["exact"]["f1"]
    return System("clintag", MODELS / name, summary["runs"][0]["training_seconds"], documents, f1)


def _peer(kind: str, runs: Runs) -> System:
    seconds = MODELS / kind / "seconds.json"
    if not seconds.exists():
        measured("benchmarks.trial", "train", kind, seconds.parent, runs.data)
    return System(kind, seconds.parent, json.loads(seconds.read_text()))


def _trial(system: System, gold: list[Document]) -> tuple[float, float, float]:
    """Words a second, peak megabytes, and the seconds from start to exit for one note."""
    texts = [document.text for document in gold[: system.documents]]
    whole, one = _tag(system, texts), _tag(system, [Path("examples/nota.txt").read_text("utf-8")])
    return (
        sum(len(text.split()) for text in texts) / json.loads(whole.last_line)["seconds"],
        whole.megabytes,
        one.seconds,
    )


def _f1(system: System, gold: list[Document]) -> float:
    tagged = json.loads(_tag(system, [document.text for document in gold]).last_line)["spans"]
    found = {(number, *span) for number, spans in enumerate(tagged) for span in spans}
    wanted = {(number, m.start, m.end) for number, d in enumerate(gold) for m in d.mentions + d.misfits}
    return 2 * len(found & wanted) / (len(found) + len(wanted))


def _tag(system: System, texts: list[str]) -> Measure:
    source = REPORTS / "speed-texts.json"
    source.write_text(json.dumps(texts), "utf-8")
    python = ".venv/peers/bin/python" if system.kind == "flair_ner" else sys.executable
    return measured("benchmarks.trial", "tag", system.kind, system.folder, source, python=python)
