"""The BiLSTM-CRF as a tagger: fitting, proposing mentions, saving and loading."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file

from clintag.corpus.document import Document, Mention
from clintag.corpus.files import read_json, write_json
from clintag.corpus.folds import hold_out
from clintag.corpus.languages import Language
from clintag.features.devices import memory_guard, resolve_device
from clintag.features.resources import Resources
from clintag.taggers import spans
from clintag.taggers.neural.examples import Example, Examples, kind_of
from clintag.taggers.neural.inputs import Reading, TokenTable, Vocabulary, by_length
from clintag.taggers.neural.network import Network, Sizes
from clintag.taggers.neural.reader import Reader
from clintag.taggers.neural.settings import NeuralSettings
from clintag.taggers.neural.training import Epoch, Trainer
from clintag.taggers.protocol import Tagger

_TAGGING_BATCH_TOKENS = 3000
# In tokens. With fewer, a network without the dictionary is too weak to help.
_ENOUGH_TO_GO_BLIND = 150_000
_SPAN_WIDTHS = range(8, 33)


@dataclass
class NeuralTagger(Tagger):
    kind = "neural"

    settings: NeuralSettings
    labels: list[str]
    reader: Reader
    vocabulary: Vocabulary
    networks: list[Network]
    # Where a freshly fitted tagger finds and keeps embeddings. A loaded one writes nothing.
    cache: Path | None = None
    # For each network of a freshly fitted tagger, the figures of each epoch.
    curves: list[list[Epoch]] = field(default_factory=list)

    @classmethod
    @memory_guard()
    def fit(cls, documents: Sequence[Document], settings: NeuralSettings, resources: Resources) -> Self:
        device = resolve_device(resources.device)
        labels = spans.labels_of(documents)
        reader, readings = Reader.fit(documents, settings, resources)
        vocabulary = Vocabulary.learn(readings)
        held_groups = {d.group for d in hold_out(documents, settings.schedule.held_out, resources.seed)[1]}
        read = list(zip(documents, readings, strict=True))
        held = [pair for pair in read if pair[0].group in held_groups and len(documents) >= 10]
        taught = [pair for pair in read if not held or pair[0].group not in held_groups]

        gold = [found for d, reading in taught for found in spans.gold_spans(d, reading.sentences, labels)]
        spans.require_some([gold])
        kinds = ["", *sorted({kind_of(mention) for found in gold for mention in found.values()})]
        widest = max(span.end - span.start for found in gold for span in found)
        sizes = Sizes(
            vectors=reader.stack.width,
            letters=len(vocabulary.letters) + 2,
            marks=len(vocabulary.marks) + 1,
            labels=len(labels),
            nesting=1 + any(map(spans.overlap, gold)),
            widths=min(max(widest, _SPAN_WIDTHS[0]), _SPAN_WIDTHS[-1]),
            kinds=len(kinds),
        )
        table = TokenTable([reading for _, reading in taught], vocabulary)
        examples = [
            Example(rows, {span: kinds.index(kind_of(mention)) for span, mention in found.items()})
            for rows, found in zip(table.sentences, gold, strict=True)
        ]
        del read, readings, taught

        tagger = cls(settings, labels, reader, vocabulary, [], resources.cache)
        for number in range(settings.networks):
            seed = 1000 * resources.seed + number
            torch.manual_seed(seed)
            blind = number % 2 == 1 and len(table.tokens) >= _ENOUGH_TO_GO_BLIND
            network = Network(settings.network, sizes, blind, reader.stack.tuned)
            trainer = Trainer(network, Examples(table, examples, sizes, settings.schedule), device, seed)
            checkpoint = resources.workspace / f"checkpoint-{number + 1}.pt"
            tagger.curves.append(trainer.run(lambda net: tagger._f1(net, held) if held else None, checkpoint))
            # Weights are stored in half precision, and what is scored must be what is stored.
            tagger.networks.append(network.half().float().eval())
        return tagger

    @memory_guard()
    def propose(self, documents: Sequence[Document]) -> list[Document]:
        return self._propose(self.networks, list(zip(documents, self.reader.read(documents, self.cache), strict=True)))

    @torch.inference_mode()
    def _propose(self, networks: list[Network], read: Sequence[tuple[Document, Reading]]) -> list[Document]:
        if not read:
            return []
        table = TokenTable([reading for _, reading in read], self.vocabulary)
        owners = [index for index, (_, reading) in enumerate(read) for _ in reading.sentences]
        found: list[list[Mention]] = [[] for _ in read]
        lengths = [len(rows) for rows in table.sentences]
        for numbers in by_length(lengths, range(len(lengths)), _TAGGING_BATCH_TOKENS):
            batch = table.batch([table.sentences[number] for number in numbers], networks[0].emit.weight.device)
            chances = torch.stack([network.span_chances(batch) for network in networks]).mean(0)
            likely = chances >= spans.PROPOSAL_FLOOR
            for (at, start, width, label), chance in zip(
                likely.nonzero().tolist(), chances[likely].tolist(), strict=True
            ):
                owner = owners[numbers[at]]
                text, end = read[owner][0].text, start + width + 1
                found[owner].append(spans.mention_at(text, batch.sentences[at], start, end, self.labels[label], chance))
        return [document.with_mentions(mentions) for (document, _), mentions in zip(read, found, strict=True)]

    def _f1(self, network: Network, held: Sequence[tuple[Document, Reading]]) -> float:
        tagged = [spans.select(document, self.threshold) for document in self._propose([network], held)]
        gold, found = (
            {(d.id, m.label, m.fragments) for d in side for m in d.mentions} for side in ([d for d, _ in held], tagged)
        )
        return 2 * len(gold & found) / max(len(gold) + len(found), 1)

    def save(self, folder: Path) -> None:
        self.reader.save(folder)
        shape = {"labels": self.labels, "sizes": asdict(self.networks[0].sizes), "vocabulary": asdict(self.vocabulary)}
        write_json(folder / "network.json", {**shape, "blind": [network.blind for network in self.networks]})
        for number, network in enumerate(self.networks, 1):
            # A fine-tuned encoder is saved with the other embeddings.
            own = {name: w.half().cpu() for name, w in network.state_dict().items() if not name.startswith("encoder.")}
            save_file(own, folder / f"network-{number}.safetensors")

    @classmethod
    def load(cls, folder: Path, settings: NeuralSettings, language: Language, device: str = "auto") -> Self:
        stored = read_json(folder / "network.json")
        reader = Reader.load(folder, settings, language, device)
        networks = [Network(settings.network, Sizes(**stored["sizes"]), blind) for blind in stored["blind"]]
        for number, network in enumerate(networks, 1):
            network.load_state_dict(load_file(folder / f"network-{number}.safetensors"))
            network.encoder = reader.stack.tuned
            network.to(resolve_device(device)).eval()
        return cls(settings, stored["labels"], reader, Vocabulary(**stored["vocabulary"]), networks)
