"""The accuracy tables of docs/results.md."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import clintag
from benchmarks import assertion as sentences
from benchmarks import markup, names, nubes
from benchmarks.runs import MODELS, Runs
from clintag.corpus.datasets.catalog import layouts
from clintag.corpus.document import Document, Mention
from clintag.corpus.terms.terminologies import read_terms
from clintag.eval.coding import summarize_coding
from clintag.eval.metrics import all_scores
from clintag.eval.outcomes import Outcome, mark_seen
from clintag.eval.reports.comparison import compare
from clintag.eval.reports.report import Report
from clintag.eval.reports.tables import ResultTable, figure, headline_tables
from clintag.training import studies
from clintag.training.fitting import fit_normalizer, try_model
from clintag.training.reading import read_resources
from clintag.training.recipe import Recipe
from clintag.training.settings import read_settings

FREEDICT = "/usr/share/dictd/freedict-fra-eng.dict.dz"
CANTEMIST_HEADER = ["Exact F1", "Inexact F1", "With codes", "Without 8000/6", "MAP"]
EMBEDDINGS = {
    "general": ["general"],
    "medical": ["medical"],
    "contextual": ["contextual"],
    "medical + contextual": ["medical", "contextual"],
    "all three": ["general", "medical", "contextual"],
}


def cantemist(runs: Runs) -> Iterator[ResultTable]:
    reports = {"CRF": runs.train("cantemist-crf", "crf", "cantemist")}
    for seed in range(3):
        reports[f"`fast`, seed {seed}"] = runs.train(f"cantemist-fast-{seed}", "neural", "cantemist", "--seed", seed)
    rows = [[name, *_figures(report.summary["scores"]["all"]), _minutes(report)] for name, report in reports.items()]
    yield ResultTable("CANTEMIST dev-set2", ["Model", *CANTEMIST_HEADER, "Minutes"], rows)
    yield _verdicts(*reports.values())


def accurate(runs: Runs) -> Iterator[ResultTable]:
    report = runs.train("cantemist-accurate", "neural", "cantemist", "--preset", "accurate")
    row = ["`accurate`", *_figures(report.summary["scores"]["all"]), _minutes(report)]
    yield ResultTable("CANTEMIST dev-set2", ["Model", *CANTEMIST_HEADER, "Minutes"], [row])
    accurate = ("neural", "--preset", "accurate")
    yield _quaero_table(_on_quaero(runs, {"accurate": accurate, "accurate-lexicon": (*accurate, *runs.lexicon)}))


def stacked(runs: Runs) -> Iterator[ResultTable]:
    rows = []
    for corpus, options in {"quaero": runs.lexicon, "cantemist": (), "fracco": ()}.items():
        report = runs.train(f"{corpus}-stacked", "neural", corpus, "--preset", "stacked", *options)
        rows += [[corpus, part, *_figures(its)[:3]] for part, its in report.summary["scores"].items()]
    yield ResultTable("`stacked`", ["Corpus", "Part", *CANTEMIST_HEADER[:3]], rows, names=2)


def fracco(runs: Runs) -> Iterator[ResultTable]:
    reports = {
        "CRF": runs.train("fracco-crf", "crf", "fracco"),
        "`fast`": runs.train("fracco-fast", "neural", "fracco"),
    }
    scores = {name: report.summary["scores"]["all"] for name, report in reports.items()}
    measures = {"Exact F1": "exact", "With codes": "with_codes", "Discontinuous": "discontinuous"}
    rows = [
        [name, *(figure(its["measures"][m]["f1"]) for m in measures.values()), _minutes(reports[name])]
        for name, its in scores.items()
    ]
    yield ResultTable("FRACCO dev-set2", ["Model", *measures, "Minutes"], rows)
    rows = [
        [label, name, *(figure(its["labels"][label][m]["f1"]) for m in ("exact", "with_codes"))]
        for label in layouts()["fracco"].schema.labels
        for name, its in scores.items()
    ]
    yield ResultTable("FRACCO by label", ["Label", "Model", "Exact F1", "With codes"], rows, names=2)
    yield _verdicts(*reports.values())


def quaero(runs: Runs) -> Iterator[ResultTable]:
    english = ("--lexicon", runs.data / "lexicons/en.tsv", "--glossary", FREEDICT)
    arguments = {
        "crf": ("crf",),
        "crf-run2": ("crf", "--backoff"),
        "crf-english": ("crf", *english),
        "crf-lexicon": ("crf", *runs.lexicon),
        "crf-lexicon-run2": ("crf", "--backoff", *runs.lexicon),
        "paper-english": ("crf", "--preset", "paper", *english),
        "paper-english-run2": ("crf", "--preset", "paper", "--backoff", *english),
        "fast": ("neural",),
        "fast-lexicon": ("neural", *runs.lexicon),
    }
    reports = _on_quaero(runs, arguments)
    yield _quaero_table(reports)
    yield _verdicts(reports["crf-lexicon"], reports["fast-lexicon"])
    joined = {name: r.summary["scores"]["all"]["measures"] for name, r in reports.items() if name.endswith("-lexicon")}
    rows = [[name, *_discontinuous(measures)] for name, measures in joined.items()]
    yield ResultTable("Discontinuous mentions", ["Model", "P", "R", "Exact F1 with them", "Without"], rows)
    gold = _recipe("quaero", runs).read("dev")
    model = clintag.load(MODELS / "quaero-fast-lexicon")
    spacings = {"as in the corpus": gold, "ordinary": [ordinary_spacing(document) for document in gold]}
    rows = [[name, _figures(all_scores(try_model(model, its).outcomes))[0]] for name, its in spacings.items()]
    yield ResultTable("French spacing, fast-lexicon", ["Spacing", "Exact F1"], rows)


def _on_quaero(runs: Runs, arguments: dict[str, tuple]) -> dict[str, Report]:
    return {name: runs.train(f"quaero-{name}", tagger, "quaero", *rest) for name, (tagger, *rest) in arguments.items()}


def _quaero_table(reports: dict[str, Report]) -> ResultTable:
    columns = [(part, measure) for measure in ("exact", "inexact") for part in ("EMEA", "MEDLINE")]
    rows = [
        [name, *(figure(r.summary["scores"][p]["measures"][m]["f1"]) for p, m in columns), _minutes(r)]
        for name, r in reports.items()
    ]
    return ResultTable("QUAERO dev", ["Model", *(f"{part} {measure}" for part, measure in columns), "Minutes"], rows)


def shipped(runs: Runs) -> Iterator[ResultTable]:
    gold, model = _recipe("cantemist", runs).read("dev"), clintag.load()
    rows = [
        [name, *_figures(all_scores(try_model(model, [retyped(document, change) for document in gold]).outcomes))]
        for name, change in RETYPINGS.items()
    ]
    yield ResultTable("The shipped model on dev-set2", ["Text", *CANTEMIST_HEADER], rows)
    measures = all_scores(try_model(model, gold).outcomes)["measures"]
    row = [figure(measures[name]["f1"]) for name in ("exact_as_tagged", "with_codes_as_tagged")]
    yield ResultTable("The same, as tagged", ["Exact F1", "With codes"], [row], names=0)


def unfamiliar_text(runs: Runs) -> Iterator[ResultTable]:
    terminology = runs.data / "cantemist/valid-codes.tsv"
    models = {"Without": clintag.load(), "With": clintag.load(terminology=terminology)}
    terms = read_terms(terminology)
    rows = [[name, *(f"{share:.4f}" for share in names.measure(its, terms).values())] for name, its in models.items()]
    yield ResultTable("Tumour names", ["Terminology", "Found", "Right code", "Another code, with no flag"], rows)
    kept = markup.kept(models["Without"], [document.text for document in _recipe("cantemist", runs).read("dev")[:80]])
    yield ResultTable(
        "Markup", ["Form", "Notes of 80 with the same codes"], [[form, str(n)] for form, n in kept.items()]
    )


def normalizers(runs: Runs) -> Iterator[ResultTable]:
    columns = ["accuracy", "accuracy_unseen", "accuracy_most_confident_90", "calibration_error"]
    columns += ["accepted_precision", "accepted_recall"]
    rows = []
    for corpus, lexicons in (("cantemist", ()), ("quaero", (str(runs.lexicon[1]),))):
        recipe = replace(_recipe(corpus, runs), lexicons=lexicons)
        training, gold = recipe.read("fit"), recipe.read("dev")
        resources, _ = read_resources(recipe, training, gold)
        for method in ("learned", "levenshtein"):
            settings = replace(recipe.settings.normalizer, method=method)
            coded = fit_normalizer(training, settings, resources).normalize(gold)
            outcomes = mark_seen((Outcome(d, its, its.mentions) for d, its in zip(gold, coded, strict=True)), training)
            for part in dict.fromkeys(document.part for document in gold):
                coding = summarize_coding(outcome for outcome in outcomes if outcome.gold.part == part)
                rows.append([part, method, *(figure(coding[name]) for name in columns)])
    header = ["Accuracy", "Unseen", "Most confident 90%", "Calibration error", "Precision", "Recall"]
    yield ResultTable("Codes for gold mentions", ["Split", "Normalizer", *header], rows, names=2)


def assertion(runs: Runs) -> Iterator[ResultTable]:
    samples = {"002-004 (development)": (2, 3, 4), "005 (held out)": (5,)}
    rows = [
        [name, *map(figure, nubes.measure([runs.data / f"nubes/SAMPLE-00{n}" for n in numbers]).values())]
        for name, numbers in samples.items()
    ]
    yield ResultTable("NUBes", ["Sample", "Negated", "Uncertain", "Words wrongly in a scope"], rows)
    silent, cued = nubes.silently_affirmed(sorted((runs.data / "nubes").glob("SAMPLE-*")), clintag.load())
    yield ResultTable(
        "Tumours under a cue", ["Mentions", "Affirmed, with no flag"], [[str(cued), str(silent)]], names=0
    )
    rows = [[path.name, *map(figure, sentences.measure(path).values())] for path in sentences.FRESH]
    yield ResultTable("Fresh sentences", ["File", "Right", "Wrong, with no flag", "Flagged"], rows)


def cv(runs: Runs) -> Iterator[ResultTable]:
    yield _spread(runs.cv("cv-cantemist-crf", "cantemist"))
    yield _spread(runs.cv("cv-quaero-crf", "quaero"), runs.cv("cv-quaero-fast", "quaero", "--tagger", "neural"))


def learning_curve(runs: Runs) -> Iterator[ResultTable]:
    yield _spread(runs.cv("published-quaero-crf", "quaero", "--protocol", "published", "--normalizer", "none"))


def feature_groups(runs: Runs) -> Iterator[ResultTable]:
    recipe = replace(_recipe("quaero", runs), lexicons=(str(runs.lexicon[1]),))
    yield studies.ablate(recipe, Path("reports/benchmark/ablate"), folds=3, jobs=-1)


def embeddings(runs: Runs) -> Iterator[ResultTable]:
    """The published five rows, with nothing but the embeddings as input."""
    trained = MODELS / "embeddings"
    if not all((trained / kind).exists() for kind in ("medical", "contextual")):
        runs.clintag("embeddings", "cantemist", "--out", trained)
    rows = []
    for name, kinds in EMBEDDINGS.items():
        sources = {kind: "" if kind == "general" else (trained / kind).as_posix() for kind in kinds}
        stack = ", ".join(f'{{ kind = "{kind}", source = "{source}" }}' for kind, source in sources.items())
        settings = trained / f"{'-'.join(kinds)}.toml"
        settings.write_text(
            f"[neural]\nembeddings = [{stack}]\n" + Path(__file__).with_name("five_rows.toml").read_text()
        )
        report = runs.train(f"embeddings-{'-'.join(kinds)}", "neural", "cantemist", "--preset", settings)
        rows.append([name, *_figures(report.summary["scores"]["all"])])
    yield ResultTable("Embeddings on dev-set2", ["Embeddings", *CANTEMIST_HEADER], rows)


def _wrapped(text: str) -> str:
    """Line breaks take the place of spaces, so that offsets stay."""
    letters = list(text)
    for line in re.finditer(".{73,}", text):
        end = line.start()
        for piece in textwrap.wrap(line[0], 72, break_long_words=False, break_on_hyphens=False, expand_tabs=False)[:-1]:
            end = text.find(piece[-1], end + len(piece) - 1) + 1
            letters[end] = "\n" if letters[end] == " " else letters[end]
    return "".join(letters)


def _by_letter(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: "".join(changed if len(changed := change(letter)) == 1 else letter for letter in text)


RETYPINGS = {
    "as published": str,
    "wrapped at 72 columns": _wrapped,
    "in capitals": _by_letter(str.upper),
    "without accents": _by_letter(lambda letter: unicodedata.normalize("NFD", letter)[0]),
}


def retyped(document: Document, change: Callable[[str], str]) -> Document:
    return replace(document, text=change(document.text))


def ordinary_spacing(document: Document) -> Document:
    """QUAERO's "l ’ enfant ( 2 ans ) ." as "l’enfant (2 ans)."."""
    dropped = {space.start() for space in re.finditer(r" (?=['’,.)])|(?<=['’(]) ", document.text)}
    text = "".join(letter for at, letter in enumerate(document.text) if at not in dropped)

    def moved(mention: Mention) -> Mention:
        fragments = tuple(tuple(at - sum(gap < at for gap in dropped) for at in each) for each in mention.fragments)
        return replace(mention, fragments=fragments)

    return replace(document, text=text, mentions=tuple(map(moved, document.mentions)))


