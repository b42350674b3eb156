import re
import zipfile
from collections import Counter

import pytest

import clintag
from benchmarks import nubes
from clintag.corpus.datasets.archives import unpack
from clintag.corpus.datasets.catalog import layouts
from clintag.corpus.formats.folders import write_folder
from clintag.eval.metrics import all_scores
from clintag.scoring import match_predictions, read_gold, valid_codes
from tests.assertion.test_asserter import bracketed
from tests.real.paths import CHECKS, DATA


def scored(gold, predicted):
    outcomes = match_predictions(read_gold([str(gold)], DATA), CHECKS / "scorers" / predicted).outcomes
    return all_scores(outcomes, valid_codes("cantemist", DATA, ()))


def test_cantemist_scores_equal_the_official_ones():
    measures = scored("cantemist", "cantemist-dev2")["measures"]
    found = [
        [round(measures[name][score], 3) for score in ("precision", "recall", "f1")] for name in ("exact", "with_codes")
    ]
    assert found == [[0.840, 0.805, 0.822], [0.750, 0.719, 0.734]]


@pytest.mark.parametrize("gold", ["cantemist", DATA / "cantemist/dev-set2/cantemist-coding/dev2-coding.tsv"])
def test_map_equals_the_official_one(gold):
    assert round(scored(gold, "cantemist-dev2-coding.tsv")["map"], 3) == 0.702


def test_quaero_scores_equal_brateval():
    measures = scored(DATA / "QUAERO_FrenchMed/corpus/dev/EMEA", "quaero-dev-emea")["measures"]
    found = [
        (*(measures[name][n] for n in ("tp", "fp", "fn")), round(measures[name]["f1"], 4))
        for name in ("exact", "inexact")
    ]
    assert found == [(1001, 207, 1259, 0.5773), (1075, 133, 1048, 0.6455)]
    assert measures["with_codes"]["tp"] == 665


@pytest.mark.parametrize(
    "folder",
    [
        *(DATA / "cantemist" / name for name in ("train-set", "dev-set1", "dev-set2")),
        DATA / "QUAERO_FrenchMed/corpus",
        *(CHECKS / "formats" / name for name in ("brat-tutorial", "brat-bom")),
    ],
)
def test_a_brat_round_trip_changes_nothing(folder, tmp_path):
    documents = clintag.read(folder)
    write_folder(documents, tmp_path / "copy", force=False)
    before, after = (
        {d.id: (d.text, d.mentions, d.misaligned) for d in each}
        for each in (documents, clintag.read(tmp_path / "copy"))
    )
    assert before == after
    stated = sum(line.startswith(b"T") for path in folder.rglob("*.ann") for line in path.read_bytes().splitlines())
    assert sum(len(document.mentions + document.misaligned) for document in documents) == stated
    assert sum(len(document.misaligned) for document in documents) <= stated // 1000


@pytest.mark.parametrize("name", ["pharmaconer.iob.txt", "ncbi.conll.tsv"])
def test_other_peoples_conll(name):
    begins = sum(line.split("\t")[-1].startswith("B") for line in (CHECKS / "formats" / name).read_text().splitlines())
    assert sum(len(document.mentions) for document in clintag.read(CHECKS / "formats" / name)) == begins > 0


@pytest.mark.parametrize(("name", "first"), [("doccano-spans.jsonl", "EU"), ("doccano-relations.jsonl", "medkit")])
def test_other_peoples_doccano(name, first):
    assert clintag.read(CHECKS / "formats" / name)[0].mentions[0].text == first


@pytest.mark.parametrize("name", ["assertion.tsv", "assertion-forms.tsv"])
def test_every_assertion_check(name):
    rows = [line.split("\t") for line in (CHECKS / name).read_text("utf-8").splitlines()[1:]]
    found = [bracketed(language, sentence) for language, sentence, *_ in rows]
    assert [[mention.assertion, mention.subject] for mention in found] == [row[2:] for row in rows]


def test_nubes_held_out_sample():
    shares = nubes.measure([DATA / "nubes/SAMPLE-005"])
    assert shares["negated"] >= 0.90
    assert shares["uncertain"] >= 0.75
    assert shares["words_in_scope"] <= 0.02


def test_fracco_is_read_with_three_labels_and_official_codes():
    mentions = [mention for document in read_gold(["fracco:fit"], DATA) for mention in document.mentions]
    assert Counter(m.label for m in mentions) == {"morphologie": 15305, "topographie": 11378, "differenciation": 610}
    codes = [code for mention in mentions for code in mention.codes]
    assert len(codes) == 26028
    assert all(re.fullmatch(r"\d{4}/\d|C\d\d(\.\d)?|\d", code) for code in codes)


def test_an_archive_of_cantemists_cases_is_sorted_back_into_their_splits(tmp_path):
    texts = list(DATA.glob("cantemist/*/cantemist-norm/*.txt"))
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in (f"{path.stem}.{kind}" for path in texts for kind in ("txt", "ann")):
            archive.writestr(name, "")
    unpack(tmp_path / "all.zip", layouts()["fracco"].downloads[0], tmp_path)
    assert {path.name: path.parent.name for path in tmp_path.glob("*/*.txt")} == {p.name: p.parts[-3] for p in texts}
