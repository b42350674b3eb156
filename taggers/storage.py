"""Loading a tagger of any kind."""

from clintag.corpus.stored import StoredFolder, from_json
from clintag.corpus.text.languages import Language
from clintag.taggers.crf.published import PublishedCrf
from clintag.taggers.crf.tagger import CrfTagger
from clintag.taggers.ensemble import Ensemble
from clintag.taggers.neural.tagger import NeuralTagger
from clintag.taggers.protocol import Tagger
from clintag.taggers.selection import Selection


def load_tagger(folder: StoredFolder, language: Language, device: str) -> Tagger:
    stored = folder.json("tagger.json")
    if stored["kind"] == CrfTagger.kind:
        return CrfTagger.load(folder, language)
    if stored["kind"] == PublishedCrf.kind:
        return PublishedCrf.load(folder, language)
    if stored["kind"] == NeuralTagger.kind:
        return NeuralTagger.load(folder, language, device)
    members = [load_tagger(folder / f"member-{n}", language, device) for n in range(1, len(stored["weights"]) + 1)]
    return Ensemble(members, stored["weights"], from_json(Selection, stored["selection"]))
