"""clintag against its peers, on one core, from raw text to finished mentions."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.runs import MODELS, REPORTS, TIMED_FOLDS, Measure, Runs, measured
from clintag.corpus.document import Document
from clintag.corpus.files import write_text
from clintag.eval.reports.tables import ResultTable, figure
from clintag.store import SHIPPED
from clintag.training.recipe import Recipe

REPEATS = 3
NOTE = Path("examples/nota.txt")
BRIEF = Path(__file__).with_name("brief.toml")


class System(NamedTuple):
    kind: str
    folder: Path
    training_seconds: float | None = None
    # A slow system is timed on the first few documents.
    documents: int = 250
    f1: float | None = None


def speed(runs: Runs) -> Iterator[ResultTable]:
    crf = _ours(runs, "cantemist-crf", 250, "crf", "cantemist")
    systems = {
        "Shipped model": System("clintag", SHIPPED),
        "`fast`": _fast(runs),
        "CRF": crf,
        "CRF, mentions only": crf._replace(kind="clintag:load_tagger"),
        "Plain CRF script": peer("plain_crf", runs),
        "Flair, untrained": System("flair_ner", Path(), documents=1),
    }
    yield _against_spacy(systems, runs)


def accurate_speed(runs: Runs) -> Iterator[ResultTable]:
    """Apart from the others, since it trains for hours."""
    accurate = _ours(runs, "cantemist-accurate", 5, "neural", "cantemist", "--preset", "accurate")
    yield _against_spacy({"`accurate`": accurate}, runs)


def _against_spacy(others: dict[str, System], runs: Runs) -> ResultTable:
    gold, systems = _gold(runs), {"spaCy NER": peer("spacy_ner", runs), **others}
    # In turns, so that a machine's slow spell falls on all alike.
    rounds = [{name: _trial(system, gold) for name, system in systems.items()} for _ in range(REPEATS)]
    speeds = {name: median(each[name].words_a_second for each in rounds) for name in systems}
    rows = []
    for name, system in systems.items():
        megabytes, start_up = (median(each[name][at] for each in rounds) for at in (1, 2))
        f1 = system.f1 or (_f1(rounds[0][name].spans, gold) if system.documents == len(gold) else None)
        minutes = f"{system.training_seconds / 60:.1f}" if system.training_seconds else "–"
        ratio = speeds[name] / speeds["spaCy NER"]
        rows.append(
            [name, f"{speeds[name]:,.0f}", f"{ratio:.3g}", f"{megabytes:.0f}", f"{start_up:.1f}", minutes, figure(f1)]
        )
    header = ["Words a second", "× spaCy", "Peak MB", "One note, seconds", "Training minutes", "F1"]
    return ResultTable("Tagging dev-set2 on one core", ["System", *header], rows)


def long_run(runs: Runs) -> Iterator[ResultTable]:
    texts = _every_case(runs)
    systems = {"spaCy NER": peer("spacy_ner", runs), "Shipped model": System("clintag", SHIPPED)}
    rounds = [[tagging_seconds(each, texts) for each in systems.values()] for _ in range(REPEATS)]
    seconds, words = list(map(median, zip(*rounds, strict=True))), sum(len(text.split()) for text in texts)
    rows = [
        [name, f"{words / own:,.0f}", f"{seconds[0] / own:.3g}"] for name, own in zip(systems, seconds, strict=True)
    ]
    yield ResultTable(f"Tagging {len(texts):,} cases on one core", ["System", "Words a second", "× spaCy"], rows)


def jobs(runs: Runs) -> Iterator[ResultTable]:
    texts, folder = _every_case(runs), REPORTS / "cases"
    for number, text in enumerate(texts):
        write_text(folder / f"{number}.txt", text)
    command = ("tag", folder, "--out", REPORTS / "jobs.csv", "--force", "--jobs")
    rounds = [[measured("clintag", *command, count).seconds for count in (1, 2)] for _ in range(REPEATS)]
    one, two = map(median, zip(*rounds, strict=True))
    rows = [["1", f"{one:.1f}", "1"], ["2", f"{two:.1f}", f"{one / two:.2f}"]]
    yield ResultTable(f"{len(texts):,} cases, from start to exit", ["Jobs", "Seconds", "× one job"], rows)


def training_time(runs: Runs) -> Iterator[ResultTable]:
    # This leaves the word vectors in the cache, for all the others.
    runs.train("cantemist-crf", "crf", "cantemist")
    spacy, fast = peer("spacy_ner", runs), _fast(runs)
    brief = _ours(runs, "cantemist-brief", 0, "neural", "cantemist", "--preset", BRIEF)
    plain = peer("plain_crf", runs, "first_folds").training_seconds * 10 / TIMED_FOLDS
    cv = runs.cv_seconds("cv-cantemist-crf", "cantemist")
    cases = [
        (
            "spaCy NER",
            spacy.training_seconds,
            spacy.training_seconds,
            _f1(_trial(spacy, _gold(runs)).spans, _gold(runs)),
        ),
        ("One network, three epochs", brief.training_seconds, spacy.training_seconds, brief.f1),
        ("`fast`", fast.training_seconds, spacy.training_seconds, fast.f1),
        ("Ten folds of the plain CRF script", plain, plain, None),
        ("`make cv`", cv, plain, None),
    ]
    rows = [[name, f"{own / 60:.1f}", f"{own / peer:.2f}", figure(f1)] for name, own, peer, f1 in cases]
    yield ResultTable("Training on CANTEMIST", ["Run", "Minutes", "× its peer", "F1"], rows)


def gpu(runs: Runs) -> Iterator[ResultTable]:
    """Needs a CUDA device. The epochs are those of one network, which on a CPU takes one core."""

    def epoch_seconds(device: str) -> float:
        brief = runs.train(f"cantemist-brief-{device}", "neural", "cantemist", "--device", device, "--preset", BRIEF)
        return median(epoch["seconds"] for epoch in brief.summary["runs"][0]["curves"][0])

    on_card, on_cpu = epoch_seconds("cuda"), epoch_seconds("cpu")
    fast = _ours(runs, "cantemist-fast-cuda", 0, "neural", "cantemist", "--device", "cuda")
    header = ["Seconds an epoch", "× as fast as one core", "Seconds in all, from ready vectors", "F1"]
    row = [f"{on_card:.1f}", f"{on_cpu / on_card:.1f}", f"{fast.training_seconds:.0f}", figure(fast.f1)]
    yield ResultTable("`fast` on a GPU", header, [row])


def _gold(runs: Runs) -> list[Document]:
    return Recipe("crf", ("cantemist",), data=str(runs.data)).with_corpus_defaults().read("dev")


def _every_case(runs: Runs) -> list[str]:
    """All of CANTEMIST's text that we have, each case once."""
    annotated = Recipe("crf", ("cantemist",), data=str(runs.data)).read("fit") + _gold(runs)
    return list(dict.fromkeys(document.text for document in annotated + runs.background()))


