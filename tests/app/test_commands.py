import json
import shutil
from pathlib import Path

import pytest

import clintag
from clintag.corpus.document import corpus_digest
from tests.samples import NOTE, spans


@pytest.fixture
def tiny(home):
    return "--preset", home / "tiny.toml"


def summary(folder):
    return json.loads(Path(folder, "report.json").read_text())


def f1(folder, measure="exact"):
    return summary(folder)["scores"]["all"]["measures"][measure]["f1"]


def test_train_leaves_a_model_and_a_report_and_overwrites_only_when_told(cli, home, tiny):
    command = ("train", "crf", home / "train", "--out", "m", *tiny)
    assert cli(*command).status == 0
    assert sorted(path.name for path in Path().iterdir()) == ["m", "m-report"]
    assert {"report.json", "report.md", "report.html", "predictions.jsonl"} <= {
        p.name for p in Path("m-report").iterdir()
    }
    assert f1("m-report", "with_codes") > 0.8
    assert f1("m-report", "with_codes_as_tagged") > 0.7
    assert (
        summary("m-report")["runs"][0]["training_documents"] + summary("m-report")["scores"]["all"]["documents"] == 30
    )
    cli(*command).refused("already there", "--force")
    assert cli(*command, "--force", "--normalizer", "levenshtein").status == 0
    assert clintag.load("m").normalizer.for_label("TUMOUR").kind == "levenshtein"
    cli("train", "crf", home / "train", "--out", home / "dev", "--force", *tiny).refused("not a model")


def test_reported_documents_are_never_trained_on(cli, home, tiny):
    cli("train", "crf", home / "train", home / "dev", "--dev", home / "dev", "--out", "m", *tiny)
    assert summary("m-report")["runs"][0]["training_documents"] == 30
    cli("train", "crf", home / "dev", "--dev", home / "dev", "--out", "n", *tiny).refused("also in --dev")


def test_cv_gives_the_same_scores_in_parallel_and_keeps_another_runs_report(cli, home, tiny):
    for jobs in (1, 2):
        assert cli("cv", home / "dev", "--folds", 3, "--jobs", jobs, "--out", f"cv{jobs}", *tiny).status == 0
    assert summary("cv1")["scores"] == summary("cv2")["scores"]
    assert len(summary("cv1")["folds"]) == 3
    cli("cv", home / "dev", "--folds", 2, "--out", "cv1", *tiny).refused("another run's report")
    cli("cv", home / "dev", "--folds", 13, *tiny).refused("cannot fill 13 folds")


def test_the_published_protocol_draws_a_learning_curve(cli, home, tiny):
    cli("cv", home / "dev", "--protocol", "published", "--folds", 2, "--jobs", 1, "--out", "r", *tiny)
    assert list(summary("r")["spread"]) == ["60:40", "70:30", "80:20", "90:10"]
    assert "Learning curve" in Path("r/report.html").read_text()


def test_compare_fits_the_baseline_once_on_the_neural_split(cli, home, neural_model):
    shutil.copytree(home / "neural-report", "neural")
    first, second = (cli("compare", "neural", "--baseline", "crf") for _ in range(2))
    assert "Fitting the baseline" in first.err
    assert "Fitting the baseline" not in second.err
    assert first.out == second.out
    assert "crf in exact F1" in first.out.splitlines()[0]
    assert {path.suffix for path in Path("crf-vs-neural-report").iterdir()} == {".html", ".json", ".md"}
    cli("compare", "nowhere", "--baseline", "crf").refused("make train-neural")


@pytest.mark.parametrize(("kind", "out"), [("brat", "p"), ("cantemist", "p"), ("jsonl", "p.jsonl")])
def test_scoring_tagged_output_gives_the_training_report_again(cli, home, crf_model, kind, out):
    cli("tag", home / "dev", "--model", crf_model, "--format", kind, "--out", out)
    assert cli("score", home / "dev", out, "--out", "scored").status == 0
    assert f1("scored") == f1(home / "crf-report", "exact_as_tagged")
    assert cli("compare", "scored", home / "crf-report", "--out", "both").status == 0
    cli("score", home / "train", out).refused("gold")


def test_normalize_codes_given_mentions_and_scores_them(cli, home, crf_model):
    assert cli("normalize", home / "dev", "--model", crf_model, "--out", "n").status == 0
    assert corpus_digest(clintag.read("n")) == corpus_digest(clintag.read(home / "dev"))
    assert summary("n")["scores"]["all"]["coding"]["accuracy"] == 1
    cli("normalize", home / "dev", "--model", crf_model, "--out", "n").refused("--force")


