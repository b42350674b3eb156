"""Fits each language's second reader of assertion on the development sentences, and stores it in the package."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.assertion import DEVELOPMENT, Example, asserter_of, examples
from clintag.assertion.note import CuedNote
from clintag.assertion.second_reader import ASSERTIONS, features, is_of_words, packed

FOLDER = Path(__file__).parents[1] / "assertion/second_readers"
# Kinds of cue mean the same in every language, so one with few sentences also learns from those of another.
BORROWS_FROM = {"es": (), "fr": ("es",)}
_SMALLEST_WEIGHT = 0.04


@cache
def _rows(language: str) -> list[tuple[Example, set[str]]]:
    rows, asserter = [], asserter_of(language)
    for example in (each for each in examples(DEVELOPMENT) if each.language == language):
        document = example.read(asserter)
        (mention,) = document.mentions
        place = CuedNote(document.viewed(), asserter.cues).place_of(mention.start, mention.end)
        rows.append((example, features(place, place.status())))
    return rows


def fit(language: str) -> dict[str, int]:
    borrowed = [
        (example, {feature for feature in row if not is_of_words(feature)})
        for other in BORROWS_FROM[language]
        for example, row in _rows(other)
    ]
    labelled, rows = zip(*_rows(language), *borrowed, strict=True)
    uses = Counter(feature for row in rows for feature in row)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([{feature: 1 for feature in row if uses[feature] > 1} for row in rows])
    targets = [ASSERTIONS.index(each.assertion) for each in labelled], [each.subject == "family" for each in labelled]
    # The empty feature, which every row has, is the intercept.
    models = [LogisticRegression(fit_intercept=False, max_iter=500).fit(matrix, target) for target in targets]
    weights = np.vstack([model.coef_ for model in models]).T.round(2)
    named = zip(vectorizer.get_feature_names_out(), weights, strict=True)
    return {name: packed(its.tolist()) for name, its in named if np.abs(its).max() >= _SMALLEST_WEIGHT}


if __name__ == "__main__":
    for code in BORROWS_FROM:
        weights = json.dumps(fit(code), ensure_ascii=False, separators=(",", ":"))
        (FOLDER / f"{code}.json").write_text(weights + "\n", "utf-8")
