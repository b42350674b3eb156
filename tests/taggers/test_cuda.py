"""A card against the CPU. Without one, these skip."""

from contextlib import nullcontext
from dataclasses import replace

import pytest
import torch

import clintag
from clintag.corpus.errors import ClintagError
from clintag.corpus.stored import StoredFolder
from clintag.corpus.text.tokens import tokenize
from clintag.features.devices import mixed_precision
from clintag.features.embeddings.contextual import StringEmbedding
from clintag.features.embeddings.settings import LanguageModelSettings
from clintag.features.embeddings.transformer import Encoding, Transformer
from clintag.taggers.neural.data.batches import Batch
from clintag.taggers.neural.network.bilstm_crf import Targets
from clintag.taggers.storage import load_tagger
from tests.samples import NOTE, corpus
from tests.taggers.test_training import SETTINGS, SPANISH, fit, fitted, same_weights

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no CUDA device")
pytestmark = needs_cuda


def f1_on_the_cpu(tagger, folder):
    tagger.save(folder / "saved")
    gold = corpus(8, seed=2)
    return clintag.score(gold, load_tagger(StoredFolder(folder / "saved"), SPANISH, "cpu").tag(gold))["measures"][
        "exact"
    ]["f1"]


@pytest.mark.parametrize("fine_tune", [None, False, True])
def test_a_model_from_the_card_tags_well_on_the_cpu(tmp_path, request, fine_tune):
    added = () if fine_tune is None else (replace(request.getfixturevalue("encoder"), fine_tune=fine_tune),)
    tagger = fit(
        tmp_path, corpus(), device="cuda", epochs=10, adversarial=0.03, embeddings=(*SETTINGS.neural.embeddings, *added)
    )
    assert f1_on_the_cpu(tagger, tmp_path) > 0.9


@pytest.mark.parametrize(("first", "then"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_training_resumes_on_the_other_device(tmp_path, first, then):
    begun = fitted(tmp_path, corpus(), device=first, epochs=3)
    resumed = fitted(tmp_path, corpus(), device=then, epochs=10)
    assert resumed.curves[0][:3] == begun.curves[0]
    assert f1_on_the_cpu(resumed.tagger, tmp_path) > 0.9


def test_a_seed_fixes_the_result(tmp_path):
    assert same_weights(fit(tmp_path / "a", device="cuda"), fit(tmp_path / "b", device="cuda"))


def test_mixed_precision_gives_the_losses_of_the_cpu(tmp_path, trainers):
    fit(tmp_path)
    (trainer,), losses = trainers, []
    batch, targets = trainer.epochs.draw(trainer.last_losses, trainer.random)[0][0]
    for device in map(torch.device, ("cpu", "cuda")):
        network = trainer.network.to(device)
        batch = Batch(*(each.to(device) for each in batch[:-1]), batch.sentences)
        targets = Targets(*(each.to(device) for each in targets))
        with mixed_precision(device) if device.type == "cuda" else nullcontext():
            losses.append(network.loss(network.inputs(batch), batch.mask, targets, kind_weight=0.1).tolist())
    assert losses[1] == pytest.approx(losses[0], rel=0.02, abs=0.01)


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("adversarial", [0.0, 0.03])
def test_a_training_step_never_waits_for_the_card(tmp_path, trainers, adversarial):
    fit(tmp_path, device="cuda", epochs=1, adversarial=adversarial)
    trainer = trainers[0]
    trainer.network.train()
    batches, _ = trainer.epochs.draw(trainer.last_losses, trainer.random)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer._learn(*batches[0], window=10)
        with pytest.raises(RuntimeError, match="synchronizing"):
            loss.sum().item()
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_language_models_from_the_card_embed_alike_on_either_device(tmp_path):
    trained = StringEmbedding.train([NOTE], LanguageModelSettings(16, 50_000), tmp_path / "work", "cuda")
    trained.save(tmp_path)
    on_cpu, on_card = (StringEmbedding.load(tmp_path, device) for device in ("cpu", "cuda"))
    assert on_card.fingerprint == on_cpu.fingerprint
    assert on_card.embed(tokenize(NOTE)[:]) == pytest.approx(on_cpu.embed(tokenize(NOTE)[:]), abs=0.02)


def test_an_encoder_embeds_alike_on_either_device(encoder):
    on_cpu, on_card = (
        Transformer.open(encoder.source, Encoding(), device).embed(tokenize(NOTE * 5)[:]) for device in ("cpu", "cuda")
    )
    assert on_card == pytest.approx(on_cpu, abs=0.1)


def test_a_full_card_gives_a_clear_message(tmp_path):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.0)
    try:
        with pytest.raises(ClintagError, match="ran out of memory"):
            fit(tmp_path, device="cuda", network=replace(SETTINGS.neural.network, units=2000))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
