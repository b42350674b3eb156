"""Annotated files as other tools export them, each with its right result."""

import re

import pandas
import pytest
from pyspark.sql.classic.dataframe import DataFrame

import clintag
from clintag.adapters.spark import tag_spark
from tests.real.paths import CHECKS, DATA

ANNOTATED = CHECKS / "inputs" / "annotated"
MENTIONS = {
    "doccano_crlf.jsonl": "melanoma",
    "doccano_emoji_utf16.jsonl": "melanoma",
    "doccano_space.jsonl": "melanoma",
    "doccano_data_key.jsonl": "melanoma",
    "labelstudio.json": "melanoma",
    "prodigy_spans.jsonl": "melanoma",
    "hf_tokens.jsonl": "melanoma",
    "numbered.conll": "melanoma nodular",
    "space_token.conll": "carcinoma ductal",
    "comment_ends_in_letter.conll": "Hepatitis B",
    "code_with_name": "melanoma",
}


def inspected(cli, path):
    ran = cli("inspect", path)
    assert (ran.status, ran.err) == (0, "")
    return {" ".join(line.split()) for line in ran.out.splitlines()}


def converted(cli, path):
    assert cli("convert", path, "--to", "brat", "--out", "out").status == 0
    return clintag.read("out")


@pytest.mark.parametrize(("name", "mention"), MENTIONS.items())
def test_one_mention(cli, name, mention):
    assert {"Documents 1", "Mentions 1"} <= inspected(cli, ANNOTATED / name)
    (document,) = converted(cli, ANNOTATED / name)
    assert [document.text[each.start : each.end] for each in document.mentions] == [mention]


def test_a_document_for_each_task_of_label_studio(cli):
    path = ANNOTATED / "labelstudio_export.conll"
    tasks = len(re.findall("^El ", path.read_text("utf-8"), re.MULTILINE))
    assert f"Documents {tasks}" in inspected(cli, path)
    assert [len(document.mentions) for document in converted(cli, path)] == [1] * tasks


def test_a_code_with_its_name(cli):
    assert "C0025202 1 1.000" in inspected(cli, ANNOTATED / "code_with_name")
    assert converted(cli, ANNOTATED / "code_with_name")[0].mentions[0].codes == ("C0025202",)


def test_an_id_that_is_a_folder_of_another(cli):
    assert cli("tag", CHECKS / "inputs/tables/id_clash.jsonl", "--format", "brat", "--out", "out").status == 0
    assert sorted(document.text for document in clintag.read("out")) == ["Linfoma", "Melanoma"]


@pytest.mark.parametrize(("folder", "codes"), [("cantemist/dev-set2", 2660), ("QUAERO_FrenchMed/corpus", 10981)])
def test_every_note_of_the_benchmarks_gives_its_codes(caplog, folder, codes):
    assert sum(len(m.codes) for document in clintag.read(DATA / folder) for m in document.mentions) == codes
    assert "gives no code" not in caplog.text


def test_fraccos_working_remarks_are_no_codes(caplog):
    assert not any(m.codes for document in clintag.read(DATA / "fracco") for m in document.mentions)
    assert "gives no code (50840 such)" in caplog.text


def test_bad_arguments_to_tag_spark_are_refused_before_spark_works():
    with pytest.raises(clintag.ClintagError, match="tag_frame"):
        tag_spark(pandas.DataFrame({"id": [1], "text": ["Melanoma"]}))
    with pytest.raises(clintag.ClintagError, match="Give its folder"):
        tag_spark(object.__new__(DataFrame), clintag.load())
