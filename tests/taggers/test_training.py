import subprocess
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import clintag
from clintag.corpus.document import Document, Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.stored import StoredFolder
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.text.languages import get_language
from clintag.corpus.text.sentences import Splitter
from clintag.corpus.text.tokens import tokenize
from clintag.features.devices import memory_guard, resolve_device
from clintag.features.embeddings.transformer import Encoding, Transformer
from clintag.features.lexicon import Lexicon
from clintag.features.resources import Resources, Workspace
from clintag.taggers.crf import hard_negatives
from clintag.taggers.crf.crfsuite import Layer
from clintag.taggers.crf.fitting import fit_crf
from clintag.taggers.neural.data import report_style
from clintag.taggers.neural.data.batches import Layout
from clintag.taggers.neural.data.terminology import names_document
from clintag.taggers.neural.network.bilstm_crf import BiLstmCrf, Targets
from clintag.taggers.neural.network.projection import Projection
from clintag.taggers.neural.training import ensemble, fitting
from clintag.taggers.neural.training import trainer as training
from clintag.taggers.neural.training.examples import Pieces
from clintag.taggers.neural.training.fitting import fit_neural
from clintag.taggers.neural.training.trainer import Trainer
from clintag.taggers.neural.training.validation import Validation
from clintag.taggers.selection import Selection, select
from clintag.taggers.spans import Span, encode
from clintag.taggers.storage import load_tagger
from clintag.training.settings import read_settings
from tests.samples import FILLERS, TINY, corpus, marked, spans

SPANISH = get_language("es")
SETTINGS = read_settings(overrides=TINY)
NO_RESOURCES = Resources(SPANISH)


def fitted(folder, documents=None, device="cpu", epochs=3, adversarial=0.0, resources=NO_RESOURCES, **changes):
    schedule = replace(SETTINGS.neural.schedule, epochs=epochs, adversarial=adversarial)
    settings = replace(SETTINGS.neural, **{"schedule": schedule, **changes})
    return fit_neural(documents or corpus(12), settings, resources, Workspace(folder, folder, device))


def fit(*arguments, **changes):
    return fitted(*arguments, **changes).tagger


def same_weights(first, second):
    ours, theirs = ([each for network in t.networks for each in network.stored.values()] for t in (first, second))
    return all(map(np.array_equal, ours, theirs))


def shown(trainer, epochs=20):
    """Each sentence of some epochs, with its targets."""
    for _ in range(epochs):
        for batch, targets in trainer.epochs.draw(trainer.last_losses, trainer.random)[0]:
            for at, sentence in enumerate(batch.sentences):
                yield sentence, Targets(*(each[at : at + 1] for each in targets))


def test_a_seed_fixes_the_result_even_across_an_interruption(tmp_path, monkeypatch):
    unbroken = fit(tmp_path / "a")
    assert not same_weights(unbroken, fit(tmp_path / "b", resources=Resources(SPANISH, seed=1)))
    train_epoch, epochs_run = Trainer._train_epoch, []

    def interrupted_once(trainer, epoch, stop):
        epochs_run.append(epoch)
        loss = train_epoch(trainer, epoch, stop)
        if epochs_run == [0, 1]:
            raise KeyboardInterrupt
        return loss

    monkeypatch.setattr(Trainer, "_train_epoch", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "c")
    assert same_weights(unbroken, fit(tmp_path / "c"))
    assert epochs_run == [0, 1, 1, 2]


def test_training_stops_early_and_keeps_the_best_epoch(tmp_path, monkeypatch):
    scores = iter([0.5, 0.9, *[0.6] * 30])
    weights = []

    def scripted(validation, network):
        weights.append(network.emit.weight.detach().clone())
        return next(scores)

    monkeypatch.setattr(Validation, "f1", scripted)
    monkeypatch.setattr(training, "_NOISY_MENTIONS", 0)
    tagger, (curve,), _ = fitted(tmp_path, epochs=30)
    assert len(curve) == 2 + SETTINGS.neural.schedule.patience
    assert np.array_equal(tagger.networks[0].stored["emit.weight"], weights[1].half().numpy())
    # Of the kept epoch's 0.9. The last one's 0.6 would give 0.36.
    assert tagger.selection.threshold == 0.5


