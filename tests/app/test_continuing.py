"""`train neural --from`. The shipped model is the usual start, since going on from it takes seconds."""

import json
import shutil
from pathlib import Path

import pytest

import clintag
from clintag.corpus.formats.folders import write_folder
from clintag.corpus.text.tokens import tokenize
from clintag.features.resources import Resources
from clintag.store import SHIPPED, model_name
from clintag.taggers.neural.training.new_words import with_new_words
from clintag.taggers.neural.training.trainer import Trainer
from tests.samples import FILLERS, FINDINGS, NOTE, TINY, corpus, french_corpus, marked, spans

LABEL = "MORFOLOGIA_NEOPLASIA"
# Two abbreviations, a name that the vocabulary codes otherwise, and a name and a code that are both new.
HOUSE = {"XqE": "8070/3", "MQZ": "8000/6", "papiloma urotelial": "8120/0", "quorzoma": "9998/3"}
BRIEF = {"neural": {"schedule": {"epochs": 2}}}


def notes(folder, names, label=LABEL, size=16, day=0):
    mentions = [f"[{name}|{label}{'|' * bool(code)}{code}]" for name, code in names.items()]
    lines = (
        f"{FINDINGS[n // len(mentions) % 3].format(mentions[n % len(mentions)])} {FILLERS[n % 3]} Día {day + n}."
        for n in range(size)
    )
    write_folder([marked(line, f"n{day + number}") for number, line in enumerate(lines)], Path(folder), force=False)
    return folder


def coded(model, text):
    return [(mention.text, *mention.codes) for mention in model.tag(text).mentions]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    train, dev = notes(folder / "train", HOUSE), notes(folder / "dev", HOUSE, size=32, day=100)
    clintag.train("neural", train, dev=[dev], from_model="shipped", out=folder / "ours", device="cpu")
    return folder / "ours"


@pytest.mark.parametrize("name", HOUSE)
def test_a_house_style_is_learned(ours, name):
    text = f"Pieza quirúrgica con {name}."
    assert coded(clintag.load(), text) != [(name, HOUSE[name])]
    assert coded(clintag.load(ours), text) == [(name, HOUSE[name])]


def test_an_abbreviation_gets_the_word_vector_of_its_long_form(ours):
    new, known = clintag.load(ours).tagger.featurizer.stack.embed(tokenize("MQZ metástasis"))
    assert list(new) == list(known) != list(clintag.load().tagger.featurizer.stack.embed(tokenize("MQZ"))[0])


def test_only_abbreviations_change_how_words_and_stops_are_read():
    first = clintag.load().tagger.featurizer
    documents = [marked("Hay [ca. ductal infilt. G2|X]. Un [carcinoma. Gleason 7|X] y otro carcinoma más.")]
    resources = Resources(clintag.load().language, long_forms={"LA": "leucemia aguda"})
    new = with_new_words(first, documents, resources)
    assert {"infilt"} <= new.splitter.abbreviations - first.splitter.abbreviations <= {"ca", "infilt"}
    assert (new.stack.embed(tokenize("la")) == first.stack.embed(tokenize("la"))).all()


def test_what_was_known_is_kept(ours):
    text = (Path(__file__).parents[2] / "examples/nota.txt").read_text("utf-8") + "\nHepatocarcinoma en el hígado."
    before, after = (model.predict([clintag.Document("", text)])[0] for model in (clintag.load(), clintag.load(ours)))
    assert [(m.text, m.codes) for m in after.mentions] == [(m.text, m.codes) for m in before.mentions]
    assert after.mentions[-1].text == "Hepatocarcinoma"
    assert clintag.load(ours).tag("Biopsia de pulmón: XqE.").tumours[0].morphology == "8070/3"


def test_the_report_compares_before_and_after(ours, cli):
    report = ours.with_name("ours-report")
    before, after = (json.loads((each / "report.json").read_text()) for each in (report / "before", report))
    assert before["model"] == model_name(SHIPPED)
    assert before["documents_digest"] == after["documents_digest"]
    scores = [each["scores"]["all"]["measures"]["with_codes_as_tagged"]["f1"] for each in (before, after)]
    assert scores[0] < 0.5 < scores[1]
    assert all("after beats before" in (report / name).read_text("utf-8") for name in ("report.md", "report.html"))
    assert cli("compare", report / "before", report, "--out", "both").status == 0


def test_going_on_twice_keeps_both_styles_and_needs_no_earlier_model(ours, cli):
    shutil.copytree(ours, "first")
    ran = cli("train", "neural", notes("more", {"WvB": "8090/3"}), "--from", "first", "--out", "second")
    assert (ran.status, "before" in ran.out, "after" in ran.out) == (0, True, True)
    assert model_name(Path("first")).endswith(model_name(ours)[-9:])
    shutil.rmtree("first")
    second = clintag.load("second")
    for name, code in (HOUSE | {"WvB": "8090/3"}).items():
        assert coded(second, f"Pieza quirúrgica con {name}.") == [(name, code)]
    assert second.trained_with["from"]["from"]["model"] == model_name(SHIPPED)


@pytest.mark.parametrize("code", ["C0004057", ""])
def test_a_new_label_is_added_beside_one_that_the_corpus_lacks(cli, code):
    drugs = notes("drugs", {"aspirina": code, "cisplatino": code and "C0008838"}, "DRUG", size=80)
    ran = cli("train", "neural", drugs, "--from", "shipped", "--out", "m")
    assert f"no mention of {LABEL}" in ran.err
    tagged = clintag.load("m").tag("Paciente con aspirina desde marzo. La biopsia muestra adenocarcinoma de colon.")
    expected = [("DRUG", *filter(None, [code])), (LABEL, "8140/3")]
    assert [(mention.label, *mention.codes) for mention in tagged.mentions] == expected
    assert tagged.tumours[0].morphology == "8140/3"