def _recipe(corpus: str, runs: Runs) -> Recipe:
    return Recipe("crf", (corpus,), data=str(runs.data), settings=read_settings()).with_corpus_defaults()


def _figures(scores: dict) -> list[str]:
    measures = ("exact", "inexact", "with_codes", "with_codes_without_8000/6")
    return [*(figure(scores["measures"].get(name, {}).get("f1")) for name in measures), figure(scores.get("map"))]


def _discontinuous(measures: dict) -> list[str]:
    joined, every = measures["discontinuous"], measures["exact"]
    tp, fp = every["tp"] - joined["tp"], every["fp"] - joined["fp"]
    without = 2 * tp / (tp + fp + every["tp"] + every["fn"])
    return [figure(joined["precision"]), figure(joined["recall"]), f"{every['f1']:.4f}", f"{without:.4f}"]


def _minutes(report: Report) -> str:
    return f"{report.summary['runs'][0]['training_seconds'] / 60:.1f}"


def _verdicts(*reports: Report) -> ResultTable:
    return ResultTable(
        "Baseline against neural", ["Verdict"], [[each["sentence"]] for each in compare(reports)["verdicts"]]
    )


def _spread(*reports: Report) -> ResultTable:
    return next(table for table in headline_tables(compare(reports)) if table.title.startswith("Mean"))