def test_a_few_held_out_mentions_do_not_stop_training(tmp_path, monkeypatch):
    scores = iter([0.5, 0.9, *[0.8] * 8])
    monkeypatch.setattr(Validation, "f1", lambda *_: next(scores))
    assert len(fitted(tmp_path, epochs=10).curves[0]) == 10


@pytest.mark.parametrize(("share", "is_scored"), [(0.0, False), (0.01, True)])
def test_nothing_is_held_out_when_asked(tmp_path, share, is_scored):
    (curve,) = fitted(tmp_path, schedule=replace(SETTINGS.neural.schedule, epochs=1, held_out=share)).curves
    assert (curve[0]["held_out_f1"] is not None) == is_scored


def test_each_network_holds_out_other_documents_and_is_shown_nothing_of_them(tmp_path, trainers):
    documents = corpus(20)
    fit(tmp_path, documents, epochs=1, networks=2)
    held = [trainer.validation.held_out for trainer in trainers]
    assert (held[0] & ~held[1]).any()
    for trainer, held_out in zip(trainers, held, strict=True):
        table = trainer.epochs.examples.tokens.table
        # Each token becomes the number of its document.
        table.tokens = table.owners
        scored = {table.owners[table.sentences[number][0]] for number in held_out.nonzero()}
        assert scored ^ {owner for sentence, _ in shown(trainer) for owner in sentence} == set(range(20))


def test_the_number_of_cores_changes_no_weight(tmp_path, cores):
    taggers = []
    for count in (1, 3):
        cores(count)
        taggers.append(fit(tmp_path / str(count), epochs=2, networks=2))
        assert torch.get_num_threads() == count
    assert same_weights(*taggers)


