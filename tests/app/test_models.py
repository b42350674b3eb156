import json
import shutil
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest

import clintag
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.folders import write_folder
from clintag.store import FORMAT, SHIPPED
from clintag.taggers.neural.training import fitting
from clintag.taggers.neural.training.trainer import Trainer
from clintag.training import runs
from clintag.training.settings import read_settings
from tests.samples import NOTE, marked, spans

EXAMPLE = Path(__file__).parents[2] / "examples/nota.txt"


@pytest.fixture(params=["crf_model", "neural_model"])
def moved(request, tmp_path):
    return shutil.copytree(request.getfixturevalue(request.param), tmp_path / "moved")


def test_a_model_can_be_moved_and_holds_nothing_pickled(moved):
    assert spans(clintag.load(moved).tag(NOTE)) == [("adenocarcinoma", "TUMOUR"), ("metástasis", "TUMOUR")]
    assert {path.suffix for path in moved.rglob("*.*")} <= {".json", ".safetensors", ".crfsuite"}


def test_every_truncated_altered_or_missing_file_is_noticed(moved):
    for path in [path for path in moved.rglob("*") if path.is_file()]:
        whole = path.read_bytes()
        middle = whole.index(b"TUMOUR") if path.name == "manifest.json" else len(whole) // 2
        for damaged in (whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :], None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(ClintagError, match=path.name):
                clintag.load(moved)
        path.write_bytes(whole)


def test_a_newer_format_asks_for_an_upgrade(moved):
    (moved / "manifest.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(ClintagError, match="Upgrade clintag"):
        clintag.load(moved)


def test_a_terminology_describes_and_restricts_codes(crf_model, tmp_path):
    (tmp_path / "codes.tsv").write_text("8140/3\tAdenocarcinoma, SAI\n")
    model = clintag.load(crf_model, terminology=tmp_path / "codes.tsv")
    assert [(m.codes, m.needs_review) for m in model.tag(NOTE).mentions] == [(("8140/3",), False), ((), True)]
    assert model.describe("8140/3") == "Adenocarcinoma, SAI"


def test_the_shipped_model_codes_the_example_note():
    summary = clintag.summarize(clintag.load().tag(EXAMPLE.read_text("utf-8")))
    assert "8500/32" in summary.affirmed
    assert "8000/6" not in summary.affirmed
    assert (summary.negated, summary.family, summary.positive_nodes) == (("8000/6",), ("8720/3",), True)


def test_the_shipped_model_is_small_and_holds_no_lists():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()) <= 20_000_000
    model = clintag.load()
    assert model.tagger.featurizer.extractor.dictionary is None
    assert not model.normalizer.generator.annotated.entries + model.normalizer.generator.terms.entries
    assert not model.descriptions


@pytest.mark.parametrize("preset", ["fast", "stacked", "accurate", "paper", "portable"])
def test_a_settings_file_starts_from_a_preset(tmp_path, preset):
    (tmp_path / "s.toml").write_text(f'preset = "{preset}"\n[neural.schedule]\nepochs = 2\n')
    settings = read_settings(str(tmp_path / "s.toml")).neural
    assert (settings.schedule.epochs, settings.embeddings) == (2, read_settings(preset).neural.embeddings)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[crf]\nc3 = 1", "Unknown setting crf.c3"),
        ("[crf]\nc1 = 'high'", "crf.c1 cannot be 'high'"),
        ("[neural.schedule]\nepochs = 0", "epochs cannot be 0"),
        ("[[neural.embeddings]]\nkind = 'glove'", "should be 'words', 'general'"),
        ("[neural.network]\ndropout = 1.5", "neural.network.dropout cannot be 1.5. It should be less than 1"),
        ("[crf]\nc2 = -1", "crf.c2 cannot be -1"),
        ("[crf", "Correct the TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, content, cause):
    (tmp_path / "s.toml").write_text(content)
    with pytest.raises(ClintagError, match=cause):
        read_settings(str(tmp_path / "s.toml"))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"normalizer": {"method": "levenshtein", "dictionary": False}}, "Levenshtein normalizer is a dictionary"),
        ({"normalizer": {"dictionary": False}}, "Only ICD-O morphologies.* X has other"),
        ({"crf": {"features": ["echoes"]}}, "echoes come from"),
        ({"neural": {"embeddings": [{"kind": "medical"}, {"kind": "contextual", "source": "lost"}]}}, "lost: no"),
    ],
)
def test_settings_are_refused_before_training_starts(tmp_path, monkeypatch, settings, cause):
    monkeypatch.setattr(runs, "fit_and_try", lambda *_: pytest.fail("training started"))
    write_folder([marked(f"El [asma|X|C000000{n}] del día {n}.", str(n)) for n in range(4)], tmp_path / "c", False)
    with pytest.raises(ClintagError, match=cause):
        clintag.train("neural", tmp_path / "c", out=tmp_path / "m", language="es", settings=settings)


def test_the_manual_lists_every_setting_with_its_default():
    manual = (EXAMPLE.parents[1] / "docs/settings.md").read_text("utf-8")
    listed = tomllib.loads(manual.partition("```toml")[2].partition("```")[0])
    assert listed == json.loads(json.dumps(asdict(read_settings())))


def test_a_resumed_run_reports_the_time_of_all_its_epochs(home, cli, monkeypatch):
    save = Trainer._save

    def interrupted(trainer):
        trainer.progress.history[-1]["seconds"] = 5000.0
        save(trainer)
        raise KeyboardInterrupt

    command = ("train", "neural", home / "train", "--preset", home / "tiny.toml", "--out", "m")
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_save", interrupted)
        assert cli(*command).status
    assert cli(*command).status == 0
    (run,) = json.loads(Path("m-report/report.json").read_text())["runs"]
    assert run["training_seconds"] > sum(epoch["seconds"] for epoch in run["curves"][0]) > 5000


def test_a_network_learns_from_what_its_teacher_finds(home, tmp_path, cli, monkeypatch):
    shown, fit_neural = [], fitting.fit_neural
    monkeypatch.setattr(
        fitting, "fit_neural", lambda *given: shown.append(given[2].model_labelled) or fit_neural(*given)
    )
    tiny = (home / "tiny.toml").read_text()
    Path("pupil.toml").write_text(f"teacher = {json.dumps(str(home / 'tiny.toml'))}\n{tiny}")
    Path("grandchild.toml").write_text(f'teacher = "pupil.toml"\n{tiny}')
    Path("raw.txt").write_text(NOTE, "utf-8")
    command = ("train", "neural", home / "train", "--out", "m", "--device", "cpu", "--preset")
    cli(*command, "pupil.toml").refused("--unlabelled")
    cli(*command, "grandchild.toml", "--unlabelled", "raw.txt").refused("pupil.toml", "cannot have a teacher")
    assert cli(*command, "pupil.toml", "--unlabelled", "raw.txt").status == 0
    for_teacher, (for_pupil,) = shown
    assert not for_teacher
    assert [(m.text, m.codes) for m in for_pupil.mentions] == [
        ("adenocarcinoma", ("8140/3",)),
        ("metástasis", ("8000/6",)),
    ]
    assert spans(clintag.load("m").tag(NOTE)) == spans(for_pupil)

    shown.clear()
    folds = ("cv", home / "dev", "--tagger", "neural", "--folds", 2, "--jobs", 1, "--out", "cv", "--device", "cpu")
    assert cli(*folds, "--preset", "pupil.toml", "--unlabelled", "raw.txt", "--unlabelled", home / "dev").status == 0
    assert [[document.text for document in each] for each in shown] == [[], [NOTE]] * 2
