"""What a network is shown in an epoch: its sentences, sampled and augmented all at once, on the device.

Augmentation reads a sentence as three runs: what precedes one of its mentions, the mention, and what follows. Mention
replacement (Dai and Adel 2020) changes the second run, and cropping shortens the others.
"""

import torch
from torch import Tensor

from clintag.taggers.neural.data.batches import Batch
from clintag.taggers.neural.network.bilstm_crf import Targets
from clintag.taggers.neural.settings import Schedule
from clintag.taggers.neural.training.examples import Examples, Mentions, Pieces

# A sentence with a loss above this is a hard example, and is shown again.
_HARD_LOSS = 0.01
# The shares of the other sentences without a mention, and of model-labelled ones, that an epoch shows.
_EASY_SENTENCES = 0.2
_MODEL_LABELLED = 0.4
# Augmentation: the shares of sentences that are read as capitals, get another mention, or are cropped to a phrase.
_CAPITALS = 0.1
_REPLACED = 0.3
_CROPPED = 0.08
# In tokens: the longest phrase that is cropped from a sentence without mentions.
_LONGEST_PHRASE = 4
# A small corpus gets smaller batches, down to so many tokens, so that an epoch has enough steps.
_FEWEST_BATCHES = 100
_SMALLEST_BATCH = 160


class Epochs:
    def __init__(self, examples: Examples, taught: Tensor, schedule: Schedule) -> None:
        """`taught` is true for the sentences that the network may learn from."""
        self.examples, self.taught, self.schedule = examples, taught, schedule
        share = int(examples.lengths[taught].sum()) // _FEWEST_BATCHES
        self.batch_tokens = min(schedule.batch_tokens, max(share, _SMALLEST_BATCH))
        self._mentions = Mentions(*(column[taught[examples.mentions.sentence]] for column in examples.mentions))
        self._has_mention = self._mentions.sentence.bincount(minlength=len(taught)) > 0

    def draw(self, last_losses: Tensor, random: torch.Generator) -> tuple[list[tuple[Batch, Targets]], Tensor]:
        """An epoch's batches, longest sentences first, and the numbers of those sentences."""
        easy, teacher, capitals, order = _uniform(4, len(self.taught), random)
        lucky = easy < (_EASY_SENTENCES if self.schedule.skip_easy_sentences else 1)
        worthwhile = self._has_mention | (last_losses > _HARD_LOSS) | lucky
        worthwhile &= self.taught & (~self.examples.model_labelled | (teacher < _MODEL_LABELLED))
        chosen = worthwhile.nonzero()[:, 0]
        chosen = chosen[order[chosen].argsort(stable=True)]
        augmented = self.schedule.augmentation
        pieces = self._augmented(chosen, random) if augmented else self.examples.whole(chosen)
        batches, order = self.examples.batches(pieces, capitals[chosen] < _CAPITALS * augmented, self.batch_tokens)
        return batches, chosen[order]

    def _augmented(self, sentences: Tensor, random: torch.Generator) -> Pieces:
        mentions, first, length = self._mentions, self.examples.starts[sentences], self.examples.lengths[sentences]
        which, donor, replace, crop, left, right = _uniform(6, len(sentences), random)
        old, has_free = _one_of(torch.where(mentions.free > 0, mentions.sentence, -1), sentences, which)
        new, _ = _one_of(mentions.kind, mentions.kind[old], donor)
        replaced = has_free & (replace < _REPLACED)
        cropped = (has_free | ~self._has_mention[sentences]) & (crop < _CROPPED)

        # Without a mention, any few words stand in the middle.
        before = torch.where(has_free, mentions.start[old] - first, (which * length).long())
        phrase = torch.minimum(1 + (donor * _LONGEST_PHRASE).long(), length - before)
        middle = torch.where(has_free, mentions.length[old], phrase)
        after = length - before - middle
        starts = (first, torch.where(replaced, mentions.copy[new], first + before), first + before + middle)
        # A phrase as it would stand in a form or a list: it may keep either side of its mention, but no full stop.
        lengths = (
            torch.where(cropped, before * (has_free & (left < 0.5)), before),
            torch.where(replaced, mentions.length[new], middle),
            torch.where(cropped, (after - 1).clamp(min=0) * (has_free & (right < 0.5)), after),
        )
        return Pieces(torch.stack(starts, 1), torch.stack(lengths, 1))


def _uniform(rows: int, columns: int, random: torch.Generator) -> Tensor:
    return torch.rand(rows, columns, generator=random, device=random.device, dtype=torch.double)


def _one_of(keys: Tensor, wanted: Tensor, uniform: Tensor) -> tuple[Tensor, Tensor]:
    """For each wanted key, a random place that has it, and whether there is one."""
    keys, places = keys.sort(stable=True)
    first, end = torch.searchsorted(keys, wanted), torch.searchsorted(keys, wanted, right=True)
    return places[(first + (uniform * (end - first)).long()).clamp(max=len(keys) - 1)], first < end
