import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clintag.corpus.document import Candidate, Document, Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.brat import format_annotations, read_annotations
from clintag.corpus.formats.reading import read_corpus

TEXT = "Título\nœdème du visage et des lèvres\nfin"
ANN = (
    "T1\tDISO 7 22\tœdème du visage\n#1\tAnnotatorNotes T1\tc0542571 C0013604\n"
    "T2\tANAT 16 22\tvisage\nN1\tReference T2 UMLS:C0015450\tFace\n"
    "T3\tOBJC 16 22\tvisage\n#2\tAnnotatorNotes T3\tIs this right in 2 cases?\n"
    "T4\tDISO 7 12;26 36\tœdème des lèvres\n"
    "R1\tPart Arg1:T1 Arg2:T2\t\nA1\tNegated T1\nE1\tEvent:T1\n*\tEquiv T2 T3\n"
)
EXPECTED = [
    ("DISO", "œdème des lèvres", ()),
    ("DISO", "œdème du visage", ("C0542571", "C0013604")),
    ("ANAT", "visage", ("C0015450",)),
    ("OBJC", "visage", ()),
]


def read(folder, text=TEXT, ann=ANN, encoding="utf-8"):
    (folder / "a.txt").write_bytes(text.encode(encoding))
    (folder / "a.ann").write_bytes(ann.encode(encoding))
    return read_corpus([folder])[0]


def seen(document):
    return [(m.label, unicodedata.normalize("NFC", m.text), m.codes) for m in document.mentions]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_kind_of_line_in_every_kind_of_file(tmp_path, encoding, line_end):
    assert seen(read(tmp_path, TEXT.replace("\n", line_end), ANN.replace("\n", line_end), encoding)) == EXPECTED


def test_decomposed_accents_under_composed_offsets(tmp_path):
    assert seen(read(tmp_path, unicodedata.normalize("NFD", TEXT))) == EXPECTED


@pytest.mark.parametrize(
    ("text", "offsets"),
    [("a\r\nb\r\ntumor", "6 11"), ("a\r\nb\r\ntumor", "4 9"), ("a\nb\ntumor", "6 11"), ("\ufeffa tumor", "3 8")],
)
def test_the_text_column_tells_how_offsets_were_counted(tmp_path, text, offsets):
    document = read(tmp_path, text, f"T1\tX {offsets}\ttumor\n")
    (mention,) = document.mentions
    assert document.text[mention.start : mention.end] == "tumor"


def test_a_few_misfits_are_named_and_kept_apart(tmp_path, caplog):
    document = read(tmp_path, ann=ANN + "T9\tDISO 0 5\tother\n")
    assert (seen(document), len(document.misaligned)) == (EXPECTED, 1)
    assert "a.ann:12" in caplog.text


@pytest.mark.parametrize(
    ("text", "ann", "cause"),
    [
        ("another text altogether", ANN, "a.ann:1: .* does not match"),
        (TEXT, "T1\tDISO seven\tx", "a.ann:1: not a BRAT line"),
        (TEXT, "T1\tX 0 6\tTítulo\nT1\tY 0 6\tTítulo", "a.ann:2: .* twice"),
        (TEXT, "", "no mention is annotated"),
    ],
)
def test_bad_annotations_stop_the_run(tmp_path, text, ann, cause):
    with pytest.raises(ClintagError, match=cause):
        read(tmp_path, text, ann)


def test_a_text_needs_its_ann_which_may_be_empty(tmp_path):
    (tmp_path / "b.txt").write_text("nada")
    (tmp_path / "b.ann~").write_text("an editor's backup")
    with pytest.raises(ClintagError, match=r"b\.txt: no \.ann"):
        read(tmp_path)
    (tmp_path / "b.ann").touch()
    assert [len(document.mentions) for document in read_corpus([tmp_path])] == [4, 0]


def test_equal_names_in_two_folders_get_different_ids(tmp_path):
    for name in "xy":
        (tmp_path / name).mkdir()
        read(tmp_path / name)
    assert [document.id for document in read_corpus([tmp_path])] == ["x/a", "y/a"]
    assert len({document.id for document in read_corpus([tmp_path / "x", tmp_path / "y"])}) == 2


