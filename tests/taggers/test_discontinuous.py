from dataclasses import replace

import pytest

import clintag
from clintag.corpus.document import Document, Mention
from clintag.corpus.text.languages import get_language
from clintag.corpus.text.sentences import Splitter
from clintag.features.resources import Resources, Workspace
from clintag.store import save_model
from clintag.taggers.coordination import Joiner
from clintag.taggers.discontinuous import as_spans, continuation_suffixes, joined
from clintag.training.fitting import fit_model
from clintag.training.recipe import Recipe
from clintag.training.settings import read_settings
from tests.samples import TINY, corpus, marked, spans

ORGANS = ["renal", "pulmonar", "ovárico", "gástrico"]
KINDS = {"de células claras": "8310/3", "de células pequeñas": "8041/3", "papilar": "8050/3"}


def with_cut(document, label, *pieces, codes=()):
    fragments = tuple((start := document.text.index(piece), start + len(piece)) for piece in pieces)
    mention = replace(Mention.within(document.text, label, fragments), codes=codes)
    return document.with_mentions([*document.mentions, mention])


def cut_by_its_site(organ, kind):
    document = marked(f"La biopsia muestra carcinoma [{organ}|ORGAN] {kind} en la pieza.", f"{organ} {kind}")
    return with_cut(document, "TUMOUR", "carcinoma", kind, codes=(KINDS[kind],))


def keys(document):
    return [(mention.label, mention.fragments) for mention in document.mentions]


THREE_PIECES = with_cut(marked("[masa|T] y tumor [ovárico|O] seroso, ya límite"), "T", "tumor", "seroso", "límite")
SHARED_HEAD = with_cut(marked("[[douleur|T] aiguë|T] ou chronique"), "T", "douleur", "chronique")


@pytest.mark.parametrize("document", [cut_by_its_site("renal", "papilar"), THREE_PIECES, SHARED_HEAD])
def test_joining_undoes_splitting(document):
    split = as_spans(document, continuation_suffixes([document] * 10))
    assert all(len(span.fragments) == 1 for span in split.mentions)
    assert keys(joined(split, Splitter())) == keys(document)


def test_a_few_discontinuous_mentions_add_no_label():
    assert continuation_suffixes([THREE_PIECES] * 9) == {}


@pytest.mark.parametrize("before", ["Hay un [tumor|T]. Es", "El [ovario|O] es"])
def test_a_continuation_needs_a_head_of_its_label_in_its_sentence(before):
    document = marked(f"{before} [seroso|T, continued].")
    assert joined(document, Splitter()).mentions == document.mentions[:1]


@pytest.mark.parametrize("tagger", ["crf", "neural"])
def test_each_tagger_learns_them_and_the_whole_is_coded(tagger, tmp_path):
    cut = [cut_by_its_site(organ, kind) for organ in ORGANS for kind in KINDS]
    recipe = Recipe(tagger, (), settings=read_settings(overrides=TINY))
    model, _ = fit_model(
        [*corpus(), *cut[1:] * 3], recipe, Resources(get_language("es")), Workspace(tmp_path, tmp_path)
    )
    save_model(model, tmp_path / "model")
    model = clintag.load(tmp_path / "model")
    for document in (model.predict([Document("", cut[0].text)])[0], model.tag(cut[0].text)):
        assert spans(document) == [("carcinoma de células claras", "TUMOUR"), ("renal", "ORGAN")]
        assert document.mentions[0].best_codes == ("8310/3",)
    assert model.tagger.mention_labels == ["ORGAN", "TUMOUR"]


def test_a_stored_joiner_still_joins_coordinated_mentions():
    note = marked("une [douleur du [dos|ANAT]|DISO], du [cou|ANAT] ou des [bras|ANAT]")
    found = Joiner({"DISO ANAT True": 0.5}, (",", "ou"), ("du", "des")).join(note)
    assert [m.text for m in found.mentions if len(m.fragments) > 1] == ["douleur des bras", "douleur du cou"]