def _ours(runs: Runs, name: str, documents: int, *arguments: object) -> System:
    summary = runs.train(name, *arguments).summary
    f1 = summary["scores"]["all"]["measures"]["exact"]["f1"]
    return System("clintag", MODELS / name, summary["runs"][0]["training_seconds"], documents, f1)


def _fast(runs: Runs) -> System:
    return _ours(runs, "cantemist-fast-2", 250, "neural", "cantemist", "--seed", 2)


def peer(kind: str, runs: Runs, action: str = "train") -> System:
    seconds = MODELS / (kind if action == "train" else f"{kind}-{action}") / "seconds.json"
    if not seconds.exists():
        measured("benchmarks.trial", action, kind, seconds.parent, runs.data)
    return System(kind, seconds.parent, json.loads(seconds.read_text()))


class _Trial(NamedTuple):
    words_a_second: float
    megabytes: float
    # From start to exit.
    seconds_for_one_note: float
    spans: list[list[list[int]]]


def _trial(system: System, gold: list[Document]) -> _Trial:
    texts = [document.text for document in gold[: system.documents]]
    whole = _tag(system, texts)
    if system.kind == "clintag":
        one = measured("clintag", "tag", NOTE, "--model", system.folder)
    else:
        one = _tag(system, [NOTE.read_text("utf-8")])
    result, words = json.loads(whole.last_line), sum(len(text.split()) for text in texts)
    return _Trial(words / result["seconds"], whole.megabytes, one.seconds, result["spans"])


def _f1(tagged: list[list[list[int]]], gold: list[Document]) -> float:
    found = {(number, *span) for number, spans in enumerate(tagged) for span in spans}
    wanted = {(number, m.start, m.end) for number, d in enumerate(gold) for m in d.mentions + d.misaligned}
    return 2 * len(found & wanted) / (len(found) + len(wanted))


def tagging_seconds(system: System, texts: list[str]) -> float:
    """Once the model is loaded."""
    return json.loads(_tag(system, texts).last_line)["seconds"]


def _tag(system: System, texts: list[str]) -> Measure:
    source = REPORTS / "speed-texts.json"
    write_text(source, json.dumps(texts))
    python = ".venv/peers/bin/python" if system.kind == "flair_ner" else sys.executable
    return measured("benchmarks.trial", "tag", system.kind, system.folder, source, python=python)
