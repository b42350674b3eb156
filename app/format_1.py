"""The migration from model format 1, in memory: the user's folder is never changed.

Format 1 stored training settings and left constants in the code. Their values are written out here,
and must never follow the defaults.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

from clintag.corpus.files import read_json
from clintag.normalization import format_1 as normalizer

Files = Iterator[tuple[Path, Any]]

_SELECTION = {"floor": 0.05, "joint_threshold": 0.7, "rival_sum": 1.2}
_LONGEST_SENTENCE = 250
_TEMPLATE = {
    "window": 3,
    "affix_sizes": [2, 4, 5],
    "cluster_offsets": [[-1, 0, 1, 2, 3], [-2, -1, 0, 1, 2], [0]],
    "trust_shares": [0.15, 0.45, 0.75],
    "match_reach": 9,
    "longest_translated": 5,
    "root_letters": 5,
    "head_reach": 5,
    "most_heads": 4,
    "most_earlier_heads": 8,
}
_VECTORS = {"ngram_sizes": [3, 4, 5, 6]}
_STACKED_CRF = {
    "features": ["lexical", "affix", "shape", "position", "dictionary"],
    "threshold": 0.35,
    "backoff": False,
}
_WEIGHTS = {"chain.transitions": "crf.transitions", "marks.weight": "features.weight"}
# The function words and the conjunctions of each language. One that Snowball alone knew had none.
_COMMON = {
    "es": """a al con como de del desde donde durante e el ella en entre era es esta este fue ha hace hasta hay la las
        le lo los mas muy ni no o para pero por que se sin sobre son su sus tiene tras un una y ya""",
    "fr": """a apres au aux avec ce ces cette chez dans de depuis des du elle en entre est et ete etait il la le les
        mais ne ni non ont ou par pas plus pour qu que qui sa sans se ses son sont sous sur un une vous y""",
    "en": """a after an and are as at be been but by for from had has have he her his in is it no not of on or she than
        that the there this to was were which who with without""",
    "pt": """a ao aos apos as com como da das de desde do dos durante e ela em entre era esta este foi foram ha mais
        mas na nao nas no nos o os ou para pela pelo por que se sem seu sobre sua tem um uma""",
    "gl": """a ao aos as ata co coa como con cun cunha da das de dende do dos durante e ela en entre era esta este
        foi hai mais moi na nas nin no non nos o os ou para pero pola polo por que se sen seu sobre sua ten tras un
        unha xa""",
    "it": """a agli al alla anche che con da dal dalla degli dei del della delle di dopo e ed era gli ha il in la le lo
        ma nei nel nella non o per piu se senza si sono stata stato su sul tra un una""",
    "ca": """a al als amb aquest aquesta com de del dels des despres durant el els en entre era es esta fa fins ha hi i
        la les mes molt ni no o pel per pero que se sense seu seva sobre son un una va van""",
    "de": """als am auch auf aus bei das dem den der des die ein eine einem einer es fur im in ist kein keine mit nach
        nicht oder ohne sich sie sind und von war wurde zu zum zur""",
    "nl": """aan als bij dat de die door een en er geen heeft het in is met na naar niet of ook op te uit van voor was
        werd zijn zonder""",
}
_CONJUNCTIONS = {"es": ["y", "e", "o", "u", "ni"], "fr": ["et", "ou", "ni"], "en": ["and", "or"]}


def migrated(folder: Path, manifest: Mapping[str, Any]) -> dict[Path, Any]:
    """The contents of each file that format 2 adds or changes, by its path."""
    code = manifest["language"]
    common = sorted(set(_COMMON.get(code, "").split()))
    files = dict(_tagger(folder / "tagger"))
    files[folder / "language.json"] = {
        "common": common,
        "stemmer": {"gl": "portuguese"}.get(code, ""),
        "plural": {"fr": "s"}.get(code, ""),
    }
    if "joiner.json" in manifest["files"]:
        files[folder / "joiner.json"] = {
            "patterns": read_json(folder / "joiner.json"),
            "conjunctions": [",", *_CONJUNCTIONS.get(code, ())],
            "links": [*common, "l", "d", "'"],
            "longest_gap": 25,
        }
    if manifest["settings"]["normalizer"]:
        files |= normalizer.migrated(folder / "normalizer", manifest["settings"]["normalizer"])
    return files


def _tagger(folder: Path) -> Files:
    stored = read_json(folder / "tagger.json")
    return {"crf": _crf, "neural": _neural, "ensemble": _ensemble}[stored["kind"]](folder, stored["settings"])


def _ensemble(folder: Path, settings: Mapping[str, Any]) -> Files:
    yield (
        folder / "tagger.json",
        {"kind": "ensemble", "selection": _selection(settings), "weights": settings["weights"]},
    )
    for number in range(1, len(settings["weights"]) + 1):
        yield from _tagger(folder / f"member-{number}")


def _crf(folder: Path, settings: Mapping[str, Any]) -> Files:
    stored = read_json(folder / "crf.json")
    own = {"splitter": _splitter(stored["abbreviations"]), "backoff": settings["backoff"]}
    yield folder / "tagger.json", {"kind": "crf", "labels": stored["labels"], "selection": _selection(settings), **own}
    yield from _features(folder, settings)


def _neural(folder: Path, settings: Mapping[str, Any]) -> Files:
    stored = read_json(folder / "network.json")
    vocabulary = stored["vocabulary"]
    own = {
        "vocabulary": {"letters": vocabulary["letters"], "features": vocabulary["marks"], "spelling_length": 20},
        "networks": [_architecture(shape, settings["network"]) for shape in stored["networks"]],
    }
    yield (
        folder / "tagger.json",
        {"kind": "neural", "labels": stored["labels"], "selection": _selection(settings), **own},
    )
    for path in folder.glob("network-*.safetensors"):
        yield path, {_WEIGHTS.get(name, name): weights for name, weights in load_file(path).items()}
    stacked = {"stacked_crf": "adviser" if settings["stacking_folds"] else None, "crf_bins": 5}
    yield folder / "featurizer.json", {"splitter": _splitter(read_json(folder / "abbreviations.json")), **stacked}
    yield folder / "embeddings.json", [_embedding(each) for each in settings["embeddings"]]
    yield from _features(folder, settings)
    if settings["stacking_folds"]:
        yield from _crf(folder / "adviser", _STACKED_CRF)


def _features(folder: Path, settings: Mapping[str, Any]) -> Files:
    yield folder / "template.json", {"groups": settings["features"], **_TEMPLATE}
    yield folder / "clusters/clusters.json", {"sizes": [48, 256, 1024], "vectors": _VECTORS}
    if "dictionary" in settings["features"]:
        dictionary = read_json(folder / "dictionary.json")
        if lexicon := dictionary["lexicon"]:
            lexicon["word_features"] = lexicon.pop("word_marks")
        yield folder / "dictionary.json", dictionary


def _architecture(shape: Mapping[str, Any], network: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "vectors": shape["vectors"],
        "reads_features": not shape["blind"],
        "lstm_layers": network["layers"],
        "scheme": network["scheme"],
        "widest_span": shape["widest"],
        "floor": 0.001,
        "nesting_threshold": 0.5,
    }


def _embedding(settings: Mapping[str, Any]) -> dict[str, Any]:
    if settings["kind"] == "transformer":
        pieces = {"window": 254, "margin": 12, "pieces_per_word": 8}
        return {"kind": "transformer", "layers": settings["layers"], "fine_tune": settings["fine_tune"], **pieces}
    if settings["kind"] == "contextual":
        return {"kind": "contextual", "stretch": 400, "run_up": 60}
    return {"kind": "vectors", **_VECTORS}


def _selection(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {"threshold": settings["threshold"], **_SELECTION}


def _splitter(abbreviations: list[str]) -> dict[str, Any]:
    return {"abbreviations": abbreviations, "longest": _LONGEST_SENTENCE}