def test_convert_counts_its_losses_and_the_result_trains(cli, home, tiny):
    ran = cli("convert", home / "train", "--to", "conll", "--out", "a.conll")
    assert "30 nested or overlapping mentions" in ran.err
    assert "120 codes" in ran.err
    cli("convert", "a.conll", "--to", "doccano", "--out", "a.jsonl")
    cli("convert", "a.jsonl", "--to", "brat", "--out", "back")
    assert sum(len(document.mentions) for document in clintag.read("back")) == 120
    assert cli("train", "crf", "a.conll", "--lang", "finnish", "--out", "m", *tiny).status == 0
    assert [(m.text, m.assertion) for m in clintag.load("m").tag(NOTE).mentions][1] == ("metástasis", "unknown")


def test_combine_saves_one_model(cli, crf_model, neural_model):
    assert cli("combine", neural_model, crf_model, "--out", "both").status == 0
    assert spans(clintag.load("both").tag(NOTE)) == spans(clintag.load(crf_model).tag(NOTE))


def test_embeddings_from_raw_text_serve_as_a_source(cli, home, tiny):
    assert cli("embeddings", home / "train", "--kind", "medical", "--out", "e", *tiny).status == 0
    settings = {"neural": {"embeddings": [{"source": "e/medical"}], "schedule": {"epochs": 1}}}
    assert clintag.train("neural", home / "dev", out="m", settings=settings).tagger.featurizer.stack.width == 16
    cli("embeddings", home / "train", "--kind", "medical", "--out", "e").refused("--force")


def test_inspect_counts_what_each_encoding_can_reach(cli, home):
    rows = {" ".join(line.split()) for line in cli("inspect", home / "train").out.splitlines()}
    assert {"Nested in another 30 0.200", "One layer of tags 120 0.800", "Two layers of tags 150 1.000"} <= rows


def test_ablate_and_tune_print_a_row_a_variant(cli, home, tiny):
    common = (home / "dev", "--folds", 2, "--jobs", 1, *tiny)
    rows = cli("ablate", *common, "--without", "shape", "--without", "affix").out.splitlines()[4:]
    assert [row.split()[0] for row in rows] == ["nothing", "lexical", "position", "dictionary"]
    assert cli("tune", *common, "--trials", 2).out.count("c1 =") == 3


def test_conll_predictions_are_scored_on_the_golds_own_spacing(cli, home):
    cli("convert", home / "dev", "--to", "conll", "--out", "dev.conll")
    assert cli("score", home / "dev", "dev.conll", "--out", "scored").status == 0
    exact = json.loads(Path("scored/report.json").read_text())["scores"]["all"]["measures"]["exact"]
    assert (exact["tp"], exact["fp"], exact["fn"]) == (48, 0, 12)


def test_annotations_beside_an_input_are_never_replaced(cli, home, crf_model):
    cli("tag", home / "dev", "--model", crf_model, "--format", "brat", "--out", home / "dev", "--force").refused("work")


def test_ablate_drops_what_needs_the_dictionary_with_it(home, cli):
    Path("s.toml").write_text('[crf]\nfeatures = ["affix", "dictionary", "echoes"]\nbackoff = true\niterations = 5')
    assert "dictionary" in cli("ablate", home / "dev", "--preset", "s.toml", "--folds", 2, "--jobs", 1).out


def test_assertions_corrected_in_brat_are_scored_and_cues_change_them(cli):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("Biopsia con melanoma. Madre con linfoma. Hay un carcinoma ductal.")
    Path("notes/b.txt").write_text("Zeta de sarcoma de Ewing. No se ven metástasis.")
    assert cli("tag", "notes", "--format", "brat", "--out", "review").status == 0
    ann = Path("review/b.ann")
    ann.write_text(ann.read_text("utf-8").replace("Assertion T1 affirmed", "Assertion T1 negated"), "utf-8")
    Path("ours.toml").write_text('absence = ["zeta de"]')

    def counts(*arguments):
        assert "Assertion of the mentions" in cli("score", "review", *arguments, "--out", "r", "--force").out
        scores = json.loads(Path("r/report.json").read_text())["scores"]["all"]["assertion"]
        return {status: (its["tp"], its["fp"], its["fn"]) for status, its in scores.items()}

    assert counts() == {"affirmed": (3, 1, 0), "negated": (1, 0, 1), "family": (1, 0, 0)}
    assert counts("--cues", "ours.toml") == {"affirmed": (3, 0, 0), "negated": (2, 0, 0), "family": (1, 0, 0)}
    assert counts("review")["negated"] == (2, 0, 0)
    last = json.loads(Path("r/predictions.jsonl").read_text("utf-8").splitlines()[-1])
    assert [mention["assertion"] for mention in last["gold"]] == ["negated", "negated"]
    cli("score", "review", "review", "--cues", "ours.toml").refused("--cues")
