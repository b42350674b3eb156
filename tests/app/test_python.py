import doctest
import gc
from pathlib import Path

import pandas
import spacy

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


def test_tagging_leaves_the_garbage_collector_as_it_was(crf_model):
    model = clintag.load(crf_model)
    for switch, is_on in ((gc.disable, False), (gc.enable, True)):
        switch()
        model.tag(NOTE)
        assert gc.isenabled() == is_on


def test_the_spacy_component(crf_model):
    nlp = spacy.blank("es")
    nlp.add_pipe("clintag", config={"model": str(crf_model)})
    doc = nlp(NOTE)
    group = doc.spans["clintag"]
    assert [(span.text, span.kb_id_) for span in group] == [("adenocarcinoma", "8140/3"), ("metástasis", "8000/6")]
    assert [record["assertion"] for record in group.attrs["mentions"]] == ["affirmed", "negated"]


def test_a_notebook_shows_highlighted_mentions(crf_model):
    assert "adenocarcinoma</mark>" in clintag.show(clintag.load(crf_model).tag(NOTE))._repr_html_()