def test_a_model_with_dictionaries_and_nesting_goes_on(neural_model, tmp_path):
    train = notes(tmp_path / "c", {"quorzoma": "9998/3", "melanoma": "8720/3"}, "TUMOUR", size=40)
    model = clintag.train("neural", train, from_model=neural_model, out=tmp_path / "m")
    assert coded(model, "Se confirma quorzoma en la pieza.") == [("quorzoma", "9998/3")]
    assert spans(model.tag(NOTE)) == spans(clintag.load(neural_model).tag(NOTE))
    assert ("riñón", "ORGAN") in spans(model.tag("Hay un tumor del riñón sin más datos."))


def test_a_model_with_contextual_embeddings_goes_on_to_a_new_label(tmp_path, encoder):
    embeddings = [*TINY["neural"]["embeddings"], {"kind": "transformer", "source": encoder.source}]
    settings = TINY | {"neural": TINY["neural"] | {"embeddings": embeddings}}
    tumours, drugs = (
        notes(tmp_path / "t", {"melanoma": ""}, size=40),
        notes(tmp_path / "d", {"aspirina": ""}, "DRUG", 40),
    )
    clintag.train("neural", tumours, out=tmp_path / "a", settings=settings)
    model = clintag.train("neural", drugs, from_model=tmp_path / "a", out=tmp_path / "b")
    assert spans(model.tag(FINDINGS[0].format("aspirina"))) == [("aspirina", "DRUG")]
    first, then = (each.tagger.networks[0].stored["narrow.mean"] for each in (clintag.load(tmp_path / "a"), model))
    assert list(first) == list(then)


def test_each_code_system_learns_its_new_codes(tmp_path):
    write_folder(french_corpus(), tmp_path / "first", force=False)
    clintag.train("neural", tmp_path / "first", out=tmp_path / "a", settings=TINY)
    line = "La biopsie montre un [sarcome|MORPHOLOGY|8800/3] du [rein|SITE|C64.9], de [grade 4|GRADE|4]. Jour {}."
    write_folder([marked(line.format(n), f"n{n}") for n in range(12)], tmp_path / "more", force=False)
    model = clintag.train("neural", tmp_path / "more", from_model=tmp_path / "a", out=tmp_path / "b")
    gold = [marked(line.format(99)), *french_corpus(5, seed=1)]
    assert clintag.score(gold, model.predict(gold))["measures"]["with_codes"]["f1"] == 1


def test_codes_that_a_model_cannot_give_are_counted(cli):
    ran = cli("train", "neural", notes("c", {"melanoma": "C0025202"}), "--from", "shipped", "--out", "m")
    assert "only ICD-O morphologies, so 1 other" in ran.err
    assert coded(clintag.load("m"), "Pieza con melanoma.") == [("melanoma", "8720/3")]


def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch):
    train, save = notes(tmp_path / "c", HOUSE), Trainer._save

    def go_on(out):
        return clintag.train("neural", train, from_model="shipped", out=tmp_path / out, settings=BRIEF, device="cpu")

    def interrupted(trainer):
        save(trainer)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_save", interrupted)
        with pytest.raises(KeyboardInterrupt):
            go_on("a")
    assert go_on("a").name.partition("@")[2] == go_on("b").name.partition("@")[2]


def test_settings_that_the_first_model_has_decided_are_named(cli, home):
    ran = cli("train", "neural", notes("c", HOUSE), "--from", "shipped", "--preset", home / "tiny.toml", "--out", "m")
    assert "design: neural.embeddings, neural.networks, neural.network." in ran.err


def test_what_cannot_go_on_is_refused_and_nothing_is_lost(cli, crf_model, neural_model):
    shutil.copytree(neural_model, "first")
    Path("link").symlink_to("first")
    Path("private.toml").write_text("[normalizer]\ndictionary = false")
    write_folder(french_corpus(), Path("french"), force=False)
    write_folder(corpus(), Path("c"), force=False)
    name = model_name(Path("first"))
    for out in ("first", "link", "first/tagger"):
        cli("train", "neural", "c", "--from", "first", "--out", out, "--force").refused("input", "another --out")
    cli("train", "crf", "c", "--from", "first", "--out", "m").refused("CRF", "--from")
    cli("train", "neural", "c", "--from", crf_model, "--out", "m").refused("CRF", "neural one")
    cli("train", "neural", "c", "--from", "nowhere", "--out", "m").refused("no model here")
    cli("train", "neural", "french", "--from", "first", "--out", "m").refused("Spanish", "another language")
    cli("train", "neural", "c", "--lang", "fr", "--from", "first", "--out", "m").refused("another language")
    cli("train", "neural", "c", "--from", "first", "--preset", "private.toml", "--out", "m").refused("dictionary")
    assert clintag.load("first").name == name
    assert not list(Path().glob("m*"))


def test_a_label_of_your_own_and_mentions_without_a_code_are_named(cli):
    notes("slips", {"XqE": ""}, size=8)
    notes("more", {"melanoma": "8720/3"}, "Tumor", size=8, day=8)
    Path("brief.toml").write_text("neural.schedule.epochs = 1")
    said = cli("train", "neural", "slips", "more", "--from", "shipped", "--out", "m", "--preset", "brief.toml").err
    assert f"New to the model: Tumor. If that is your name for {LABEL}" in said
    assert "Mentions without a code" in said


def test_shipped_names_our_model_unless_you_have_one_of_that_name(ours, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert clintag.load("shipped").name == model_name(SHIPPED)
    shutil.copytree(ours, "shipped")
    assert clintag.load("shipped").local_usage.abbreviations