@given(st.data(), st.text("añ1-\t \n\r", min_size=1, max_size=30))
def test_round_trip(tmp_path_factory, data, middle):
    text = f"x{middle}y"
    solid = st.sampled_from([index for index, letter in enumerate(text) if not letter.isspace()])
    bounds = data.draw(st.lists(st.tuples(solid, solid).map(sorted), max_size=4))
    codes = data.draw(st.sampled_from([(), ("8000/6",), ("C0000001", "C0000002"), ("LOCAL",)]))
    mentions = [replace(Mention.within(text, "X", ((first, last + 1),)), codes=codes) for first, last in bounds]
    document = Document("a", text).with_mentions(mentions)
    path = tmp_path_factory.mktemp("brat") / "a.ann"
    path.write_bytes(format_annotations(document).encode())
    assert read_annotations(path, Document("a", text)) == (document, [])


def test_offsets_in_utf16_units(tmp_path):
    assert seen(read(tmp_path, "🙂🙂 un tumor", "T1\tX 8 13\ttumor\n")) == [("X", "tumor", ())]


@pytest.mark.parametrize(
    ("note", "codes"),
    [
        ("C0024299; Linfoma; Neoplastic Process", ("C0024299",)),
        ("c0024299; Linfoma tipo 2 | C0027651; Neoplasia", ("C0024299", "C0027651")),
        ("C0042845; B12; Vitamin", ("C0042845",)),
        ("9590/3 Linfoma maligno, SAI", ("9590/3",)),
        ("C77.0 9590/3 - linfoma cervical", ("C77.0", "9590/3")),
        ("C85.9: linfoma", ("C85.9",)),
        ("118600007 | Malignant lymphoma |", ("118600007",)),
        ("9590/3 (linfoma)", ("9590/3",)),
        ("9590/3 no es correcto", ()),
        *((note, ()) for note in ("12/03/2020", "2020-03-12", "12.03.20", "03/2020", "12-mar-2020 10:30", "2,5cm")),
        ("no es 9590/3, 9591/3", ()),
        ("9590/3; ¿o es un sarcoma?", ()),
        ("250000 Unidades", ()),
        ("2; revisar", ()),
    ],
)
def test_a_note_gives_the_code_that_it_begins_with_or_is_counted(tmp_path, caplog, note, codes):
    document = read(tmp_path, "linfoma", f"T1\tX 0 7\tlinfoma\n#1\tAnnotatorNotes T1\t{note}\n")
    assert document.mentions[0].codes == codes
    assert ("a.ann:2: this note gives no code (1 such)" in caplog.text) == (not codes)
    assert note not in caplog.text


def test_notes_of_other_types_and_targets_are_counted(tmp_path, caplog):
    ann = "T1\tX 0 7\tlinfoma\n#1\tICD-O T1\t9590/3\n#2\tAnnotatorNotes E1\t9590/3\n"
    assert read(tmp_path, "linfoma", ann).mentions[0].codes == ()
    assert "(2 such)" in caplog.text


@pytest.mark.parametrize("codes", [(), ("9590/3",)])
def test_candidates_are_shown_for_review_and_never_read_back(tmp_path, caplog, codes):
    candidates = (Candidate("9590/3", 0.5), Candidate("9591/3", 0.254))
    sure = Mention("X", ((0, 7),), "linfoma", codes=codes, candidates=candidates, cue="posible\nlinfoma")
    assert "9591/3" not in format_annotations(Document("a", "linfoma", (sure,)))
    ann = format_annotations(Document("a", "linfoma", (replace(sure, review_reason="Unsure."),)))
    assert "\tCandidates T1\t9590/3 (0.50); 9591/3 (0.25)\n" in ann
    assert read(tmp_path, "linfoma", ann).mentions[0].codes == codes
    assert not caplog.text


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        ([], {}),
        (["Assertion T1 negated"], {"assertion": "negated", "historical": False}),
        (["Subject T1 family", "Historical T1", "NeedsReview T1"], {"subject": "family", "historical": True}),
        (["Assertion T1 present", "Subject T1", "Assertion E1 negated"], {}),
    ],
)
def test_a_mentions_status_is_read_from_its_attributes(tmp_path, attributes, status):
    ann = "".join(f"A{n}\t{each}\n" for n, each in enumerate(attributes)) + "T1\tDISO 7 12\tœdème\n"
    document = read(tmp_path, ann=ann)
    assert document.mentions[0].status == status
    assert read(tmp_path, ann=format_annotations(document)) == document
