"""The networks of an ensemble, trained side by side in threads, with the time that is left for them all.

Each network computes on one core, so that its weights do not depend on how many there are.
"""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from statistics import fmean

import torch

from clintag.taggers.neural.training.trainer import Trainer

log = logging.getLogger(__name__)


# Otherwise cuDNN may sum the character CNN's gradient in any order.
@torch.backends.cudnn.flags(enabled=True, deterministic=True)
def train_side_by_side(trainers: Sequence[Trainer]) -> float:
    """Train each to its end. Returns the time that checkpoints of an interrupted run have spared."""
    # In a fold of cross-validation, this is the fold's share of the cores.
    cores = torch.get_num_threads()
    at_once = min(cores, len(trainers)) if trainers[0].device.type == "cpu" else len(trainers)
    resumed = [epoch["seconds"] for trainer in trainers for epoch in trainer.history]
    if resumed:
        log.info("Resuming after epoch %s", " and ".join(str(len(trainer.history)) for trainer in trainers))
    stop = threading.Event()

    def train(number: int, trainer: Trainer) -> None:
        # A fine-tuned encoder trains alone, and is too slow on one core.
        torch.set_num_threads(cores if trainer.network.encoder else 1)
        for epoch in trainer.run(stop):
            f1 = "" if epoch["held_out_f1"] is None else f", held-out F1 {epoch['held_out_f1']:.3f}"
            name = f"Network {number}, epoch {len(trainer.history)}/{trainer.schedule.epochs}"
            log.info("%s: loss %.3f%s, %.0f min left", name, epoch["loss"], f1, _seconds_left(trainers, at_once) / 60)

    pool = ThreadPoolExecutor(at_once)
    try:
        for finished in as_completed([pool.submit(train, *each) for each in enumerate(trainers, 1)]):
            finished.result()
    finally:
        # After Ctrl-C or one network's failure, the others end within a step.
        stop.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
    return sum(resumed) / at_once


def _seconds_left(trainers: Sequence[Trainer], at_once: int) -> float:
    """Until the last network ends, if none stops early. One that is waiting takes the first core to come free."""
    epochs = [0] * at_once
    for trainer in trainers:
        epochs[epochs.index(min(epochs))] += trainer.epochs_left
    return max(epochs) * fmean(trainer.history[-1]["seconds"] for trainer in trainers if trainer.history)
