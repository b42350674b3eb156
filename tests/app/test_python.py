import doctest
import gc
import multiprocessing
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import pandas
import pytest
import spacy
from threadpoolctl import threadpool_info, threadpool_limits

import clintag
from clintag.adapters.pandas import tag_frame
from tests.samples import NOTE

ROOT = Path(__file__).parents[2]


def test_the_manuals_examples_run(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("train", "dev"):
        (tmp_path / name).symlink_to(home / name)
    failed, attempted = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert attempted > 10
    assert not failed


def test_a_frame_keeps_its_ids_and_types(crf_model):
    frame = pandas.DataFrame({"text": [NOTE, None, 5], "day": pandas.to_datetime(["2024-01-01"] * 3)}, index=[7, 7, 9])
    tagged = tag_frame(clintag.load(crf_model), frame, keep=["day"])
    assert tagged["id"].tolist() == [7, 7, 7, 9]
    assert tagged["status"].tolist() == ["tagged", "tagged", "empty", "failed"]
    assert tagged["day"].dtype == frame["day"].dtype


def test_tagging_takes_one_thread_and_leaves_the_callers_process_as_it_was(crf_model, monkeypatch):
    def state():
        return gc.isenabled(), {each["num_threads"] for each in threadpool_info() if each["filepath"] == numpy_blas}

    numpy_blas = next(each["filepath"] for each in threadpool_info() if "numpy" in each["filepath"])
    model, during = clintag.load(crf_model), []
    monkeypatch.setattr(model.tagger, "propose", lambda documents: during.append(state()) or documents)
    with threadpool_limits(2):
        model.tag(NOTE)
        assert during == [(True, {1})]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(model.tag, [NOTE] * 40))
        assert state() == (True, {2})


def test_the_spacy_component(crf_model):
    nlp = spacy.blank("es")
    nlp.add_pipe("clintag", config={"model": str(crf_model)})
    doc = nlp(NOTE)
    group = doc.spans["clintag"]
    assert [(span.text, span.kb_id_) for span in group] == [("adenocarcinoma", "8140/3"), ("metástasis", "8000/6")]
    assert [record["assertion"] for record in group.attrs["mentions"]] == ["affirmed", "negated"]


def test_a_notebook_shows_highlighted_mentions(crf_model):
    assert "adenocarcinoma</mark>" in clintag.show(clintag.load(crf_model).tag(NOTE))._repr_html_()


def test_a_model_goes_to_spawned_processes_and_to_joblibs(crf_model, tmp_path):
    (tmp_path / "cues.toml").write_text('pseudo = ["no se ve"]')
    model = clintag.load(crf_model, cues=tmp_path / "cues.toml")
    expected = [model.tag(NOTE)] * 2
    assert expected[0].mentions[1].assertion == "affirmed"
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(model.tag, [NOTE] * 2) == expected
    assert joblib.Parallel(2)(joblib.delayed(model.tag)(NOTE) for _ in range(2)) == expected


def test_a_pickle_never_comes_back_as_another_model(crf_model, neural_model, tmp_path):
    pickled = pickle.dumps(clintag.load(shutil.copytree(crf_model, tmp_path / "model")))
    shutil.rmtree(tmp_path / "model")
    shutil.copytree(neural_model, tmp_path / "model")
    with pytest.raises(clintag.ClintagError, match="has changed"):
        pickle.loads(pickled)


@pytest.mark.parametrize("bad", [None, 5, "The biopsy showed an adenocarcinoma of the colon and it was removed."])
def test_the_notes_before_a_bad_one_come_out_of_pipe(crf_model, bad):
    tagged = clintag.load(crf_model).pipe([NOTE, NOTE, bad, NOTE])
    assert [len(next(tagged).mentions) for _ in range(2)] == [2, 2]
    with pytest.raises(clintag.ClintagError, match="Text 3"):
        next(tagged)


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.tag(None),
        lambda model: model.tag(NOTE.encode()),
        lambda model: model.pipe(NOTE),
        lambda model: model.pipe(5),
        lambda model: model.pipe({"a": NOTE}),
        lambda model: model.pipe(pandas.DataFrame({"text": [NOTE]})),
        lambda _: clintag.load(""),
        lambda _: clintag.load(any_language="no"),
        lambda model: model.describe(8140),
        lambda _: clintag.load(5),
        lambda _: clintag.load(cues=5),
        lambda _: clintag.load(cues=["lost.toml"]),
        lambda _: clintag.load(device="gpu"),
        lambda _: clintag.read(),
        lambda _: clintag.read(["a", "b"]),
        lambda _: clintag.train("svm", "corpus", out="m"),
        lambda _: clintag.train("crf", out="m"),
        lambda _: clintag.train("crf", "corpus", out=None),
        lambda _: clintag.train("crf", "corpus", out="m", seed=-1),
        lambda _: clintag.train("crf", "corpus", out="m", settings="fast"),
        lambda _: clintag.score([NOTE], [NOTE]),
        lambda _: clintag.summarize(NOTE),
        lambda _: clintag.show(NOTE),
    ],
)
def test_a_bad_argument_raises_our_error_and_quotes_no_note(crf_model, call):
    with pytest.raises(clintag.ClintagError) as refusal:
        call(clintag.load(crf_model))
    assert "biopsia" not in str(refusal.value)