def test_networks_train_at_once_and_one_interruption_stops_them_all(tmp_path, monkeypatch, cores):
    both, train_epoch = threading.Barrier(2, timeout=60), Trainer._train_epoch

    def interrupted(trainer, epoch, stop):
        if epoch == 1:
            both.wait()
            if trainer.seed == 1:
                raise KeyboardInterrupt
            assert stop.wait(60)
        return train_epoch(trainer, epoch, stop)

    cores(2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_train_epoch", interrupted)
        fit(tmp_path / "a", epochs=2, networks=2)
    assert [len(torch.load(path)["history"]) for path in (tmp_path / "a").glob("network-*.pt")] == [1, 1]
    assert same_weights(fit(tmp_path / "a", epochs=2, networks=2), fit(tmp_path / "b", epochs=2, networks=2))


@pytest.mark.parametrize(("at_once", "minutes"), [(1, 23), (2, 13), (3, 10)])
def test_the_time_left_is_that_of_all_networks(at_once, minutes):
    begun = SimpleNamespace(epochs_left=3, history=[{"seconds": 60}])
    waiting = SimpleNamespace(epochs_left=10, history=[])
    assert ensemble._seconds_left([begun, waiting, waiting], at_once) == 60 * minutes


def test_a_step_has_as_many_operations_for_a_long_sentence_as_for_a_short_one(tmp_path, trainers, monkeypatch):
    class Counting(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            counts[-1] += 1
            return operation(*arguments, **(options or {}))

    fit(tmp_path, epochs=1, adversarial=0.03)
    # Outside the LSTM's own kernel, which not every CPU has.
    monkeypatch.setattr(torch.nn.LSTM, "forward", lambda lstm, inputs: (inputs[..., : lstm.hidden_size], None))
    counts, (trainer,) = [], trainers
    for length in (16, 64, 250):
        pieces = Pieces(torch.ones(2, 1, dtype=torch.long), torch.full((2, 1), length))
        (batch,), _ = trainer.epochs.examples.batches(pieces, torch.zeros(2, dtype=torch.bool), 800)
        counts.append(0)
        with Counting():
            trainer._learn(*batch, window=10)
    assert counts[0] == counts[1] == counts[2] > 0


def test_batches_come_in_few_shapes_and_hold_every_token_once():
    lengths = torch.randint(1, 257, (3000,), generator=torch.Generator().manual_seed(0))
    layout = Layout.of(lengths, 800)
    assert len(set(layout.shapes)) <= 20
    assert torch.equal(layout.sentences[layout.filled].bincount(), lengths)
    assert layout.filled.float().mean() > 0.9


def test_the_held_out_score_is_that_of_the_tagger(tmp_path, trainers):
    # Mentions that no other document has, so that some are missed.
    documents = [marked(f"Se ve un [melanoma|X] aquí. Hay [{n}|X] y {n + 1}, o {n} y 7.", str(n)) for n in range(6)]
    documents += [marked(f"Se ve un [melanoma|X] aquí. Hay {n} y {n + 1}, o {n} y 7.", str(n)) for n in range(6, 24)]
    schedule = replace(SETTINGS.neural.schedule, epochs=8, held_out=0.4)
    tagger, (trainer,) = fit(tmp_path, documents, schedule=schedule, threshold=0.5, features=()), trainers
    held = [documents[number] for number in fitting._held_out(documents, 0.4, seed=0)]
    assert 0.5 < trainer.kept_f1 < 1
    assert trainer.kept_f1 == pytest.approx(clintag.score(held, tagger.tag(held))["measures"]["exact"]["f1"])


@pytest.mark.parametrize(
    ("f1", "given", "threshold"),
    [
        (0.9, {}, 0.5),
        (0.7, {}, 0.42),
        (0.0, {}, 0.3),
        (0.7, {"adversarial": 0.03}, 0.35),
        (0.7, {"threshold": 0.6}, 0.6),
    ],
)
def test_a_threshold_not_given_follows_the_held_out_score_and_is_saved(tmp_path, monkeypatch, f1, given, threshold):
    monkeypatch.setattr(Validation, "f1", lambda *_: f1)
    fit(tmp_path / "work", epochs=1, **given).save(tmp_path / "saved")
    assert load_tagger(StoredFolder(tmp_path / "saved"), SPANISH, "cpu").selection.threshold == threshold


def test_an_adversarial_step_reads_each_batch_again_in_a_harder_form(tmp_path, monkeypatch):
    passes, loss = [], BiLstmCrf.loss

    def watched(network, inputs, mask, *rest):
        losses = loss(network, inputs, mask, *rest)
        passes.append((inputs.detach(), mask, losses.detach().sum(), network.case.weight.detach().clone()))
        return losses

    monkeypatch.setattr(BiLstmCrf, "loss", watched)
    fit(tmp_path, epochs=2, adversarial=0.03, network=replace(SETTINGS.neural.network, dropout=0.0))
    for (clean, mask, easier, _), (moved, _, harder, _) in zip(passes[::2], passes[1::2], strict=True):
        assert harder > easier
        assert (moved - clean)[mask].square().mean().sqrt() == pytest.approx(0.03, rel=0.01)
    # What makes the inputs learns too.
    assert (passes[-1][-1] - passes[0][-1]).abs().max() > 0.01


def test_neither_tagger_learns_from_a_dictionary_of_a_documents_own_annotations(tmp_path):
    """No mention here stands in two documents, so no dictionary feature may ever be met in training."""
    documents = [marked(f"Se ve un [{letter * 5}oma|X] aquí.", letter) for letter in "bcdfghjklm"]
    crf = fit_crf(
        documents, replace(SETTINGS.crf, features=("shape", "dictionary")), NO_RESOURCES, Workspace(tmp_path, tmp_path)
    )
    assert not [name for name in crf.layers[0].tagger.info().attributes if name.startswith(("seen", "inside"))]
    assert list(fit(tmp_path, documents, epochs=1).vocabulary.features) == ["glued"]


@pytest.mark.parametrize("augmentation", [True, False])
def test_augmentation_replaces_and_crops_and_the_targets_follow(tmp_path, trainers, augmentation):
    written = {"tiene [timoma|X] hoy .", "con [[melanoma|X] nodular|X] ayer .", "nada más"}
    documents = [marked(markup, f"{number} {markup}") for number in range(3) for markup in sorted(written)]
    fit(tmp_path, documents, epochs=1, schedule=replace(SETTINGS.neural.schedule, epochs=1, augmentation=augmentation))
    seen = set()
    for sentence, targets in shown(trainers[0], epochs=200):
        words = [token.word for token in sentence]
        found = [
            Span(start, start + width + 1, 0) for start, width, _ in targets.is_mention(8, 1)[0].nonzero().tolist()
        ]
        assert targets.tags[0, : len(words)].T.tolist() == [encode(found, len(words), inner) for inner in (False, True)]
        for start, end, _ in found:
            words[start] = f"[{words[start]}"
            words[end - 1] += "|X]"
        seen.add(" ".join(words))
    names = ("[timoma|X]", "[melanoma|X]", "[[melanoma|X] nodular|X]")
    frames = ("tiene {} hoy .", "tiene {} hoy", "tiene {}", "con {} ayer .", "con {} ayer", "con {}")
    possible = {frame.format(name) for frame in (*frames, "{} hoy", "{} ayer", "{}") for name in names}
    possible |= {"nada mas", "nada", "mas"}
    assert seen <= possible
    assert len(seen) > 25 if augmentation else len(seen) == 3


@pytest.mark.parametrize("fine_tune", [False, True])
def test_a_model_carries_its_encoder_which_changes_only_if_fine_tuned(tmp_path, encoder, fine_tune):
    tagger = fit(tmp_path / "work", epochs=2, embeddings=(replace(encoder, fine_tune=fine_tune),))
    tagger.save(tmp_path / "saved")
    loaded, tokens = load_tagger(StoredFolder(tmp_path / "saved"), SPANISH, "cpu"), tokenize("un melanoma")[:]
    assert loaded.propose(corpus(2)) == tagger.propose(corpus(2))
    pretrained = Transformer.open(encoder.source, Encoding(fine_tune=fine_tune), "cpu")
    assert np.array_equal(loaded.featurizer.stack.embeddings[0].embed(tokens), pretrained.embed(tokens)) != fine_tune


def test_word_vectors_go_past_the_projection_and_the_rest_is_standardized(tmp_path, encoder):
    documents = corpus(12)
    tagger = fit(tmp_path / "work", documents, epochs=1, embeddings=(encoder, *SETTINGS.neural.embeddings))
    words, contextual = tagger.featurizer.stack.embeddings
    stored = tagger.networks[0].stored
    assert (words.kind, stored["narrow.weight"].shape[1]) == ("vectors", contextual.width)
    vectors = np.vstack([contextual.embed(tokenize(document.text)[:]) for document in documents])
    standardized = (vectors - stored["narrow.mean"]) / stored["narrow.deviation"]
    assert abs(standardized.mean(0)).max() < 0.1 < abs(vectors.mean(0)).max()
    assert standardized.std(0) == pytest.approx(0.9, abs=0.1)


def test_a_projection_starts_at_the_principal_components():
    torch.manual_seed(0)
    causes = torch.randn(500, 2)
    vectors = 50 + causes @ torch.randn(2, 30) + 0.3 * torch.randn(500, 30)
    projection = Projection(30, 2)
    projection.initialize(vectors)
    projected = projection(projection.standardized(vectors)).detach()
    recovered = projected @ torch.linalg.lstsq(projected, causes - causes.mean(0)).solution
    assert (recovered - causes).std() < 0.12


def test_nesting_within_a_label_and_two_labels_on_a_span(tmp_path):
    markup = "Hay [dolor [lumbar [agudo|A]|A]|A] tras la [[vacuna|CHEM]|PROC] del día {}."
    documents = [marked(markup.format(number), str(number)) for number in range(9)]
    tagger = fit(tmp_path, documents * 4, epochs=25)
    assert spans(tagger.tag(documents[:1])[0]) == spans(documents[0])


def test_stacking_and_several_networks_survive_saving(tmp_path):
    tagger = fit(tmp_path / "work", stacking_folds=2, networks=2)
    tagger.save(tmp_path / "saved")
    assert any(feature.startswith("crf4:") for feature in tagger.vocabulary.features)
    assert load_tagger(StoredFolder(tmp_path / "saved"), SPANISH, "cpu").propose(corpus(2)) == tagger.propose(corpus(2))


def test_on_a_large_corpus_the_networks_see_different_inputs(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_ENOUGH_TO_SPARE_INPUTS", 0)
    tagger = fit(tmp_path / "work", epochs=1, networks=4, embeddings=SETTINGS.neural.embeddings * 2)
    tagger.save(tmp_path / "saved")
    loaded = load_tagger(StoredFolder(tmp_path / "saved"), SPANISH, "cpu")
    assert [(each.architecture.vectors, not each.architecture.reads_features) for each in loaded.networks] == [
        (32, False),
        (32, True),
        (16, False),
        (16, True),
    ]
    assert loaded.propose(corpus(2)) == tagger.propose(corpus(2))


def test_model_labelled_text_teaches_what_the_corpus_lacks(tmp_path):
    taught = [marked("Padece [policitemia|TUMOUR] desde hace años.", str(number)) for number in range(20)]
    for name, labelled, found in (("alone", [], []), ("taught", taught, spans(taught[0]))):
        resources = Resources(SPANISH, model_labelled=labelled)
        assert (
            spans(
                fit(tmp_path / name, corpus(), schedule=SETTINGS.neural.schedule, resources=resources).tag(taught[:1])[
                    0
                ]
            )
            == found
        )


def test_the_crf_learns_from_hard_negatives_and_reads_everything(tmp_path, monkeypatch):
    monkeypatch.setattr(hard_negatives, "_ENOUGH_MENTIONS", 0)
    resources = Resources(SPANISH, unlabelled=[document.text for document in corpus(40, seed=5)])
    settings = replace(SETTINGS.crf, features=(*SETTINGS.crf.features, "clusters"))
    documents = [replace(document, text="\n\n".join([document.text, *FILLERS * 2])) for document in corpus()]
    tagger, gold = fit_crf(documents, settings, resources, Workspace(tmp_path, tmp_path)), corpus(8, seed=2)
    assert list(map(spans, tagger.tag(gold))) == list(map(spans, gold))
    sentences = Splitter().split("\n\n".join([*FILLERS, "Se ve un melanoma."] * 40))
    found = [[Span(3, 4, 0)] if len(sentence) == 5 and sentence[0].word == "se" else [] for sentence in sentences]
    hard = hard_negatives.hard_negatives(sentences, found, tagger.extractor.clusters.vectors, seed=0)
    assert hard == list(map(bool, found))


def test_report_lines_are_filled_with_names_at_their_offsets():
    document = report_style.lines_document("es", [Term("Timoma", "", ("8580/1",))], "X", size=800)
    assert all(document.text[m.start : m.end] == m.text and m.codes for m in document.mentions)
    assert {"timoma", "Timoma", "TIMOMA", "metástasis"} <= {mention.text for mention in document.mentions}
    assert not set("[]{}") & set(document.text)
    assert not report_style.lines_document("de", [Term("Thymom")], "X", size=800).text


def test_a_tagger_that_is_torn_over_where_a_mention_ends_keeps_the_best_span():
    text = "Adenocarcinoma de colon pT3 G2. Lesión de aspecto raro."
    spread = {(0, 14): 0.3, (0, 23): 0.25, (0, 30): 0.2, (32, 38): 0.3, (32, 49): 0.2}
    proposed = Document("a", text).with_mentions(Mention.within(text, "X", (span,), p) for span, p in spread.items())
    assert spans(select(proposed, Selection(0.5))) == [("Adenocarcinoma", "X")]


def test_a_terminology_teaches_names_that_the_corpus_lacks(tmp_path):
    terms = [Term("Policitemia vera, SAI", "", ("9950/3",)), Term("Pol vera", "", ("9950/3",)), Term("Ojo", "ORGAN")]
    assert [(m.text, m.codes) for m in names_document(terms, corpus(1), ["TUMOUR"], 9).mentions] == [
        ("Policitemia vera", ("9950/3",))
    ]
    assert (
        names_document(terms, [marked("[melanoma|X] y la anemia.")], ["X"], 9).text.lower().split("\n\n")[1:]
        == ["anemia"] * 2
    )
    assert spans(names_document(terms, corpus(1), ["ORGAN", "TUMOUR"], 9)) == [("Ojo", "ORGAN")]
    resources = Resources(SPANISH, terminology=[terms[0]._replace(label="TUMOUR")])
    (tagged,) = fit(tmp_path, corpus(12), epochs=30, resources=resources).tag([Document("a", "Policitemia vera")])
    assert spans(tagged) == [("Policitemia vera", "TUMOUR")]


def test_the_published_shape_learns(tmp_path):
    paper = read_settings("paper").neural
    schedule = replace(paper.schedule, epochs=4, batch_tokens=160)
    small = replace(
        paper, embeddings=SETTINGS.neural.embeddings, network=replace(paper.network, units=16), schedule=schedule
    )
    (curve,) = fit_neural(corpus(12), small, NO_RESOURCES, Workspace(tmp_path, tmp_path, "cpu")).curves
    assert curve[-1]["loss"] < 0.8 * curve[0]["loss"]


def test_training_from_prepared_vectors_needs_no_spacy_gensim_or_crfsuite(home, neural_model, tmp_path):
    settings = {
        "neural": {"embeddings": [{"source": str(neural_model / "tagger/embedding-1")}], "schedule": {"epochs": 1}}
    }
    arguments = f"{str(home / 'dev')!r}, out={str(tmp_path / 'm')!r}, settings={settings!r}"
    script = (
        "import sys; sys.modules.update(spacy=None, gensim=None, pycrfsuite=None, sklearn_crfsuite=None);"
        f"import clintag; clintag.train('neural', {arguments})"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_run_2_labels_what_the_crf_left_outside(tmp_path):
    lexicon = Lexicon.build([Term("consulta", "ORGAN")], SPANISH, {})
    tagger = fit_crf(corpus(12), SETTINGS.crf, Resources(SPANISH, lexicon), Workspace(tmp_path, tmp_path))
    note = [Document("a", "Acude a la consulta por dolor.")]
    assert spans(tagger.tag(note)[0]) == []
    assert spans(replace(tagger, backoff=True).tag(note)[0]) == [("consulta", "ORGAN")]


def test_a_damaged_crfsuite_file_is_refused_before_crfsuite_sees_it(crf_model):
    tagger = clintag.load(crf_model).tagger
    with pytest.raises(ClintagError, match="damaged"):
        Layer(tagger.layers[0].model[:-9], tagger.labels)


def test_no_mention_to_learn_from(tmp_path):
    with pytest.raises(ClintagError, match="no mention"):
        fit_crf([Document("a", "nada")], SETTINGS.crf, NO_RESOURCES, Workspace(tmp_path, tmp_path))


def test_mentions_may_nest_but_not_cross_or_rival():
    def kept(*proposals):
        mentions = [Mention.within("abcdef", "X", (span,), chance) for span, chance in proposals]
        return [
            mention.text for mention in select(Document("a", "abcdef").with_mentions(mentions), Selection(0.4)).mentions
        ]

    assert kept(((0, 4), 0.9), ((1, 2), 0.8), ((3, 6), 0.7), ((5, 6), 0.3)) == ["abcd", "b"]
    assert kept(((0, 4), 0.45), ((0, 2), 0.55)) == ["ab"]


def test_a_missing_or_full_gpu_gives_a_clear_message(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert resolve_device("auto").type == "cpu"
    with pytest.raises(ClintagError, match="--device cpu"):
        resolve_device("cuda")
    with pytest.raises(ClintagError, match="batch_tokens"), memory_guard():
        raise torch.cuda.OutOfMemoryError


@pytest.mark.parametrize("name", ["auto", "cuda"])
def test_a_card_that_torch_cannot_run_gives_one_clear_line(monkeypatch, name):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with TORCH_USE_CUDA_DSA")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    with pytest.raises(ClintagError, match=r"cannot run on this GPU \(CUDA error: no kernel image is available\).*cpu"):
        resolve_device(name)
    assert resolve_device("cpu").type == "cpu"
